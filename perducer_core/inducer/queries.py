"""Answering held-out queries in the order in which each reader met them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import zip_longest

import numpy as np
import polars as pl

from perducer_core import tables
from perducer_core.graph.queries import Query
from perducer_core.graph.trajectory import SUMMARIZE, Event, only_clicks
from perducer_core.inducer.library import Library
from perducer_core.inducer.ranking import Ranking, Reader
from perducer_core.model.network import Network

_GENERIC_RANKINGS = 4096  # kept for an article's next reader
_BATCH_QUERIES = 100


class Inducer:
    """Follows each reader through their queries, with the network and library of the query's fold."""

    def __init__(self, folds: Mapping[int, tuple[Network, Library]], *, clicks_only: bool = False) -> None:
        self.folds = folds
        self.clicks_only = clicks_only
        self._readers: dict[tuple[int, str], Reader] = {}
        self._observed: defaultdict[tuple[int, str], int] = defaultdict(int)
        self._generic = lru_cache(_GENERIC_RANKINGS)(lambda fold, doc_id: Reader(*folds[fold]).rank(doc_id))

    def rank(self, query: Query) -> Ranking:
        """A reader's queries must come in the order of `rounds`."""
        key = (query.fold, query.user_id)
        if key not in self._readers:
            self._readers[key] = Reader(*self.folds[query.fold])
        self._observe(key, query.history[self._observed[key] :])
        self._observed[key] = len(query.history)
        return self._readers[key].rank(query.doc_id)

    def rank_generically(self, query: Query) -> Ranking:
        return self._generic(query.fold, query.doc_id)

    def record(self, query: Query, summary: str, embedding: np.ndarray) -> None:
        """Add a query that was just ranked, and its summary, to the reader's history."""
        self.folds[query.fold][1].nodes.add(summary, embedding)
        self._observe((query.fold, query.user_id), [Event(SUMMARIZE, query.doc_id, summary)])

    def forget(self, query: Query) -> None:
        """Free the state of the query's reader. Another query of theirs would start from its own history."""
        del self._readers[query.fold, query.user_id], self._observed[query.fold, query.user_id]

    def visible(self, events: Sequence[Event]) -> Sequence[Event]:
        return only_clicks(events) if self.clicks_only else events

    def _observe(self, key: tuple[int, str], events: Sequence[Event]) -> None:
        self._readers[key].observe(self.visible(events))


def rounds(queries: Sequence[Query]) -> Iterator[list[Query]]:
    """Every reader's first query, then every reader's second, and so on."""
    for turn in zip_longest(*_by_reader(queries)):
        yield [query for query in turn if query is not None]


def batches(queries: Sequence[Query]) -> list[list[Query]]:
    """Runs of consecutive queries that can be ranked apart, since no reader's are divided."""
    found: list[list[Query]] = []
    for own in sorted(_by_reader(queries), key=lambda own: own[0].query_id):
        if not found or len(found[-1]) >= _BATCH_QUERIES:
            found.append([])
        found[-1] += own
    return found


def rank_all(queries: Sequence[Query], inducer: Inducer) -> pl.DataFrame:
    """The keyphrases table, with every history fixed. Only one reader's state is held at a time."""
    rows = []
    for own in _by_reader(queries):
        rows += [(each.query_id, *inducer.rank(each), inducer.rank_generically(each).phrases) for each in own]
        inducer.forget(own[0])
    return pl.DataFrame(rows, tables.KEYPHRASES, orient="row").sort("query_id")


def _by_reader(queries: Sequence[Query]) -> list[list[Query]]:
    """Each reader's queries, in the order in which they were met."""
    by_reader = defaultdict(list)
    for query in sorted(queries, key=lambda query: (len(query.history), query.query_id)):
        by_reader[query.fold, query.user_id].append(query)
    return list(by_reader.values())
