"""Other people's systems: the queries that they are given, and the predictions that they send back."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import polars as pl

from perducer_core.baselines.fold import Predictions
from perducer_core.core.errors import PerDucerError
from perducer_core.core.task import Task
from perducer_core.datasets.table.cells import read_cells
from perducer_core.datasets.table.headings import Columns
from perducer_core.graph.documents import Document
from perducer_core.graph.queries import Query
from perducer_core.summarizers.base import Reply

_IDS = ("user_id", "doc_id")
_COLUMNS = Columns(("query_id", *_IDS, "summary"), names={"summary": ["summary", "prediction", "headline"]})
_STALE = "Export the queries again with `perducer queries`, with the parameters that you now evaluate with."
_UNCHECKED = "These predictions were made elsewhere, so nothing here checks what their system had seen."


def query_lines(queries: Sequence[Query], documents: Mapping[str, Document], task: Task) -> Iterator[str]:
    """A line of JSON for each query, with what the built-in systems may know of it."""
    for query in queries:
        article = documents[query.doc_id]
        history = [
            {
                "action": event.action,
                "doc_id": event.doc_id,
                "title": documents[event.doc_id].title,
                "summary": None if event.surrogate else event.summary,
            }
            for event in query.history
        ]
        yield _line(
            query_id=query.query_id,
            fold=query.fold,
            user_id=query.user_id,
            doc_id=query.doc_id,
            style=task.style,
            words=task.words,
            title=article.title if task.sees_title else "",
            body=article.body,
            history=history,
        )


def document_lines(queries: Sequence[Query], documents: Mapping[str, Document]) -> Iterator[str]:
    """The histories' articles, once each. Titles are left to the events, as some are queries' answers."""
    for doc_id in sorted({event.doc_id for query in queries for event in query.history}):
        yield _line(doc_id=doc_id, category=documents[doc_id].category, body=documents[doc_id].body)


def read_predictions(path: Path, queries: pl.DataFrame) -> Predictions:
    """A query without a row is `missing`, and one with a blank summary is `empty`."""
    table = read_cells(path, _COLUMNS).whole(("query_id", *_IDS))
    if table.rows.is_empty():
        raise PerDucerError(f"{path}: it has no rows. Give it one for each query of `perducer queries`.")
    asked = {str(query_id): ids for query_id, *ids in queries.select("query_id", *_IDS).iter_rows()}
    replies = {int(query_id): Reply("", "missing") for query_id in asked}
    seen: dict[str, int] = {}
    for row, written, *ids, summary in table.rows.select("row", *_COLUMNS.required).iter_rows():
        query_id = written.removesuffix(".0")  # as pandas writes a column that once had a gap
        if query_id not in asked:
            raise table.fault(row, f"there is no query {written!r} in this run. {_STALE}")
        if ids != asked[query_id]:
            user_id, doc_id = asked[query_id]
            raise table.fault(
                row, f"query {query_id} is user_id {user_id!r} with doc_id {doc_id!r} in this run. {_STALE}"
            )
        if (first := seen.setdefault(query_id, row)) != row:
            place = table.place(first, seen_from=row)
            raise table.fault(row, f"query {query_id} repeats {place}. Keep one of them.")
        replies[int(query_id)] = Reply(summary, None if summary else "empty")
    return Predictions(replies, notes=[_UNCHECKED])


def _line(**fields: object) -> str:
    # Escaped to ASCII, since some readers of JSON Lines also break at Unicode's line separators.
    return json.dumps(fields) + "\n"
