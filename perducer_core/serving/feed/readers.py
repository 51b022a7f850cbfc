"""Stored readers: their events, the histories that those make, and their erasure."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from random import SystemRandom
from typing import Any, NamedTuple

import sqlalchemy as sa

from perducer_core.core.hashing import digest
from perducer_core.graph.trajectory import CLICK, SKIP
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.order import CLICKED, SKIPPED, oldest_period, period, tally
from perducer_core.serving.feed.schema import ARTICLES, EMBEDDINGS, EVENTS, EXPOSURES, READERS, VERSION

# A state holds the latest one to two thousand events. Its start moves in steps, so that it is seldom rebuilt.
HISTORY_STEP = 1000
MAX_OPENED = 5000  # the latest clicks, whose articles are left off a page
CLOCK_SLACK = 300  # seconds by which a site's time for an event may differ from the service's

_COUNT_MORE = (
    READERS.update()
    .where(READERS.c.user_id == sa.bindparam("reader"))
    .values(events=READERS.c.events + sa.bindparam("more"))
)


class NewEvent(NamedTuple):
    user_id: str
    doc_id: str
    action: str
    time: float | None = None
    event_id: str | None = None


def add_events(
    database: Database, events: Sequence[NewEvent], *, from_log: bool = False, link: str | None = None
) -> int:
    """The number that were new. A time in the future, or none, becomes the present.

    With a `link`, they are stored only while it holds, so that a click cannot bring an erased reader back.
    """
    if not events:
        return 0
    now = time.time()
    users = sorted({each.user_id for each in events})  # Rows are locked in one order, or writers deadlock.
    with database.write() as connection:
        if link and not connection.execute(READERS.update().filter_by(link=link).values(stale=True)).rowcount:
            return 0
        connection.execute(
            database.insert(READERS).on_conflict_do_update(index_elements=["user_id"], set_={"stale": True}),
            [new_row(each) | {"stale": True} for each in users],
        )
        if not (rows := [_row(each, now) for each in _unheard(connection, events, from_log=from_log)]):
            return 0
        new = database.insert(EVENTS).on_conflict_do_nothing().returning(EVENTS)
        if stored := connection.execute(new, rows).all():
            added = Counter(row.user_id for row in stored)
            connection.execute(_COUNT_MORE, [{"reader": key, "more": more} for key, more in added.items()])
            tally(database, connection, _firsts(connection, stored))
        return len(stored)


def new_row(user_id: str) -> dict[str, Any]:
    return {"user_id": user_id, "since": time.time(), "stale": False, "ticket": SystemRandom().random()}


def _unheard(connection: sa.Connection, events: Sequence[NewEvent], *, from_log: bool) -> list[NewEvent]:
    """As in a log, a reader's action on an article counts once for each time.

    A log's row may also be an event that was sent without its time, or may have lost that itself.
    """
    timed = [each.time for each in events if each.time is not None]
    if not (timed or from_log):
        return list(events)
    stored = sa.select(*EVENTS.c["time", "received", "user_id", "doc_id", "action"]).where(
        EVENTS.c.user_id.in_({each.user_id for each in events}),
        EVENTS.c.doc_id.in_({each.doc_id for each in events}),
    )
    if len(timed) == len(events) or not from_log:
        stored = stored.where(EVENTS.c.time.between(min(timed) - CLOCK_SLACK, max(timed) + CLOCK_SLACK))
    known: dict[tuple[str, ...], list[tuple[float, bool]]] = defaultdict(list)
    for moment, received, *key in connection.execute(stored):
        known[tuple(key)].append((moment, from_log and moment == received))

    def is_new(event: NewEvent) -> bool:
        earlier = known[event[:3]]
        if event.time is None:
            return not (from_log and earlier)
        if any(_is_same_time(event.time, *each) for each in earlier):
            return False
        earlier.append((event.time, False))
        return True

    return list(filter(is_new, events))


def _is_same_time(given: float, stored: float, is_of_arrival: bool) -> bool:
    """Exports round a time to the millisecond, or to the second."""
    within = CLOCK_SLACK if is_of_arrival else 0.00099 if given % 1 and stored % 1 else 1
    return abs(given - stored) < within


def _row(event: NewEvent, now: float) -> dict[str, Any]:
    row = event._asdict() | {"time": now if event.time is None else min(event.time, now), "received": now}
    # A time that is ahead is not stored, but is known again.
    if event.time is not None and not event.event_id:
        row["event_id"] = digest(event.doc_id, event.action, event.time)[:16]
    return row


def _firsts(connection: sa.Connection, stored: Sequence[sa.Row]) -> list[tuple[float, str, str]]:
    """A reader counts once towards an article's click rate, however often they open it."""
    oldest = oldest_period()
    if not (stored := [row for row in stored if period(row.time) >= oldest]):
        return []
    among = (EVENTS.c[name].in_({getattr(row, name) for row in stored}) for name in ("user_id", "doc_id"))
    earliest = sa.select(sa.func.min(EVENTS.c.number)).where(*among).group_by("user_id", "doc_id", "action")
    numbers, kinds = set(connection.scalars(earliest)), {CLICK: CLICKED, SKIP: SKIPPED}
    return [(row.time, row.doc_id, kinds[row.action]) for row in stored if row.number in numbers]


