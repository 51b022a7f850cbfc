"""Ranking held-out queries in the order in which each reader met them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from uuid import uuid4

import numpy as np
import polars as pl

from perducer_core.core import paths, tables
from perducer_core.core.device import choose_device
from perducer_core.core.settings import Settings
from perducer_core.graph.queries import Query, by_reader, rounds
from perducer_core.graph.trajectory import SUMMARIZE, Event, only_clicks
from perducer_core.inducer.ranking import Ranker, Ranking, observe_together, rank_together
from perducer_core.inducer.texts import FoldTexts, read_fold_texts
from perducer_core.model.network import Network

_BATCH_QUERIES = 100
_Owner = tuple[int, str]  # a fold and a reader


@dataclass
class Inducer:
    """Follows each reader through their queries, with the network and texts of the query's fold."""

    folds: Mapping[int, tuple[Network, FoldTexts]]
    clicks_only: bool = False
    _readers: dict[_Owner, Ranker] = field(default_factory=dict, init=False)
    _observed: dict[_Owner, int] = field(default_factory=dict, init=False)  # events of each history

    def rank(self, queries: Sequence[Query]) -> list[Ranking]:
        """In the order given. A reader's queries must not lie before any of theirs in an earlier call."""
        questions = {}
        for turn in rounds(queries):
            self._observe(turn, [each.history[self._observed.get(_owner(each), 0) :] for each in turn])
            for each in turn:
                self._observed[_owner(each)] = len(each.history)
                questions[each.query_id] = self._readers[_owner(each)].question(each.doc_id)
        rankings: dict[int, Ranking] = {}
        for fold, (network, _) in self.folds.items():
            ids = [each.query_id for each in queries if each.fold == fold]
            rankings.update(zip(ids, rank_together(network, [questions[each] for each in ids]), strict=True))
        return [rankings[each.query_id] for each in queries]

    def record(self, queries: Sequence[Query], summaries: Sequence[str], embeddings: np.ndarray) -> None:
        """Add a round of queries that were just ranked, and their summaries, to their readers' histories."""
        for query, summary, embedding in zip(queries, summaries, embeddings, strict=True):
            self.folds[query.fold][1].nodes.add(summary, embedding)
        written = zip(queries, summaries, strict=True)
        self._observe(queries, [[Event(SUMMARIZE, query.doc_id, summary)] for query, summary in written])

    def visible(self, events: Sequence[Event]) -> Sequence[Event]:
        return only_clicks(events) if self.clicks_only else events

    def _observe(self, queries: Sequence[Query], news: Sequence[Sequence[Event]]) -> None:
        for fold, (network, texts) in self.folds.items():
            histories = [
                (self._readers.setdefault(_owner(query), Ranker(network, texts)), self.visible(events))
                for query, events in zip(queries, news, strict=True)
                if query.fold == fold
            ]
            observe_together(histories)


def _owner(query: Query) -> _Owner:
    return query.fold, query.user_id


def read_inducer(settings: Settings, *, run: str | None = None) -> Inducer:
    """A process reads the files once for each named `run`. Workers outlive a run, and its files."""
    folds = _read_folds(run or uuid4().hex)
    return Inducer(folds, clicks_only=settings.history == "clicks_only")


@lru_cache(1)
def _read_folds(run: str) -> dict[int, tuple[Network, FoldTexts]]:
    return {
        fold: (Network.load(paths.model_folder(fold)).to(choose_device()), texts)
        for fold, texts in read_fold_texts().items()
    }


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
    articles = dict.fromkeys((each.fold, each.doc_id) for each in queries)
    unread = [Query(number, fold, "", doc_id, ()) for number, (fold, doc_id) in enumerate(articles)]
    personal, generic = (replace(inducer).rank(each) for each in (queries, unread))  # A copy has no readers.
    by_article = dict(zip(articles, generic, strict=True))
    rows = [
        (query.query_id, *own, by_article[query.fold, query.doc_id].phrases)
        for query, own in zip(queries, personal, strict=True)
    ]
    return pl.DataFrame(rows, tables.KEYPHRASES, orient="row").sort("query_id")
