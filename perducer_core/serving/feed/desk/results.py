"""The live test for editors: a chart of each difference, and what became of each approved headline."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from threading import Lock
from typing import Any, NamedTuple

import sqlalchemy as sa

from perducer_core.core.errors import PerDucerError
from perducer_core.serving.feed import analysis
from perducer_core.serving.feed.analysis import CLICKS, LIFT, RATE
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.schema import ARTICLES, EVENTS, EXPOSURES, IS_HIGHLIGHT, VARIANTS

_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 350, 10, 150  # of a chart's plot, in its own units
_REST = 20  # times as long as the counting took, for which its figures stand


class Chart(NamedTuple):
    line: str  # SVG points, as is the next
    band: str
    ticks: dict[str, float]  # heights by label; "0" is always one
    first: float  # the times at its two ends
    last: float


class Comparison(NamedTuple):
    found: dict[str, Any]  # one of the report's `differences`
    figures: tuple[float, ...]  # the difference that decides and its interval, if there is one yet
    chart: Chart | None


class Headline(NamedTuple):
    doc_id: str
    title: str
    headline: str
    shown: int  # readers
    clicked: int
    title_shown: int
    title_clicked: int


class Figures(NamedTuple):
    time: float
    test: dict[str, Any] | None  # the report, once there is one
    comparisons: list[Comparison]
    headlines: list[Headline]  # the most shown first


class Results:
    """Counting reads every exposure, so editors share one count, which stands for a while."""

    def __init__(self, database: Database, experiment: str) -> None:
        self._database, self._experiment = database, experiment
        self._lock, self._until = Lock(), 0.0

    def figures(self) -> Figures:
        with self._lock:
            if (began := time.monotonic()) >= self._until:
                self._figures = self._count()
                self._until = began + _REST * (time.monotonic() - began)
            return self._figures

    def _count(self) -> Figures:
        began, test, comparisons = time.time(), None, []
        with suppress(PerDucerError):  # No exposure counts yet.
            test = analysis.report(self._database, self._experiment, lift=LIFT)
        if test:
            course = analysis.course(self._database, test["experiment"], lift=LIFT)
            for place, each in enumerate(test["differences"]):
                figures = _figures(each, each["by"])
                points = {
                    at: found for at, own in course.items() if (found := _figures(own[place], each["by"]))
                }
                comparisons.append(Comparison(each, figures, chart(points) if figures else None))
        return Figures(began, test, comparisons, _headlines(self._database))


def _figures(found: Mapping[str, Any], by: str | None) -> tuple[float, ...]:
    """In clicks for 100 articles shown, or for 100 readers."""
    if found["verdict"] in (*analysis.UNJUDGED, "invalid"):
        return ()
    return tuple(100 * (found if by == RATE else found[CLICKS])[key] for key in analysis.Difference._fields)


def chart(points: Mapping[float, Sequence[float]]) -> Chart | None:
    """`points` has a difference and its interval's ends, by time."""
    if len(points) < 2:
        return None
    values = [0.0, *(value for each in points.values() for value in each)]
    (first, *_, last), least, most = points, min(values), max(values)

    def height(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (value - least) / (most - least or 1), 1)

    line, low, high = (
        [
            f"{_LEFT + (_RIGHT - _LEFT) * (at - first) / (last - first):.1f},{height(own[x])}"
            for at, own in points.items()
        ]
        for x in range(3)
    )
    ends = {f"{each:+.1f}": height(each) for each in (least, most) if abs(height(each) - height(0)) > 14}
    return Chart(" ".join(line), " ".join([*high, *low[::-1]]), {"0": height(0), **ends}, first, last)


def _headlines(database: Database) -> list[Headline]:
    """A click goes to the last text that its reader was sent for the article before it."""
    approved = (
        sa.select(VARIANTS.c.variant_id, ARTICLES.c.doc_id, ARTICLES.c.title, VARIANTS.c.headline)
        .join_from(VARIANTS, ARTICLES, ARTICLES.c.doc_id == VARIANTS.c.doc_id)
        .where(VARIANTS.c.status == "approved", ~VARIANTS.c.withdrawn, ~IS_HIGHLIGHT, ~ARTICLES.c.withdrawn)
    )
    doc_ids = approved.with_only_columns(ARTICLES.c.doc_id)
    text = EXPOSURES.c["doc_id", "variant_id"]
    sent = sa.select(*text, sa.func.count(EXPOSURES.c.user_id.distinct())).where(
        EXPOSURES.c.doc_id.in_(doc_ids)
    )
    with database.read() as connection:
        rows = connection.execute(approved.order_by(VARIANTS.c.variant_id.desc())).all()
        shown = Counter({row[:2]: row[2] for row in connection.execute(sent.group_by(*text))})
        # With every test named, the exposures' key leads straight to a reader's article.
        tests = connection.scalars(sa.select(EXPOSURES.c.experiment).distinct()).all()
        before = sa.select(EXPOSURES.c.variant_id).where(
            analysis.is_click_on(EXPOSURES), EXPOSURES.c.experiment.in_(tests)
        )
        latest = before.order_by(EXPOSURES.c.time.desc()).limit(1).scalar_subquery()
        clicks = sa.select(EVENTS.c.user_id, EVENTS.c.doc_id, latest.label("variant_id")).distinct()
        each = clicks.where(EVENTS.c.action == "click", EVENTS.c.doc_id.in_(doc_ids)).subquery()
        counted = sa.select(*each.c["doc_id", "variant_id"], sa.func.count()).group_by(
            *each.c["doc_id", "variant_id"]
        )
        clicked = Counter({row[:2]: row[2] for row in connection.execute(counted)})
    found = [
        Headline(*row[1:], *(own[row.doc_id, key] for key in (row.variant_id, 0) for own in (shown, clicked)))
        for row in rows
    ]
    return sorted(found, key=lambda each: -each.shown)
