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
from perducer_core.serving.feed import abtest, articles, readers
from perducer_core.serving.feed.articles import DAY, Status, StoredArticle, StoredVariant
from perducer_core.serving.feed.database import FAULTS, Database, cause, in_time
from perducer_core.serving.feed.options import HEADLINE, HIGHLIGHT, ORDER, Options
from perducer_core.serving.feed.order import arrange
from perducer_core.serving.feed.personalizer import Chosen, Personalizer
from perducer_core.serving.feed.requests import refuse_new_faulty_ids

logger = logging.getLogger("perducer")

REASONS = ("variant", "title", "unknown", "not_ready", "no_variants", "new_reader", "small_pool", "fault")
_LOG_SECONDS = 2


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


class _Page(NamedTuple):
    articles: dict[str, StoredArticle]  # in order, with only the variants and highlights that may be shown
    chosen: dict[str, Chosen]
    otherwise: str  # why the other articles keep their titles


class Pages:
    def __init__(self, database: Database, personalizer: Personalizer, options: Options) -> None:
        self.database = database
        self.personalizer = personalizer  # replaced when a new export is taken up
        self.options = options
        self.statuses: tuple[Status, ...] = ("approved", "pending") if options.auto_approve else ("approved",)
        # Pages are made in turn, since threads would spend more on passing Python's lock than on the work.
        self._turn = anyio.CapacityLimiter(1)

    def shows(self, variant: StoredVariant | sa.Row) -> bool:
        return variant.status == "approved" or (variant.status in self.statuses and not variant.held)

    async def page(
        self,
        user_id: str,
        doc_ids: Sequence[str] | None = None,
        *,
        top: int | None = None,
        by_link: bool = False,
        is_seen: bool = True,
    ) -> list[Item]:
        """Once the articles are read, any fault or delay costs only what is personal.

        A feed reader's poll is not seen, and so is not logged.
        """
        began, read = time.time(), list[_Visit]()

        def make() -> _Page:
            read.append(visit := _Visit(self, user_id, doc_ids, top=top, by_link=by_link))
            return visit.own_page()

        async def titles() -> _Page:
            make = partial(read[0].plain_page, "fault")
            return await in_time(make) if top else make()

        try:
            page = await in_time(make, threads=self._turn)
        except Exception as error:
            if not read:
                raise
            expected = isinstance(error, FAULTS)
            logger.error("Ranking failed (%s), so a feed got titles.", cause(error), exc_info=not expected)
            page = await titles()
        try:
            if is_seen:
                await in_time(partial(read[0].log, page, began), seconds=_LOG_SECONDS)
        except FAULTS as error:  # Anything personal that was shown with no record would spoil the test.
            logger.error("A feed could not be logged (%s), so it got titles.", cause(error))
            page = await titles()
        return [read[0].item(page, doc_id) for doc_id in (page.articles if top else doc_ids or ())]

    async def preview(self, opened: Sequence[str], *, top: int) -> list[Item]:
        """The personal page of a made-up reader who has clicked these. Nothing is logged."""

        def make() -> list[Item]:
            visit = _Visit(self, None, None, top=top, made_up=opened)
            page = visit.own_page()
            return [visit.item(page, doc_id) for doc_id in page.articles]

        return await in_time(make, threads=self._turn)


