"""All that one fold's network is told about texts."""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Protocol

import numpy as np
import polars as pl

from perducer_core.graph.documents import Document
from perducer_core.inducer.article import Article
from perducer_core.inducer.lexicon import Lexicon
from perducer_core.phrases.nodes import Nodes, Seeds

_ARTICLES_IN_MEMORY = 8192


class Texts(Protocol):
    """What ranking needs. The pipeline reads it from tables; an exported model works it out on demand."""

    documents: Mapping[str, Document]
    language: str
    vocabulary: list[str]

    def article(self, doc_id: str) -> Article: ...

    def embedding(self, text: str) -> np.ndarray:
        """[node_dim]: the node of a body, a summary or a user."""
        ...


class Library:
    def __init__(
        self,
        documents: Mapping[str, Document],
        seeds: Seeds,
        vocabulary: pl.DataFrame,
        kept_words: pl.DataFrame,
        *,
        fold: int,
        language: str,
    ) -> None:
        self.documents = documents
        self.language = language
        self.nodes = Nodes(seeds.nodes)
        self.vocabulary: list[str] = vocabulary.filter(fold=fold)["phrase"].to_list()
        self._articles = lru_cache(_ARTICLES_IN_MEMORY)(self._article)
        self._seeds = seeds
        self._rows = {doc_id: row for row, doc_id in enumerate(seeds.sentences["doc_id"])}
        self._kept_words = kept_words.filter(fold=fold)

    def article(self, doc_id: str) -> Article:
        return self._articles(doc_id)

    def embedding(self, text: str) -> np.ndarray:
        return self.nodes.embedding(text)

    def _article(self, doc_id: str) -> Article:
        document = self._seeds.document(self._rows[doc_id], title=self.documents[doc_id].title)
        return Article(doc_id, document, self._lexicon, language=self.language)

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(self._kept_words)
