"""Scoring held-out clicks, and how near a reader's cues are to the articles that they go on to open."""

import random
from collections.abc import Sequence

import numpy as np
import polars as pl
from tqdm import tqdm

from perducer_core.core.hashing import derive_seed
from perducer_core.core.tables import CLICK_SCORES
from perducer_core.graph.trajectory import SKIP, Event, Trajectory
from perducer_core.inducer.queries import Inducer
from perducer_core.inducer.ranking import Ranker
from perducer_core.inducer.texts import FoldTexts
from perducer_core.model.network import Network
from perducer_core.text.words import content_words

LEADING_CUES = 3
MAX_CUE_READERS = 5000  # in a fold; each needs two rankings


def score_clicks(test: pl.DataFrame, histories: Sequence[Trajectory], inducer: Inducer) -> pl.DataFrame:
    """The CLICK_SCORES table, from a CLICK_TEST one. A shuffled ring gives each reader another."""
    events = {(each.fold, each.user_id): each.events for each in histories}
    parts = [CLICK_SCORES.to_frame()]
    for (fold,), rows in test.group_by("fold", maintain_order=True):
        draw = random.Random(derive_seed(0, "exchange"))
        ring = rows.sort("user_id", maintain_order=True).partition_by("user_id")
        draw.shuffle(ring)
        other = None
        for turn, own in enumerate(
            tqdm([ring[-1], *ring], desc="clicks", unit="reader", delay=2, mininterval=2)
        ):
            history = inducer.visible(events.get((fold, own["user_id"][0]), ())[: own["history_length"][0]])
            reader = _Reader(*inducer.folds[fold], history)
            if other is not None:
                parts.append(_scored(own, reader, other, draw if turn <= MAX_CUE_READERS else None))
            other = reader
    return pl.concat(parts).sort("fold", "user_id", maintain_order=True)


class _Reader:
    def __init__(self, network: Network, texts: FoldTexts, history: Sequence[Event]) -> None:
        self._ranker, self._texts = Ranker(network, texts), texts
        self._typical = np.array(network.config.typical_article, dtype=np.float32)
        self._ranker.observe(history)
        opened = self.leaning([event.doc_id for event in history if event.action != SKIP])
        self._interest = opened - self.leaning([event.doc_id for event in history if event.action == SKIP])

    def leaning(self, doc_ids: Sequence[str]) -> np.ndarray:
        """[sentence_dim]: how these articles differ from a typical one, shrunk as if by one more."""
        return self._centred(doc_ids).sum(0) / (len(doc_ids) + 1)

    def similarities(self, doc_ids: Sequence[str]) -> np.ndarray:
        return self._centred(doc_ids) @ self._interest

    def scores(self, doc_ids: Sequence[str]) -> np.ndarray:
        """The paper's network does not score articles, so for it the similarities stand in."""
        return (
            self._ranker.click_scores(doc_ids)
            if self._ranker.network.interest
            else self.similarities(doc_ids)
        )

    def nearness(self, doc_id: str, later: np.ndarray) -> float:
        """The cosine between the leading cues' mean word and `later` [sentence_dim]."""
        cues = " ".join(self._ranker.rank(doc_id).phrases[:LEADING_CUES])
        vectors = self._texts.word_vectors
        mean = vectors(
            [word for word in content_words(cues, self._texts.language) if word in vectors.rows]
        ).sum(0)
        return float(mean @ later / (np.linalg.norm(mean) * np.linalg.norm(later) + 1e-9))

    def _centred(self, doc_ids: Sequence[str]) -> np.ndarray:
        return self._texts.meanings(doc_ids) - self._typical


def _scored(rows: pl.DataFrame, own: _Reader, other: _Reader, draw: random.Random | None) -> pl.DataFrame:
    doc_ids, outcomes = rows["doc_id"].to_list(), rows["outcome"].to_numpy()
    nearness = np.full((2, rows.height), np.nan)
    if draw and (unopened := np.flatnonzero(outcomes == "unopened").tolist()):
        row, later = (
            draw.choice(unopened),
            own.leaning([doc_ids[row] for row in np.flatnonzero(outcomes == "click")]),
        )
        nearness[:, row] = [each.nearness(doc_ids[row], later) for each in (own, other)]
    scores = own.scores(doc_ids), other.scores(doc_ids), own.similarities(doc_ids), *nearness
    columns = dict(zip(CLICK_SCORES.names()[-len(scores) :], np.array(scores, dtype=float), strict=True))
    return rows.drop("history_length").hstack(pl.DataFrame(columns, nan_to_null=True))
