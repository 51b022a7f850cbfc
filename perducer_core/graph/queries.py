"""Reading the held-out queries that `build` makes, each with the history that came before it."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np
import polars as pl

from perducer_core.core import paths, tables
from perducer_core.core.hashing import derive_seed
from perducer_core.graph.trajectory import Event, Trajectory

_VALIDATION_CLICKS = 4000  # With 500, chance often picked an epoch that had begun to memorize.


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


def with_swapped_histories(queries: pl.DataFrame, histories: Sequence[Trajectory]) -> list[Query]:
    """The queries whose document has no other reader to be compared with, each as another reader's.

    That reader is the next in a shuffled ring of the fold's queries, so histories are as long as before.
    """
    written = queries.filter(~pl.col("surrogate")).sort("query_id")
    lone = set(written.filter(pl.col("user_id").n_unique().over("doc_id") == 1)["query_id"])
    swapped = []
    for fold in written.partition_by("fold"):
        ring = with_histories(fold, histories)
        random.Random(derive_seed(0, "ring")).shuffle(ring)
        donor = next((each for each in ring if each.user_id != ring[-1].user_id), None)
        for query, following in zip(reversed(ring), [ring[0], *reversed(ring)], strict=False):
            donor = donor if following.user_id == query.user_id else following
            if donor and query.query_id in lone:
                swapped.append(replace(query, user_id=donor.user_id, history=donor.history))
    return sorted(swapped, key=lambda query: query.query_id)


def references(queries: pl.DataFrame) -> dict[int, str]:
    return dict(queries.select("query_id", "reference").iter_rows())


def read_queries(split: str) -> pl.DataFrame:
    """The project's own, with the surrogate references that `augment` chose."""
    queries = tables.read_table(paths.QUERIES, tables.QUERIES).filter(split=split)
    return queries.update(tables.read_table(paths.REFERENCES, tables.REFERENCES), on="query_id")


def read_validation_clicks(fold: int, histories: Sequence[Trajectory]) -> list[Query]:
    """In a log of clicks, a few thousand on validation articles, from as many readers as possible."""
    test = tables.read_table(paths.CLICK_TEST, tables.SLATES)
    clicks = test.filter(pl.col("history_length") > 0, fold=fold, split="validation", outcome="click")
    shuffled = clicks[np.random.default_rng(0).permutation(clicks.height)]
    in_turns = shuffled.sort(pl.int_range(pl.len()).over("user_id"), maintain_order=True)
    return with_histories(in_turns.head(_VALIDATION_CLICKS).with_row_index("query_id"), histories)


def is_log_of_clicks(asked: pl.DataFrame) -> bool:
    """Whether the project is tested on clicks alone, with no summary that a reader wrote."""
    return asked["surrogate"].all() and not tables.read_table(paths.CLICK_TEST, tables.SLATES).is_empty()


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
