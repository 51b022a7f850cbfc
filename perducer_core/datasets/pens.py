"""PENS (Ao et al. 2021): news, impression logs, and the headlines that its test users wrote."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import polars as pl
from tqdm import tqdm

from perducer_core.core.errors import PerDucerError
from perducer_core.core.parallel import threaded_map
from perducer_core.datasets.corpus import CODED_EVENTS, PAIR, Corpus, by_readers, clean, first_of, keep
from perducer_core.datasets.published import DOCS, bad_row, delimited_batches, read_delimited, refuse, us_time

NEWS, TEST = "news.tsv", "personalized_test.tsv"
LOGS = {"train.tsv": "train", "valid.tsv": "valid"}
FILES = (NEWS, *LOGS, TEST)

NEWS_COLUMNS = {"News ID": "doc_id", "Category": "category", "Headline": "title", "News body": "body"}
LOG_COLUMNS = {
    "UserID": "user_id",
    "ClicknewsID": "history",
    "exposure_time": "exposures",
    "pos": "pos",
    "neg": "neg",
    "start": "start",
}
TEST_COLUMNS = {
    "userid": "user_id",
    "clicknewsID": "clicks",
    "posnewID": "targets",
    "rewrite_titles": "headlines",
}

_TAB = "#TAB#"
_SHARD_USERS = 800  # about 100,000 events


def read_pens(paths: Sequence[Path]) -> Corpus:
    files = _by_name(paths)
    documents = read_delimited(files[NEWS], NEWS_COLUMNS, ids=["News ID"])
    test = _read_test(files[TEST]) if TEST in files else CODED_EVENTS.to_frame()
    logs = [files[name] for name in LOGS if name in files]
    dropped: Counter[str] = Counter()
    return clean("pens", documents, _shards(logs, test, dropped) if logs else [test], dropped)


def _by_name(paths: Sequence[Path]) -> dict[str, Path]:
    """Only its name tells train.tsv from valid.tsv, so the files must keep the publisher's names."""
    files: dict[str, Path] = {}
    for path in paths:
        if path.name not in FILES:
            raise PerDucerError(
                f"{path}: this has a PENS header, but PENS's files are named {', '.join(FILES)}. "
                "Rename it or move it out of the folder."
            )
        if files.setdefault(path.name, path) != path:
            raise PerDucerError(f"{path}: there is also {files[path.name]}. Keep one of the two.")
    if NEWS not in files or len(files) == 1:
        raise PerDucerError(
            f"{paths[0].parent}: PENS needs {NEWS} and at least one of {', '.join(FILES[1:])}, but the "
            f"folder has only {', '.join(files)}. {DOCS} says where to get them."
        )
    return files


def _ids(column: str) -> pl.Expr:
    # The logs separate ids with spaces, and the test file with commas. This is twice as fast as extracting.
    spaced = pl.col(column).str.replace_all(r"[\s,]{2,}|[^\S ]|,", " ").str.strip_chars(" ")
    return _split(spaced, " ")


def _split(text: pl.Expr, separator: str) -> pl.Expr:
    return pl.when(text != "").then(text.str.split(separator)).otherwise([])


def _impressions(paths: Sequence[Path]) -> Iterator[pl.DataFrame]:
    for path in paths:
        batches = delimited_batches(path, LOG_COLUMNS, ids=["UserID"], optional=["end", "rewrite_titles"])
        with tqdm(desc=path.name, unit="row", delay=2, mininterval=2) as progress:
            for rows in threaded_map(partial(_parse_times, path=path), batches):
                progress.update(rows.height)
                yield rows.with_columns(partition=pl.lit(LOGS[path.name]))


def _parse_times(rows: pl.DataFrame, *, path: Path) -> pl.DataFrame:
    """Check a batch of impressions and parse its times. Ids stay joined, which takes half the memory."""
    rows = rows.with_columns(exposures=_split(pl.col("exposures").str.strip_chars(), _TAB)).with_columns(
        times=pl.col("exposures").list.eval(us_time(pl.element())), time=us_time(pl.col("start"))
    )

    clicks, times = _ids("history").list.len(), pl.col("times").list.len()
    cause = pl.format("{} ids in ClicknewsID but {} times in exposure_time", clicks, times)
    refuse(rows, clicks != times, path, cause=cause)

    unreadable = "{} holds '{}', which is not a time like 6/7/2019 9:19:53 AM"
    first_bad = (
        pl.col("exposures").list.eval(pl.element().filter(us_time(pl.element()).is_null())).list.first()
    )
    cause = pl.format(unreadable, pl.lit("exposure_time"), first_bad)
    refuse(rows, pl.col("times").list.drop_nulls().list.len() != times, path, cause=cause)
    refuse(rows, pl.col("time").is_null(), path, cause=pl.format(unreadable, pl.lit("start"), "start"))
    # Some copies give the headlines that the reader wrote for their clicks, as the test file does.
    written = rows.filter(pl.col("rewrite_titles").str.strip_chars() != "")
    written = written.select("line", headlines=_headlines(written, "pos", "rewrite_titles", path))
    rows = rows.join(written, on="line", how="left", maintain_order="left")
    return rows.select(
        "user_id", "history", "times", "pos", "neg", "time", "headlines", end=us_time(pl.col("end"))
    )


