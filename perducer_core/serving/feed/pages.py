"""One reader's page: its order, headlines and highlights, and the record that it was shown."""

import logging
import time
from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

import anyio
import numpy as np
import sqlalchemy as sa

from perducer_core.datasets.ids import is_nobody
from perducer_core.inducer.order import evidence
from perducer_core.inducer.ranking import ReaderState
from perducer_core.serving.feed import articles, readers
from perducer_core.serving.feed.abtest import HEADLINE, HIGHLIGHT, ORDER, Experiment
from perducer_core.serving.feed.analysis import RANDOM, TITLE
from perducer_core.serving.feed.articles import DAY, Status, StoredArticle, StoredVariant
from perducer_core.serving.feed.database import FAULTS, Database, cause
from perducer_core.serving.feed.deadline import in_time
from perducer_core.serving.feed.order import Candidates, arrange
from perducer_core.serving.feed.personalizer import Chosen, Personalizer
from perducer_core.serving.feed.requests import refuse_new_faulty_ids

logger = logging.getLogger("perducer")

REASONS = ("variant", "title", "unknown", "not_ready", "no_variants", "new_reader", "small_pool", "fault")
LIVE_DAYS = 3
_LOG_SECONDS = 2


class Asked(NamedTuple):
    user_id: str
    experiment: Experiment
    doc_ids: Sequence[str] | None = None
    top: int | None = None
    is_seen: bool = True  # A feed reader's poll is not, and so is not logged.
    by_link: bool = False  # Older articles then fill a page for which too few are live.


class Item(NamedTuple):
    doc_id: str
    headline: str | None  # None for an article that was never sent, or is withdrawn
    variant_id: int | None  # None for the title
    arm: str
    reason: str  # for its headline; one of REASONS
    lead: str | None = None
    highlight: str | None = None
    highlight_cue: str | None = None
    url: str | None = None
    published: str | None = None
    updated: str | None = None  # when its text last changed


class _Found(NamedTuple):
    reader: sa.Row | None  # None for one who is not stored, and for an id that many share
    has_pool: bool
    candidates: Candidates | None  # None without `top`
    offered: np.ndarray | None  # [candidates], whether each may be on this page
    articles: dict[str, StoredArticle]  # without `top`

    @property
    def has_history(self) -> bool:
        return bool(self.reader and self.reader.events)


class _Page(NamedTuple):
    articles: dict[str, StoredArticle]  # in order, with only the variants and highlights that may be shown
    chosen: dict[str, Chosen]
    otherwise: str  # why the other articles keep their titles


