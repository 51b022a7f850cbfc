"""A system is a source of keyphrases in front of the frozen summarizer."""

from collections.abc import Mapping, Sequence

import polars as pl

from perducer_core.core import paths, tables
from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import SYSTEMS
from perducer_core.core.task import Task
from perducer_core.graph.documents import Document
from perducer_core.graph.queries import Query, is_log_of_clicks, references
from perducer_core.inducer.vocabulary import gold_phrases
from perducer_core.summarizers.base import Reply, Request, Summarizer
from perducer_core.text.phrases.cues import distinct_first

Rankings = Mapping[int, list[str]]
"""Keyphrases by query id, best first."""


class System:
    """A summarizer, given the top `k` phrases of each ranking as its cues."""

    def __init__(
        self,
        documents: Mapping[str, Document],
        summarizer: Summarizer,
        *,
        k: int,
        generic: Mapping[int, list[str]] = {},
    ) -> None:
        self.documents = documents
        self.summarizer = summarizer
        self.k = k
        self.generic = generic

    def write(self, queries: Sequence[Query], rankings: Rankings) -> list[str]:
        return self.summarizer.summarize(
            cued_requests(self.documents, queries, rankings, k=self.k, generic=self.generic)
        )

    def table(self, queries: Sequence[Query], rankings: Rankings) -> pl.DataFrame:
        replies = self.summarizer.write(
            cued_requests(self.documents, queries, rankings, k=self.k, generic=self.generic)
        )
        ids = [query.query_id for query in queries]
        cues = {query_id: rankings[query_id][: self.k] for query_id in ids}
        table = reply_table(dict(zip(ids, replies, strict=True)), cues=cues, rankings=rankings)
        # Without the time, every machine writes the same bytes.
        return table.with_columns(seconds=None)


def cued_requests(
    documents: Mapping[str, Document],
    queries: Sequence[Query],
    rankings: Rankings,
    *,
    k: int,
    generic: Mapping[int, list[str]] = {},
) -> list[Request]:
    return [
        Request(
            documents[query.doc_id].title,
            documents[query.doc_id].body,
            tuple(rankings[query.query_id][:k]),
            tuple(generic.get(query.query_id, ())[:k]),
        )
        for query in queries
    ]


def reply_table(
    replies: Mapping[int, Reply],
    *,
    cues: Mapping[int, Sequence[str]] = {},
    rankings: Mapping[int, list[str]] = {},
) -> pl.DataFrame:
    """A REPLIES table, from replies by query id."""
    rows = [
        (
            query_id,
            "" if reply.fault else reply.text,
            list(cues.get(query_id, ())),
            rankings.get(query_id, []),
            reply.fault,
            reply.prompt_tokens,
            reply.seconds,
        )
        for query_id, reply in replies.items()
    ]
    return pl.DataFrame(rows, tables.REPLIES, orient="row")


def fixed_rankings(system: str, asked: pl.DataFrame, task: Task) -> Rankings:
    """Where each system's cues come from, when histories are fixed."""
    match system:
        case "perducer" | "generic" | "swapped":
            path = paths.SWAPPED_KEYPHRASES if system == "swapped" else paths.KEYPHRASES
            column = "generic" if system == "generic" else "keyphrases"
            return dict(tables.read_table(path, tables.KEYPHRASES).select("query_id", column).iter_rows())
        case "plain":
            return {query_id: [] for query_id in asked["query_id"]}
        case "oracle":
            if is_log_of_clicks(asked):  # It has no references, so this is `plain`, and is not reported.
                return fixed_rankings("plain", asked, task)
            return oracle_rankings(references(asked), language=task.language)
    raise PerDucerError(f"{system!r} is not a system. Name one of: {', '.join(SYSTEMS)}.")


def oracle_rankings(references: Mapping[int, str], *, language: str) -> Rankings:
    """The gold phrases of each query's own reference: the ceiling for any way of choosing cues."""
    gold = gold_phrases(references.values(), language=language)
    return {
        query_id: [gold[text][index] for index in distinct_first(gold[text], language=language)]
        for query_id, text in references.items()
    }
