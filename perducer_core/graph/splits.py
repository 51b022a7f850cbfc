"""Training, validation and test splits in which no held-out summary is trained on or seen in a history.

Splits do not depend on `seed`, so runs with different seeds are scored on the same queries.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import digest
from perducer_core.core.settings import DatasetSettings
from perducer_core.datasets.corpus import PAIR
from perducer_core.graph.trajectory import CLICK, SUMMARIZE

PENS_HISTORY_PAIRS = 50  # the paper's
MAX_TESTED_READERS = 30_000  # on their clicks; the interval of an AUC is then about ±0.002

_IS_SUMMARY = pl.col("action") == SUMMARIZE
_CLICKS_PER_READER = 3  # as queries: few, so that a capped sample of them covers many readers
_NEVER = 2**63 - 1  # a time after all others
_ALL_COPIES = "nearly all documents are copies of a held-out document. Remove the duplicates."


@dataclass(frozen=True)
class Split:
    """One fold. Its tables are sorted by reader, then in the order things happened."""

    training: pl.DataFrame  # the events of at most `max_training_users` readers
    history: pl.DataFrame  # the events that inference may see, of readers who are tested
    queries: pl.DataFrame  # split, user_id, doc_id, history_length, reference (null if none was written)
    opened: pl.DataFrame  # split, user_id, doc_id: the queries, or in a log of clicks all held-out clicks


def split_by_document(
    events: pl.DataFrame, settings: DatasetSettings, *, copies: Sequence[tuple[str, str]] = ()
) -> list[Split]:
    """Hold out whole documents, with all of their readers.

    A log of clicks is tested by comparing a reader's held-out documents, which takes many of them. So there
    the caps on queries choose among readers, and not among documents.

    `copies` pairs documents with their near-copies. A held-out document's are hidden from training as it is.
    """
    written = events.select(_IS_SUMMARY.any()).item()
    askable = _IS_SUMMARY if written else pl.col("action") == CLICK
    readers = _holdout_order(events.lazy().filter(askable))
    if len(readers) < 3 * settings.folds:
        raise PerDucerError(
            f"only {len(readers)} documents have a {'summary' if written else 'click'}, and "
            f"{3 * settings.folds} are needed to fill training, validation and test. Add data"
            + (", or lower the data set's `folds`" if settings.folds > 1 else "")
            + (", or turn the summaries into clicks to train on surrogates." if written else ".")
        )
    caps = {"test": settings.max_test_queries, "validation": settings.max_validation_queries}
    splits = []
    for fold in range(settings.folds):
        if settings.folds > 1:
            pool = list(readers)[fold :: settings.folds]
        else:
            pool = list(readers)[: _portion(len(readers), settings.test_share, leave=2)]
        test = _within_cap(pool, readers, caps["test"] if written else None)
        hidden = test | {copy for doc_id, copy in copies if doc_id in test}
        rest = [doc_id for doc_id in readers if doc_id not in hidden]
        if len(rest) < 2:
            raise PerDucerError(_ALL_COPIES)
        pool = rest[: _portion(len(rest), settings.validation_share, leave=1)]
        validation = _within_cap(pool, readers, caps["validation"] if written else None)

        hidden |= validation | {copy for doc_id, copy in copies if doc_id in validation}
        if hidden >= readers.keys():
            raise PerDucerError(_ALL_COPIES)
        held_out = is_among("doc_id", hidden)
        split = pl.when(is_among("doc_id", test)).then(pl.lit("test")).otherwise(pl.lit("validation"))
        asked = (
            events.filter(askable, is_among("doc_id", test | validation))
            .unique(PAIR, keep="first", maintain_order=True)
            .with_columns(split=split)
        )
        opened = asked
        if not written:
            opened = asked.filter(_some_readers(asked, askable, MAX_TESTED_READERS))
            asked = _some_clicks(asked, caps)
        # A click on a held-out document is history only if its time says when it happened.
        visible = ~held_out | (pl.col("time").is_not_null() & ~_IS_SUMMARY)
        history = events.filter(visible, is_among("user_id", [*asked["user_id"], *opened["user_id"]]))
        training = events.filter(~held_out, _some_readers(events, ~held_out, settings.max_training_users))
        splits.append(_split(training, history, asked, opened))
    return splits


def split_as_pens(events: pl.DataFrame, settings: DatasetSettings) -> list[Split]:
    """PENS's protocol: a test user's clicks and first 50 headlines are history, and the rest are queries."""
    in_training = pl.col("partition") == "train"
    is_headline = (pl.col("partition") == "test") & _IS_SUMMARY
    is_valid_click = (pl.col("partition") == "valid") & (pl.col("action") == CLICK)
    training = events.filter(in_training, _some_readers(events, in_training, settings.max_training_users))
    validates = _some_readers(events, is_valid_click, settings.max_validation_queries)
    events = events.filter(validates | _some_readers(events, is_headline, None)).with_row_index("row")

    test = events.filter(is_headline, is_headline.cum_sum().over("user_id") > PENS_HISTORY_PAIRS)
    validation = events.filter(is_valid_click, validates).unique("user_id", keep="last")
    if test.is_empty() or validation.is_empty() or training.is_empty() or settings.folds > 1:
        raise PerDucerError(
            "PENS's protocol needs train.tsv, valid.tsv, a personalized_test.tsv whose users have more than "
            f"{PENS_HISTORY_PAIRS} headlines, and no `folds`. Add the missing file, or give this data set "
            "`split: document` under `datasets` in params.yaml."
        )
    readers = _holdout_order(test.lazy())
    kept = _within_cap(list(readers), readers, settings.max_test_queries)
    asked = _labelled(validation=validation, test=test.filter(is_among("doc_id", kept))).sort("row")
    is_tested = pl.col("row").is_in(test["row"].implode())
    history = events.filter(is_among("user_id", asked["user_id"]), ~is_tested)
    return [_split(training, history, asked, asked)]


def split_as_lamp(events: pl.DataFrame, settings: DatasetSettings) -> list[Split]:
    """LaMP's own split. Its dev and test questions are our test, and some training questions our validation.

    A query's history is its profile, less any text that is held out.
    """
    if settings.folds > 1:
        raise PerDucerError(
            "LaMP has its own split, so it takes no `folds`. Remove that key, or set `split: document`."
        )
    part = pl.col("partition")
    test = events.filter(part.is_in(["dev", "test"])).unique(PAIR, keep="first", maintain_order=True)
    others = events.filter(part == "train", _IS_SUMMARY, ~is_among("doc_id", test["doc_id"]))
    if others.height < 2 or test.is_empty():
        raise PerDucerError("LaMP's files need two training questions, and one other, that have a text.")
    readers = _holdout_order(others.lazy())
    pool = sorted(readers, key=digest)[: _portion(len(readers), settings.validation_share, leave=1)]
    kept = _within_cap(pool, readers, settings.max_validation_queries)
    validation = others.filter(is_among("doc_id", kept))
    visible = events.filter(~is_among("doc_id", [*test["doc_id"], *validation["doc_id"]]))
    visible = visible.sort("user_id", part != "profile", maintain_order=True)
    trains = _some_readers(events, part == "train", settings.max_training_users)
    asked = _labelled(validation=validation, test=test.head(settings.max_test_queries or test.height))
    history = visible.filter(part == "profile", is_among("user_id", asked["user_id"]))
    return [_split(visible.filter(trains), history, asked, asked)]


def protocol_of(
    data_format: str, settings: DatasetSettings
) -> Callable[[pl.DataFrame, DatasetSettings], list[Split]] | None:
    """A publisher's own split, or None where whole documents are to be held out."""
    name = data_format if settings.split == "auto" else settings.split
    return {"pens": split_as_pens, "lamp": split_as_lamp}.get(name)