class Feed:
    def __init__(
        self,
        database: Database,
        personalizer: Personalizer,
        experiment: Experiment,
        *,
        auto_approve: bool,
        live_days: float = LIVE_DAYS,
    ) -> None:
        self.database = database
        self.personalizer = personalizer  # replaced when a new export is taken up
        self.experiment = experiment
        self._statuses: tuple[Status, ...] = ("approved", "pending") if auto_approve else ("approved",)
        self._live_days = live_days
        # Pages are made in turn, since threads would spend more on passing Python's lock than on the work.
        self._turn = anyio.CapacityLimiter(1)

    def shows(self, variant: StoredVariant) -> bool:
        return variant.status == "approved" or (variant.status in self._statuses and not variant.held)

    async def page(self, asked: Asked) -> list[Item]:
        """Once the articles are read, any fault or delay costs only what is personal."""
        personalizer, arm, began = self.personalizer, asked.experiment.arm(asked.user_id), time.time()
        read: list[_Found] = []

        def make() -> _Page:
            read.append(found := self._read(personalizer, asked))
            if arm != TITLE and found.has_history:
                return self._personal(personalizer, asked, found)
            return self._plain(personalizer, asked, found, "title")

        async def plain() -> _Page:
            make = partial(self._plain, personalizer, asked, read[0], "fault")
            return await in_time(make) if asked.top else make()

        try:
            page = await in_time(make, threads=self._turn)
        except Exception as error:
            if not read:
                raise
            expected = isinstance(error, FAULTS)
            logger.error("Ranking failed (%s), so a feed got titles.", cause(error), exc_info=not expected)
            page = await plain()
        (found,) = read
        try:
            if asked.is_seen:
                await in_time(partial(self._log, asked, found, page, began), seconds=_LOG_SECONDS)
        except FAULTS as error:  # Anything personal that was shown with no record would spoil the test.
            logger.error("A feed could not be logged (%s), so it got titles.", cause(error))
            page = await plain()
        doc_ids = page.articles if asked.top else asked.doc_ids or ()
        return [_item(doc_id, arm, found, page) for doc_id in doc_ids]

    def _read(self, personalizer: Personalizer, asked: Asked) -> _Found:
        logs, user_id = personalizer.manifest.logs, asked.user_id
        refuse_new_faulty_ids(self.database, user_ids=[user_id])
        with self.database.read() as connection:
            reader = None if is_nobody(user_id, logs) else readers.find(connection, user_id)
            has_pool = bool(asked.experiment.only) or readers.has_pool(connection, logs)
            opened = readers.opened(connection, user_id) if reader and asked.top else set()
        if not asked.top:
            return _Found(reader, has_pool, None, None, self._shown(personalizer, asked, asked.doc_ids or ()))
        since = time.time() - self._live_days * DAY
        found = personalizer.shelf.including(asked.doc_ids or (), since)
        offered = ~found.among(opened)
        if asked.doc_ids is not None:
            offered &= found.among(asked.doc_ids)
        elif not asked.by_link or (offered & (found.published >= since)).sum() >= asked.top:
            offered &= found.published >= since
        return _Found(reader, has_pool, found, offered, {})

    def _shown(
        self, personalizer: Personalizer, asked: Asked, doc_ids: Collection[str]
    ) -> dict[str, StoredArticle]:
        with self.database.read() as connection:
            stored = articles.read_articles(connection, doc_ids, personalizer.keys, statuses=self._statuses)

        def shown(article: StoredArticle, part: str, own: list[StoredVariant]) -> list[StoredVariant]:
            return (
                [*filter(self.shows, own)] if article.personalize and part in asked.experiment.parts else []
            )

        return {
            doc_id: each._replace(
                variants=shown(each, HEADLINE, each.variants),
                highlights=shown(each, HIGHLIGHT, each.highlights),
            )
            for doc_id in doc_ids
            if (each := stored.get(doc_id))
        }

    def _ordered(
        self, personalizer: Personalizer, asked: Asked, found: _Found, own: np.ndarray | None = None
    ) -> dict[str, StoredArticle]:
        """By the reader's `own` scores, or as the crowd has them. The shelf may hold some that are gone."""
        assert found.candidates and found.offered is not None and asked.top
        shelf, offered = found.candidates, found.offered
        own = np.zeros(len(offered)) if own is None else own
        scores = (
            evidence(shelf.shown, shelf.clicked, time.time() - shelf.published, own) @ personalizer.weights
        )
        while True:
            doc_ids = arrange(shelf, scores, offered=offered, top=asked.top)
            if len(stored := self._shown(personalizer, asked, doc_ids)) == len(doc_ids):
                return stored
            offered = offered & ~shelf.among(set(doc_ids).difference(stored))

    def _plain(self, personalizer: Personalizer, asked: Asked, found: _Found, otherwise: str) -> _Page:
        return _Page(
            self._ordered(personalizer, asked, found) if asked.top else found.articles, {}, otherwise
        )

    def _personal(self, personalizer: Personalizer, asked: Asked, found: _Found) -> _Page:
        assert found.reader is not None
        if not (asked.top or any(map(_may_differ, found.articles.values()))):
            return _Page(found.articles, {}, "title")
        user_id: str | None = asked.user_id
        if asked.experiment.arm(asked.user_id) == RANDOM:
            user_id = readers.stand_in(self.database, found.reader, personalizer.manifest.logs)
        state = personalizer.state(user_id) if user_id else None
        if state:
            state = personalizer.centred(state, since=time.time() - self._live_days * DAY)
        shown = found.articles
        if asked.top:
            is_ordered = ORDER in asked.experiment.parts
            own = self._own_scores(personalizer, asked, found, user_id, state) if is_ordered else None
            shown = self._ordered(personalizer, asked, found, own)
        if not state:
            return _Page(shown, {}, "not_ready" if user_id else "small_pool")
        return _Page(shown, personalizer.choose(state, [*filter(_may_differ, shown.values())]), "title")

    def _own_scores(
        self,
        personalizer: Personalizer,
        asked: Asked,
        found: _Found,
        user_id: str | None,
        state: ReaderState | None,
    ) -> np.ndarray | None:
        if not (state and user_id and found.candidates):
            return None
        scores = personalizer.scores(state, found.candidates.subjects)
        if user_id != asked.user_id:  # What a stand-in opened would come first, and so show their history.
            with self.database.read() as connection:
                scores[found.candidates.among(readers.opened(connection, user_id))] = 0
        return scores

    def _log(self, asked: Asked, found: _Found, page: _Page, began: float) -> None:
        """A new reader's page is logged only if we ordered it, since their skips are then ours to record."""
        articles.keep_live(self.database, page.articles.values())
        is_new = (
            asked.top and not asked.by_link and not is_nobody(asked.user_id, self.personalizer.manifest.logs)
        )
        if not (page.articles and (found.reader or is_new)):
            return
        is_ordered = bool(asked.top) and ORDER in asked.experiment.parts
        common = {"user_id": asked.user_id, "experiment": asked.experiment.logged_as, "time": time.time()}
        common |= {"arm": asked.experiment.arm(asked.user_id), "early": not found.has_pool}
        exposures = []
        for doc_id in sorted(page.articles):
            headline, highlight, _ = page.chosen.get(doc_id, Chosen())
            exposures.append(
                common
                | {"doc_id": doc_id, "variant_id": headline.variant_id if headline else 0}
                | {"highlight_id": highlight and highlight.variant_id}
                | {"eligible": found.has_history and (is_ordered or _may_differ(page.articles[doc_id]))}
            )
        readers.add_exposures(self.database, exposures, reader=found.reader, began=began)


def _may_differ(article: StoredArticle) -> bool:
    """Between two readers. This does not depend on the arm, so the test can leave the others out."""
    return bool((article.ready and article.variants) or (article.prepared and article.highlights))


def _item(doc_id: str, arm: str, found: _Found, page: _Page) -> Item:
    if not (article := page.articles.get(doc_id)):
        return Item(doc_id, None, None, arm, "unknown")
    headline, highlight, cue = page.chosen.get(doc_id, Chosen())
    reasons = {
        "variant": headline,
        "not_ready": not article.ready,
        "no_variants": not article.variants,
        "new_reader": not found.has_history,
    }
    return Item(
        doc_id,
        arm=arm,
        reason=next(filter(reasons.get, reasons), page.otherwise),
        headline=headline.headline if headline else article.title,
        variant_id=headline.variant_id if headline else None,
        lead=article.lead,
        highlight=highlight.headline if highlight else None,
        highlight_cue=cue,
        url=article.url,
        published=articles.as_time(article.published),
        updated=articles.as_time(article.updated),
    )
