"""Between the database and a project: loading a data set, collecting one, and finding a reader's copies."""

import html
import re
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import polars as pl
import sqlalchemy as sa
from markupsafe import escape
from pydantic import ValidationError
from tqdm import tqdm

from perducer_core.core import tables
from perducer_core.core.errors import PerDucerError
from perducer_core.core.files import write_text
from perducer_core.core.hashing import digest
from perducer_core.datasets.corpus import PAIR, Corpus, first_of, keep
from perducer_core.datasets.ids import id_fault, known_time, without_decimals
from perducer_core.datasets.table import limits
from perducer_core.graph.crowd import VISIT
from perducer_core.graph.trajectory import CLICK, SKIP
from perducer_core.serving.feed.articles import put_article
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.readers import NewEvent, add_events
from perducer_core.serving.feed.requests import MAX_EVENTS, MAX_ID, ArticleRequest, article_text
from perducer_core.serving.feed.schema import ARTICLES, EVENTS, EXPOSURES
from perducer_core.text.markup import MARKUP

_MARK = ".collected"  # Only a folder that has it is ever written over.
_REPORT = b"<title>PerDucer on "
_ROWS = 10_000  # read at once
COLLECTED = pl.Schema(
    {"user_id": pl.String(), "doc_id": pl.String(), "action": pl.String(), "time": pl.Datetime("us", "UTC")}
)
_DOCUMENTS = pl.Schema({"doc_id": str, "title": str, "body": str})
# What a reader was shown is a skip from when they first saw it, unless they had acted by that visit's end.
_PAIR = EXPOSURES.c["user_id", "doc_id"]
_SHOWN = sa.select(*_PAIR, sa.func.min(EXPOSURES.c.time).label("time")).group_by(*_PAIR).subquery()
_ACTED = sa.exists().where(
    EVENTS.c.user_id == _SHOWN.c.user_id,
    EVENTS.c.doc_id == _SHOWN.c.doc_id,
    (EVENTS.c.time < _SHOWN.c.time + VISIT) | (EVENTS.c.action == SKIP),
)
_PASSED_OVER = (
    sa.select(_SHOWN.c.user_id, _SHOWN.c.doc_id, sa.literal(SKIP), _SHOWN.c.time, _SHOWN.c.time)
    .where(~_ACTED)
    .order_by(*_SHOWN.c["user_id", "doc_id"])
)
_SENT = sa.select(*EVENTS.c["user_id", "doc_id", "action", "time", "received"]).order_by(EVENTS.c.number)


class Loaded(NamedTuple):
    articles: int
    events: int
    personalized: list[str]  # the articles that get variants, newest first
    left_out: Counter[str]  # rows, by reason


def load(database: Database, corpus: Corpus, *, newest: int) -> Loaded:
    """Only the `newest` articles get variants, which are slow to write. The others serve as history.

    What is stored already stays as it is, however it came, so a call adds only what is new.
    """
    stored = {row.doc_id for row in database.rows(sa.select(ARTICLES.c.doc_id))}
    ids = {each for column in (corpus.documents["doc_id"], *corpus.events[PAIR]) for each in column.unique()}
    refused = {each for each in ids if id_fault(each) or len(each) > MAX_ID or "\0" in each}
    left_out, usable = Counter(corpus.dropped), {}
    seconds = pl.col("time").dt.epoch("us") / 1e6
    dated = _oldest_first(corpus).select("doc_id", "title", "body", seconds.fill_null(0))
    for doc_id, title, body, published in dated.iter_rows():
        if doc_id in refused:
            left_out["article_with_refused_id"] += 1
            continue
        try:
            usable[doc_id] = ArticleRequest(title=title, body=body).title, article_text(body), published
        except (ValidationError, PerDucerError):
            left_out["article_past_a_limit" if title else "article_without_title"] += 1

    latest = set([*reversed(usable)][:newest])
    new = [doc_id for doc_id in usable if doc_id not in stored]
    for doc_id in tqdm(new, desc="articles", delay=2, leave=False):
        title, body, published = usable[doc_id]
        put_article(
            database, doc_id, title=title, body=body, published=published, personalize=doc_id in latest
        )

    added = 0
    rows = corpus.events.select(pl.col("user_id", "doc_id", "action").cast(pl.String), seconds)
    rows = keep(
        rows, ~pl.any_horizontal(pl.col(PAIR).is_in(refused)), left_out, reason="event_with_refused_id"
    )
    with tqdm(total=rows.height, desc="events", delay=2, leave=False) as progress:
        for part in rows.iter_slices(MAX_EVENTS):
            added += add_events(database, [_event(*row) for row in part.iter_rows()], from_log=True)
            progress.update(part.height)
    left_out["already_stored"] = len(usable) - len(new) + rows.height - added
    return Loaded(len(new), added, [each for each in reversed(new) if each in latest], +left_out)


