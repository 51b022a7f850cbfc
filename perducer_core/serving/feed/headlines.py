"""The headlines of one reader's feed."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import sqlalchemy as sa
import torch

from perducer_core.core.cache import BatchLru
from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import digest
from perducer_core.graph.trajectory import Event
from perducer_core.inducer.ranking import Ranker, ReaderState, rank_together
from perducer_core.model.network import Network
from perducer_core.serving.engine import read_vocabulary
from perducer_core.serving.feed import readers
from perducer_core.serving.feed.abtest import PERSONAL, RANDOM, Experiment
from perducer_core.serving.feed.articles import Status, StoredArticle, StoredVariant, read_articles
from perducer_core.serving.feed.database import EXPOSURES, PREPARED, READERS, Database
from perducer_core.serving.feed.prepared import Prepared, PreparedTexts, decode, model_key
from perducer_core.serving.manifest import NETWORK, Manifest
from perducer_core.serving.state import decode_state, encode_state
from perducer_core.summarizers.variants.choose import TITLE, Variant, choose, too_long

logger = logging.getLogger("perducer")

_RANKED, _READ = 1024, 8192  # articles in memory, for ranking and for histories
_READER = sa.select(READERS).where(READERS.c.user_id == sa.bindparam("user_id"))
_IS_KNOWN = _READER.with_only_columns(READERS.c.since)


class Personalizer:
    """An exported network over stored articles and readers. It stays on the CPU, as its work is small."""

    def __init__(self, folder: Path, database: Database) -> None:
        self.manifest = manifest = Manifest.read(folder)
        self.model = model_key(manifest)
        self.limit = manifest.task.character_limit(manifest.writing.max_characters)
        self._database = database
        self._network = Network.load(folder / NETWORK)
        self._vocabulary = read_vocabulary(folder, self._network)
        self._for_history = BatchLru(partial(self._load, [PREPARED.c.for_history]), size=_READ)
        self._for_ranking = BatchLru(
            partial(self._load, [PREPARED.c.for_history, PREPARED.c.for_ranking]), size=_RANKED
        )
        self._lock = Lock()

    def choose(self, user_id: str, articles: Sequence[StoredArticle]) -> list[StoredVariant | None]:
        """The variant of each that suits the reader best, or None for the title."""
        state = self.state(user_id)
        if state.position is None:
            return [None] * len(articles)
        with self._lock:
            texts = self._texts(self._for_ranking, {each.doc_id: each.revision for each in articles})
            reader = Ranker(self._network, texts, state)
            questions = [reader.question(each.doc_id) for each in articles]
            rankings = rank_together(self._network, questions, top=self.manifest.k)
            return [
                self._best(article, ranking.phrases, texts.prepared[article.doc_id].generic)
                for article, ranking in zip(articles, rankings, strict=True)
            ]

    def state(self, user_id: str) -> ReaderState:
        """The stored state is used only if it holds exactly the first events of today's history.

        So a late event, a late article and a new model all lead to the same thing: it is rebuilt.
        """
        with self._database.read() as connection:
            stored = connection.execute(_READER, {"user_id": user_id}).first()
            history = readers.history(connection, user_id, model=self.model)
        numbers = [row.number for row in history]
        state, known = ReaderState.new(self._network), 0
        if stored and stored.model == self.model and stored.digest == digest(numbers[: stored.length]):
            with suppress(PerDucerError):  # A damaged one is rebuilt too.
                state = decode_state(stored.state, model=self.model, device=torch.device("cpu"), source="")
                known = stored.length
        if not (stored and (new := history[known:])):
            return state
        events = [Event(row.action, row.doc_id) for row in new]
        with self._lock:
            texts = self._texts(self._for_history, {row.doc_id: row.revision for row in new})
            Ranker(self._network, texts, state).observe(self.manifest.visible(events))
        encoded = encode_state(state, model=self.model)
        with self._database.write() as connection:  # No row matches if they have been erased meanwhile.
            same = READERS.update().filter_by(user_id=user_id, since=stored.since)
            connection.execute(
                same.values(model=self.model, length=len(numbers), digest=digest(numbers), state=encoded)
            )
        return state

    def _best(self, article: StoredArticle, cues: list[str], generic: list[str]) -> StoredVariant | None:
        title = Variant(article.title, TITLE, article.lead, too_long(article.title, self.limit))
        offered = [
            Variant(each.headline, each.angle, each.evidence, None, each.likelihood)
            for each in article.variants
        ]
        chosen = choose([title, *offered], cues, generic=generic, language=self.manifest.task.language)
        return next((each for each in article.variants if each.headline == chosen.headline), None)

    def _texts(self, cache: BatchLru[tuple[str, int], Prepared], revisions: dict[str, int]) -> PreparedTexts:
        prepared = dict(zip(revisions, cache(list(revisions.items())), strict=True))
        return PreparedTexts(prepared, self.manifest.task.language, self._vocabulary)

    def _load(self, columns: list[sa.Column], keys: list[tuple[str, int]]) -> list[Prepared]:
        wanted = PREPARED.c.model == self.model, PREPARED.c.doc_id.in_([doc_id for doc_id, _ in keys])
        with self._database.read() as connection:
            rows = connection.execute(sa.select(PREPARED.c.doc_id, *columns).where(*wanted))
            found = {doc_id: decode(*parts) for doc_id, *parts in rows}
        return [found[doc_id] for doc_id, _ in keys]


class Headline(NamedTuple):
    doc_id: str
    headline: str | None  # None for an article that was never sent
    variant_id: int | None  # None for the title
    arm: str
    reason: str  # variant, title, unknown, not_ready, no_variants, new_reader or fault


class Feed:
    def __init__(
        self, database: Database, personalizer: Personalizer, experiment: Experiment, *, auto_approve: bool
    ) -> None:
        self.database = database
        self.personalizer = personalizer  # replaced when a new export is taken up
        self.experiment = experiment
        self.statuses: tuple[Status, ...] = ("approved", "pending") if auto_approve else ("approved",)

    def headlines(self, user_id: str, doc_ids: Sequence[str]) -> list[Headline]:
        personalizer, arm = self.personalizer, self.experiment.arm(user_id)
        with self.database.read() as connection:
            articles = read_articles(connection, doc_ids, model=personalizer.model, statuses=self.statuses)
            is_new = connection.scalar(_IS_KNOWN, {"user_id": user_id}) is None
        reasons = {doc_id: _obstacle(articles.get(doc_id), is_new=is_new) for doc_id in doc_ids}
        eligible = {doc_id: articles[doc_id] for doc_id, reason in sorted(reasons.items()) if not reason}
        chosen: dict[str, StoredVariant | None] = {}
        if arm == RANDOM:
            chosen = {doc_id: self._draw(user_id, each) for doc_id, each in eligible.items()}
        elif arm == PERSONAL and eligible:
            try:
                chosen = dict(zip(eligible, personalizer.choose(user_id, [*eligible.values()]), strict=True))
            except Exception:
                logger.exception("Ranking failed, so a feed got its titles.")
                reasons |= dict.fromkeys(eligible, "fault")

        shown = {}
        for doc_id, reason in reasons.items():
            if variant := chosen.get(doc_id):
                shown[doc_id] = Headline(doc_id, variant.headline, variant.variant_id, arm, "variant")
            else:
                title = articles[doc_id].title if doc_id in articles else None
                shown[doc_id] = Headline(doc_id, title, None, arm, reason or "title")
        common = {
            "user_id": user_id,
            "experiment": self.experiment.logged_as,
            "arm": arm,
            "time": time.time(),
        }
        exposures = [
            common
            | {"doc_id": doc_id, "variant_id": shown[doc_id].variant_id or 0, "eligible": doc_id in eligible}
            for doc_id in sorted(articles)
        ]
        if exposures:
            with self.database.write() as connection:
                connection.execute(self.database.insert(EXPOSURES).on_conflict_do_nothing(), exposures)
        return [shown[doc_id] for doc_id in doc_ids]

    def _draw(self, user_id: str, article: StoredArticle) -> StoredVariant:
        """The same one each time. Blocking a variant moves only the readers who had it."""
        salt = f"{self.experiment.name} {user_id} "
        return min(article.variants, key=lambda each: digest(f"{salt}{each.variant_id}"))


def _obstacle(article: StoredArticle | None, *, is_new: bool) -> str | None:
    """Why every arm gets the title. None of these depends on the arm, so the test can leave them out."""
    if article is None:
        return "unknown"
    if not article.ready:
        return "not_ready"
    if not (article.personalize and article.variants):
        return "no_variants"
    return "new_reader" if is_new else None
