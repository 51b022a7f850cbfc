"""Held-out queries, each with the history that came before it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import polars as pl

from perducer_core.core import paths, tables
from perducer_core.graph.trajectory import Event, Trajectory


@dataclass(frozen=True)
class Query:
    """What a system may know of a query. The reference is kept apart, so that it cannot leak by accident."""

    query_id: int
    fold: int
    user_id: str
    doc_id: str
    history: tuple[Event, ...]


def with_histories(queries: pl.DataFrame, histories: Sequence[Trajectory]) -> list[Query]:
    events = {(history.fold, history.user_id): history.events for history in histories}
    rows = queries.select("query_id", "fold", "user_id", "doc_id", "history_length").iter_rows()
    return [
        Query(query_id, fold, user_id, doc_id, events.get((fold, user_id), ())[:length])
        for query_id, fold, user_id, doc_id, length in rows
    ]


def references(queries: pl.DataFrame) -> dict[int, str]:
    return dict(queries.select("query_id", "reference").iter_rows())


def read_queries(split: str) -> pl.DataFrame:
    """The project's own, with the surrogate references that `augment` chose."""
    queries = tables.read_table(paths.QUERIES, tables.QUERIES).filter(split=split)
    return queries.update(tables.read_table(paths.REFERENCES, tables.REFERENCES), on="query_id")


def rounds(queries: Sequence[Query]) -> Iterator[list[Query]]:
    """Every reader's first query, then every reader's second, and so on."""
    for turn in zip_longest(*by_reader(queries)):
        yield [query for query in turn if query is not None]


def by_reader(queries: Sequence[Query]) -> list[list[Query]]:
    """Each reader's queries, in the order in which they were met."""
    grouped = defaultdict(list)
    for query in sorted(queries, key=lambda query: (len(query.history), query.query_id)):
        grouped[query.fold, query.user_id].append(query)
    return list(grouped.values())
