"""A system is a source of keyphrases in front of the frozen summarizer."""

from collections.abc import Mapping, Sequence

import polars as pl

from perducer_core import tables
from perducer_core.graph.documents import Document
from perducer_core.graph.queries import Query
from perducer_core.phrases.distinct import distinct_first
from perducer_core.phrases.vocabulary import gold_phrases
from perducer_core.settings import Settings
from perducer_core.summarizers.base import Decoding, Request
from perducer_core.summarizers.load import load_summarizer
from perducer_core.task import Task

Rankings = Mapping[int, list[str]]
"""Keyphrases by query id, best first."""


class Writer:
    """The configured summarizer, given the top `k` phrases of each ranking as its cues."""

    def __init__(self, documents: Mapping[str, Document], settings: Settings, task: Task) -> None:
        self.documents = documents
        self.k = settings.k
        decoding = Decoding(
            **task.model_dump(include={"style", "words", "max_new_tokens", "language"}),
            **settings.model_dump(include={"temperature", "top_p", "steering", "seed"}),
        )
        chosen = settings.summarizers[settings.summarizer]
        self.summarizer = load_summarizer(
            chosen.backend,
            model=chosen.model,
            batch_size=chosen.batch_size,
            decoding=decoding,
            precision=chosen.precision,
        )

    def write(self, queries: Sequence[Query], rankings: Rankings) -> list[str]:
        asked = [(self.documents[query.doc_id], rankings[query.query_id]) for query in queries]
        return self.summarizer.summarize(
            [Request(document.title, document.body, tuple(ranking[: self.k])) for document, ranking in asked]
        )

    def table(self, queries: Sequence[Query], rankings: Rankings) -> pl.DataFrame:
        rows = [
            (query.query_id, summary, rankings[query.query_id][: self.k], rankings[query.query_id])
            for query, summary in zip(queries, self.write(queries, rankings), strict=True)
        ]
        return pl.DataFrame(rows, tables.SUMMARIES, orient="row")


def oracle_rankings(references: Mapping[int, str], *, language: str) -> Rankings:
    """The gold phrases of each query's own reference: the ceiling for any way of choosing cues."""
    gold = gold_phrases(references.values(), language=language)
    return {
        query_id: [gold[text][index] for index in distinct_first(gold[text], language=language)]
        for query_id, text in references.items()
    }
