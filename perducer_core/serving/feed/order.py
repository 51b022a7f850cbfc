"""The order of a page: the crowd's counts, the articles that it may hold, and their arrangement."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, lru_cache
from threading import Lock
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from perducer_core.graph.crowd import FADING, PERIOD
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.schema import ARTICLES, EMBEDDINGS, TALLIES

SHOWN, CLICKED, SKIPPED = _KINDS = ("shown", "clicked", "skipped")
MAX_LIVE = 2000  # the newest articles that a page is drawn from
_FEWEST = 100  # articles on the shelf. With fewer live ones, older ones make up the number.
_FRESH_SECONDS, _SMALL = 1, 50  # for which a shelf stands, unless it is so small that reading it is free
# On BBC articles, most pairs with this cosine tell one story, and a reader of one topic gets about half of a
# page on it.
_SAME_STORY, _CROWDING = 0.85, 0.15
# The newest article that fewer readers have met gets this place, at the least. Both are judgements.
_UNTRIED, _CHANCE = 30, 5

Meanings = Callable[[list[tuple[str, int]]], list[np.ndarray]]
"""[sentence_dim] for each doc_id and revision."""


def period(moment: float) -> int:
    return int(moment // PERIOD)


def oldest_period() -> int:
    return period(time.time()) - len(FADING) + 1


def tally(database: Database, connection: sa.Connection, met: Iterable[tuple[float, str, str]]) -> None:
    """Each is a time, a doc_id and a kind. The counts name nobody, and so outlast an erasure."""
    counts = Counter((period(moment), doc_id, kind) for moment, doc_id, kind in met)
    rows = [
        {"period": when, "doc_id": doc_id} | {kind: counts[when, doc_id, kind] for kind in _KINDS}
        for when, doc_id in sorted({key[:2] for key in counts})  # Rows are locked in one order.
    ]
    if rows:
        connection.execute(_addition(database), rows)


@cache
def _addition(database: Database) -> sa.Executable:
    new = database.insert(TALLIES)
    more = {kind: TALLIES.c[kind] + new.excluded[kind] for kind in _KINDS}
    return new.on_conflict_do_update(index_elements=list(TALLIES.primary_key), set_=more)


def recent_counts(connection: sa.Connection, doc_ids: Iterable[str]) -> dict[str, tuple[float, float]]:
    """The faded numbers shown and clicked. A site may send skips of its own, or clicks from elsewhere."""
    now = period(time.time())
    weights = {now - back: weight for back, weight in enumerate(FADING)}
    weight = sa.case(weights, value=TALLIES.c.period)
    sums = (sa.func.sum(TALLIES.c[kind] * weight, type_=sa.Double) for kind in _KINDS)
    wanted = TALLIES.c.period.in_(weights), TALLIES.c.doc_id.in_(list(doc_ids))
    rows = connection.execute(sa.select(TALLIES.c.doc_id, *sums).where(*wanted).group_by("doc_id"))
    return {doc_id: (max(shown, clicked + skipped), clicked) for doc_id, shown, clicked, skipped in rows}


class Subjects:
    """What some articles are about, and how far each two overlap. It lasts as long as they stay the same."""

    def __init__(self, meanings: np.ndarray) -> None:
        self.meanings = meanings  # [articles, sentence_dim]; zero for one that has not been embedded
        self.is_known = meanings.any(1)
        self.mean = meanings.sum(0) / max(int(self.is_known.sum()), 1)
        self._units = meanings / np.linalg.norm(meanings, axis=1, keepdims=True).clip(min=1e-6)
        self._usual = self._units @ self._units.sum(0) / max(len(meanings), 1)  # each one's mean cosine
        self._overlaps: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def overlap(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        """Each article's likeness to this one beyond the usual, up to about 1; and those that retell it."""
        if row not in self._overlaps:
            cosines, level = self._units @ self._units[row], self._usual.mean()
            excess = (cosines - self._usual - self._usual[row] + level).clip(min=0) / (1.01 - level)
            self._overlaps[row] = excess, np.flatnonzero(cosines > _SAME_STORY)
        return self._overlaps[row]


