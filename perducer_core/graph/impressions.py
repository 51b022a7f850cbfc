"""The test on clicks, which PerDucer and the rivals' recommenders share, and which needs no written summary.

Each reader's clicks on held-out documents are set against drawn ones that they did not open, and against
those that they skipped in the same impression.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from perducer_core.core.hashing import derive_seed, digest
from perducer_core.core.tables import SLATES
from perducer_core.graph.crowd import most_read
from perducer_core.graph.splits import Split, history_lengths, is_among
from perducer_core.graph.trajectory import SKIP

UNOPENED_PER_CLICK = 10  # a judgement

_PAIR = ("user_id", "doc_id")
_CLICKED = pl.col("outcome") == "click"


def click_test(events: pl.DataFrame, split: Split, *, fold: int) -> pl.DataFrame:
    """A SLATES table: for each reader of `split.opened`, its documents that they met, and drawn ones."""
    parts = [SLATES.to_frame()]
    for (name,), asked in split.opened.group_by("split", maintain_order=True):
        on_documents = events.filter(is_among("doc_id", asked["doc_id"].unique()))
        visitors = events.join(on_documents.select("user_id").unique(), on="user_id", how="semi")
        rows = (
            _held_out(on_documents, asked, split.history)
            .with_columns(opened=pl.when(pl.col("outcome") != "unopened").then(_CLICKED))
            .join(most_read(visitors, asked["doc_id"].unique()), on=[*_PAIR, "opened"], how="left")
            .sort(*_PAIR, "outcome")
        )
        parts.append(rows.with_columns(fold=fold, split=pl.lit(name)).select(SLATES.names()).cast(SLATES))
    return pl.concat(parts)


def pens_click_test(split: Split) -> pl.DataFrame:
    """From the publisher's validation log, since PENS's test users have no impressions.

    Half of its readers choose a recommender's epoch, and the other half test it.
    """
    in_impression = (pl.col("action") == SKIP).any().over("user_id", "time")  # It also lists earlier clicks.
    logged = split.history.filter(partition="valid").filter(in_impression)
    readers = sorted(logged["user_id"].unique(), key=digest)
    half = pl.when(is_among("user_id", readers[1::2])).then(pl.lit("test")).otherwise(pl.lit("validation"))
    others = split.training.filter(in_impression, ~is_among("user_id", readers))
    events = pl.concat([others, logged.select(others.columns)])
    asked = logged.select(pl.col(*_PAIR).cast(pl.String), split=half)
    return click_test(events, replace(split, opened=asked), fold=0)


def _held_out(events: pl.DataFrame, asked: pl.DataFrame, history: pl.DataFrame) -> pl.DataFrame:
    """From all readers' events on one split's documents. A history stops before its reader's first."""
    met = _first_meetings(events)
    own = met.join(asked, on="user_id", how="semi")
    own = pl.concat([own, _unopened(own.filter(_CLICKED), met.filter(_CLICKED)["doc_id"])])
    first = events.group_by(pl.col("user_id").cast(pl.String)).agg(pl.col("time").min())
    first = first.join(asked, on="user_id", how="semi")
    lengths = first.select("user_id", history_length=history_lengths(first, history))
    return own.join(lengths, on="user_id")


def _first_meetings(events: pl.DataFrame) -> pl.DataFrame:
    """A reader who skipped a document and also opened it counts as having opened it."""
    skipped = pl.col("action") == SKIP
    return (
        events.select(pl.col(*_PAIR, "action").cast(pl.String), "time")
        .sort(*_PAIR, skipped, "time", nulls_last=True)
        .unique(_PAIR, keep="first", maintain_order=True)
        .select(*_PAIR, outcome=pl.when(skipped).then(pl.lit(SKIP)).otherwise(pl.lit("click")))
    )


def _unopened(clicks: pl.DataFrame, doc_ids: pl.Series) -> pl.DataFrame:
    """Documents drawn for each click, less those that its reader opened.

    `doc_ids` has one for every click, so they come in proportion to their popularity, and some repeat.
    """
    repeated = pl.concat([clicks] * UNOPENED_PER_CLICK)
    draws = np.random.default_rng(derive_seed(0, "unopened")).integers(len(doc_ids), size=repeated.height)
    drawn = repeated.with_columns(doc_id=doc_ids.gather(draws), outcome=pl.lit("unopened"))
    return drawn.join(clicks, on=_PAIR, how="anti")
