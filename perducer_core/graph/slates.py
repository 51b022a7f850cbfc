"""Held-out impressions, on which a recommender's ranking is tested.

A slate is the articles that one reader was shown at one time, some opened and some not. Where a log does not
say what was shown together, all the held-out articles that a reader met are one slate.
"""

import polars as pl

from perducer_core.graph.impressions import IMPRESSIONS, held_out_impressions
from perducer_core.graph.splits import Split, history_lengths, is_among
from perducer_core.graph.trajectory import SKIP
from perducer_core.seeds import digest

MAX_SLATES = 2000  # in each split of a fold
MAX_CANDIDATES = 50  # in a slate, as in GTP's code

SLATES = pl.Schema(
    {
        **IMPRESSIONS,  # a row for each candidate
        "slate": pl.Int64(),  # numbered within its fold and split
        "history_length": pl.Int64(),  # how many events of the reader's history came before the slate
    }
)

_PAIR = ("user_id", "doc_id")
_SLATE = ("user_id", "time")
_CLICKED = pl.col("outcome") == "click"


def document_slates(impressions: pl.DataFrame, events: pl.DataFrame, split: Split) -> pl.DataFrame:
    """From one fold's impressions of its validation and test articles."""
    parts = [SLATES.to_frame()]
    for shown in impressions.sort("split", *_PAIR).partition_by("split"):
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
