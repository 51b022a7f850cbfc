"""The articles that a page may hold, and the order in which it holds them."""

import time
from collections.abc import Callable, Collection, Sequence
from threading import Lock
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from perducer_core.serving.feed import tallies
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.schema import ARTICLES, EMBEDDINGS

MAX_LIVE = 2000  # the newest articles that a page is drawn from
_FEWEST = 100  # articles on the shelf. With fewer live ones, older ones make up the number.
_FRESH_SECONDS, _SMALL = 1, 50  # for which a shelf stands, unless it is so small that reading it is free
# On BBC articles, pairs with this cosine tell one story, and a reader of one topic gets about two thirds of
# a page on it.
_SAME_STORY, _CROWDING = 0.9, 0.5
_UNTRIED, _CHANCE = 30, 5  # The newest article that fewer readers have met gets this place, at the least.

Meanings = Callable[[list[tuple[str, int]]], list[np.ndarray]]
"""[sentence_dim] for each doc_id and revision."""


class Candidates(NamedTuple):
    """Each is [articles, ...]."""

    doc_ids: np.ndarray
    published: np.ndarray
    shown: np.ndarray
    clicked: np.ndarray
    meanings: np.ndarray  # zero for one that has not been embedded


class Shelf:
    """The newest embedded articles, newest first. All of a process's requests share them for a moment."""

    def __init__(self, database: Database, meanings: Meanings, *, embedder: str) -> None:
        self._database, self._meanings = database, meanings
        embedded = (EMBEDDINGS.c.doc_id == ARTICLES.c.doc_id) & (EMBEDDINGS.c.embedder == embedder)
        self._stored = (
            sa.select(ARTICLES.c.doc_id, ARTICLES.c.published, EMBEDDINGS.c.revision)
            .outerjoin(EMBEDDINGS, embedded)
            .where(~ARTICLES.c.withdrawn)
            .order_by(ARTICLES.c.published.desc(), ARTICLES.c.doc_id.desc())
        )
        self._newest, self._until = Candidates(*[np.zeros(0)] * 5), 0.0
        self._lock = Lock()

    def newest(self, since: float) -> Candidates:
        """One request reads it again, and the others do not wait for that."""
        if time.monotonic() >= self._until and self._lock.acquire(blocking=not self._until):
            try:
                embedded = self._stored.where(EMBEDDINGS.c.revision.is_not(None))
                found = self._read(embedded.where(ARTICLES.c.published >= since).limit(MAX_LIVE))
                if len(found.doc_ids) < _FEWEST:
                    found = self._read(embedded.limit(_FEWEST))
                self._newest = found
                self._until = time.monotonic() + _FRESH_SECONDS if len(found.doc_ids) > _SMALL else 0.0
            finally:
                self._lock.release()
        return self._newest

    def including(self, doc_ids: Collection[str], since: float) -> Candidates:
        """The newest, and whichever others of these are stored."""
        found = self.newest(since)
        if not doc_ids or not (others := set(doc_ids).difference(found.doc_ids)):
            return found
        more = self._read(self._stored.where(ARTICLES.c.doc_id.in_(others)))
        dim = max(each.meanings.shape[1] for each in (found, more))  # It is 1 where none is embedded.
        both = (
            x._replace(meanings=np.broadcast_to(x.meanings, (len(x.doc_ids), dim))) for x in (found, more)
        )
        return Candidates(*map(np.concatenate, zip(*both, strict=True)))

    def _read(self, query: sa.Select) -> Candidates:
        with self._database.read() as connection:
            rows = connection.execute(query).all()
            counts = tallies.recent(connection, (row[0] for row in rows))
        return self._candidates(rows, counts)

    def _candidates(self, rows: Sequence[sa.Row], counts: dict[str, tuple[float, float]]) -> Candidates:
        doc_ids, published, revisions = zip(*rows, strict=True) if rows else ((), (), ())
        known = [place for place, revision in enumerate(revisions) if revision]
        vectors = self._meanings([(doc_ids[place], revisions[place]) for place in known])
        meanings = np.zeros((len(rows), len(vectors[0]) if known else 1), np.float32)
        meanings[known] = vectors or 0
        shown, clicked = np.array([counts.get(each, (0, 0)) for each in doc_ids], float).reshape(-1, 2).T
        return Candidates(np.array(doc_ids, object), np.array(published, float), shown, clicked, meanings)


def arrange(found: Candidates, scores: np.ndarray, *, offered: np.ndarray, top: int) -> list[str]:
    """The best `top` of those `offered` [articles], by maximal marginal relevance.

    An article loses for its likeness to each one above it, beyond what any two have. One that tells the same
    story as another comes after all that do not.
    """
    if not (count := min(top, int(offered.sum()))):
        return []
    lengths = np.linalg.norm(found.meanings, axis=1).clip(min=1e-6)
    usual = (
        found.meanings @ (found.meanings.T @ (1 / lengths)) / lengths / len(lengths)
    )  # mean cosine of each
    cost, retold = _CROWDING * scores.std() / (1.01 - usual.mean()), np.ptp(scores) + 1000
    left, page = np.where(offered, scores, -np.inf), []
    untried = np.where(offered & (found.shown < _UNTRIED), found.published, -np.inf)
    newest, has_chance = int(untried.argmax()), np.isfinite(untried.max()) and count < offered.sum()
    for place in range(1, count + 1):
        is_owed = has_chance and place == min(_CHANCE, count) > 2 and left[newest] > -retold / 2
        page.append(row := newest if is_owed else int(left.argmax()))
        cosines = found.meanings @ found.meanings[row] / (lengths * lengths[row])
        left -= cost * (cosines - usual - usual[row] + usual.mean()).clip(min=0)
        left -= retold * (cosines > _SAME_STORY)
        left[row] = -np.inf
    return found.doc_ids[page].tolist()
