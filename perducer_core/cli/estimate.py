"""A rough forecast of what `dvc repro` takes with `profile: quick`, on one core and with empty caches."""

from typing import NamedTuple

import polars as pl

from perducer_core.graph.splits import Split

# From timed runs on the sample, MIND and BBC articles, on one core. Downloads are left out.
_START_SECONDS = 45  # a dozen processes import their libraries and load their models
_WORD_SECONDS = 0.001  # to embed and to seed
_ARTICLE_SECONDS = 20  # to write and check a test article's variants: twice what it takes on two cores
_QUERY_SECONDS = 0.05  # to rank, choose and score
_EVENT_SECONDS = 0.001  # to train

# From the sample's artifacts. DVC keeps a second copy of each, and the cache a third of the embeddings.
_FIXED_BYTES = 2_000_000
_WORD_BYTES = 150
_EVENT_BYTES = 80


class Estimate(NamedTuple):
    seconds: int
    disk_bytes: int


def estimate(documents: pl.DataFrame, splits: list[Split]) -> Estimate:
    """Only the documents that a trained or a tested reader met are ever encoded."""
    first = splits[0]
    events = sum(split.training.height for split in splits)
    queries = sum(split.queries.filter(split="test").height for split in splits)
    articles = sum(split.queries.filter(split="test")["doc_id"].n_unique() for split in splits)
    met = {
        doc_id
        for table in (first.training, first.history, first.queries)
        for doc_id in table["doc_id"].unique()
    }
    bodies = documents.filter(pl.col("doc_id").is_in(sorted(met)))["body"]
    words = _words(bodies) + _words(first.training["summary"].drop_nulls())
    return Estimate(
        round(
            _START_SECONDS
            + words * _WORD_SECONDS
            + articles * _ARTICLE_SECONDS
            + queries * _QUERY_SECONDS
            + events * _EVENT_SECONDS
        ),
        round(_FIXED_BYTES + words * _WORD_BYTES + events * _EVENT_BYTES),
    )


def _words(texts: pl.Series) -> float:
    return float(texts.str.count_matches(r"\S+").cast(pl.Int64).sum())
