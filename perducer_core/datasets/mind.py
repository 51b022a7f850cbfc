"""MIND (Wu et al. 2020): news titles and abstracts, and logs of impressions. No headers and no quoting."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from perducer_core.core.errors import PerDucerError
from perducer_core.datasets.corpus import PAIR, Corpus, by_readers, clean, first_of, keep
from perducer_core.datasets.published import DOCS, refuse, us_time
from perducer_core.datasets.table.streams import read_text

NEWS, BEHAVIORS = "news.tsv", "behaviors.tsv"

_NEWS_FIELDS = ["doc_id", "category", "subcategory", "title", "abstract", "url", "entities", "more_entities"]
_BEHAVIOR_FIELDS = ["impression", "user_id", "time", "history", "shown"]
_SHARD_USERS = 1_000  # about 100,000 events


def named(paths: Sequence[Path], name: str) -> list[Path]:
    return [path for path in paths if path.name.lower().removesuffix(".gz") == name]


def read_mind(paths: Sequence[Path]) -> Corpus:
    """Several splits, each in its own folder, are pooled."""
    if not named(paths, NEWS):
        raise PerDucerError(f"{paths[0]}: MIND needs a {NEWS} beside it. {DOCS} says where to get it.")
    dropped: Counter[str] = Counter()
    news = pl.concat(_read_news(path).with_columns(file=n) for n, path in enumerate(named(paths, NEWS)))
    in_first_file = pl.col("file") == pl.col("file").min().over("doc_id")
    news = keep(news, in_first_file, dropped, reason="repeated_document")
    impressions = pl.concat(map(_read_behaviors, named(paths, BEHAVIORS)))
    return clean("mind", news, _shards(impressions, dropped), dropped)


def _read_fields(path: Path, names: list[str], *, key: str) -> pl.DataFrame:
    lines = pl.DataFrame({"text": read_text(path).split("\n")}).with_row_index("line", offset=1)
    rows = lines.filter(pl.col("text").str.contains(r"\S")).select(
        "line", fields=pl.col("text").str.split("\t")
    )
    width = pl.col("fields").list.len()
    refuse(
        rows, width != len(names), path, cause=pl.format(f"{{}} fields where MIND has {len(names)}", width)
    )
    fields = {name: pl.col("fields").list.get(n).str.strip_chars() for n, name in enumerate(names)}
    rows = rows.select("line", **fields)
    refuse(rows, pl.col(key) == "", path, cause=pl.lit("the id is blank"))
    return rows


def _read_news(path: Path) -> pl.DataFrame:
    """There are no bodies. The abstract stands in for one, or the title where that is empty."""
    body = pl.when(pl.col("abstract") != "").then("abstract").otherwise("title")
    return _read_fields(path, _NEWS_FIELDS, key="doc_id").select("doc_id", "title", "category", body=body)


def _read_behaviors(path: Path) -> pl.DataFrame:
    rows = _read_fields(path, _BEHAVIOR_FIELDS, key="user_id")
    time = us_time(pl.col("time"))
    cause = pl.format("'{}' is not a time like 11/12/2019 2:14:46 PM", "time")
    refuse(rows, time.is_null(), path, cause=cause)
    odd = pl.col("shown").str.extract(r"(\S*-(?:[^01\s]\S*|[01]\S+)?)(?:\s|$)")
    refuse(rows, odd.is_not_null(), path, cause=pl.format("'{}' ends in neither -1 nor -0", odd))
    return rows.select("user_id", "history", "shown", time=time)


def _shards(impressions: pl.DataFrame, dropped: Counter[str]) -> Iterator[pl.DataFrame]:
    """All events, a range of users at a time."""
    impressions = impressions.sort("time", maintain_order=True).with_columns(start=pl.col("time").min())
    for rows in by_readers(impressions, readers=_SHARD_USERS):
        shown = _shown(rows, dropped)
        yield pl.concat([_history(rows, shown, dropped), shown], how="diagonal")


def _shown(rows: pl.DataFrame, dropped: Counter[str]) -> pl.DataFrame:
    item = pl.col("shown")
    items = rows.select("user_id", "time", item.str.extract_all(r"\S+")).explode("shown").drop_nulls()
    items = keep(items, item.str.contains("-", literal=True), dropped, reason="unlabelled_impression")
    action = pl.when(item.str.ends_with("1")).then(pl.lit("click")).otherwise(pl.lit("skip"))
    return items.select("user_id", "time", doc_id=item.str.head(-2), action=action)


def _history(rows: pl.DataFrame, shown: pl.DataFrame, dropped: Counter[str]) -> pl.DataFrame:
    """Each of a user's rows lists their history again, and it may include an earlier impression's clicks.

    The history is in order but has no times, so its clicks are placed in the seconds before the log starts.
    """
    listed = rows.select("user_id", "time", "start", doc_id=pl.col("history").str.extract_all(r"\S+"))
    listed = keep(listed.explode("doc_id").drop_nulls(), first_of(*PAIR), dropped, reason="repeated_click")
    clicked = shown.filter(action="click").group_by(PAIR).agg(clicked=pl.col("time").min())
    listed = listed.join(clicked, on=PAIR, how="left", maintain_order="left")
    listed = keep(
        listed, (pl.col("clicked") >= pl.col("time")).fill_null(True), dropped, reason="repeated_click"
    )
    before = pl.duration(seconds=pl.int_range(pl.len(), 0, -1).over("user_id"))
    return listed.select(*PAIR, time=pl.col("start") - before, action=pl.lit("click"))
