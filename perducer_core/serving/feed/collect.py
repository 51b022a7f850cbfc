"""The stored articles and events, as a data set for the pipeline."""

from pathlib import Path

import polars as pl
import sqlalchemy as sa

from perducer_core.core import tables
from perducer_core.core.errors import PerDucerError
from perducer_core.core.files import write_text
from perducer_core.serving.feed.database import ARTICLES, EVENTS, Database

_MARK = ".collected"  # Only a folder that has it is ever written over.
_ROWS = 10_000  # read at once
_EVENTS = pl.Schema(
    {"user_id": pl.String(), "doc_id": pl.String(), "action": pl.String(), "time": pl.Datetime("us", "UTC")}
)
_DOCUMENTS = pl.Schema({"doc_id": str, "title": str, "body": str})


def collect(database: Database, folder: Path) -> dict[str, int]:
    """The number of events and of documents. Events are read first, so none is newer than the documents."""
    if folder.exists() and not (folder / _MARK).exists() and (folder.is_file() or any(folder.iterdir())):
        raise PerDucerError(
            f"{folder} was not written by `perducer collect`, and would be lost. Give another name."
        )
    microseconds = sa.cast(sa.func.round(EVENTS.c.time * 1e6), sa.BigInteger)
    events = sa.select(*EVENTS.c["user_id", "doc_id", "action"], microseconds).order_by(
        EVENTS.c.time, EVENTS.c.number
    )
    documents = sa.select(*ARTICLES.c["doc_id", "title", "body"]).order_by(ARTICLES.c.doc_id)
    write_text(folder / _MARK, "`perducer collect` replaces the tables in this folder.\n")
    counts = {"events": 0, "documents": 0}
    for name, query, schema in (("events", events, _EVENTS), ("documents", documents, _DOCUMENTS)):
        with (
            database.read() as connection,
            tables.table_writer(folder / f"{name}.parquet", schema, rows_per_group=_ROWS) as append,
        ):
            for rows in connection.execution_options(yield_per=_ROWS).execute(query).partitions():
                append(pl.DataFrame(list(map(tuple, rows)), schema, orient="row"))
                counts[name] += len(rows)
    return counts
