"""`perducer init`."""

from pathlib import Path
from typing import Annotated

import typer

from perducer_core import __version__


def init(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="The project's folder; by default the current one.")
    ] = None,
    upgrade: Annotated[
        bool,
        typer.Option("--upgrade", help="Refresh an existing project's files from the installed version."),
    ] = False,
) -> None:
    """Make a DVC project for training on your logs.

    DIR gets the pipeline's stages, the prompts, the docs and a sample, as one git commit. It may already
    hold your data or be in a git repository: nothing of yours is overwritten or committed. --upgrade keeps
    your parameters, data and edits. See docs/operations.md.
    """
    root = (folder or Path()).expanduser().resolve()
    if upgrade:
        from perducer_core.cli.project.upgrade import upgrade as upgrade_project

        typer.echo("\n".join(upgrade_project(root)))
    else:
        from perducer_core.cli.project.create import create, next_steps

        notes = create(root)
        typer.echo(
            "\n".join([f"Made a PerDucer {__version__} project in {root}.", *notes, "", next_steps(root)])
        )
