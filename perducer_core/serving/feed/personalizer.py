"""An exported network over stored articles and readers. It stays on the CPU, as its work is small."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa
import torch

from perducer_core.core.cache import BatchLru
from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import digest
from perducer_core.graph.trajectory import CLICK, Event
from perducer_core.inducer.order import Weights, reader_scores, see
from perducer_core.inducer.page_cues import PageRanker
from perducer_core.inducer.ranking import Ranker, ReaderState
from perducer_core.model.network import Network
from perducer_core.serving.engine import read_vocabulary
from perducer_core.serving.feed import readers
from perducer_core.serving.feed.articles import StoredArticle, StoredVariant
from perducer_core.serving.feed.database import Database, stop_if_given_up
from perducer_core.serving.feed.order import Shelf, Subjects
from perducer_core.serving.feed.prepared import Prepared, PreparedTexts, decode, keys_of
from perducer_core.serving.feed.schema import EMBEDDINGS, PREPARED, READERS
from perducer_core.serving.manifest import NETWORK, UNTRAINED, Manifest
from perducer_core.serving.state import decode_state, encode_state
from perducer_core.summarizers.highlights import choose_highlight
from perducer_core.summarizers.variants.choose import TITLE, Variant, choose
from perducer_core.text.passages import Picked

_RANKED, _READ = 1024, 8192  # articles in memory, for ranking and for histories
_CPU = torch.device("cpu")
_READER = sa.select(READERS).where(READERS.c.user_id == sa.bindparam("user_id"))


class Chosen(NamedTuple):
    """What a reader gets of an article beyond its title and lead."""

    headline: StoredVariant | None = None
    highlight: StoredVariant | None = None
    cue: str | None = None  # the highlight's


class Personalizer:
    def __init__(self, folder: Path, database: Database) -> None:
        self.manifest = manifest = Manifest.read(folder)
        self.limit = manifest.task.character_limit(manifest.writing.max_characters)
        self.weights = Weights.load(folder / NETWORK)
        self._database = database
        self._network = network = Network.load(folder / NETWORK)
        self._vocabulary = read_vocabulary(folder, network)
        self.keys = keys = keys_of(folder, manifest, decoder=network.config.decoder)
        embedded = sa.select(*EMBEDDINGS.c["doc_id", "for_history"]).filter_by(embedder=keys.embedder)
        its = (PREPARED.c.doc_id == EMBEDDINGS.c.doc_id) & (PREPARED.c.model == keys.model)
        prepared = embedded.add_columns(PREPARED.c.for_ranking).join(PREPARED, its)
        self._for_history = BatchLru(partial(self._load, embedded), size=_READ)
        self._for_ranking = BatchLru(partial(self._load, prepared), size=_RANKED)
        self._seen = lru_cache(4)(self._see)
        self._page_ranker = PageRanker(network, top=manifest.k)
        self._lock = Lock()
        self.shelf = Shelf(database, self._meanings, embedder=keys.embedder)

    def scores(self, state: ReaderState, subjects: Subjects) -> np.ndarray:
        """[articles]. One that is not embedded gets an average score."""
        scores = np.zeros(len(subjects.meanings))
        if subjects.is_known.any():
            with self._lock:
                scores[subjects.is_known] = reader_scores(self._network, state, *self._seen(subjects))
        return scores

    def _see(self, subjects: Subjects) -> tuple[np.ndarray, Any]:
        meanings = subjects.meanings[subjects.is_known]
        return meanings, self._network.interest and see(self._network, meanings)

    def centred(self, state: ReaderState, *, since: float) -> ReaderState:
        """An untrained network knows no typical article, so the mean of the newest stands for one."""
        position, interest = state.position, self._network.interest
        if self.manifest.trained_with != UNTRAINED or not (interest and position and position.memory):
            return state
        if not (subjects := self.shelf.newest(since).subjects).is_known.any():
            return state
        memory = position.memory.less(interest.centred(torch.from_numpy(subjects.mean)))
        return replace(state, position=position._replace(memory=memory))

    def choose(self, state: ReaderState, articles: Sequence[StoredArticle]) -> dict[str, Chosen]:
        if state.position is None or not articles:
            return {}
        with self._lock:
            stop_if_given_up()
            texts = self._texts(self._for_ranking, {each.doc_id: each.revision for each in articles})
            rankings = self._page_ranker.cues(state, texts, [each.doc_id for each in articles])
            chosen = {}
            for article, cues in zip(articles, rankings, strict=True):
                generic = texts.prepared[article.doc_id].generic
                headline = self._best(article, cues, generic) if article.ready and article.variants else None
                chosen[article.doc_id] = Chosen(headline, *self._highlight(article, cues, generic))
            return chosen

    def state(self, user_id: str) -> ReaderState | None:
        """None while their history is not all embedded.

        The stored state is used only if it holds exactly the first events of today's history. So a late
        event, a late article and a new network all lead to the same thing: it is rebuilt.
        """
        with self._database.read() as connection:
            stored = connection.execute(_READER, {"user_id": user_id}).first()
            history = readers.history(connection, user_id, embedder=self.keys.embedder)
        if history is None:
            return None
        numbers, model = [row.number for row in history], self.keys.reader
        state, known = ReaderState.new(self._network), 0
        if (
            stored
            and stored.state
            and stored.model == model
            and stored.digest == digest(numbers[: stored.length])
        ):
            with suppress(PerDucerError):  # A damaged one is rebuilt too.
                words = self._page_ranker.reads_tallies or stored.length < len(numbers)
                state = decode_state(stored.state, model=model, device=_CPU, source="", words=words)
                known = stored.length
        if not (stored and (new := history[known:])):
            return state
        events = [Event(row.action, row.doc_id) for row in new]
        with self._lock:
            stop_if_given_up()
            texts = self._texts(self._for_history, {row.doc_id: row.revision for row in new})
            Ranker(self._network, texts, state).observe(self.manifest.visible(events))
        values = {"model": model, "length": len(numbers), "digest": digest(numbers), "encoded": time.time()}
        if stored.encoded and stored.digest == values["digest"]:  # Retraining must not keep it from pruning.
            del values["encoded"]
        same = READERS.update().filter_by(ticket=stored.ticket)  # None matches if they were erased meanwhile.
        saved = same.values(state=encode_state(state, model=model), **values)
        with self._database.write(even_if_late=True, flushed=False) as connection:
            connection.execute(saved)
        return state

    def imagine(self, opened: Sequence[str]) -> ReaderState:
        """The state of a made-up reader who has clicked these, as far as they are embedded."""
        stored = sa.select(*EMBEDDINGS.c["doc_id", "revision"]).filter_by(embedder=self.keys.embedder)
        revisions = dict(map(tuple, self._database.rows(stored.where(EMBEDDINGS.c.doc_id.in_(opened)))))
        events, state = [Event(CLICK, x) for x in opened if x in revisions], ReaderState.new(self._network)
        with self._lock:
            texts = self._texts(self._for_history, revisions)
            Ranker(self._network, texts, state).observe(self.manifest.visible(events))
        return state

    def _best(self, article: StoredArticle, cues: list[str], generic: list[str]) -> StoredVariant | None:
        offered = [Variant(each.headline, each.angle, each.evidence) for each in article.variants]
        title, language = Variant(article.title, TITLE, article.evidence), self.manifest.task.language
        chosen = choose([title, *offered], cues, generic=generic, language=language)
        return next((each for each in article.variants if each.headline == chosen.headline), None)

    def _highlight(
        self, article: StoredArticle, cues: list[str], generic: list[str]
    ) -> tuple[StoredVariant | None, str | None]:
        passages = {each.headline: each for each in article.highlights}
        picked, language = Picked(article.lead, list(passages)), self.manifest.task.language
        _, text, cue = choose_highlight(picked, cues, title=article.title, generic=generic, language=language)
        return passages.get(text or ""), cue

    def _meanings(self, keys: list[tuple[str, int]]) -> list[np.ndarray]:
        with self._lock:
            found = self._for_history(keys)
        return [each.embeddings[each.document.body][self._network.config.node_dim :] for each in found]

    def _texts(self, cache: BatchLru[tuple[str, int], Prepared], revisions: dict[str, int]) -> PreparedTexts:
        prepared = dict(zip(revisions, cache(list(revisions.items())), strict=True))
        return PreparedTexts(prepared, self.manifest.task.language, self._vocabulary)

    def _load(self, stored: sa.Select, keys: list[tuple[str, int]]) -> list[Prepared]:
        wanted = stored.where(stored.selected_columns.doc_id.in_([doc_id for doc_id, _ in keys]))
        found = {doc_id: decode(*parts) for doc_id, *parts in self._database.rows(wanted)}
        return [found[doc_id] for doc_id, _ in keys]
