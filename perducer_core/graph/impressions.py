"""Clicks and skips on held-out documents: what a log with no written summary can still be tested on."""

import numpy as np
import polars as pl

from perducer_core.graph.trajectory import SKIP
from perducer_core.seeds import derive_seed

UNOPENED_PER_CLICK = 4

_GROUP = ("fold", "split")
_PAIR = ("user_id", "doc_id")

IMPRESSIONS = pl.Schema(
    {
        "fold": pl.Int32(),
        "split": pl.String(),
        "user_id": pl.String(),
        "doc_id": pl.String(),
        "outcome": pl.String(),  # click, skip, or unopened: a stand-in for a skip in a log that has none
        "popularity": pl.Float64(),
    }
)
APPEAL = pl.Schema({**IMPRESSIONS, "own": pl.Float64(), "swapped": pl.Float64()})  # scores, by whose history


def held_out_impressions(events: pl.DataFrame, queries: pl.DataFrame) -> pl.DataFrame:
    """One row for each reader who has a query and each held-out document that they met."""
    parts = [IMPRESSIONS.to_frame()]
    for (fold, split), asked in queries.group_by(_GROUP, maintain_order=True):
        doc_ids = asked["doc_id"].unique().sort()
        met = _first_meetings(events.filter(pl.col("doc_id").is_in(doc_ids.to_list())))
        own = met.join(asked, on="user_id", how="semi")
        if not (met["outcome"] == SKIP).any():
            own = pl.concat([own, _unopened(own, doc_ids)])
        part = _with_popularity(own, met).with_columns(fold=fold, split=pl.lit(split))
        parts.append(part.select(IMPRESSIONS.names()).cast(IMPRESSIONS).sort(_PAIR))
    return pl.concat(parts)


def _first_meetings(events: pl.DataFrame) -> pl.DataFrame:
    """A reader who skipped a document and also opened it counts as having opened it."""
    skipped = pl.col("action") == SKIP
    return (
        events.select(pl.col(*_PAIR, "action").cast(pl.String), "time")
        .sort(*_PAIR, skipped, "time", nulls_last=True)
        .unique(_PAIR, keep="first", maintain_order=True)
        .select(*_PAIR, "time", outcome=pl.when(skipped).then(pl.lit(SKIP)).otherwise(pl.lit("click")))
    )


def _unopened(clicks: pl.DataFrame, doc_ids: pl.Series) -> pl.DataFrame:
    """Held-out documents drawn at random for each click, at its time, less those that its reader opened."""
    repeated = pl.concat([clicks] * UNOPENED_PER_CLICK)
    draws = np.random.default_rng(derive_seed(0, "unopened")).integers(len(doc_ids), size=repeated.height)
    drawn = repeated.with_columns(doc_id=doc_ids.gather(draws), outcome=pl.lit("unopened"))
    return drawn.unique(_PAIR, keep="first", maintain_order=True).join(clicks, on=_PAIR, how="anti")


def _with_popularity(own: pl.DataFrame, met: pl.DataFrame) -> pl.DataFrame:
    """The smoothed share of other readers who opened the document: before then, if there is a time."""
    clicked = (pl.col("outcome") == "click").cast(pl.Int64)
    running = (
        met.drop_nulls("time")
        .sort("time", maintain_order=True)
        .select(
            "doc_id",
            "time",
            clicks=clicked.cum_sum().over("doc_id"),
            readers=pl.col("time").cum_count().over("doc_id"),
        )
    )
    timed = (
        own.drop_nulls("time")
        .sort("time")
        .join_asof(running, on="time", by="doc_id", allow_exact_matches=False, check_sortedness=False)
    )
    untimed = (
        own.filter(pl.col("time").is_null())
        .join(met.group_by("doc_id").agg(clicks=clicked.sum(), readers=pl.len()), on="doc_id", how="left")
        .with_columns(
            clicks=pl.col("clicks") - clicked, readers=pl.col("readers") - (pl.col("outcome") != "unopened")
        )
    )
    share = (pl.col("clicks").fill_null(0) + 1) / (pl.col("readers").fill_null(0) + 2)
    return pl.concat([each.select(*_PAIR, "outcome", popularity=share) for each in (timed, untimed)])
