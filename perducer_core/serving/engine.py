"""An exported model at work. The Python API and `perducer summarize` are both thin layers over it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from numbers import Integral
from pathlib import Path
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from perducer_core.core import tables
from perducer_core.core.cache import BatchLru
from perducer_core.core.device import choose_device
from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import MAX_RANKING
from perducer_core.graph.documents import Document
from perducer_core.graph.trajectory import Event
from perducer_core.inducer.article_features import ArticleFeatures
from perducer_core.inducer.explanation import Attribution, attribute
from perducer_core.inducer.nodes import EmbeddedDocument, embed_groups, text_vectors
from perducer_core.inducer.ranking import Ranker, ReaderState, rank_together
from perducer_core.model.network import Network
from perducer_core.serving.inputs import Asked
from perducer_core.serving.lexicon import ExportedLexicon
from perducer_core.serving.manifest import LEXICON, NETWORK, VOCABULARY, Manifest
from perducer_core.serving.state import decode_state, encode_state
from perducer_core.serving.writing import CheckedWriter, SummaryRequest
from perducer_core.text.embedder import SentenceEmbedder
from perducer_core.text.phrases.embeddings import NodeEmbedder
from perducer_core.text.sentences import sentences
from perducer_core.text.story import story

TEXTS, ARTICLES = 4096, 1024  # the latest that stay in memory; the others come back from the disk's cache
BLOCK = 256  # events or articles that are seeded together. The article cache has room for several blocks.


@dataclass
class CallTexts:
    """One call's documents, under the caller's own ids, as the `Texts` that ranking reads."""

    documents: Mapping[str, Document]
    language: str
    vocabulary: list[str]
    articles: BatchLru[Document, ArticleFeatures]
    vectors: BatchLru[str, np.ndarray]

    def article(self, doc_id: str) -> ArticleFeatures:
        return self.articles([self.documents[doc_id]])[0]

    def embedding(self, text: str) -> np.ndarray:
        return self.vectors([text])[0]


Item = TypeVar("Item")
Documents = Mapping[str, Document]
"""The articles that one call's events and queries name. The ids need mean nothing outside the call."""

_story = lru_cache(TEXTS)(story)


