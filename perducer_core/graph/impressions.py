"""Clicks and skips on held-out documents, on which a log with no written summary can still be tested.

A slate is the articles that one reader was shown at one time, some opened and some not. Where a log does not
say what was shown together, all the held-out articles that a reader met are one slate.
"""

import numpy as np
import polars as pl

from perducer_core.core.hashing import derive_seed, digest
from perducer_core.core.tables import CLICK_TEST, IMPRESSIONS, SLATES
from perducer_core.graph.splits import Split, history_lengths, is_among
from perducer_core.graph.trajectory import SKIP

UNOPENED_PER_CLICK = 10

_GROUP = ("fold", "split")
_PAIR = ("user_id", "doc_id")

MAX_SLATES = 2000  # in each split of a fold
MAX_CANDIDATES = 50  # in a slate, as in GTP's code

_SLATE = ("user_id", "time")
_CLICKED = pl.col("outcome") == "click"


def held_out_impressions(events: pl.DataFrame, opened: pl.DataFrame) -> pl.DataFrame:
    """For each reader of `opened`, its documents that they met, and drawn ones that they did not open."""
    parts = [IMPRESSIONS.to_frame()]
    for (fold, split), asked in opened.group_by(_GROUP, maintain_order=True):
        doc_ids = asked["doc_id"].unique().sort()
        met = _first_meetings(events.filter(pl.col("doc_id").is_in(doc_ids.to_list())))
        own = met.join(asked, on="user_id", how="semi")
        own = pl.concat([own, _unopened(own.filter(_CLICKED), met.filter(_CLICKED)["doc_id"])])
        part = _with_popularity(own, met).with_columns(fold=fold, split=pl.lit(split))
        parts.append(part.select(IMPRESSIONS.names()).cast(IMPRESSIONS).sort(*_PAIR, "outcome", "popularity"))
    return pl.concat(parts)


def click_test(impressions: pl.DataFrame, events: pl.DataFrame, split: Split) -> pl.DataFrame:
    """One fold's impressions, with each reader's history cut before their first time among them."""
    met = impressions.filter(pl.col("outcome") != "unopened").join(
        events.filter(is_among("doc_id", impressions["doc_id"].unique())).select(
            pl.col(*_PAIR).cast(pl.String), "time"
        ),
        on=_PAIR,
    )
    first = met.group_by("split", "user_id").agg(pl.col("time").min())
    first = first.with_columns(history_length=history_lengths(first, split.history))
    return impressions.join(first, on=["split", "user_id"], maintain_order="left").select(CLICK_TEST.names())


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
    """Documents drawn for each click, at its time, less those that its reader opened.

    `doc_ids` has one for every click, so they come in proportion to their popularity, and some repeat.
    """
    repeated = pl.concat([clicks] * UNOPENED_PER_CLICK)
    draws = np.random.default_rng(derive_seed(0, "unopened")).integers(len(doc_ids), size=repeated.height)
    drawn = repeated.with_columns(doc_id=doc_ids.gather(draws), outcome=pl.lit("unopened"))
    return drawn.join(clicks, on=_PAIR, how="anti")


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


def document_slates(impressions: pl.DataFrame, events: pl.DataFrame, split: Split) -> pl.DataFrame:
    """From one fold's impressions of its validation and test articles."""
    parts = [SLATES.to_frame()]
    for shown in impressions.sort("split", *_PAIR, maintain_order=True).partition_by("split"):
        if (shown["outcome"] == SKIP).any():
            shown = shown.filter(pl.col("outcome") != "unopened")
        shown = shown.unique(_PAIR, keep="first", maintain_order=True)
        readers = sorted(shown["user_id"].unique(), key=digest)[:MAX_SLATES]
        slates = _gather(_with_times(shown.filter(is_among("user_id", readers)), events))
        lengths = history_lengths(slates, split.history)
        parts.append(slates.with_columns(history_length=lengths).select(SLATES.names()).cast(SLATES))
    return pl.concat(parts)


def pens_slates(split: Split) -> pl.DataFrame:
    """From the publisher's validation log, since PENS's test users have no impressions.

    Half of its readers choose a recommender's epoch, and the other half test it.
    """
    in_impression = (pl.col("action") == SKIP).any().over(_SLATE)  # The logs also list earlier clicks.
    logged = split.history.filter(partition="valid").filter(in_impression)
    readers = sorted(logged["user_id"].unique(), key=digest)
    asked = logged.select(pl.col(*_PAIR).cast(pl.String), fold=0, split=pl.lit("validation"))
    others = split.training.filter(in_impression, ~is_among("user_id", readers))
    impressions = held_out_impressions(pl.concat([others, logged.select(others.columns)]), asked)
    half = pl.when(is_among("user_id", readers[1::2])).then(pl.lit("test")).otherwise("split")
    return document_slates(impressions.with_columns(split=half), logged, split)


def _with_times(shown: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    """Give the rows of one slate one time: that of its first event, if there is any."""
    outcome = pl.when(action=SKIP).then(pl.lit(SKIP)).otherwise(pl.lit("click"))
    times = (
        events.lazy()
        .filter(is_among("doc_id", shown["doc_id"].unique()), is_among("user_id", shown["user_id"].unique()))
        .group_by(pl.col(*_PAIR).cast(pl.String), outcome=outcome)
        .agg(pl.col("time").min())
    )
    timed = shown.join(times.collect(), on=[*_PAIR, "outcome"], how="left")
    in_company = pl.col("time").is_not_null() & (pl.len().over(_SLATE) > 1)
    if timed.select(2 * (in_company & ~_CLICKED).sum() > (~_CLICKED).sum()).item():
        return timed
    return timed.with_columns(pl.col("time").min().over("user_id"))


def _gather(timed: pl.DataFrame) -> pl.DataFrame:
    """Number the slates that have a click and something else. Hashes choose what the caps leave out."""
    mixed = timed.filter((_CLICKED.any() & ~_CLICKED.all()).over(_SLATE))
    slates = mixed.select(_SLATE).unique().sort(_SLATE)
    draws = pl.Series([digest(user_id, str(time)) for user_id, time in slates.iter_rows()], dtype=pl.String)
    slates = slates.sort(draws).head(MAX_SLATES).sort(_SLATE).with_row_index("slate")
    rows = mixed.join(slates, on=_SLATE, nulls_equal=True)
    draws = pl.Series([digest(*pair) for pair in rows.select(_PAIR).iter_rows()], dtype=pl.String)
    place = pl.int_range(pl.len())
    return (
        rows.sort("slate", ~_CLICKED, draws)
        .filter(~_CLICKED | (place.over("slate") < MAX_CANDIDATES // 2))
        .filter(place.over("slate") < MAX_CANDIDATES)
        .sort("slate", "doc_id")
    )
