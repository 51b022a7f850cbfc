"""Stored readers: their events, their encoded states and what they were shown."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from random import SystemRandom
from typing import Any, NamedTuple

import sqlalchemy as sa

from perducer_core.core.hashing import digest
from perducer_core.core.settings import LogSettings
from perducer_core.datasets.ids import is_nobody
from perducer_core.graph.trajectory import CLICK, SKIP
from perducer_core.serving.feed import tallies
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.schema import ARTICLES, EMBEDDINGS, EVENTS, EXPOSURES, READERS, VERSION

# A state holds the latest one to two thousand events. Its start moves in steps, so that it is seldom rebuilt.
HISTORY_STEP = 1000
MAX_OPENED = 5000  # the latest clicks, whose articles are left off a page
POOL = 50  # readers, among whom a stand-in is hidden
_APART = 1.5  # times as many events. On MIND, most of the growth in rewording comes with the first few.
CLOCK_SLACK = 300  # seconds by which a site's time for an event may differ from the service's

_random = SystemRandom()  # Nobody should be able to work out who stands in for whom.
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
            tallies.tally(database, connection, _firsts(connection, stored))
        return len(stored)


def new_row(user_id: str) -> dict[str, Any]:
    return {"user_id": user_id, "since": time.time(), "stale": False, "ticket": _random.random()}


def _firsts(connection: sa.Connection, stored: Sequence[sa.Row]) -> list[tuple[float, str, str]]:
    """A reader counts once towards an article's click rate, however often they open it."""
    oldest = tallies.oldest_period()
    if not (stored := [row for row in stored if tallies.period(row.time) >= oldest]):
        return []
    among = (EVENTS.c[name].in_({getattr(row, name) for row in stored}) for name in ("user_id", "doc_id"))
    earliest = sa.select(sa.func.min(EVENTS.c.number)).where(*among).group_by("user_id", "doc_id", "action")
    numbers, kinds = set(connection.scalars(earliest)), {CLICK: tallies.CLICKED, SKIP: tallies.SKIPPED}
    return [(row.time, row.doc_id, kinds[row.action]) for row in stored if row.number in numbers]


def add_exposures(
    database: Database, exposures: Sequence[dict[str, Any]], *, reader: sa.Row | None, began: float
) -> None:
    """Only beside the reader's own row, so that a feed in flight cannot bring an erased id back.

    One who had none gets it now, unless anyone has been erased since the request `began`.
    """
    user_id, moment = exposures[0]["user_id"], exposures[0]["time"]
    with database.write(flushed=False) as connection:
        if not reader:
            erased = connection.scalar(sa.select(VERSION.c.erased).with_for_update(read=True))
            if erased and erased > began - 1:  # Machines' clocks differ a little.
                return
            connection.execute(database.insert(READERS).on_conflict_do_nothing(), new_row(user_id))
        ticket = connection.scalar(_HELD, {"user_id": user_id})
        if ticket is not None and (not reader or ticket == reader.ticket):
            asked = {name: exposures[0][name] for name in ("user_id", "experiment")}
            doc_ids = [each["doc_id"] for each in exposures]
            met = set(connection.scalars(_MET, asked | {"doc_ids": doc_ids}).all())
            connection.execute(_new_exposures(database), exposures)
            tallies.tally(database, connection, [(moment, x, tallies.SHOWN) for x in doc_ids if x not in met])


@cache
def _new_exposures(database: Database) -> sa.Executable:
    return database.insert(EXPOSURES).on_conflict_do_nothing()


def _row(event: NewEvent, now: float) -> dict[str, Any]:
    row = event._asdict() | {"time": now if event.time is None else min(event.time, now), "received": now}
    # A time that is ahead is not stored, but is known again.
    if event.time is not None and not event.event_id:
        row["event_id"] = digest(event.doc_id, event.action, event.time)[:16]
    return row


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


def erase(database: Database, user_id: str) -> dict[str, int]:
    """The number of rows that each table lost. Their own goes first, as other writers lock it."""
    with database.write() as connection:
        connection.execute(VERSION.update().values(erased=time.time()))
        return {
            table.name: connection.execute(table.delete().where(table.c.user_id == user_id)).rowcount
            for table in (READERS, EVENTS, EXPOSURES)
        }


_OWN = EVENTS.c.user_id == sa.bindparam("user_id")
_READER = sa.select(*READERS.c["user_id", "events", "ticket", "stand_in"]).filter_by(
    user_id=sa.bindparam("user_id")
)
_HELD = _READER.with_only_columns(READERS.c.ticket).with_for_update(read=True, key_share=True)
_MET = sa.select(EXPOSURES.c.doc_id).where(
    *(EXPOSURES.c[name] == sa.bindparam(name) for name in ("user_id", "experiment")),
    EXPOSURES.c.doc_id.in_(sa.bindparam("doc_ids", expanding=True)),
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


def take_stale(database: Database, count: int) -> list[sa.Row]:
    """Readers with new events. Any that a crash then loses is brought up to date by their next feed."""
    stale = sa.select(READERS.c.user_id).where(READERS.c.stale).limit(count)
    with database.read() as connection:
        if connection.scalar(stale) is None:
            return []
    taken = READERS.update().where(READERS.c.user_id.in_(stale.with_for_update(skip_locked=True)))
    with database.write() as connection:
        return list(
            connection.execute(taken.values(stale=False).returning(*READERS.c["user_id", "encoded", "link"]))
        )


_PLACE = sa.tuple_(READERS.c.events, READERS.c.ticket)
# Placeholders take some places.
_OTHERS = sa.select(*READERS.c["user_id", "events", "ticket"]).where(READERS.c.events > 0).limit(2 * POOL)


def has_pool(connection: sa.Connection, logs: LogSettings) -> bool:
    return sum(not is_nobody(each, logs) for each in connection.scalars(_OTHERS)) > POOL


def stand_in(database: Database, reader: sa.Row, logs: LogSettings) -> str | None:
    """The other reader whose history chooses for this one. None if too few could.

    A longer history is reworded more often. So they are drawn from the nearest in number of events, and again
    if they are erased, or if the two histories have grown apart and a whole pool is nearer.
    """

    def gap(other: sa.Row) -> float:
        return abs(math.log(max(other.events, 1) / max(reader.events, 1)))

    drawn = _OTHERS.where(READERS.c.ticket == sa.bindparam("ticket"))
    own, place = READERS.c.ticket == reader.ticket, sa.tuple_(reader.events, reader.ticket)
    with database.read() as connection:
        kept = connection.execute(drawn, {"ticket": reader.stand_in}).first()
        if kept and gap(kept) <= math.log(_APART):
            return kept.user_id
        above = connection.execute(_OTHERS.where(place < _PLACE).order_by(*_PLACE.clauses)).all()
        below = connection.execute(
            _OTHERS.where(place > _PLACE).order_by(*map(sa.desc, _PLACE.clauses))
        ).all()
    others = (row for row in (*above, *below) if row.ticket != reader.ticket)
    if (
        len(pool := sorted((row for row in others if not is_nobody(row.user_id, logs)), key=gap)[:POOL])
        < POOL
    ):
        return None
    if kept and gap(kept) <= gap(pool[-1]):
        return kept.user_id
    with database.write() as connection:  # Another request of theirs may have drawn first.
        unchanged = READERS.update().where(own, READERS.c.stand_in.is_not_distinct_from(reader.stand_in))
        connection.execute(unchanged.values(stand_in=_random.choice(pool).ticket))
        ticket = connection.scalar(sa.select(READERS.c.stand_in).where(own))
        return connection.scalar(drawn, {"ticket": ticket})
