"""Which articles the desk lists, in what order, and how much waits."""

from typing import NamedTuple

import sqlalchemy as sa

from perducer_core.serving.feed.order import oldest_period
from perducer_core.serving.feed.schema import ARTICLES, IS_CURRENT, JOURNAL, TALLIES, VARIANTS
from perducer_core.serving.feed.search import matching

WAITS = IS_CURRENT & (
    (VARIANTS.c.status == "pending") | ((VARIANTS.c.status == "approved") & VARIANTS.c.doubted)
)
"""Of a variant: nobody has decided on it, or the check has doubted it since."""

_IS_PERSONAL = ARTICLES.c.personalize & ~ARTICLES.c.withdrawn
IS_RECENT = TALLIES.c.period >= sa.bindparam("oldest", callable_=oldest_period)
SENT = (
    sa.select(TALLIES.c.doc_id, sa.func.sum(TALLIES.c.shown).label("readers"))
    .where(IS_RECENT)
    .group_by("doc_id")
)
"""To how many readers each article has gone in the last three days."""


class Waiting(NamedTuple):
    variants: int
    articles: int
    oldest: float | None  # when the first of those was published


def waiting(connection: sa.Connection) -> Waiting:
    each = (
        sa.select(VARIANTS.c.doc_id, sa.func.count().label("waits"))
        .where(WAITS)
        .group_by("doc_id")
        .subquery()
    )
    totals = sa.func.sum(each.c.waits), sa.func.count(), sa.func.min(sa.func.nullif(ARTICLES.c.published, 0))
    joined = sa.select(*totals).join_from(each, ARTICLES, ARTICLES.c.doc_id == each.c.doc_id)
    variants, articles, oldest = connection.execute(joined.where(_IS_PERSONAL)).one()
    return Waiting(int(variants or 0), articles, oldest)


def listed(
    connection: sa.Connection, *, search: str = "", since: float | None = None, skip: int = 0, count: int
) -> list[str]:
    """The newest articles, or those that match. With `since`, those that wait, with the most sent first.

    One that was decided on since then keeps its place, or the next page would skip as many.
    """
    chosen = sa.select(ARTICLES.c.doc_id).where(~ARTICLES.c.withdrawn)
    if search:
        chosen = chosen.where(matching(search))
    elif since:
        waits = _IS_PERSONAL & ARTICLES.c.doc_id.in_(sa.select(VARIANTS.c.doc_id).where(WAITS))
        decided = sa.select(JOURNAL.c.doc_id).where(JOURNAL.c.time >= since, JOURNAL.c.editor.is_not(None))
        sent = SENT.subquery()
        chosen = chosen.where(waits | ARTICLES.c.doc_id.in_(decided))
        chosen = chosen.outerjoin(sent, sent.c.doc_id == ARTICLES.c.doc_id)
        chosen = chosen.order_by(sa.func.coalesce(sent.c.readers, 0).desc())
    chosen = chosen.order_by(ARTICLES.c.published.desc(), ARTICLES.c.doc_id.desc())
    return list(connection.scalars(chosen.offset(skip).limit(count)))
