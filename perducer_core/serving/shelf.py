"""Seeding on demand: what the `seed` stage gives the pipeline, for texts that it never saw."""

from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from perducer_core.graph.documents import Document
from perducer_core.inducer.article import Article
from perducer_core.inducer.lexicon import Lexicon
from perducer_core.phrases.nodes import SeededDocument
from perducer_core.phrases.seeding import Seeder
from perducer_core.text.embedder import SentenceEmbedder
from perducer_core.text.sentences import sentences

Key = TypeVar("Key")
Value = TypeVar("Value")

TEXTS = 4096
ARTICLES = 1024


class Recent(Generic[Key, Value]):
    """An `lru_cache` for a function of a list, so that whatever is missing is computed in one batch."""

    def __init__(self, compute: Callable[[list[Key]], Sequence[Value]], *, size: int) -> None:
        self._compute = compute
        self._size = size
        self._values: OrderedDict[Key, Value] = OrderedDict()

    def __call__(self, keys: Sequence[Key]) -> list[Value]:
        if missing := [key for key in dict.fromkeys(keys) if key not in self._values]:
            self._values.update(zip(missing, self._compute(missing), strict=True))
        found = [self._values[key] for key in keys]
        for key in keys:
            self._values.move_to_end(key)
        while len(self._values) > self._size:
            self._values.popitem(last=False)
        return found


class Shelf:
    """The most recently used seeds and articles. What falls off it comes back from the cache on disk."""

    def __init__(self, seeder: Seeder, embedder: SentenceEmbedder, lexicon: Lexicon) -> None:
        self.language = seeder.language
        self.seeds = Recent(seeder.seed, size=TEXTS)
        self.articles = Recent(self._read, size=ARTICLES)
        self._embedder = embedder
        self._lexicon = lexicon

    def _read(self, documents: list[Document]) -> list[Article]:
        seeds = self.seeds([document.body for document in documents])
        split = [list(sentences(document.body, self.language)) for document in documents]
        vectors = self._embedder.embed([sentence for each in split for sentence in each])
        blocks = np.split(vectors, np.cumsum([len(each) for each in split])[:-1])
        seeded = (
            SeededDocument(document.title, found, block.astype(np.float16), seed.phrases)
            for document, found, block, seed in zip(documents, split, blocks, seeds, strict=True)
        )
        return [Article("", each, self._lexicon, language=self.language) for each in seeded]


@dataclass
class Loan:
    """One call's documents, under the caller's own ids, as the `Texts` that ranking reads."""

    shelf: Shelf
    documents: Mapping[str, Document]
    language: str
    vocabulary: list[str]

    def article(self, doc_id: str) -> Article:
        return self.shelf.articles([self.documents[doc_id]])[0]

    def embedding(self, text: str) -> np.ndarray:
        return self.shelf.seeds([text])[0].embedding.astype(np.float16)  # as it was rounded for training
