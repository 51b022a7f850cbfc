"""The live test as it runs: a reader's arm, their stand-in, and the record of what they were shown."""

import math
import secrets
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import sqlalchemy as sa

from perducer_core.core.hashing import derive_seed
from perducer_core.core.settings import LogSettings
from perducer_core.datasets.ids import is_nobody
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.options import Options
from perducer_core.serving.feed.order import SHOWN, tally
from perducer_core.serving.feed.readers import new_row
from perducer_core.serving.feed.schema import EXPOSURES, READERS, VERSION

TITLE, RANDOM, PERSONAL = ARMS = ("title", "random", "personal")
POOL = 50  # readers, among whom a stand-in is hidden; a judgement
_APART = 1.5  # times as many events. On MIND, most of the growth in rewording comes with the first few.

_PLACE = sa.tuple_(READERS.c.events, READERS.c.ticket)
# Placeholders take some places.
_OTHERS = sa.select(*READERS.c["user_id", "events", "ticket"]).where(READERS.c.events > 0).limit(2 * POOL)
_HELD = (
    sa.select(READERS.c.ticket)
    .filter_by(user_id=sa.bindparam("user_id"))
    .with_for_update(read=True, key_share=True)
)
_MET = sa.select(EXPOSURES.c.doc_id).where(
    *(EXPOSURES.c[name] == sa.bindparam(name) for name in ("user_id", "experiment")),
    EXPOSURES.c.doc_id.in_(sa.bindparam("doc_ids", expanding=True)),
)


class Assignment(NamedTuple):
    arm: str
    experiment: str = ""  # empty for a reader who is in no test


def assign(options: Options, user_id: str, *, by_link: bool = False) -> Assignment:
    if by_link and not options.test_links:
        return Assignment(PERSONAL)
    if options.arm:
        return Assignment(options.arm)
    return Assignment(ARMS[derive_seed(0, options.experiment, user_id) % len(ARMS)], options.experiment)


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
    descending = map(sa.desc, _PLACE.clauses)
    with database.read() as connection:
        kept = connection.execute(drawn, {"ticket": reader.stand_in}).first()
        if kept and gap(kept) <= math.log(_APART):
            return kept.user_id
        above = connection.execute(_OTHERS.where(place < _PLACE).order_by(*_PLACE.clauses)).all()
        below = connection.execute(_OTHERS.where(place > _PLACE).order_by(*descending)).all()
    others = (row for row in (*above, *below) if row.ticket != reader.ticket)
    pool = sorted((row for row in others if not is_nobody(row.user_id, logs)), key=gap)[:POOL]
    if len(pool) < POOL:
        return None
    if kept and gap(kept) <= gap(pool[-1]):
        return kept.user_id
    with database.write() as connection:  # Another request of theirs may have drawn first.
        unchanged = READERS.update().where(own, READERS.c.stand_in.is_not_distinct_from(reader.stand_in))
        # Nobody should be able to work out who stands in for whom.
        connection.execute(unchanged.values(stand_in=secrets.choice(pool).ticket))
        ticket = connection.scalar(sa.select(READERS.c.stand_in).where(own))
        return connection.scalar(drawn, {"ticket": ticket})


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
            tally(database, connection, [(moment, x, SHOWN) for x in doc_ids if x not in met])


@cache
def _new_exposures(database: Database) -> sa.Executable:
    return database.insert(EXPOSURES).on_conflict_do_nothing()
