"""The live test: which arm a reader is in, and what the exposures and clicks say."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa

from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import derive_seed
from perducer_core.core.settings import LogSettings
from perducer_core.datasets.ids import is_nobody
from perducer_core.serving.feed import analysis
from perducer_core.serving.feed.analysis import ARMS, CLICKS, PERSONAL, RANDOM, RATE, SHOWN, TITLE
from perducer_core.serving.feed.articles import DAY
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.readers import CLOCK_SLACK
from perducer_core.serving.feed.schema import EARLIER_TEST, EVENTS, EXPOSURES

ORDER, HEADLINE, HIGHLIGHT = PARTS = ("order", "headline", "highlight")

_QUESTIONS = {
    (PERSONAL, TITLE): "Do personal pages help?",
    (PERSONAL, RANDOM): "Is it more than rewording or reordering?",
    (RANDOM, TITLE): "Does another reader's page help?",
}
_UNJUDGED = {
    "too few clicks": f"Too early to say: each arm needs {analysis.FEWEST} readers who have clicked.",
    "not comparable": "This test cannot say: its `random` arm always reworded, and `personal` did not.",
}


class Experiment(NamedTuple):
    name: str = "default"
    only: str | None = None  # an arm that everyone is in, when no test is wanted
    parts: Collection[str] = PARTS  # those of a page that may be personal
    has_links: bool = False  # whether readers who come by a link are in the test

    @property
    def for_links(self) -> "Experiment":
        return self if self.has_links else self._replace(only=PERSONAL)

    def arm(self, user_id: str) -> str:
        return self.only or ARMS[derive_seed(0, self.name, user_id) % len(ARMS)]

    @property
    def logged_as(self) -> str:
        return "" if self.only else self.name


def report(database: Database, experiment: str, *, lift: float) -> dict[str, Any]:
    """Until a name has exposures of its own, it stands for the earlier test that had it."""
    with database.read() as connection:
        for name, early in ((experiment, False), (experiment, True), (experiment + EARLIER_TEST, False)):
            logged, defaults = _by_reader(connection, name, early=early), LogSettings()
            if rows := [row for row in logged if not is_nobody(row.user_id, defaults)]:
                break
        else:
            names = sorted(filter(None, connection.scalars(sa.select(EXPOSURES.c.experiment).distinct())))
            raise PerDucerError(
                f"no exposure counts for the experiment {experiment!r} yet. One counts when a reader with "
                f"events is sent an article whose place, headline or highlight could be personal. "
                f"Logged experiments: {names}."
            )
    counts = {arm: np.array([row[:3] for row in rows if row.arm == arm], int).reshape(-1, 3) for arm in ARMS}
    ages = (max(row.last for row in rows) - np.array([row.first for row in rows])) / DAY
    found = analysis.analyse(counts, lift=lift, ages=ages)
    if name.endswith(EARLIER_TEST):
        found["differences"][analysis.COMPARISONS.index((PERSONAL, RANDOM))]["verdict"] = "not comparable"
    return {"experiment": name, "placeholders": len(logged) - len(rows), **found}


def _by_reader(connection: sa.Connection, experiment: str, *, early: bool) -> Sequence[sa.Row]:
    """A reader and an article count once, from when the arms could first have differed for them.

    In `early` exposures `random` could only keep the title. They come from too few readers for any verdict.
    """
    pair, moment = EXPOSURES.c["user_id", "arm", "doc_id"], EXPOSURES.c.time
    shown = (
        sa.select(
            *pair, sa.func.min(moment).label("time"), sa.func.max(EXPOSURES.c.variant_id).label("variant")
        )
        .where(EXPOSURES.c.experiment == experiment, EXPOSURES.c.eligible)
        .group_by(*pair)
        .having(sa.func.max(sa.cast(EXPOSURES.c.early, sa.Integer)) == int(early))
        .subquery()
    )
    clicked = sa.exists().where(
        EVENTS.c.user_id == shown.c.user_id,
        EVENTS.c.doc_id == shown.c.doc_id,
        EVENTS.c.action == "click",
        EVENTS.c.received >= shown.c.time,
        EVENTS.c.time >= shown.c.time - CLOCK_SLACK,
    )
    tallies = sa.func.count(), sa.func.count().filter(clicked), sa.func.count().filter(shown.c.variant > 0)
    span = sa.func.min(shown.c.time).label("first"), sa.func.max(shown.c.time).label("last")
    reader = shown.c["user_id", "arm"]
    return connection.execute(sa.select(*tallies, *span, *reader).group_by(*reader)).all()


def as_text(found: Mapping[str, Any]) -> str:
    lines = [
        f"Experiment {found['experiment']!r}, over {found['days']:.1f} days",
        "",
        f"{'Arm':10}{'Readers':>9}{'Shown':>11}{'Reworded':>10}{'Clicked':>10}{'Shown each':>12}"
        f"{'Clicks each':>13}  Click rate [95% interval]",
    ]
    for name, arm in found["arms"].items():
        interval = "" if arm["low"] is None else " [{low:.2%}, {high:.2%}]".format(**arm)
        row = "{readers:9,}{shown:11,}{reworded:10.0%}{clicked:10,}".format(**arm)
        lines.append(f"{name:10}{row}{arm[SHOWN]:12.1f}{arm[CLICKS]:13.2f}  {arm[RATE]:.2%}{interval}")
    if found["sizes_p"] < analysis.MISMATCH:
        return "\n".join(lines) + (
            f"\n\nThe arms' sizes differ by more than chance (p = {found['sizes_p']:.1g}), so they cannot be "
            "compared.\nLook for a step that treats the arms differently, such as a timeout or an erasure."
        )
    lines += ["", f"The arms' sizes are as equal as chance allows (p = {found['sizes_p']:.2f})."]
    if capped := sum(arm["capped"] for arm in found["arms"].values()):
        lines.append(
            f"The last three columns scale down the {capped:,} most active, so that no robot can sway them."
        )
    if found["placeholders"]:
        lines.append(f"Ids that stand for nobody are left out: {found['placeholders']:,}.")
    for each in found["differences"]:
        lines += ["", _QUESTIONS[each["arm"], each["against"]], *(f"  {x}" for x in _answer(each, found))]
    return "\n".join(
        [*lines, "", "The verdicts are right together with 95% confidence, however often you look."]
    )


def _answer(each: Mapping[str, Any], found: Mapping[str, Any]) -> list[str]:
    if each["verdict"] in _UNJUDGED:
        return [_UNJUDGED[each["verdict"]]]

    def interval(figures: Mapping[str, float], unit: str, scale: int = 1) -> str:
        difference, low, high = (scale * figures[key] for key in analysis.Difference._fields)
        return f"{difference:+.2f} {unit} [{low:+.2f}, {high:+.2f}]"

    smallest = f"{found['lift']:.0%} of the {'rate' if each['by'] == RATE else 'clicks for each reader'}"
    answer = {
        "higher": "Yes",
        "lower": "No, it does worse",
        "no difference": f"No, not by as much as {smallest}",
        "undecided": "Undecided",
    }[each["verdict"]]
    rate, clicks = interval(each, "points", 100), interval(each[CLICKS], "clicks a reader")
    first, second = (rate, clicks) if each["by"] == RATE else (clicks, rate)
    lines = [
        f"{answer}: {each['arm']} less {each['against']} is {first}.",
        f"It is also {second}, and {interval(each[SHOWN], 'articles a reader')}.",
    ]
    if each["more_readers"]:
        lines.append(f"To find a change of {smallest} takes about {each['more_readers']:,} more readers.")
        if found["days"] < 1:
            lines.append("Ask again after a day, to learn how long that will take.")
        elif each["more_days"] is None:
            lines.append(
                "This traffic cannot decide it: new readers arrive too slowly to bring those in a year."
            )
        else:
            lines.append(
                f"As new readers have been arriving, that is about {each['more_days']:,.1f} more days."
            )
    return lines