def _oldest_first(corpus: Corpus) -> pl.DataFrame:
    """An article is as old as its first event. Those with no timed event come first, in order of id."""
    firsts = corpus.events.group_by(pl.col("doc_id").cast(pl.String)).agg(pl.col("time").min())
    return corpus.documents.join(firsts, "doc_id", "left").sort("time", "doc_id")


def _event(user_id: str, doc_id: str, action: str, time: float | None) -> NewEvent:
    """The service keeps no summaries, so one counts as a click."""
    return NewEvent(user_id, doc_id, SKIP if action == SKIP else CLICK, time, digest(doc_id, action, time))


def collect(database: Database, folder: Path) -> tuple[int, int, Counter[str]]:
    """Write a data set that the pipeline cannot refuse.

    It gives the numbers of documents and of events, and the events left out, by reason.
    """
    if folder.exists() and not (folder / _MARK).exists() and (folder.is_file() or any(folder.iterdir())):
        raise PerDucerError(
            f"{folder} was not written by `perducer collect`, and would be lost. Give another name."
        )
    write_text(folder / _MARK, "`perducer collect` replaces the tables in this folder.\n")
    parts, doc_ids, left_out = [COLLECTED.to_frame()], [], Counter[str]()
    with database.read().execution_options(yield_per=_ROWS) as connection:
        for query in (_SENT, _PASSED_OVER):  # Events come first, so that none is newer than the documents.
            for rows in connection.execute(query).partitions():
                parts.append(pl.DataFrame([_logged(*row) for row in rows], COLLECTED, orient="row"))
        stored = sa.select(*ARTICLES.c["doc_id", "title", "body"]).order_by(ARTICLES.c.doc_id)
        with tables.table_writer(folder / "documents.parquet", _DOCUMENTS, rows_per_group=_ROWS) as append:
            for rows in connection.execute(stored).partitions():
                texts = [(logged_id(doc_id), _as_text(title), _as_text(body)) for doc_id, title, body in rows]
                append(pl.DataFrame(texts, _DOCUMENTS, orient="row"))
                doc_ids += [doc_id for doc_id, *_ in texts]

    events = pl.concat(parts).sort("time", maintain_order=True)
    for reason, wanted in {
        "event_on_unknown_document": pl.col("doc_id").is_in(doc_ids),
        "duplicate_event": first_of(*PAIR, "action", "time"),
        "beyond_a_readers_limit": pl.int_range(pl.len(), 0, -1).over("user_id") <= limits.HISTORY_EVENTS,
    }.items():
        events = keep(events, wanted, left_out, reason=reason)
    tables.write_table(events, folder / "events.parquet", COLLECTED, rows_per_group=_ROWS)
    return len(doc_ids), events.height, +left_out


def _logged(user_id: str, doc_id: str, action: str, time: float, received: float) -> tuple[object, ...]:
    return logged_id(user_id), logged_id(doc_id), action, round(1e6 * (known_time(time) or received))


def logged_id(id: str) -> str:
    """One from before the service refused such ids is respelled, so that it stays apart from its likes."""
    return f"{quote(id, safe='')}~{digest(id)[:8]}" if id_fault(id) else id


def _as_text(text: str) -> str:
    """What is stored is text. Where it quotes markup, as an article on HTML does, a log would parse that."""
    if not re.search(MARKUP, text):
        return text
    return "".join(f"<p><code>{html.escape(each)}</code></p>" for each in text.split("\n\n"))


def cached_copies(cache: Path, user_ids: Collection[str]) -> Iterator[Path]:
    """The pipeline's tables and reports in a DVC cache that name one of these readers; never raw data."""
    ids = [spell(each) for each in user_ids for spell in (logged_id, without_decimals)]
    for path in sorted(cache.glob("files/md5/*/*")):
        with path.open("rb") as file:
            opening = file.read(1000)
        if opening.startswith(b"PAR1") and tables.is_stamped(path):
            table = pl.scan_parquet(path, glob=False)
            schema = table.collect_schema()
            is_output = "user_id" in schema and schema != COLLECTED
            if is_output and table.select(pl.col("user_id").is_in(ids).any()).collect().item():
                yield path
        elif _REPORT in opening:
            page = path.read_text("utf-8", "replace")
            if any(f"<bdi>Reader {escape(each)}</bdi>" in page for each in ids):
                yield path
