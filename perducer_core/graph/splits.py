"""Training, validation and test splits in which no held-out summary is trained on or seen in a history.

Splits do not depend on `seed`, so runs with different seeds are scored on the same queries.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from perducer_core.errors import PerDucerError
from perducer_core.graph.trajectory import CLICK, SUMMARIZE
from perducer_core.seeds import digest
from perducer_core.settings import DatasetSettings

PENS_HISTORY_PAIRS = 50

_IS_SUMMARY = pl.col("action") == SUMMARIZE


@dataclass(frozen=True)
class Split:
    """One fold. All three tables are sorted by reader, then in the order things happened."""

    training: pl.DataFrame  # events
    history: pl.DataFrame  # events that inference may see
    queries: pl.DataFrame  # split, user_id, doc_id, history_length, reference (null if none was written)


def split_by_document(
    events: pl.DataFrame, settings: DatasetSettings, *, copies: Sequence[tuple[str, str]] = ()
) -> list[Split]:
    """Hold out whole documents, with all of their readers.

    `copies` pairs documents with their near-copies. A held-out document's are hidden from training as it is.
    """
    events = events.with_row_index("row")
    askable = events.filter(_IS_SUMMARY)
    if askable.is_empty():
        askable = events.filter(action=CLICK).unique(["user_id", "doc_id"], keep="first", maintain_order=True)
    readers = _holdout_order(askable)
    if len(readers) < 3 * settings.folds:
        raise PerDucerError(
            f"only {len(readers)} documents have a summary or a click, and {3 * settings.folds} are needed "
            "to fill training, validation and test. Add data, or lower the data set's `folds`."
        )
    splits = []
    for fold in range(settings.folds):
        if settings.folds > 1:
            pool = list(readers)[fold :: settings.folds]
        else:
            pool = list(readers)[: _portion(len(readers), settings.test_share, leave=2)]
        test = _within_cap(pool, readers, settings.max_test_queries)
        hidden = test | {copy for doc_id, copy in copies if doc_id in test}
        rest = [doc_id for doc_id in readers if doc_id not in hidden]
        if len(rest) < 2:
            raise PerDucerError("nearly all documents are copies of a test document. Remove the duplicates.")
        pool = rest[: _portion(len(rest), settings.validation_share, leave=1)]
        validation = _within_cap(pool, readers, settings.max_validation_queries)

        hidden |= validation | {copy for doc_id, copy in copies if doc_id in validation}
        held_out = pl.col("doc_id").is_in(sorted(hidden))
        split = pl.when(pl.col("doc_id").is_in(sorted(test))).then(pl.lit("test"))
        asked = askable.filter(pl.col("doc_id").is_in(sorted(test | validation)))
        asked = asked.with_columns(split=split.otherwise(pl.lit("validation")))
        # A click on a held-out document is history only if its time says when it happened.
        history = events.filter(~held_out | (pl.col("time").is_not_null() & ~_IS_SUMMARY))
        splits.append(Split(events.filter(~held_out), history, _queries(asked, history)))
    return splits


def split_as_pens(events: pl.DataFrame, settings: DatasetSettings) -> list[Split]:
    """PENS's protocol: a test user's clicks and first 50 headlines are history, and the rest are queries."""
    events = events.with_row_index("row")
    is_query = _IS_SUMMARY & (_IS_SUMMARY.cum_sum().over("user_id") > PENS_HISTORY_PAIRS)
    testers = events.filter(partition="test")
    test = testers.filter(is_query)
    last_clicks = events.filter(partition="valid", action=CLICK).unique("user_id", keep="last").sort("row")
    validation = keep_users(last_clicks, settings.max_validation_queries)
    training = events.filter(partition="train")
    if test.is_empty() or validation.is_empty() or training.is_empty() or settings.folds > 1:
        raise PerDucerError(
            "PENS's protocol needs train.tsv, valid.tsv, a personalized_test.tsv whose users have more than "
            f"{PENS_HISTORY_PAIRS} headlines, and no `folds`. Add the missing file, or give this data set "
            "`split: document` under `datasets` in params.yaml."
        )
    readers = _holdout_order(test)
    kept = _within_cap(list(readers), readers, settings.max_test_queries)
    asked = pl.concat(
        [
            test.filter(pl.col("doc_id").is_in(sorted(kept))).with_columns(split=pl.lit("test")),
            validation.with_columns(split=pl.lit("validation")),
        ]
    ).sort("row")
    history = events.join(asked, on="user_id", how="semi").join(test, on="row", how="anti").sort("row")
    return [Split(training, history, _queries(asked, history))]


def keep_users(events: pl.DataFrame, limit: int) -> pl.DataFrame:
    """The events of at most `limit` readers, chosen by a hash of their ids."""
    users = sorted(events["user_id"].unique(), key=digest)
    return events.filter(pl.col("user_id").is_in(users[:limit]))


def _holdout_order(askable: pl.DataFrame) -> dict[str, int]:
    """Readers by document: those with two or more first, then the latest, then by a hash of the id."""
    documents = askable.group_by("doc_id").agg(readers=pl.len(), time=pl.col("time").min())
    ordered = documents.with_columns(tie=pl.Series([digest(each) for each in documents["doc_id"]])).sort(
        pl.col("readers") >= 2, "time", "tie", descending=True, nulls_last=True
    )
    return dict(ordered.select("doc_id", "readers").iter_rows())


def _portion(count: int, share: float, *, leave: int) -> int:
    return min(math.ceil(count * share), count - leave)


def _within_cap(pool: list[str], readers: dict[str, int], cap: int | None) -> set[str]:
    """Whole documents from the pool, in order, that fit in `cap` queries; at least one."""
    chosen, queries = set(), 0
    for doc_id in pool:
        if cap is None or queries + readers[doc_id] <= cap:
            chosen.add(doc_id)
            queries += readers[doc_id]
    return chosen or {pool[0]}


def _queries(asked: pl.DataFrame, history: pl.DataFrame) -> pl.DataFrame:
    """A timed query follows its reader's strictly earlier events; an untimed one follows them all."""
    times = history.group_by("user_id").agg(times=pl.col("time"))
    lengths = [
        sum(time is None or (other is not None and other < time) for other in others or [])
        for time, others in asked.join(times, on="user_id", how="left", maintain_order="left")
        .select("time", "times")
        .iter_rows()
    ]
    return asked.select(
        "split", "user_id", "doc_id", history_length=pl.Series(lengths, dtype=pl.Int64), reference="summary"
    )
