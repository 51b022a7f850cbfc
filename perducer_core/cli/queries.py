"""`perducer queries`: the held-out queries, for a system outside the project to answer."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from perducer_core.core import paths
from perducer_core.core.errors import PerDucerError


class Split(StrEnum):
    TEST = "test"
    VALIDATION = "validation"


def queries(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    split: Annotated[Split, typer.Option(help="Which queries to write.")] = Split.TEST,
) -> None:
    """Write the test queries and their histories, for another system to answer.

    Run it in a project, after `dvc repro`. DIR gets queries.jsonl, which has no query's own reference, and
    documents.jsonl, the articles of the histories. docs/experiments.md says how to score the answers.
    """
    from perducer_core.baselines.fold import without_own_article
    from perducer_core.baselines.outside import document_lines, query_lines
    from perducer_core.core import tables
    from perducer_core.core.files import atomic
    from perducer_core.core.task import Task
    from perducer_core.graph.documents import read_documents
    from perducer_core.graph.queries import with_histories
    from perducer_core.graph.trajectory import read_trajectories

    if not (paths.TASK).is_file():
        raise PerDucerError(
            f"{paths.TASK.parent} has no queries. Run `dvc repro` in a project's top folder first."
        )
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise PerDucerError(f"{folder} is already there. Name a new or empty folder.")
    asked = tables.read_table(paths.QUERIES, tables.QUERIES).filter(split=split.value)
    histories = read_trajectories(paths.HISTORIES)
    documents = read_documents()
    found = [without_own_article(query, documents) for query in with_histories(asked, histories)]
    files = {
        "queries.jsonl": query_lines(found, documents, Task.read(paths.TASK)),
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