def _headlines(rows: pl.DataFrame, ids: str, titles: str, path: Path) -> pl.Series:
    """Each row's list of headlines, one for each of its ids."""
    headlines, heading = [], "posnewID" if path.name == TEST else "pos"
    for line, count, text in rows.select("line", _ids(ids).list.len(), titles).iter_rows():
        # From the right, so that in ";;;" the odd semicolon ends a headline and does not begin the next.
        written = text.rsplit(_TAB if _TAB in text else ";;") if count or text.strip() else []
        if len(written) != count:
            raise bad_row(path, line, f"{count} ids in {heading} but {len(written)} in rewrite_titles")
        headlines.append(written)
    return pl.Series(headlines, dtype=pl.List(pl.String))


def _read_test(path: Path) -> pl.DataFrame:
    """Each test user's clicks, then their headlines."""
    rows = read_delimited(path, TEST_COLUMNS, ids=["userid"])
    rows = rows.with_columns(
        _ids("clicks"), _ids("targets"), headlines=_headlines(rows, "targets", "headlines", path)
    )
    clicks = _explode(rows, "click", doc_id=pl.col("clicks"))
    summaries = _explode(rows, "summarize", doc_id=pl.col("targets"), summary=pl.col("headlines"))
    return _in_file_order(clicks, summaries).with_columns(partition=pl.lit("test", pl.Categorical))


def _explode(rows: pl.DataFrame, action: str, **lists: pl.Expr) -> pl.DataFrame:
    """One event for each item of the parallel `lists`, with the number of the row that it came from."""
    rows = rows.with_row_index("row").with_columns(action=pl.lit(action), **lists)
    # Coded first, so that a row's user and partition are looked up once and not for each event.
    kinds = {name: pl.List(kind) if name in lists else kind for name, kind in CODED_EVENTS.items()}
    rows = rows.select("row", *(pl.col(name).cast(kinds[name]) for name in kinds if name in rows.columns))
    return rows.filter(pl.col("doc_id").list.len() > 0).explode(*lists)


def _in_file_order(*events: pl.DataFrame) -> pl.DataFrame:
    merged = pl.concat([CODED_EVENTS.to_frame(), *events], how="diagonal")
    return merged.sort("row", nulls_last=True, maintain_order=True).drop("row")


def _shards(logs: Sequence[Path], test: pl.DataFrame, dropped: Counter[str]) -> Iterator[pl.DataFrame]:
    """All events, a range of users at a time."""
    # An empty impression gives each test user a place in the ranges.
    testers = test.select(pl.col("user_id").unique().cast(pl.String))
    shards = list(by_readers(pl.concat([*_impressions(logs), testers], how="diagonal"), readers=_SHARD_USERS))
    made = threaded_map(partial(_events, test=test), shards)
    for events, lost in tqdm(made, total=len(shards), desc="events", unit="shard", delay=2, mininterval=2):
        dropped.update(lost)
        yield events


def _events(rows: pl.DataFrame, *, test: pl.DataFrame) -> tuple[pl.DataFrame, Counter[str]]:
    dropped: Counter[str] = Counter()
    logged = _log_events(rows, dropped)
    tested = test.filter(pl.col("user_id").is_in(rows["user_id"].cast(pl.Categorical).implode()))
    return _merge(logged, tested, dropped) if tested.height else logged, dropped


def _log_events(rows: pl.DataFrame, dropped: Counter[str]) -> pl.DataFrame:
    listed = _explode(rows, "click", doc_id=_ids("history"), time=pl.col("times"))
    # A history may repeat an impression's click, with the click's own time and not the impression's.
    spans = rows.select(pl.col("user_id").cast(pl.Categorical), "end", start="time", doc_id=_ids("pos"))
    spans = spans.explode("doc_id").with_columns(pl.col("doc_id").cast(pl.Categorical))
    echoes = (
        listed.with_row_index("place").join(spans, on=PAIR).filter(pl.col("time").is_between("start", "end"))
    )
    is_own = ~pl.int_range(pl.len(), dtype=pl.UInt32).is_in(echoes["place"].implode())
    has_written = pl.col("headlines").is_not_null()
    events = _in_file_order(
        keep(listed, is_own, dropped, reason="repeated_click"),
        _explode(rows, "click", doc_id=pl.when(~has_written).then(_ids("pos"))),
        _explode(
            rows, "summarize", doc_id=pl.when(has_written).then(_ids("pos")), summary=pl.col("headlines")
        ),
        _explode(rows, "skip", doc_id=_ids("neg")),
    )
    # Each of a user's rows lists their history again, and it may include an earlier impression's clicks.
    is_new = (pl.col("action") == "skip") | first_of(*PAIR, "action", "time")
    return keep(events, is_new, dropped, reason="repeated_click")


def _merge(logged: pl.DataFrame, tested: pl.DataFrame, dropped: Counter[str]) -> pl.DataFrame:
    """Join the two accounts of a user who is in both the logs and the test file.

    A click that both list is one click. A headline takes the place and time of the user's first logged click
    on its article, since to summarize is also to read.
    """
    logged = logged.with_row_index("row")
    first_clicks = (
        logged.filter(action="click")
        .join(tested, on=PAIR, how="semi")
        .sort("time", "row")
        .filter(first_of(*PAIR))
        .select(*PAIR, "time", "row")
    )
    tested = tested.drop("time").join(first_clicks, on=PAIR, how="left", maintain_order="left")
    is_new = (pl.col("action") == "summarize") | pl.col("row").is_null()
    tested = keep(tested, is_new, dropped, reason="repeated_click")

    # An empty headline is about to be dropped, and must not take the click with it.
    replaced = tested.filter(pl.col("summary").str.strip_chars() != "")["row"].drop_nulls()
    logged = keep(logged, ~pl.col("row").is_in(replaced.implode()), dropped, reason="click_became_summary")
    return _in_file_order(logged, tested)
