"""How many readers were shown each article and opened it. The counts name nobody, and outlast an erasure."""

import time
from collections import Counter
from collections.abc import Iterable
from functools import cache

import sqlalchemy as sa

from perducer_core.graph.crowd import FADING, PERIOD
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.schema import TALLIES

SHOWN, CLICKED, SKIPPED = _KINDS = ("shown", "clicked", "skipped")


def period(moment: float) -> int:
    return int(moment // PERIOD)


def oldest_period() -> int:
    return period(time.time()) - len(FADING) + 1


def tally(database: Database, connection: sa.Connection, met: Iterable[tuple[float, str, str]]) -> None:
    """Each is a time, a doc_id and a kind."""
    counts = Counter((period(moment), doc_id, kind) for moment, doc_id, kind in met)
    rows = [
        {"period": when, "doc_id": doc_id} | {kind: counts[when, doc_id, kind] for kind in _KINDS}
        for when, doc_id in sorted({key[:2] for key in counts})  # Rows are locked in one order.
    ]
    if rows:
        connection.execute(_addition(database), rows)


@cache
def _addition(database: Database) -> sa.Executable:
    new = database.insert(TALLIES)
    more = {kind: TALLIES.c[kind] + new.excluded[kind] for kind in _KINDS}
    return new.on_conflict_do_update(index_elements=list(TALLIES.primary_key), set_=more)


def recent(connection: sa.Connection, doc_ids: Iterable[str]) -> dict[str, tuple[float, float]]:
    """The faded numbers shown and clicked. A site may send skips of its own, or clicks from elsewhere."""
    now = period(time.time())
    weights = {now - back: weight for back, weight in enumerate(FADING)}
    weight = sa.case(weights, value=TALLIES.c.period)
    sums = (sa.func.sum(TALLIES.c[kind] * weight, type_=sa.Double) for kind in _KINDS)
    wanted = TALLIES.c.period.in_(weights), TALLIES.c.doc_id.in_(list(doc_ids))
    rows = connection.execute(sa.select(TALLIES.c.doc_id, *sums).where(*wanted).group_by("doc_id"))
    return {doc_id: (max(shown, clicked + skipped), clicked) for doc_id, shown, clicked, skipped in rows}