# Every page runs these, so they are built once.
_OWN = EVENTS.c.user_id == sa.bindparam("user_id")
_READER = sa.select(*READERS.c["user_id", "events", "ticket", "stand_in"]).filter_by(
    user_id=sa.bindparam("user_id")
)
_OPENED = (
    sa.select(EVENTS.c.doc_id)
    .where(_OWN, EVENTS.c.action == CLICK)
    .order_by(EVENTS.c.time.desc())
    .limit(MAX_OPENED)
)
_COUNT = sa.select(sa.func.count()).where(_OWN)
_LATEST = (
    sa.select(EVENTS.c.number, EVENTS.c.action, EVENTS.c.doc_id, EVENTS.c.time)
    .where(_OWN)
    .order_by(EVENTS.c.time.desc(), EVENTS.c.number.desc())
    .limit(sa.bindparam("count"))
    .subquery()
)
_HISTORY = (
    sa.select(_LATEST.c.number, _LATEST.c.action, _LATEST.c.doc_id, EMBEDDINGS.c.revision)
    .outerjoin(
        EMBEDDINGS,
        (EMBEDDINGS.c.doc_id == _LATEST.c.doc_id) & (EMBEDDINGS.c.embedder == sa.bindparam("embedder")),
    )
    .order_by(_LATEST.c.time, _LATEST.c.number)
)
WAS_READ = ARTICLES.c.error.is_(None) & sa.exists().where(EMBEDDINGS.c.doc_id == ARTICLES.c.doc_id)
"""Of an article: some embedder has read it, and none has failed to."""


def find(connection: sa.Connection, user_id: str) -> sa.Row | None:
    return connection.execute(_READER, {"user_id": user_id}).first()


def opened(connection: sa.Connection, user_id: str) -> set[str]:
    return set(connection.scalars(_OPENED, {"user_id": user_id}).all())


def history(connection: sa.Connection, user_id: str, *, embedder: str) -> list[sa.Row] | None:
    """Events on embedded articles, oldest first: number, action, doc_id and revision.

    None while a new embedder has yet to read some that an earlier one had, since half a history misleads.
    """
    total = connection.scalar(_COUNT, {"user_id": user_id}) or 0
    count = min(total, HISTORY_STEP + total % HISTORY_STEP)
    rows = connection.execute(_HISTORY, {"user_id": user_id, "embedder": embedder, "count": count}).all()
    unread = {row.doc_id for row in rows if row.revision is None}
    if unread and connection.scalar(sa.select(sa.exists().where(ARTICLES.c.doc_id.in_(unread), WAS_READ))):
        return None
    return [row for row in rows if row.revision is not None]


def take_stale(database: Database, count: int) -> Sequence[sa.Row]:
    """Readers with new events. Any that a crash then loses is brought up to date by their next feed."""
    stale = sa.select(READERS.c.user_id).where(READERS.c.stale).limit(count)
    if not database.rows(stale):
        return []
    free = READERS.c.user_id.in_(stale.with_for_update(skip_locked=True))
    taken = READERS.update().where(free).values(stale=False)
    with database.write() as connection:
        return connection.execute(taken.returning(*READERS.c["user_id", "encoded", "link"])).all()


def erase(database: Database, user_id: str) -> dict[str, int]:
    """The number of rows that each table lost. Their own goes first, as other writers lock it."""
    with database.write() as connection:
        connection.execute(VERSION.update().values(erased=time.time()))
        return {
            table.name: connection.execute(table.delete().where(table.c.user_id == user_id)).rowcount
            for table in (READERS, EVENTS, EXPOSURES)
        }