class Candidates(NamedTuple):
    rows: dict[str, int]  # by doc_id. The arrays are [articles].
    published: np.ndarray
    shown: np.ndarray
    clicked: np.ndarray
    subjects: Subjects

    def among(self, doc_ids: Iterable[str]) -> np.ndarray:
        found = np.zeros(len(self.rows), bool)
        found[[self.rows[each] for each in doc_ids if each in self.rows]] = True
        return found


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
        self._subjects = lru_cache(4)(self._embed)
        self._rows: Sequence[sa.Row] = []
        self._counts: dict[str, tuple[float, float]] = {}
        self._newest, self._until = self._candidates([], {}), 0.0
        self._lock = Lock()

    def newest(self, since: float) -> Candidates:
        """One request reads it again, and the others do not wait for that."""
        if time.monotonic() >= self._until and self._lock.acquire(blocking=not self._until):
            try:
                if time.monotonic() >= self._until:
                    self._refresh(since)
            finally:
                self._lock.release()
        return self._newest

    def including(self, doc_ids: Collection[str], since: float) -> Candidates:
        """The newest, and whichever others of these are stored."""
        if not (others := set(doc_ids).difference((found := self.newest(since)).rows)):
            return found
        with self._database.read() as connection:
            more = connection.execute(self._stored.where(ARTICLES.c.doc_id.in_(others))).all()
            counts = recent_counts(connection, others)
        rows = {row.doc_id: row for row in (*self._rows, *more)}
        return self._candidates([*rows.values()], self._counts | counts) if more else found

    def _refresh(self, since: float) -> None:
        embedded = self._stored.where(EMBEDDINGS.c.revision.is_not(None))
        with self._database.read() as connection:
            rows = connection.execute(embedded.where(ARTICLES.c.published >= since).limit(MAX_LIVE)).all()
            if len(rows) < _FEWEST:
                rows = connection.execute(embedded.limit(_FEWEST)).all()
            counts = recent_counts(connection, (row[0] for row in rows))
        self._rows, self._counts, self._newest = rows, counts, self._candidates(rows, counts)
        self._until = time.monotonic() + _FRESH_SECONDS if len(rows) > _SMALL else 0.0

    def _candidates(self, rows: Sequence[sa.Row], counts: dict[str, tuple[float, float]]) -> Candidates:
        doc_ids, published, revisions = zip(*rows, strict=True) if rows else ((), (), ())
        shown, clicked = np.array([counts.get(each, (0, 0)) for each in doc_ids], float).reshape(-1, 2).T
        places = {doc_id: place for place, doc_id in enumerate(doc_ids)}
        return Candidates(places, np.array(published), shown, clicked, self._subjects(doc_ids, revisions))

    def _embed(self, doc_ids: tuple[str, ...], revisions: tuple[int, ...]) -> Subjects:
        known = [place for place, revision in enumerate(revisions) if revision]
        vectors = self._meanings([(doc_ids[place], revisions[place]) for place in known])
        meanings = np.zeros((len(doc_ids), len(vectors[0]) if known else 1), np.float32)
        meanings[known] = vectors or 0
        return Subjects(meanings)


def arrange(found: Candidates, scores: np.ndarray, *, offered: np.ndarray, top: int) -> list[str]:
    """The best `top` of those `offered` [articles], by maximal marginal relevance.

    An article loses by the square of its summed likeness to those above it, so no taste can fill a page. One
    that tells the same story as another comes after all that do not.
    """
    if not (count := min(top, int(offered.sum()))):
        return []
    cost, retold = _CROWDING * scores.std(), np.ptp(scores) + 1000
    left, crowding, page = np.where(offered, scores, -np.inf), np.zeros(len(scores)), []
    untried = np.where(offered & (found.shown < _UNTRIED), found.published, -np.inf)
    newest, has_chance = int(untried.argmax()), np.isfinite(untried.max()) and count < offered.sum()
    for place in range(1, count + 1):
        is_owed = has_chance and place == min(_CHANCE, count) > 2 and left[newest] > -retold / 2
        page.append(row := newest if is_owed else int((left - cost * crowding**2).argmax()))
        excess, copies = found.subjects.overlap(row)
        crowding += excess
        left[copies] -= retold
        left[row] = -np.inf
    doc_ids = list(found.rows)
    return [doc_ids[row] for row in page]