class Engine:
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.manifest = manifest
        self._device = choose_device()
        self._network = Network.load(folder / NETWORK).to(self._device)
        self.by_document = self._network.config.decoder == "document"
        self._vocabulary = read_vocabulary(folder, self._network)
        self._lexicon = ExportedLexicon(tables.KEPT_WORDS.to_frame())
        if self.by_document:
            self._lexicon = ExportedLexicon.read(folder / LEXICON)
        seeding, language = manifest.seeding, manifest.task.language
        self._node_embedder = NodeEmbedder(
            seeding.method, model=seeding.model.find(folder), language=language, precision=seeding.precision
        )
        self._embedder = SentenceEmbedder(seeding.embedder.find(folder), seeding.precision)
        self._vectors = BatchLru(self._embed, size=TEXTS)
        self._articles = BatchLru(self._read, size=ARTICLES)
        self._generic = BatchLru(self._rank_generically, size=TEXTS)
        self.writer = CheckedWriter(folder.resolve(), manifest, self._embedder)

    def new_reader(self) -> ReaderState:
        return ReaderState.new(self._network)

    def seed(self, documents: Sequence[Document]) -> None:
        """Seed articles ahead of their use, which is faster than one by one."""
        distinct = list(dict.fromkeys(self._seen(each) for each in documents if each.body))
        for block in in_blocks(distinct, label="articles"):
            self._vectors([document.body for document in block])
            if self.by_document:
                self._articles(block)

    def observe(self, state: ReaderState, events: Sequence[Event], documents: Documents) -> None:
        texts = self.texts({each.doc_id: documents[each.doc_id] for each in events})
        for block in in_blocks(self.manifest.visible(events), label="history"):
            # Whatever can fail comes first, so that the state gains all of a block or none of it.
            self.seed([documents[event.doc_id] for event in block])
            self._vectors([event.summary for event in block if event.summary is not None])
            Ranker(self._network, texts, state).observe(block)

    def keyphrases(self, asked: Sequence[tuple[ReaderState, Document]], *, k: int | None) -> list[list[str]]:
        """For each reader and article, all ranked together."""
        k = self.manifest.k if k is None else k
        if isinstance(k, bool) or not isinstance(k, Integral) or not 1 <= k <= MAX_RANKING:
            raise PerDucerError(f"k is {k!r}. Give a whole number from 1 to {MAX_RANKING}.")
        cues: list[list[str]] = []
        for first in range(0, len(asked), BLOCK):
            block = asked[first : first + BLOCK]
            self.seed([document for _, document in block])
            questions = [
                Ranker(self._network, self.texts({"": document}), state).question("")
                for state, document in block
                if document.body
            ]
            rankings = iter(rank_together(self._network, questions, top=int(k)))
            cues += [next(rankings).phrases if document.body else [] for _, document in block]
        return cues

    def requests(self, asked: Sequence[tuple[ReaderState, Asked]], *, k: int | None) -> list[SummaryRequest]:
        """What the writer needs for each reader and article."""
        cues = self.keyphrases([(state, each.document) for state, each in asked], k=k)
        generic = self._generic([each.document for _, each in asked])
        return [
            SummaryRequest(
                document=each.document._replace(body=_story(each.document.body)),
                cues=own,
                generic=own if state.position is None else common[: k or self.manifest.k],
                variants=each.variants,
                page=each.document.body,
                summary=each.summary,
            )
            for (state, each), own, common in zip(asked, cues, generic, strict=True)
        ]

    def explain(self, events: Sequence[Event], documents: Documents, *, k: int) -> list[Attribution]:
        """How far the top `k` phrases of `documents[""]` fall without each likely cause, by its index."""
        history = {index: seen for index, each in enumerate(events) for seen in self.manifest.visible([each])}
        return attribute(self._network, self.texts(documents), history, "", phrases=k)

    def encode(self, state: ReaderState) -> bytes:
        return encode_state(state, model=self.manifest.fingerprint)

    def decode(self, stored: bytes, *, source: str) -> ReaderState:
        return decode_state(stored, model=self.manifest.fingerprint, device=self._device, source=source)

    def texts(self, documents: Documents) -> CallTexts:
        seen = {doc_id: self._seen(each) for doc_id, each in documents.items()}
        return CallTexts(seen, self.manifest.task.language, self._vocabulary, self._articles, self._vectors)

    def _seen(self, document: Document) -> Document:
        """The article as the network was trained to read it."""
        return Document(document.title if self.manifest.task.sees_title else "", _story(document.body))

    def _embed(self, texts: list[str]) -> list[np.ndarray]:
        return list(text_vectors(texts, node_embedder=self._node_embedder, embedder=self._embedder))

    def _read(self, documents: list[Document]) -> list[ArticleFeatures]:
        language = self.manifest.task.language
        words = self._embedder.embed if self._network.interest else None
        seeds = self._node_embedder.seed([document.body for document in documents])
        split = [list(sentences(document.body, language)) for document in documents]
        blocks = embed_groups(split, self._embedder)
        seeded = (
            EmbeddedDocument(document.title, found, block.astype(np.float16), seed.phrases)
            for document, found, block, seed in zip(documents, split, blocks, seeds, strict=True)
        )
        return [
            ArticleFeatures("", each, self._lexicon, language=language, word_vectors=words) for each in seeded
        ]

    def _rank_generically(self, documents: list[Document]) -> list[list[str]]:
        return self.keyphrases([(self.new_reader(), each) for each in documents], k=MAX_RANKING)


def read_vocabulary(folder: Path, network: Network) -> list[str]:
    """An export's phrases. The document decoder has none."""
    if network.config.decoder == "document":
        return []
    return tables.read_table(folder / VOCABULARY, tables.VOCABULARY)["phrase"].to_list()


def in_blocks(items: Sequence[Item], *, label: str) -> Iterable[Sequence[Item]]:
    blocks = [items[start : start + BLOCK] for start in range(0, len(items), BLOCK)]
    return tqdm(blocks, desc=label, unit="block", delay=2, leave=False) if blocks[1:] else blocks
