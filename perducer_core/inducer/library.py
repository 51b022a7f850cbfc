"""All that one fold's network is told about texts."""

from collections.abc import Mapping
from functools import cached_property, lru_cache

import polars as pl

from perducer_core.graph.documents import Document
from perducer_core.inducer.article import Article
from perducer_core.inducer.lexicon import Lexicon
from perducer_core.phrases.nodes import Nodes, Seeds

_ARTICLES_IN_MEMORY = 8192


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
        self.article = lru_cache(_ARTICLES_IN_MEMORY)(self._article)
        self._seeds = seeds
        self._rows = {doc_id: row for row, doc_id in enumerate(seeds.sentences["doc_id"])}
        self._kept_words = kept_words.filter(fold=fold)

    def _article(self, doc_id: str) -> Article:
        document = self._seeds.document(self._rows[doc_id], title=self.documents[doc_id].title)
        return Article(doc_id, document, self._lexicon, language=self.language)

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(self._kept_words)
