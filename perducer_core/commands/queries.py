"""`perducer queries`: the held-out queries, for a system outside the project to answer."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from perducer_core.errors import PerDucerError

_GRAPH = Path("data/artifacts/uig")


class Split(StrEnum):
    TEST = "test"
    VALIDATION = "validation"


def queries(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    split: Annotated[Split, typer.Option(help="Which queries to write.")] = Split.TEST,
) -> None:
    """Write the test queries and their histories, for another system to answer.

    Run it in a project, after `dvc repro`. DIR gets queries.jsonl, which has no query's own reference, and
    documents.jsonl, the articles of the histories. docs/comparisons.md says how to score the answers.
    """
    from perducer_core import tables
    from perducer_core.baselines.outside import document_lines, query_lines
    from perducer_core.baselines.study import without_own_article
    from perducer_core.files import atomic
    from perducer_core.graph.documents import by_id
    from perducer_core.graph.queries import with_histories
    from perducer_core.graph.trajectory import read_trajectories
    from perducer_core.task import Task

    if not (_GRAPH / "task.json").is_file():
        raise PerDucerError(f"{_GRAPH} has no queries. Run `dvc repro` in a project's top folder first.")
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise PerDucerError(f"{folder} is already there. Name a new or empty folder.")
    asked = tables.read_table(_GRAPH / "queries.parquet", tables.QUERIES).filter(split=split.value)
    histories = read_trajectories(_GRAPH / "histories.parquet")
    documents = by_id(tables.read_table(_GRAPH / "documents.parquet", tables.DOCUMENTS))
    found = [without_own_article(query, documents) for query in with_histories(asked, histories)]
    files = {
        "queries.jsonl": query_lines(found, documents, Task.read(_GRAPH / "task.json")),
        "documents.jsonl": document_lines(found, documents),
    }
    with atomic(folder.resolve()) as temporary:
        temporary.mkdir()
        for name, lines in files.items():
            with (temporary / name).open("w", encoding="utf-8", newline="\n") as file:
                file.writelines(lines)
    typer.echo(f"Wrote {len(found):,} {split.value} queries to {folder / 'queries.jsonl'}.")
    typer.echo("Save query_id, user_id, doc_id and summary as data/raw/outside/NAME.csv, and run:")
    where = "" if split is Split.TEST else " -S evaluate_on=validation"
    typer.echo(f"  dvc exp run -S 'outside=[NAME.csv]'{where}")
