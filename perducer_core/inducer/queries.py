"""Answering held-out queries in the order in which each reader met them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest

import numpy as np
import polars as pl
from tqdm import tqdm

from perducer_core import tables
from perducer_core.graph.queries import Query
from perducer_core.graph.trajectory import SUMMARIZE, Event, only_clicks
from perducer_core.inducer.library import Library
from perducer_core.inducer.ranking import Ranking, Reader
from perducer_core.model.network import Network


class Inducer:
    """Follows each reader through their queries, with the network and library of the query's fold."""

    def __init__(self, folds: Mapping[int, tuple[Network, Library]], *, clicks_only: bool = False) -> None:
        self.folds = folds
        self.clicks_only = clicks_only
        self._readers: dict[tuple[int, str], Reader] = {}
        self._observed: defaultdict[tuple[int, str], int] = defaultdict(int)

    def rank(self, query: Query) -> Ranking:
        """A reader's queries must come in the order of `rounds`."""
        key = (query.fold, query.user_id)
        if key not in self._readers:
            self._readers[key] = Reader(*self.folds[query.fold])
        self._observe(key, query.history[self._observed[key] :])
        self._observed[key] = len(query.history)
        return self._readers[key].rank(query.doc_id)

    def rank_generically(self, query: Query) -> Ranking:
        return Reader(*self.folds[query.fold]).rank(query.doc_id)

    def record(self, query: Query, summary: str, embedding: np.ndarray) -> None:
        """Add a query that was just ranked, and its summary, to the reader's history."""
        self.folds[query.fold][1].nodes.add(summary, embedding)
        self._observe((query.fold, query.user_id), [Event(SUMMARIZE, query.doc_id, summary)])

    def visible(self, events: Sequence[Event]) -> Sequence[Event]:
        return only_clicks(events) if self.clicks_only else events

    def _observe(self, key: tuple[int, str], events: Sequence[Event]) -> None:
        self._readers[key].observe(self.visible(events))


def rounds(queries: Sequence[Query]) -> Iterator[list[Query]]:
    """Every reader's first query, then every reader's second, and so on."""
    by_reader = defaultdict(list)
    for query in sorted(queries, key=lambda query: (len(query.history), query.query_id)):
        by_reader[query.fold, query.user_id].append(query)
    for turn in zip_longest(*by_reader.values()):
        yield [query for query in turn if query is not None]


def rank_all(queries: Sequence[Query], inducer: Inducer) -> pl.DataFrame:
    """The keyphrases table, with every history fixed."""
    ordered = [query for turn in rounds(queries) for query in turn]
    rows = [
        (query.query_id, *inducer.rank(query), inducer.rank_generically(query).phrases)
        for query in tqdm(ordered, desc="keyphrases", unit="query", delay=2, mininterval=2)
    ]
    return pl.DataFrame(rows, tables.KEYPHRASES, orient="row").sort("query_id")
