"""What all readers make of an article: its recent click rate and its age, now or at a past impression.

An impression is one visit of a reader's that has both a click and a skip.
"""

import numpy as np
import polars as pl

from perducer_core.core.tables import PAST_IMPRESSIONS
from perducer_core.graph.trajectory import SKIP

HOUR = 3600
PERIOD = 6 * HOUR  # for which readers are counted together
# A half-life of a day, and a prior of ten readers, were as good as any on the MIND sample's earlier half.
FADING = [0.5 ** (periods / 4) for periods in range(12)]  # the weight of this period, and of those before
_PRIOR_READERS = 10
_HIGHEST_USUAL = 0.2  # Where nothing says what was shown, every rate is 1, and clicks alone must then count.
VISIT = HOUR // 2  # without an event, after which the next one starts another visit
_HISTORY, _ITEMS = 200, 200  # the most that an impression keeps of each


def popularity(shown: np.ndarray, clicked: np.ndarray) -> np.ndarray:
    """[articles]: the log of each one's smoothed click rate over the usual one, from faded counts.

    Its first few readers cannot lower it. They may yet click, and a reload should not shuffle a page.
    """
    usual = min((clicked.sum() + 1) / (shown.sum() + 20), _HIGHEST_USUAL)
    return np.log((clicked + _PRIOR_READERS * usual) / np.maximum(shown, clicked + _PRIOR_READERS) / usual)


def oldness(seconds: np.ndarray) -> np.ndarray:
    """The first hours count for more than the last."""
    return np.log1p(seconds.clip(min=0) / PERIOD)


def past_impressions(
    events: pl.DataFrame, *, fold: int = 0, most: int | None = None, repeats: bool = False
) -> pl.DataFrame:
    """The latest `most` of a log, oldest first, each with only what was known before it.

    An article is as old as its first event.
    """
    if not (events.drop_nulls("time")["action"] == SKIP).any():
        return PAST_IMPRESSIONS.to_frame()
    events = _in_order(events)
    met = _meetings(events, repeats=repeats)
    visits = met.filter("opened").unique("visit").sort("start", "visit")["visit"]
    items = (
        met.filter(pl.col("visit").is_in((visits.tail(most) if most else visits).implode()))
        .filter(pl.int_range(pl.len()).over("visit") < _ITEMS)
        .join(events.group_by("doc_id").agg(first=pl.col("time").min()), "doc_id")
    )
    found = (
        items.join(_faded_counts(items, met), ["visit", "doc_id"])
        .with_columns(pl.col("doc_id").cast(pl.String), age=pl.col("start") - pl.col("first"))
        .sort("start", "visit", "doc_id")
        .group_by("visit", "user_id", "row", "start", maintain_order=True)
        .agg("doc_id", "opened", "shown", "clicked", "age")
        .filter(~pl.col("opened").list.all() & pl.col("opened").list.any())
    )
    clicks = events.filter("opened").with_columns(own=pl.col("row").min().over("user_id"))
    firsts = found.join(clicks.unique("user_id"), "user_id", "left", maintain_order="left")["own"]
    starts, ends = (clicks["row"].search_sorted(each, "left") for each in (firsts, found["row"]))
    histories = [
        clicks["doc_id"][max(start, end - _HISTORY) : end].to_list()
        for start, end in zip(starts, ends, strict=True)
    ]
    found = found.with_columns(
        history=pl.Series(histories, dtype=pl.List(pl.String)), time="start", fold=fold
    )
    return found.select(PAST_IMPRESSIONS.names()).cast(PAST_IMPRESSIONS)


def most_read(events: pl.DataFrame, doc_ids: pl.Series) -> pl.DataFrame:
    """Each reader's first meeting with one of these articles, with its visit as `slate`.

    `popularity` is what a most-read list would have made of the article as that visit began.
    """
    met = _meetings(_in_order(events), repeats=False)
    items = met.filter(pl.col("doc_id").cast(pl.String).is_in(doc_ids.cast(pl.String).implode()))
    found = items.join(_faded_counts(items, met), ["visit", "doc_id"]).sort("visit", "doc_id")
    ends = found["visit"].rle().struct.field("len").cum_sum().to_numpy()
    shown, clicked = (np.split(found[name].to_numpy(), ends) for name in ("shown", "clicked"))
    return found.select(
        pl.col("user_id", "doc_id").cast(pl.String),
        "opened",
        slate=pl.col("visit").cast(pl.Int64),
        popularity=pl.Series(np.concatenate(list(map(popularity, shown, clicked)))),
    )


def _in_order(events: pl.DataFrame) -> pl.DataFrame:
    """Those that have a time, which is now in seconds."""
    opened, seconds = pl.col("action") != SKIP, pl.col("time").dt.epoch("us") / 1e6
    timed = events.drop_nulls("time").select("user_id", "doc_id", opened=opened, time=seconds)
    return timed.sort("user_id", "time", maintain_order=True).with_row_index("row")


def _meetings(events: pl.DataFrame, *, repeats: bool) -> pl.DataFrame:
    """A row for each article of each visit. One with no skip does not say what was shown, and is left out.

    An article counts at a reader's first meeting with it, unless `repeats` are wanted. A log with one skip of
    an article, but a click at any visit, would otherwise make old articles look better.
    """
    is_first = (pl.col("user_id") != pl.col("user_id").shift()) | (pl.col("time").diff() > VISIT)
    return (
        events.with_columns(visit=is_first.fill_null(True).cum_sum())
        .with_columns(pl.col("row").min().over("visit"), start=pl.col("time").min().over("visit"))
        .filter(~pl.col("opened").all().over("visit"))
        .filter(pl.lit(repeats) | (pl.col("visit") == pl.col("visit").min().over("user_id", "doc_id")))
        .sort("opened", descending=True, maintain_order=True)
        .unique(["visit", "doc_id"], keep="first", maintain_order=True)
    )


def _faded_counts(items: pl.DataFrame, met: pl.DataFrame) -> pl.DataFrame:
    """For each item, the readers who met it and who opened it before its visit began."""
    key = ["doc_id", "period"]
    running = (
        met.with_columns(period=pl.col("time") // PERIOD)
        .sort("time", maintain_order=True)
        .select(
            *key,
            "time",
            shown=pl.col("time").cum_count().over(key),
            clicked=pl.col("opened").cum_sum().over(key),
        )
    )
    return (
        items.join(pl.DataFrame({"weight": FADING}).with_row_index("back"), how="cross")
        .select("visit", "doc_id", "weight", time="start", period=pl.col("start") // PERIOD - pl.col("back"))
        .sort("time", "period")
        .join_asof(running, on="time", by=key, allow_exact_matches=False, check_sortedness=False)
        .group_by("visit", "doc_id")
        .agg((pl.col("shown", "clicked") * pl.col("weight")).sum().round(6))
    )
