"""Stored readers: their events, their encoded states and what they were shown."""

import time
from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from perducer_core.serving.feed.database import EVENTS, EXPOSURES, PREPARED, READERS, Database

# A state holds the latest one to two thousand events. Its start moves in steps, so that it is seldom rebuilt.
HISTORY_STEP = 1000


class NewEvent(NamedTuple):
    user_id: str
    doc_id: str
    action: str
    time: float | None = None
    event_id: str | None = None


def add_events(database: Database, events: Sequence[NewEvent]) -> int:
    """The number that were new. A time in the future, or none, becomes the present."""
    if not events:
        return 0
    now = time.time()
    rows = [
        each._asdict() | {"time": now if each.time is None else min(each.time, now), "received": now}
        for each in events
    ]
    users = sorted({each.user_id for each in events})  # Rows are locked in one order, or writers deadlock.
    with database.write() as connection:
        connection.execute(
            database.insert(READERS).on_conflict_do_update(index_elements=["user_id"], set_={"stale": True}),
            [{"user_id": user_id, "since": now, "stale": True} for user_id in users],
        )
        added = database.insert(EVENTS).on_conflict_do_nothing().returning(EVENTS.c.number)
        return len(connection.execute(added, rows).all())


def erase(database: Database, user_id: str) -> dict[str, int]:
    """The number of rows that each table lost."""
    with database.write() as connection:
        counts = {
            table.name: connection.execute(table.delete().where(table.c.user_id == user_id)).rowcount
            for table in (READERS, EVENTS, EXPOSURES)
        }
    database.scrub()
    return counts


_OWN = EVENTS.c.user_id == sa.bindparam("user_id")
_COUNT = sa.select(sa.func.count()).where(_OWN)
_LATEST = (
    sa.select(EVENTS.c.number, EVENTS.c.action, EVENTS.c.doc_id, EVENTS.c.time)
    .where(_OWN)
    .order_by(EVENTS.c.time.desc(), EVENTS.c.number.desc())
    .limit(sa.bindparam("count"))
    .subquery()
)
_HISTORY = (
    sa.select(_LATEST.c.number, _LATEST.c.action, _LATEST.c.doc_id, PREPARED.c.revision)
    .join(PREPARED, (PREPARED.c.doc_id == _LATEST.c.doc_id) & (PREPARED.c.model == sa.bindparam("model")))
    .order_by(_LATEST.c.time, _LATEST.c.number)
)


def history(connection: sa.Connection, user_id: str, *, model: str) -> Sequence[sa.Row]:
    """Events on articles that the model has read, oldest first: number, action, doc_id and revision."""
    total = connection.scalar(_COUNT, {"user_id": user_id}) or 0
    count = min(total, HISTORY_STEP + total % HISTORY_STEP)
    return connection.execute(_HISTORY, {"user_id": user_id, "model": model, "count": count}).all()


def take_stale(database: Database, count: int) -> list[str]:
    """Readers with new events. Any that a crash then loses is brought up to date by their next feed."""
    with database.read() as connection:
        users = sorted(connection.scalars(sa.select(READERS.c.user_id).where(READERS.c.stale).limit(count)))
    for user_id in users:
        with database.write() as connection:
            connection.execute(READERS.update().filter_by(user_id=user_id).values(stale=False))
    return users
