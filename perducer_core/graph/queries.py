"""Held-out queries, each with the history that came before it."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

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
