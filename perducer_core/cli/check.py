"""`perducer check`: what a folder of data holds, and what a run on it would take."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

_PARAMS = Path("params.yaml")
_LONG_RUN_SECONDS = 3600


def check(
    folder: Annotated[Path, typer.Argument(help="A data set's folder, such as data/raw/NAME.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    max_users: Annotated[
        int | None, typer.Option(min=1, help="Keep this many readers, as `max_users` in params.yaml does.")
    ] = None,
) -> None:
    """Say what a folder of data holds, and estimate a run on it.

    Detects the format, counts what can be used and what is dropped, and warns of what would stop a run. It
    loads no model. In a project, the entry of `datasets` in params.yaml that has the folder's name applies.
    """
    report, obstacles = _examine(folder, max_users)
    typer.echo(json.dumps(report) if as_json else _describe(report))
    for obstacle in obstacles:
        typer.echo(f"warning: a run would stop: {obstacle}", err=True)


def _examine(folder: Path, max_users: int | None) -> tuple[dict[str, Any], list[str]]:
    from perducer_core.cli.estimate import estimate
    from perducer_core.core.errors import PerDucerError
    from perducer_core.core.settings import load_dataset_settings
    from perducer_core.datasets.load import read_dataset, refuse_heavy_losses
    from perducer_core.graph.splits import protocol_of, split_by_document

    dataset = load_dataset_settings(_PARAMS, folder.absolute().name)
    if max_users is not None:
        dataset = dataset.model_copy(update={"max_users": max_users})
    corpus = read_dataset(folder, dataset)
    dataset = dataset.for_format(corpus.format, written=corpus.has_summaries)

    obstacles, forecast = [], None
    try:
        refuse_heavy_losses(corpus, dataset, folder)
    except PerDucerError as error:
        obstacles.append(str(error))
    try:
        splits = (protocol_of(corpus.format, dataset) or split_by_document)(corpus.events, dataset)
        forecast = estimate(corpus.documents, splits)._asdict()
    except PerDucerError as error:
        obstacles.append(str(error))

    actions = dict(corpus.events["action"].value_counts().iter_rows())
    report = {
        "format": corpus.format,
        "documents": corpus.documents.height,
        "users": corpus.events["user_id"].n_unique(),
        "clicks": actions.get("click", 0),
        "skips": actions.get("skip", 0),
        "summaries": actions.get("summarize", 0),
        "dropped": corpus.dropped,
        "estimate": forecast,
    }
    return report, obstacles


def _describe(report: dict[str, Any]) -> str:
    dropped, forecast = report["dropped"], report["estimate"]
    lines = [
        ("format", report["format"]),
        *((name, f"{count:,}") for name, count in report.items() if isinstance(count, int)),
        ("dropped", f"{sum(dropped.values()):,}"),
        *(("", f"{count:,} {reason}") for reason, count in dropped.items()),
    ]
    if forecast:
        seconds = forecast["seconds"]
        time = f"{seconds / 3600:,.1f} hours" if seconds > _LONG_RUN_SECONDS else f"{seconds / 60:.0f} min"
        disk = f"{forecast['disk_bytes'] / 1e6:,.0f} MB"
        lines.append(("estimate", f"roughly {time} on one core and {disk} of disk, besides the models"))
        if seconds > _LONG_RUN_SECONDS:
            lines.append(("", "For a quick trial, set `max_users`; --max-users shows what it leaves."))
    return "\n".join(f"{name:<11}{value}" for name, value in lines)
