"""All that one fold's network is told about texts."""

from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Protocol

import numpy as np
import polars as pl

from perducer_core.core import paths, tables
from perducer_core.core.task import Task
from perducer_core.graph.documents import Document, read_documents
from perducer_core.graph.queries import read_queries
from perducer_core.inducer.article_features import ArticleFeatures
from perducer_core.inducer.lexicon import Lexicon
from perducer_core.inducer.nodes import EmbeddingTables, Nodes, WordVectors

_ARTICLES_IN_MEMORY = 8192


class Texts(Protocol):
    """What ranking needs. The pipeline reads it from tables; an exported model works it out on demand."""

    documents: Mapping[str, Document]
    language: str
    vocabulary: list[str]

    def article(self, doc_id: str) -> ArticleFeatures: ...

    def embedding(self, text: str) -> np.ndarray:
        """A body, a summary or a user as the network reads it: the node embedding, then the meaning."""
        ...


class FoldTexts:
    def __init__(
        self,
        documents: Mapping[str, Document],
        seeds: EmbeddingTables,
        vocabulary: pl.DataFrame,
        kept_words: pl.DataFrame,
        *,
        fold: int,
        language: str,
    ) -> None:
        self.documents = documents
        self.language = language
        self.nodes = Nodes(seeds.nodes)
        self.word_vectors = WordVectors(seeds.words)
        self.vocabulary: list[str] = vocabulary.filter(fold=fold)["phrase"].to_list()
        self._articles = lru_cache(_ARTICLES_IN_MEMORY)(self._article)
        self._seeds = seeds
        self._rows = {doc_id: row for row, doc_id in enumerate(seeds.sentences["doc_id"])}
        self._kept_words = kept_words.filter(fold=fold)

    def article(self, doc_id: str) -> ArticleFeatures:
        return self._articles(doc_id)

    def embedding(self, text: str) -> np.ndarray:
        return self.nodes.embedding(text)

    def meanings(self, doc_ids: Sequence[str]) -> np.ndarray:
        """[documents, sentence_dim]"""
        rows = [self.nodes.row(self.documents[doc_id].body) for doc_id in doc_ids]
        return self.nodes.embeddings[rows, self.nodes.node_dim :].astype(np.float32)

    def _article(self, doc_id: str) -> ArticleFeatures:
        document = self._seeds.document(self._rows[doc_id], title=self.documents[doc_id].title)
        return ArticleFeatures(
            doc_id, document, self._lexicon, language=self.language, word_vectors=self.word_vectors
        )

    @cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(self._kept_words)


def read_fold_texts() -> dict[int, FoldTexts]:
    """The project's own, by fold."""
    documents, embeddings = read_documents(), EmbeddingTables.read(paths.EMBEDDINGS)
    vocabulary = tables.read_table(paths.VOCABULARY, tables.VOCABULARY)
    kept_words = tables.read_table(paths.KEPT_WORDS, tables.KEPT_WORDS)
    task = Task.read(paths.TASK)
    if not task.sees_title:  # In training too, or the network would rely on what a query lacks.
        documents = {doc_id: each._replace(title="") for doc_id, each in documents.items()}
    return {
        fold: FoldTexts(documents, embeddings, vocabulary, kept_words, fold=fold, language=task.language)
        for fold in sorted(read_queries("validation")["fold"].unique())
    }
