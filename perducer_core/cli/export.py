"""`perducer export`: the project's trained model, as a folder that works without the project."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from perducer_core.cli.printing import note


def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder, or an earlier export.")],
    fold: Annotated[int, typer.Option(min=0, help="Whose weights to take, if the data set has folds.")] = 0,
) -> None:
    """Write the trained model to a self-contained folder.

    Run it in a project, after `dvc repro`. The folder holds the weights, word statistics, settings and worked
    examples, and no reader or history. Pretrained models are named in it and fetched on first use; a local
    folder is copied. Use it with `perducer summarize --model DIR`, or from Python (docs/serving.md).
    """
    from perducer_core.cli.trained import read_trained

    trained, notes = read_trained(fold=fold)
    for each in notes:
        note(each)

    from perducer_core.serving.export import export_model

    export_model(trained, folder)
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    typer.echo(f"Exported the model to {folder} ({size / 1e6:,.1f} MB). Try it:")
    typer.echo(f"  perducer summarize --model {shlex.quote(str(folder))} --history EVENTS --article FILE")
