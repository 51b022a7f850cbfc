"""Ranking held-out queries in the order in which each reader met them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import ClassVar
from uuid import uuid4

import numpy as np
import polars as pl

from perducer_core.core import paths, tables
from perducer_core.core.settings import Settings
from perducer_core.graph.queries import Query, by_reader, rounds
from perducer_core.graph.trajectory import SUMMARIZE, Event, only_clicks
from perducer_core.inducer.ranking import Question, Ranker, Ranking, observe_together, rank_together
from perducer_core.inducer.texts import FoldTexts, read_fold_texts
from perducer_core.model.network import Network
from perducer_core.runtime.device import choose_device

_BATCH_QUERIES = 100


class Inducer:
    """Follows each reader through their queries, with the network and library of the query's fold."""

    def __init__(self, folds: Mapping[int, tuple[Network, FoldTexts]], *, clicks_only: bool = False) -> None:
        self.folds = folds
        self.clicks_only = clicks_only
        self._readers: dict[tuple[int, str], Ranker] = {}
        self._observed: defaultdict[tuple[int, str], int] = defaultdict(int)

    def rank(self, queries: Sequence[Query]) -> list[Ranking]:
        """In the order given. A reader's queries must not lie before any of theirs in an earlier call."""
        questions = {}
        for turn in rounds(queries):
            self._observe([(each, each.history[self._observed[_owner(each)] :]) for each in turn])
            for each in turn:
                self._observed[_owner(each)] = len(each.history)
                questions[each.query_id] = self._readers[_owner(each)].question(each.doc_id)
        return self._answer([(each.fold, questions[each.query_id]) for each in queries])

    def rank_generically(self, queries: Sequence[Query]) -> list[Ranking]:
        asked = list(dict.fromkeys((each.fold, each.doc_id) for each in queries))
        rankings = self._answer(
            [(fold, Ranker(*self.folds[fold]).question(doc_id)) for fold, doc_id in asked]
        )
        found = dict(zip(asked, rankings, strict=True))
        return [found[each.fold, each.doc_id] for each in queries]

    def record(self, queries: Sequence[Query], summaries: Sequence[str], embeddings: np.ndarray) -> None:
        """Add a round of queries that were just ranked, and their summaries, to their readers' histories."""
        events = []
        for query, summary, embedding in zip(queries, summaries, embeddings, strict=True):
            self.folds[query.fold][1].nodes.add(summary, embedding)
            events.append((query, [Event(SUMMARIZE, query.doc_id, summary)]))
        self._observe(events)

    def forget(self) -> None:
        """Free every reader's state. Their next query starts from its own history."""
        self._readers.clear()
        self._observed.clear()

    def visible(self, events: Sequence[Event]) -> Sequence[Event]:
        return only_clicks(events) if self.clicks_only else events

    def _observe(self, news: Sequence[tuple[Query, Sequence[Event]]]) -> None:
        for query, _ in news:
            if _owner(query) not in self._readers:
                self._readers[_owner(query)] = Ranker(*self.folds[query.fold])
        for fold in self.folds:
            observe_together(
                [
                    (self._readers[_owner(each)], self.visible(events))
                    for each, events in news
                    if each.fold == fold
                ]
            )

    def _answer(self, questions: Sequence[tuple[int, Question]]) -> list[Ranking]:
        by_fold = {
            fold: iter(rank_together(network, [each for own, each in questions if own == fold]))
            for fold, (network, _) in self.folds.items()
        }
        return [next(by_fold[fold]) for fold, _ in questions]


def _owner(query: Query) -> tuple[int, str]:
    return query.fold, query.user_id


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
    """The keyphrases table, with every history fixed."""
    found = zip(queries, inducer.rank(queries), inducer.rank_generically(queries), strict=True)
    inducer.forget()
    rows = [(query.query_id, *own, generic.phrases) for query, own, generic in found]
    return pl.DataFrame(rows, tables.KEYPHRASES, orient="row").sort("query_id")
