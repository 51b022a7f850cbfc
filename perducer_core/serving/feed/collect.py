"""The stored articles and events, as a data set that the pipeline cannot refuse."""

import html
import re
from collections import Counter
from pathlib import Path
from urllib.parse import quote

import polars as pl
import sqlalchemy as sa

from perducer_core.core import tables
from perducer_core.core.errors import PerDucerError
from perducer_core.core.files import write_text
from perducer_core.core.hashing import digest
from perducer_core.datasets.corpus import PAIR, first_of, keep
from perducer_core.datasets.ids import id_fault, known_time
from perducer_core.datasets.table import limits
from perducer_core.graph.crowd import VISIT
from perducer_core.graph.trajectory import SKIP
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.schema import ARTICLES, EVENTS, EXPOSURES
from perducer_core.text.markup import MARKUP

_MARK = ".collected"  # Only a folder that has it is ever written over.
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
_PASSED_OVER = sa.select(_SHOWN).where(~_ACTED).order_by(*_SHOWN.c["user_id", "doc_id"])


def collect(database: Database, folder: Path) -> tuple[int, int, Counter[str]]:
    """The numbers of documents and of events, and the events left out, by reason."""
    if folder.exists() and not (folder / _MARK).exists() and (folder.is_file() or any(folder.iterdir())):
        raise PerDucerError(
            f"{folder} was not written by `perducer collect`, and would be lost. Give another name."
        )
    write_text(folder / _MARK, "`perducer collect` replaces the tables in this folder.\n")
    parts, doc_ids, left_out = [COLLECTED.to_frame()], [], Counter[str]()
    with database.read().execution_options(yield_per=_ROWS) as connection:
        stored = sa.select(*EVENTS.c["user_id", "doc_id", "action", "time", "received"]).order_by(
            EVENTS.c.number
        )
        # Events come first, so that none is newer than the documents.
        for rows in connection.execute(stored).partitions():
            logged = [
                (logged_id(user_id), logged_id(doc_id), action, round(1e6 * (known_time(time) or received)))
                for user_id, doc_id, action, time, received in rows
            ]
            parts.append(pl.DataFrame(logged, COLLECTED, orient="row"))
        for rows in connection.execute(_PASSED_OVER).partitions():
            logged = [
                (logged_id(user_id), logged_id(doc_id), SKIP, round(1e6 * time))
                for user_id, doc_id, time in rows
            ]
            parts.append(pl.DataFrame(logged, COLLECTED, orient="row"))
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


def logged_id(id: str) -> str:
    """One from before the service refused such ids is respelled, so that it stays apart from its likes."""
    return f"{quote(id, safe='')}~{digest(id)[:8]}" if id_fault(id) else id


def _as_text(text: str) -> str:
    """What is stored is text. Where it quotes markup, as an article on HTML does, a log would parse that."""
    if not re.search(MARKUP, text):
        return text
    return "".join(f"<p><code>{html.escape(each)}</code></p>" for each in text.split("\n\n"))
