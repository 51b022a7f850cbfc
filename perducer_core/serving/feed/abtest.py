"""The live test: which arm a reader is in, and what the exposures and clicks say."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa
from scipy import special

from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import derive_seed
from perducer_core.serving.feed.database import EVENTS, EXPOSURES, Database

TITLE, RANDOM, PERSONAL = ARMS = ("title", "random", "personal")
COMPARISONS = {
    (PERSONAL, TITLE): "Do personal headlines help?",
    (PERSONAL, RANDOM): "Is it more than rewording?",
    (RANDOM, TITLE): "Does rewording alone help?",
}
ALPHA, POWER = 0.05, 0.8
MISMATCH = 0.001  # the p-value below which the arms' sizes show a fault
FEWEST = 30  # readers with a click, in each arm, before the normal approximation is trusted
CLOCK_SLACK = 300  # seconds by which a reader's clock may be behind the server's

_Z = float(special.ndtri(1 - ALPHA / 2 / len(COMPARISONS)))  # Bonferroni: all intervals hold together.


class Experiment(NamedTuple):
    name: str = "default"
    only: str | None = None  # an arm that everyone is in, when no test is wanted

    def arm(self, user_id: str) -> str:
        return self.only or ARMS[derive_seed(0, self.name, user_id) % len(ARMS)]

    @property
    def logged_as(self) -> str:
        return "" if self.only else self.name


def report(database: Database, experiment: str, *, lift: float) -> dict[str, Any]:
    """A reader and an article count once, from when the arms could first have differed for them."""
    own = (EXPOSURES.c.experiment == experiment) & EXPOSURES.c.eligible
    pair = EXPOSURES.c.user_id, EXPOSURES.c.arm, EXPOSURES.c.doc_id
    first, variant = sa.func.min(EXPOSURES.c.time), sa.func.max(EXPOSURES.c.variant_id)
    shown = (
        sa.select(*pair, first.label("time"), variant.label("variant")).where(own).group_by(*pair).subquery()
    )
    clicked = sa.exists().where(
        EVENTS.c.user_id == shown.c.user_id,
        EVENTS.c.doc_id == shown.c.doc_id,
        EVENTS.c.action == "click",
        EVENTS.c.received >= shown.c.time,
        EVENTS.c.time >= shown.c.time - CLOCK_SLACK,
    )
    tallies = sa.func.count(), sa.func.count().filter(clicked), sa.func.count().filter(shown.c.variant > 0)
    by_reader = sa.select(shown.c.arm, *tallies).group_by(shown.c.user_id, shown.c.arm)
    with database.read() as connection:
        rows = connection.execute(by_reader).all()
        seconds = connection.scalar(sa.select(sa.func.max(EXPOSURES.c.time) - first).where(own))
        if not rows:
            names = sorted(filter(None, connection.scalars(sa.select(EXPOSURES.c.experiment).distinct())))
            raise PerDucerError(
                f"no exposure counts for the experiment {experiment!r} yet. One counts when a reader with "
                f"events is sent a ready article with an approved variant. Logged experiments: {names}."
            )
    counts = {arm: np.array([row[1:] for row in rows if row.arm == arm]).reshape(-1, 3) for arm in ARMS}
    return {"experiment": experiment, **analyse(counts, lift=lift, days=(seconds or 0) / 86_400)}


def analyse(counts: Mapping[str, np.ndarray], *, lift: float, days: float) -> dict[str, Any]:
    """`counts` has each arm's [readers, 3]: articles shown, those clicked, and those shown reworded.

    `lift` is the smallest change worth finding, as a share of the click rate that it is compared with.
    """
    arms = {arm: _arm(*counts[arm].T) for arm in ARMS}
    sizes = np.array([arms[arm]["readers"] for arm in ARMS])
    p = float(special.chdtrc(len(ARMS) - 1, ((sizes - sizes.mean()) ** 2 / sizes.mean()).sum()))
    differences = []
    for arm, against in COMPARISONS:
        found: dict[str, Any] = dict.fromkeys(["difference", "low", "high", "more_readers", "more_days"])
        verdict = "too few clicks"
        if arms[arm]["error"] is not None and arms[against]["error"] is not None:
            difference = arms[arm]["rate"] - arms[against]["rate"]
            error, smallest = (
                math.hypot(arms[arm]["error"], arms[against]["error"]),
                lift * arms[against]["rate"],
            )
            low, high = difference - _Z * error, difference + _Z * error
            verdict = _verdict(low, high, smallest)
            # The error falls with the root of the readers. The interval may need to shrink further than
            # that for 80% power, before it can rule the lift out.
            needed = min(
                smallest / (_Z + special.ndtri(POWER)), max(smallest - abs(difference), abs(difference)) / _Z
            )
            more = max((error / needed) ** 2 - 1, 0.0) if verdict == "undecided" else 0.0
            figures = difference, low, high, math.ceil(more * sizes.sum()), float(more * days)
            found = dict(zip(found, figures, strict=True))
        differences.append(
            {"arm": arm, "against": against, **found, "verdict": "invalid" if p < MISMATCH else verdict}
        )
    return {"days": days, "lift": lift, "arms": arms, "sizes_p": p, "differences": differences}


def _arm(shown: np.ndarray, clicked: np.ndarray, reworded: np.ndarray) -> dict[str, Any]:
    """The rate's standard error is by the delta method over readers, since one's clicks go together."""
    readers, total = len(shown), max(int(shown.sum()), 1)
    rate, error = float(clicked.sum() / total), None
    if np.count_nonzero(clicked) >= FEWEST:
        error = math.sqrt(((clicked - rate * shown) ** 2).sum() * readers / (readers - 1)) / total
    reach = None if error is None else float(special.ndtri(1 - ALPHA / 2)) * error
    return {
        "readers": readers,
        "shown": int(shown.sum()),
        "clicked": int(clicked.sum()),
        "reworded": float(reworded.sum() / total),
        "rate": rate,
        "error": error,
        "low": None if reach is None else max(rate - reach, 0.0),
        "high": None if reach is None else min(rate + reach, 1.0),
    }


def _verdict(low: float, high: float, smallest: float) -> str:
    if low > 0 or high < 0:
        return "higher" if low > 0 else "lower"
    return "no difference" if -smallest < low and high < smallest else "undecided"


def as_text(found: Mapping[str, Any]) -> str:
    lines = [
        f"Experiment {found['experiment']!r}, over {found['days']:.1f} days",
        "",
        f"{'Arm':10}{'Readers':>9}{'Shown':>11}{'Reworded':>10}{'Clicked':>10}  Click rate [95% interval]",
    ]
    for name, arm in found["arms"].items():
        interval = "" if arm["low"] is None else " [{low:.2%}, {high:.2%}]".format(**arm)
        row = "{readers:9,}{shown:11,}{reworded:10.0%}{clicked:10,}  {rate:.2%}".format(**arm)
        lines.append(f"{name:10}{row}{interval}")
    if found["sizes_p"] < MISMATCH:
        return "\n".join(lines) + (
            f"\n\nThe arms' sizes differ by more than chance (p = {found['sizes_p']:.1g}), so they cannot be "
            "compared.\nLook for a step that treats the arms differently, such as a timeout or an erasure."
        )
    lines += ["", f"The arms' sizes are as equal as chance allows (p = {found['sizes_p']:.2f})."]
    for each in found["differences"]:
        lines += ["", COMPARISONS[each["arm"], each["against"]]]
        if each["difference"] is None:
            lines.append(f"  Too early to say: each arm needs {FEWEST} readers who have clicked.")
            continue
        points = "{:+.2f} points [{:+.2f}, {:+.2f}]".format(
            *(100 * each[key] for key in ("difference", "low", "high"))
        )
        answer = {
            "higher": "Yes",
            "lower": "No, it does worse",
            "no difference": f"No, not by as much as {found['lift']:.0%} of the rate",
            "undecided": "Undecided",
        }[each["verdict"]]
        lines.append(f"  {answer}: {each['arm']} less {each['against']} is {points}.")
        if each["more_readers"]:
            lines.append(
                f"  To find a change of {found['lift']:.0%} of the rate takes about "
                f"{each['more_readers']:,} more readers, or {each['more_days']:,.1f} more days at this pace."
            )
    lines += [
        "",
        "Intervals are at 95% for the three differences together, if you look once, on a day set beforehand.",
    ]
    return "\n".join(lines)
