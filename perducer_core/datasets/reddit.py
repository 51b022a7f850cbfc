"""OpenAI's summarize-from-feedback (Stiennon et al. 2020): raters' judgements of Reddit summaries.

Raters wrote nothing. The summary that one liked best stands in for their own.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import IntEnum
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

import polars as pl
from pydantic import Field, model_validator

from perducer_core.datasets.corpus import PAIR, Corpus, clean, first_of, keep, text_id
from perducer_core.datasets.published import Id, Record, read_delimited, read_records, refuse

ClickRule = Literal["strength", "published"]

TABLE_COLUMNS = {
    "uid": "user_id",
    "doc_id": "doc_id",
    "doc_text": "body",
    "summary_text": "summary",
    "summary_rating": "rating",
}

_UNDECIDED = 5  # confidence runs from 1, surely the first summary, to 9, surely the second
_PUBLISHED_CLICK_CONFIDENCE = 6  # the paper's
_CLICK_STRENGTH = 2  # a judgement: the steps from undecided that make a clear preference
_HIGH_RATING = 6  # of 7; a judgement

_JUDGEMENTS = pl.Schema(
    dict.fromkeys([*PAIR, "title", "body", "category"], pl.String())
    | {"source": pl.Int8(), "summary": pl.String(), "score": pl.Float64()}
)


class _Info(Record):
    id: str | None = None
    post: str | None = None
    title: str | None = None
    subreddit: str | None = None
    article: str | None = None  # in place of `post`, in the CNN/DailyMail batches


class _Axes(Record):
    overall: Annotated[float, Field(ge=1, le=7)] | None = None


class _Summary(Record):
    text: str
    axes: _Axes | None = None


class _Extra(Record):
    confidence: Annotated[float, Field(ge=1, le=9)] | None = None


class _Row(Record):
    """A comparison (`summaries` and `choice`) or an axis rating (`summary`)."""

    info: _Info
    worker: Id
    summaries: tuple[_Summary, _Summary] | None = None
    choice: Literal[0, 1] | None = None
    extra: _Extra | None = None
    summary: _Summary | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.info.post is None and self.info.article is None:
            raise ValueError("info has neither a post nor an article")
        if self.summary is None and (self.summaries is None or self.choice is None):
            raise ValueError("a row needs summaries and a choice, or one rated summary")
        return self


class _Source(IntEnum):
    """In order of precedence. A rating says that a summary is good, a comparison only that it is better."""

    TABLE = 0
    AXIS = 1
    COMPARISON = 2


class _Verdict(NamedTuple):
    source: _Source
    summary: str | None  # None unless the judgement is a click
    score: float | None  # comparable within one source


def read_reddit(paths: Sequence[Path], *, click_rule: ClickRule) -> Corpus:
    dropped: Counter[str] = Counter()
    tables = [
        _read_table(path)
        if path.suffix.lower() == ".csv"
        else pl.DataFrame(_read_release(path, click_rule, dropped), schema=_JUDGEMENTS, orient="row")
        for path in paths
    ]
    judgements = pl.concat([_JUDGEMENTS.to_frame(), *tables], how="diagonal_relaxed")
    judgements = _fill_ids(judgements.with_columns(pl.col(pl.String).str.strip_chars()))
    # The reference table has no titles or subreddits, so the release's copy of a post comes first.
    posts = judgements.sort(pl.col("source") == _Source.TABLE, maintain_order=True)
    return clean("reddit", posts.filter(first_of("doc_id", "body")), [_events(judgements, dropped)], dropped)


def _read_table(path: Path) -> pl.DataFrame:
    rows = read_delimited(path, TABLE_COLUMNS, ids=["uid", "doc_id"])
    rating = pl.col("rating").str.strip_chars()
    score = rating.cast(pl.Float64, strict=False)
    cause = pl.format("summary_rating holds '{}', which is not a number", rating)
    refuse(rows, score.is_null() & (rating != ""), path, cause=cause)
    return rows.select(*PAIR, "body", "summary", source=pl.lit(_Source.TABLE.value), score=score)


def _read_release(path: Path, click_rule: ClickRule, dropped: Counter[str]) -> Iterator[tuple[object, ...]]:
    for row in read_records(path, _Row):
        info = row.info
        if info.article and not info.post:
            dropped["cnn_dailymail"] += 1
        else:
            yield row.worker, info.id, info.title, info.post or "", info.subreddit, *_verdict(row, click_rule)


def _verdict(row: _Row, click_rule: ClickRule) -> _Verdict:
    if row.summary is not None:
        rating = row.summary.axes.overall if row.summary.axes else None
        liked = rating is not None and rating >= _HIGH_RATING
        return _Verdict(_Source.AXIS, row.summary.text if liked else None, rating)
    assert row.summaries is not None and row.choice is not None
    confidence = row.extra.confidence if row.extra else None
    if confidence is None:
        return _Verdict(_Source.COMPARISON, None, None)
    if click_rule == "published":
        score, threshold = confidence, _PUBLISHED_CLICK_CONFIDENCE
    else:
        score, threshold = abs(confidence - _UNDECIDED), _CLICK_STRENGTH
    chosen = row.summaries[row.choice].text
    return _Verdict(_Source.COMPARISON, chosen if score >= threshold else None, score)


def _fill_ids(judgements: pl.DataFrame) -> pl.DataFrame:
    """A post without an id takes the one that its text has elsewhere, so that no split can hold it twice."""
    given = pl.col("doc_id").replace("", None)
    bodies = judgements.filter(given.is_null())["body"].unique()
    hashes = pl.Series([text_id(body) for body in bodies], dtype=pl.String)
    hashed = pl.col("body").replace_strict(bodies, hashes, default=None, return_dtype=pl.String)
    return judgements.with_columns(doc_id=pl.coalesce(given, given.min().over("body"), hashed))


def _events(judgements: pl.DataFrame, dropped: Counter[str]) -> pl.DataFrame:
    """One event for each (rater, post), in the place of the rater's first judgement of the post."""
    summary = pl.col("summary")
    ranked = (
        judgements.with_row_index("place")
        .with_columns(pl.col("place").min().over(PAIR))
        # A click with text, then the best source and score. The text breaks ties, so file order cannot.
        .sort("place", summary.fill_null("") == "", "source", -pl.col("score"), summary, nulls_last=True)
    )
    best = keep(ranked, first_of(*PAIR), dropped, reason="merged_judgement")
    action = pl.when(summary.is_null()).then(pl.lit("skip")).otherwise(pl.lit("summarize"))
    return best.select(*PAIR, summary, action=action)