def is_among(column: str, ids: Iterable[str]) -> pl.Expr:
    return pl.col(column).is_in(sorted(set(ids)))


def _some_readers(events: pl.DataFrame, having: pl.Expr, limit: int | None) -> pl.Expr:
    """True for the events of at most `limit` readers who have such an event, chosen by a hash of ids."""
    users = events.lazy().filter(having).select(pl.col("user_id").unique()).collect().to_series()
    return is_among("user_id", sorted(users, key=digest)[:limit])


def _holdout_order(askable: pl.LazyFrame) -> dict[str, int]:
    """Readers by document: those with two or more first, then the latest, then by a hash of the id."""
    documents = (
        askable.group_by("doc_id").agg(pl.col("time").min(), readers=pl.col("user_id").n_unique()).collect()
    )
    ties = pl.Series([digest(each) for each in documents["doc_id"]], dtype=pl.String)
    ordered = documents.with_columns(tie=ties).sort(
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


def _some_clicks(asked: pl.DataFrame, caps: Mapping[str, int | None]) -> pl.DataFrame:
    """Where a split is over its cap, the first few clicks of each reader, in the order of a hash of ids."""
    parts = []
    for split, cap in caps.items():
        clicks = asked.with_row_index("row").filter(split=split)
        if cap is not None and clicks.height > cap:
            hashes = {user_id: digest(user_id) for user_id in clicks["user_id"].unique()}
            turn = pl.int_range(pl.len()).over("user_id") // _CLICKS_PER_READER
            clicks = clicks.sort(turn, pl.col("user_id").cast(pl.String).replace(hashes), "row").head(cap)
        parts.append(clicks)
    return pl.concat(parts).sort("row").drop("row")


def history_lengths(asked: pl.DataFrame, history: pl.DataFrame) -> pl.Series:
    """A timed row follows its reader's strictly earlier events; an untimed one follows them all."""
    runs = history["user_id"].rle().struct.unnest()
    stops = runs["len"].cum_sum()
    spans = dict(zip(runs["value"], zip(stops - runs["len"], stops, strict=True), strict=True))
    times = history["time"].to_physical().fill_null(_NEVER).to_numpy()
    lengths = []
    for user_id, time in asked.select("user_id", pl.col("time").to_physical()).iter_rows():
        own = times[slice(*spans.get(user_id, (0, 0)))]
        lengths.append(len(own) if time is None else int(own.searchsorted(time)))
    return pl.Series(lengths, dtype=pl.Int64)


def _labelled(**splits: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(rows.with_columns(split=pl.lit(name)) for name, rows in splits.items())


def _split(training: pl.DataFrame, history: pl.DataFrame, asked: pl.DataFrame, opened: pl.DataFrame) -> Split:
    key = "split", pl.col(*PAIR).cast(pl.String)
    queries = asked.select(*key, history_length=history_lengths(asked, history), reference="summary")
    return Split(training, history, queries, opened.select(*key))