class _Visit:
    """What is read for one request. It never changes, since a thread that was given up may still use it."""

    def __init__(
        self,
        pages: Pages,
        user_id: str | None,
        doc_ids: Sequence[str] | None,
        *,
        top: int | None,
        by_link: bool = False,
        made_up: Sequence[str] = (),
    ) -> None:
        """With no `user_id`, the reader is in the personal arm, and has opened the articles `made_up`."""
        self._pages, self._database, self._personalizer = pages, pages.database, pages.personalizer
        self._user_id, self._top, self._made_up = user_id, top or 0, made_up
        self._arm, self._experiment = abtest.Assignment(abtest.PERSONAL)
        self._since = time.time() - pages.options.live_days * DAY
        self._is_ordered = bool(top) and ORDER in pages.options.parts
        self._reader, self._is_early, is_somebody, opened = None, False, False, set(made_up)
        if user_id is not None:
            self._arm, self._experiment = abtest.assign(pages.options, user_id, by_link=by_link)
            logs = self._personalizer.manifest.logs
            is_somebody = not is_nobody(user_id, logs)
            refuse_new_faulty_ids(self._database, user_ids=[user_id])
            with self._database.read() as connection:
                self._reader = readers.find(connection, user_id) if is_somebody else None
                self._is_early = bool(self._experiment) and not abtest.has_pool(connection, logs)
                opened = readers.opened(connection, user_id) if self._reader and top else set()
        self._has_history = bool(made_up or (self._reader and self._reader.events))
        # A new reader's page is logged only if we ordered it, since their skips are then ours to record.
        self._is_logged = bool(self._reader or (top and is_somebody and not by_link))
        self._named = {} if top else self._read(doc_ids or ())
        if top:
            self._shelf = shelf = self._personalizer.shelf.including(doc_ids or (), self._since)
            self._offered, is_live = ~shelf.among(opened), shelf.published >= self._since
            if doc_ids is not None:
                self._offered &= shelf.among(doc_ids)
            elif not by_link or (self._offered & is_live).sum() >= top:  # Older ones fill a link's page.
                self._offered &= is_live

    def plain_page(self, reason: str) -> _Page:
        return _Page(self._articles(), {}, reason)

    def own_page(self) -> _Page:
        """That of the reader's arm."""
        can_differ = self._top or any(map(_may_differ, self._named.values()))
        if self._arm == abtest.TITLE or not (self._has_history and can_differ):
            return self.plain_page("title")
        personalizer, user_id = self._personalizer, self._user_id
        if self._reader and self._arm == abtest.RANDOM:
            user_id = abtest.stand_in(self._database, self._reader, personalizer.manifest.logs)
            if user_id is None:
                return self.plain_page("small_pool")
        if not (state := personalizer.state(user_id) if user_id else personalizer.imagine(self._made_up)):
            return self.plain_page("not_ready")
        state = personalizer.centred(state, since=self._since)
        own = None
        if self._is_ordered:
            own = personalizer.scores(state, self._shelf.subjects)
            # What a stand-in opened would come first, and show their history.
            if user_id and user_id != self._user_id:
                with self._database.read() as connection:
                    own[self._shelf.among(readers.opened(connection, user_id))] = 0
        shown = self._articles(own)
        return _Page(shown, personalizer.choose(state, [*filter(_may_differ, shown.values())]), "title")

    def _articles(self, own: np.ndarray | None = None) -> dict[str, StoredArticle]:
        """Those that were named; or the `top` by the reader's `own` scores, or as the crowd has them."""
        if not self._top:
            return self._named
        shelf, offered = self._shelf, self._offered
        own = np.zeros(len(offered)) if own is None else own
        terms = evidence(shelf.shown, shelf.clicked, time.time() - shelf.published, own)
        while True:  # The shelf may hold some that are gone.
            doc_ids = arrange(shelf, terms @ self._personalizer.weights, offered=offered, top=self._top)
            if len(stored := self._read(doc_ids)) == len(doc_ids):
                return stored
            offered = offered & ~shelf.among(set(doc_ids).difference(stored))

    def _read(self, doc_ids: Collection[str]) -> dict[str, StoredArticle]:
        pages, keys = self._pages, self._personalizer.keys
        with self._database.read() as connection:
            stored = articles.read_articles(connection, doc_ids, keys, statuses=pages.statuses)

        def shown(article: StoredArticle, part: str, own: list[StoredVariant]) -> list[StoredVariant]:
            return [*filter(pages.shows, own)] if article.personalize and part in pages.options.parts else []

        return {
            doc_id: each._replace(
                variants=shown(each, HEADLINE, each.variants),
                highlights=shown(each, HIGHLIGHT, each.highlights),
            )
            for doc_id in doc_ids
            if (each := stored.get(doc_id))
        }

    def log(self, page: _Page, began: float) -> None:
        articles.keep_live(self._database, page.articles.values())
        common: dict[str, object] = {
            "user_id": self._user_id,
            "experiment": self._experiment,
            "arm": self._arm,
        }
        common |= {"time": time.time(), "early": self._is_early}
        exposures = []
        for doc_id, article in sorted(page.articles.items()):
            headline, highlight, _ = page.chosen.get(doc_id, Chosen())
            exposures.append(
                common
                | {"doc_id": doc_id, "variant_id": headline.variant_id if headline else 0}
                | {"highlight_id": highlight and highlight.variant_id}
                | {"eligible": self._has_history and (self._is_ordered or _may_differ(article))}
            )
        if exposures and self._is_logged:
            abtest.add_exposures(self._database, exposures, reader=self._reader, began=began)

    def item(self, page: _Page, doc_id: str) -> Item:
        if not (article := page.articles.get(doc_id)):
            return Item(doc_id, None, None, self._arm, "unknown")
        headline, highlight, cue = page.chosen.get(doc_id, Chosen())
        reasons = {
            "variant": headline,
            "not_ready": not article.ready,
            "no_variants": not article.variants,
            "new_reader": not self._has_history,
        }
        return Item(
            doc_id,
            arm=self._arm,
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


def _may_differ(article: StoredArticle) -> bool:
    """Between two readers. This does not depend on the arm, so the test can leave the others out."""
    return bool((article.ready and article.variants) or (article.prepared and article.highlights))
