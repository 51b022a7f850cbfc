"""The headlines of one reader's feed, and the record that they were shown."""

import logging
import time
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import sqlalchemy as sa

from perducer_core.datasets.ids import is_nobody
from perducer_core.serving.feed import articles, readers
from perducer_core.serving.feed.abtest import Experiment
from perducer_core.serving.feed.analysis import RANDOM, TITLE
from perducer_core.serving.feed.articles import Status, StoredArticle, StoredVariant
from perducer_core.serving.feed.database import FAULTS, Database, cause
from perducer_core.serving.feed.deadline import in_time
from perducer_core.serving.feed.personalizer import Personalizer
from perducer_core.serving.feed.requests import refuse_new_faulty_ids
from perducer_core.serving.feed.schema import EXPOSURES, READERS

logger = logging.getLogger("perducer")

REASONS = ("variant", "title", "unknown", "not_ready", "no_variants", "new_reader", "small_pool", "fault")
_LOG_SECONDS = 2
_READER = sa.select(*READERS.c["user_id", "events", "ticket", "stand_in"]).where(
    READERS.c.user_id == sa.bindparam("user_id")
)


class Headline(NamedTuple):
    doc_id: str
    headline: str | None  # None for an article that was never sent
    variant_id: int | None  # None for the title
    arm: str
    reason: str  # one of REASONS


class _Found(NamedTuple):
    articles: dict[str, StoredArticle]  # with only the variants that may be shown
    reader: sa.Row | None  # None for one with no events, and for an id that many share
    has_pool: bool


class Feed:
    def __init__(
        self, database: Database, personalizer: Personalizer, experiment: Experiment, *, auto_approve: bool
    ) -> None:
        self.database = database
        self.personalizer = personalizer  # replaced when a new export is taken up
        self.experiment = experiment
        self._statuses: tuple[Status, ...] = ("approved", "pending") if auto_approve else ("approved",)

    def shows(self, variant: StoredVariant) -> bool:
        return variant.status == "approved" or (variant.status in self._statuses and not variant.held)

    async def headlines(self, user_id: str, doc_ids: Sequence[str]) -> list[Headline]:
        """Once the articles are read, any fault or delay costs only the variants."""
        personalizer, arm = self.personalizer, self.experiment.arm(user_id)
        found = await in_time(partial(self._read, personalizer, user_id, doc_ids))
        obstacles = {doc_id: _obstacle(found, doc_id) for doc_id in doc_ids}
        eligible = [found.articles[doc_id] for doc_id in sorted(obstacles) if not obstacles[doc_id]]
        chosen: dict[str, StoredVariant] = {}
        otherwise = "title"
        if eligible and arm != TITLE:
            try:
                chosen, otherwise = await in_time(partial(self._choose, personalizer, arm, found, eligible))
            except Exception as error:
                expected, otherwise = isinstance(error, FAULTS), "fault"
                logger.error(
                    "Ranking failed (%s), so a feed got titles.", cause(error), exc_info=not expected
                )
        try:
            await in_time(partial(self._log, arm, found, chosen), seconds=_LOG_SECONDS)
        except FAULTS as error:  # A variant that was shown with no record would spoil the test.
            logger.error("A feed could not be logged (%s), so it got titles.", cause(error))
            chosen, otherwise = {}, "fault"

        def headline(doc_id: str) -> Headline:
            if variant := chosen.get(doc_id):
                return Headline(doc_id, variant.headline, variant.variant_id, arm, "variant")
            title = found.articles[doc_id].title if doc_id in found.articles else None
            return Headline(doc_id, title, None, arm, obstacles[doc_id] or otherwise)

        return list(map(headline, doc_ids))

    def _read(self, personalizer: Personalizer, user_id: str, doc_ids: Sequence[str]) -> _Found:
        logs = personalizer.manifest.logs
        refuse_new_faulty_ids(self.database, user_ids=[user_id])
        with self.database.read() as connection:
            stored = articles.read_articles(connection, doc_ids, personalizer.keys, statuses=self._statuses)
            reader = (
                None
                if is_nobody(user_id, logs)
                else connection.execute(_READER, {"user_id": user_id}).first()
            )
            has_pool = readers.has_pool(connection, logs)
        shown = {
            key: each._replace(variants=[*filter(self.shows, each.variants)]) for key, each in stored.items()
        }
        return _Found(shown, reader, has_pool)

    def _choose(
        self, personalizer: Personalizer, arm: str, found: _Found, eligible: list[StoredArticle]
    ) -> tuple[dict[str, StoredVariant], str]:
        """The variants, and why the other articles keep their titles."""
        assert found.reader is not None
        user_id = found.reader.user_id
        if arm == RANDOM and not (
            user_id := readers.stand_in(self.database, found.reader, personalizer.manifest.logs)
        ):
            return {}, "small_pool"
        state = personalizer.state(user_id)
        return (personalizer.choose(state, eligible), "title") if state else ({}, "not_ready")

    def _log(self, arm: str, found: _Found, chosen: dict[str, StoredVariant]) -> None:
        """Only beside the reader's own row, so that a feed in flight cannot bring an erased id back."""
        articles.keep_live(self.database, found.articles.values())
        if found.reader and found.articles:
            common = {"user_id": found.reader.user_id, "experiment": self.experiment.logged_as, "arm": arm}
            common |= {"time": time.time(), "early": not found.has_pool}
            exposures = [
                common
                | {"doc_id": doc_id, "eligible": not _obstacle(found, doc_id)}
                | {"variant_id": chosen[doc_id].variant_id if doc_id in chosen else 0}
                for doc_id in sorted(found.articles)
            ]
            same = sa.select(READERS.c.user_id).filter_by(ticket=found.reader.ticket)
            with self.database.write() as connection:
                if connection.scalar(same.with_for_update(read=True, key_share=True)):
                    connection.execute(self.database.insert(EXPOSURES).on_conflict_do_nothing(), exposures)


def _obstacle(found: _Found, doc_id: str) -> str | None:
    """Why every arm gets the title. None of these depends on the arm, so the test can leave them out."""
    if not (article := found.articles.get(doc_id)):
        return "unknown"
    if not article.ready:
        return "not_ready"
    if not (article.personalize and article.variants):
        return "no_variants"
    return None if found.reader else "new_reader"
