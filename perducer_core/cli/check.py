"""`perducer check`: what a folder of data holds, and what a run on it would take."""

import io
import json
import logging
import shlex
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from perducer_core.core import paths
from perducer_core.core.errors import PerDucerError

if TYPE_CHECKING:
    from perducer_core.core.settings import DatasetSettings
    from perducer_core.datasets.corpus import Corpus

_PARAMS = Path("params.yaml")
_LONG_RUN_SECONDS = 3600  # a judgement of when a trial on fewer readers is worth a hint


def check(
    folder: Annotated[Path, typer.Argument(help="A data set's folder, such as data/raw/NAME.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    max_users: Annotated[
        int | None, typer.Option(min=1, help="Keep this many readers, as `max_users` in params.yaml does.")
    ] = None,
) -> None:
    """Say what a folder of data holds, and estimate a run on it.

    Detects the format, counts what can be used and what is dropped, and warns of what would stop a run. For
    your own logs, it lists every fault that it can see, and suggests an entry of `datasets` for params.yaml.
    It loads no model. In a project, the entry that has the folder's name applies.
    """
    from perducer_core.cli.estimate import estimate
    from perducer_core.core.settings import load_dataset_settings
    from perducer_core.datasets.diagnosis import noting
    from perducer_core.datasets.load import refuse_heavy_losses
    from perducer_core.graph.splits import protocol_of, split_by_document

    dataset = load_dataset_settings(_PARAMS, folder.absolute().name)
    if max_users is not None:
        dataset = dataset.model_copy(update={"max_users": max_users})
    corpus, suggestion = _read(folder, dataset)
    dataset = dataset.for_format(corpus.format, written=corpus.has_summaries)
    report = _counts(corpus) | {"estimate": None}
    obstacles: list[str] = []
    with noting(obstacles):
        refuse_heavy_losses(corpus, dataset, folder)
    with noting(obstacles):
        splits = (protocol_of(corpus.format, dataset) or split_by_document)(corpus.events, dataset)
        report["estimate"] = estimate(corpus.documents, splits)._asdict()

    typer.echo(json.dumps(report) if as_json else _describe(report))
    for obstacle in obstacles:
        typer.echo(f"warning: a run would stop: {obstacle}", err=True)
    if suggestion:
        typer.echo(f"note: some columns are not used. {suggestion}", err=True)
    if not (as_json or obstacles) and folder.absolute().parent == paths.RAW.absolute():
        typer.echo(f"\nNext: dvc exp run -S {shlex.quote(f'dataset={folder.name}')}")


def _counts(corpus: "Corpus") -> dict[str, Any]:
    actions = dict(corpus.events["action"].value_counts().iter_rows())
    times = corpus.events["time"].drop_nulls()
    return {
        "format": corpus.format,
        "documents": corpus.documents.height,
        "users": corpus.events["user_id"].n_unique(),
        "clicks": actions.get("click", 0),
        "skips": actions.get("skip", 0),
        "summaries": actions.get("summarize", 0),
        **({"dates": [str(times.min())[:10], str(times.max())[:10]]} if len(times) else {}),
        "dropped": corpus.dropped,
    }


def _read(folder: Path, dataset: "DatasetSettings") -> tuple["Corpus", str]:
    """The data, and any advice on columns that it does not use. Raises with all of the faults at once."""
    from perducer_core.datasets.diagnosis import diagnose, noting
    from perducer_core.datasets.load import read_dataset
    from perducer_core.text.tagger import check_language

    faults: list[str] = []
    refusals: list[str] = []
    corpus, suggestion = None, ""
    with noting(faults):
        check_language(dataset.language)
    with _held_warnings() as warnings, noting(refusals):
        corpus = read_dataset(folder, dataset)
    if corpus is None or (corpus.format == "logs" and (warnings or "event_without_id" in corpus.dropped)):
        with _held_warnings(), suppress(PerDucerError):
            found, entry, guessed = diagnose(folder, dataset)
            refusals = refusals and (found or refusals)
            suggestion = _suggest(folder.absolute().name, entry, guessed) if guessed else ""
    faults += refusals
    if corpus is None or faults:
        listed = faults[0] if len(faults) == 1 else "\n- ".join([f"there are {len(faults)} faults.", *faults])
        raise PerDucerError(f"{listed}\n\n{suggestion}".strip())
    for warning in warnings:
        logging.getLogger("perducer").handle(warning)
    return corpus, suggestion


@contextmanager
def _held_warnings() -> Iterator[list[logging.LogRecord]]:
    """A warning says what a run would do with the files, which is untrue of files that it would refuse."""
    logger, held = logging.getLogger("perducer_core.datasets"), BufferingHandler(sys.maxsize)
    logger.addHandler(held)
    logger.propagate = False
    try:
        yield held.buffer
    finally:
        logger.propagate = True
        logger.removeHandler(held)


def _suggest(name: str, entry: dict[str, Any], guessed: list[str]) -> str:
    from ruamel.yaml import YAML

    writer, text = YAML(typ="safe", pure=True), io.StringIO()
    writer.default_flow_style, writer.width = None, sys.maxsize
    writer.representer.sort_base_mapping_type_on_output = False
    writer.dump({name: entry}, text)
    return (
        f"Check this entry's guesses ({', '.join(guessed)}), and paste it under the line `datasets:` "
        f"in {_PARAMS}:\n\n{textwrap.indent(text.getvalue(), '  ')}"
    )


def _describe(report: dict[str, Any]) -> str:
    dropped, forecast = report["dropped"], report["estimate"]
    lines = [
        ("format", report["format"]),
        *((name, f"{count:,}") for name, count in report.items() if isinstance(count, int)),
        *([("dates", " to ".join(report["dates"]))] if "dates" in report else []),
        ("dropped", f"{sum(dropped.values()):,}"),
        *(("", f"{count:,} {reason}") for reason, count in dropped.items()),
    ]
    if forecast:
        seconds = forecast["seconds"]
        time = f"{seconds / 3600:,.1f} hours" if seconds > _LONG_RUN_SECONDS else f"{seconds / 60:.0f} min"
        disk = f"{forecast['disk_bytes'] / 1e6:,.0f} MB"
        lines.append(("estimate", f"roughly {time} for `profile: quick` on one core, and {disk} of disk"))
        if seconds > _LONG_RUN_SECONDS:
            lines.append(("", "For a quick trial, set `max_users`; --max-users shows what it leaves."))
    return "\n".join(f"{name:<11}{value}" for name, value in lines)
