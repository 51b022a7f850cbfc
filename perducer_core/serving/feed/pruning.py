"""Deleting what can be worked out again and, only if the operator asks, what has grown old."""

import time
from collections.abc import Iterator

import sqlalchemy as sa

from perducer_core.serving.feed.articles import DAY, IS_RANKED, WANTED, Keys
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.order import oldest_period
from perducer_core.serving.feed.schema import (
    ARTICLES,
    EMBEDDINGS,
    EVENT_COUNT,
    EVENTS,
    EXPOSURES,
    JOURNAL,
    LOGOUTS,
    PREPARED,
    READERS,
    TALLIES,
    VARIANTS,
    WORDS,
)

_BATCH = 50  # articles or readers in a transaction


def prune(database: Database, keys: Keys, *, keep_days: float | None) -> None:
    """For when this export has read the articles. It also has the worker rebuild its readers' states."""
    now = time.time()
    if keep_days:
        _expire(database, now - keep_days * DAY)
    for column, own in ((EMBEDDINGS.c.embedder, keys.embedder), (PREPARED.c.model, keys.model)):
        made = sa.func.max(column.table.c.made)
        others = sa.select(column, made).where(column != own).group_by(column).order_by(made.desc())
        # The latest other one may be rehearsing, or still be served by another process.
        gone = [key for place, (key, last) in enumerate(database.rows(others)) if place or last < now - DAY]
        _change(database, column.table.delete(), column.table.c.doc_id, column.in_(gone))
    is_live = sa.exists().where(ARTICLES.c.doc_id == PREPARED.c.doc_id, IS_RANKED)
    _change(database, PREPARED.delete(), PREPARED.c.doc_id, ~is_live)
    _change(database, LOGOUTS.delete(), LOGOUTS.c.login, LOGOUTS.c.expires < now)
    _change(database, TALLIES.delete(), TALLIES.c.doc_id, TALLIES.c.period < oldest_period())
    forgotten = READERS.update().values(state=None, encoded=None)
    _change(database, forgotten, READERS.c.user_id, READERS.c.encoded < now - WANTED)
    outdated = (READERS.c.encoded > 0) & (READERS.c.model != keys.reader)
    _change(database, READERS.update().values(stale=True), READERS.c.user_id, outdated)


def adopt_embeddings(database: Database, earlier: str, keys: Keys) -> None:
    """Those that a migration left under `earlier` are this embedder's, and would take hours to make again."""
    own = EMBEDDINGS.alias()
    has_own = sa.exists().where(own.c.doc_id == EMBEDDINGS.c.doc_id, own.c.embedder == keys.embedder)
    renamed = EMBEDDINGS.update().values(embedder=keys.embedder)
    _change(database, renamed, EMBEDDINGS.c.doc_id, (EMBEDDINGS.c.embedder == earlier) & ~has_own)


def _expire(database: Database, before: float) -> None:
    """Older events and exposures, readers who then have none, and articles that nothing has named since."""
    had_old = sa.union(
        *(sa.select(each.c.user_id).where(each.c.time < before) for each in (EVENTS, EXPOSURES))
    )
    for users in _batches(database, had_old):
        with database.write() as connection:
            for user_id in users:  # in the order in which new events lock them
                own = READERS.update().filter_by(user_id=user_id)
                connection.execute(own.values(state=None, encoded=None))
                for table in (EVENTS, EXPOSURES):
                    connection.execute(
                        table.delete().where(table.c.user_id == user_id, table.c.time < before)
                    )
                connection.execute(own.values(events=EVENT_COUNT))
                connection.execute(READERS.delete().filter_by(user_id=user_id, events=0, link=None))
    is_old = ARTICLES.c.wanted < before - DAY  # It is kept to within a day.
    is_old &= ~ARTICLES.c.withdrawn | ARTICLES.c.entry.is_(None)  # or its feed could bring it back
    unnamed = sa.except_(sa.select(ARTICLES.c.doc_id).where(is_old), sa.select(EVENTS.c.doc_id))
    for doc_ids in _batches(database, unnamed):
        with database.write() as connection:
            for doc_id in doc_ids:
                if connection.execute(ARTICLES.delete().filter_by(doc_id=doc_id).where(is_old)).rowcount:
                    for table in (VARIANTS, EMBEDDINGS, PREPARED, JOURNAL, WORDS):
                        connection.execute(table.delete().filter_by(doc_id=doc_id))


def _change(
    database: Database, change: sa.Update | sa.Delete, key: sa.ColumnElement, condition: sa.ColumnElement
) -> None:
    """Rows that another transaction holds are left for the next time, so this can be in no deadlock."""
    whole_key = list(change.table.primary_key)
    for some in _batches(database, sa.select(key).where(condition).distinct()):
        free = sa.select(*whole_key).where(key.in_(some), condition).with_for_update(skip_locked=True)
        database.change(change.where(sa.tuple_(*whole_key).in_(free.correlate(None))))


def _batches(database: Database, query: sa.Executable) -> Iterator[list[str]]:
    """The query's ids, sorted. After each batch, other writers get as long as it took."""
    ids = sorted(row[0] for row in database.rows(query))
    for start in range(0, len(ids), _BATCH):
        began = time.monotonic()
        yield ids[start : start + _BATCH]
        time.sleep(time.monotonic() - began)
