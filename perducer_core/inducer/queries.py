"""Ranking held-out queries in the order in which each reader met them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import ClassVar
from uuid import uuid4

import numpy as np
import polars as pl

from perducer_core.core import paths, tables
from perducer_core.core.settings import Settings
from perducer_core.graph.queries import Query, by_reader
from perducer_core.graph.trajectory import SUMMARIZE, Event, only_clicks
from perducer_core.inducer.ranking import Ranker, Ranking
from perducer_core.inducer.texts import FoldTexts, read_fold_texts
from perducer_core.model.network import Network
from perducer_core.runtime.device import choose_device

_GENERIC_RANKINGS = 4096  # kept for an article's next reader
_BATCH_QUERIES = 100


class Inducer:
    """Follows each reader through their queries, with the network and library of the query's fold."""

    def __init__(self, folds: Mapping[int, tuple[Network, FoldTexts]], *, clicks_only: bool = False) -> None:
        self.folds = folds
        self.clicks_only = clicks_only
        self._readers: dict[tuple[int, str], Ranker] = {}
        self._observed: defaultdict[tuple[int, str], int] = defaultdict(int)
        self._generic = lru_cache(_GENERIC_RANKINGS)(lambda fold, doc_id: Ranker(*folds[fold]).rank(doc_id))

    def rank(self, query: Query) -> Ranking:
        """A reader's queries must come in the order of `rounds`."""
        key = (query.fold, query.user_id)
        if key not in self._readers:
            self._readers[key] = Ranker(*self.folds[query.fold])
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


def read_inducer(settings: Settings) -> Inducer:
    folds = {
        fold: (Network.load(paths.model_folder(fold)).to(choose_device()), fold_texts)
        for fold, fold_texts in read_fold_texts().items()
    }
    return Inducer(folds, clicks_only=settings.history == "clicks_only")


class SharedInducer:
    """An inducer that can be sent to worker processes. Each reads the files once, on first use."""

    _loaded: ClassVar[dict[str, Inducer]] = {}

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._run = uuid4().hex  # Workers outlive a run, and the files may then change.

    def get(self) -> Inducer:
        if self._run not in self._loaded:
            self._loaded.clear()
            self._loaded[self._run] = read_inducer(self._settings)
        return self._loaded[self._run]


def batches(queries: Sequence[Query]) -> list[list[Query]]:
    """Runs of consecutive queries that can be ranked apart, since no reader's are divided."""
    found: list[list[Query]] = []
    for own in sorted(by_reader(queries), key=lambda own: own[0].query_id):
        if not found or len(found[-1]) >= _BATCH_QUERIES:
            found.append([])
        found[-1] += own
    return found


def rank_all(queries: Sequence[Query], inducer: Inducer) -> pl.DataFrame:
    """The keyphrases table, with every history fixed. Only one reader's state is held at a time."""
    rows = []
    for own in by_reader(queries):
        rows += [(each.query_id, *inducer.rank(each), inducer.rank_generically(each).phrases) for each in own]
        inducer.forget(own[0])
    return pl.DataFrame(rows, tables.KEYPHRASES, orient="row").sort("query_id")
