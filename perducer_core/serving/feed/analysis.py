"""The live test's report and its statistics. Readers are the units, since one's clicks go together."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa
from scipy import special

from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import LogSettings
from perducer_core.datasets.ids import is_nobody
from perducer_core.serving.feed.abtest import ARMS, PERSONAL, RANDOM, TITLE
from perducer_core.serving.feed.articles import DAY
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.readers import CLOCK_SLACK
from perducer_core.serving.feed.schema import EARLIER_TEST, EVENTS, EXPOSURES

COMPARISONS = {
    (PERSONAL, TITLE): "Do personal pages help?",
    (PERSONAL, RANDOM): "Is it more than rewording or reordering?",
    (RANDOM, TITLE): "Does another reader's page help?",
}
RATE, CLICKS, SHOWN = MEASURES = ("rate", "clicks_per_reader", "shown_per_reader")
ALPHA, POWER = 0.05, 0.8
MISMATCH = 0.001  # the p-value below which the arms' sizes show a fault
FEWEST = 30  # readers with a click, in each arm, before normality is trusted; a rule of thumb
LIFT = 0.05  # the smallest change worth finding, unless another is asked for
HORIZON = 365  # days, past which nothing is forecast

_TUNED = 5000  # N*: the readers in two arms at which an interval is tightest. It is GrowthBook's default.
_EACH = ALPHA / len(COMPARISONS) / 2  # Bonferroni: each comparison can make a claim by RATE or by CLICKS.
# The share of a rise in the rate, and of a fall, that must be in the clicks. They were chosen by simulation.
# At 0.5 a fall called one in twenty arms worse whose readers clicked more, and at 0.8 a rise lost power.
_OF_CLICKS = {1: 0.5, -1: 0.8}
_CAPPED = 0.99  # the quantile of readers past which one counts for no more; a judgement
_LOOKS = 16  # on a chart of the test
UNJUDGED = {
    "too few clicks": f"Too early to say: each arm needs {FEWEST} readers who have clicked.",
    "not comparable": "This test cannot say: its `random` arm always reworded, and `personal` did not.",
}


class Estimate(NamedTuple):
    value: float
    error: float  # the standard error


class Difference(NamedTuple):
    difference: float
    low: float
    high: float

    @property
    def sign(self) -> int:
        """0 if the interval holds zero."""
        return (self.low > 0) - (self.high < 0)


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
    found = analyse(counts, lift=lift, ages=ages)
    if name.endswith(EARLIER_TEST):
        found["differences"][[*COMPARISONS].index((PERSONAL, RANDOM))]["verdict"] = "not comparable"
    return {"experiment": name, "placeholders": len(logged) - len(rows), **found}


def _met(experiment: str, *, early: bool) -> sa.Subquery:
    """A reader and an article count once, from when the arms could first have differed for them.

    In `early` exposures `random` could only keep the title. They come from too few readers for any verdict.
    """
    pair, moment = EXPOSURES.c["user_id", "arm", "doc_id"], EXPOSURES.c.time
    return (
        sa.select(
            *pair, sa.func.min(moment).label("time"), sa.func.max(EXPOSURES.c.variant_id).label("variant")
        )
        .where(EXPOSURES.c.experiment == experiment, EXPOSURES.c.eligible)
        .group_by(*pair)
        .having(sa.func.max(sa.cast(EXPOSURES.c.early, sa.Integer)) == int(early))
        .subquery()
    )


def is_click_on(shown: sa.FromClause) -> sa.ColumnElement[bool]:
    """Of an event, for an exposure."""
    return sa.and_(
        EVENTS.c.user_id == shown.c.user_id,
        EVENTS.c.doc_id == shown.c.doc_id,
        EVENTS.c.action == "click",
        EVENTS.c.received >= shown.c.time,
        EVENTS.c.time >= shown.c.time - CLOCK_SLACK,
    )


def _by_reader(connection: sa.Connection, experiment: str, *, early: bool) -> Sequence[sa.Row]:
    shown = _met(experiment, early=early)
    clicked = sa.exists().where(is_click_on(shown))
    tallies = sa.func.count(), sa.func.count().filter(clicked), sa.func.count().filter(shown.c.variant > 0)
    span = sa.func.min(shown.c.time).label("first"), sa.func.max(shown.c.time).label("last")
    reader = shown.c["user_id", "arm"]
    return connection.execute(sa.select(*tallies, *span, *reader).group_by(*reader)).all()


def course(database: Database, experiment: str, *, lift: float) -> dict[float, list[dict[str, Any]]]:
    """The report's `differences` as they stood at even steps through the test, the last of which is all."""
    shown = _met(experiment, early=False)
    first, last = database.rows(sa.select(sa.func.min(shown.c.time), sa.func.max(shown.c.time)))[0]
    if first == last:
        return {}
    moments = np.linspace(first, last, _LOOKS + 1)[1:].tolist()
    click = sa.select(sa.func.min(EVENTS.c.received)).where(is_click_on(shown)).scalar_subquery()
    # Without this, the click would be looked up again for each moment.
    met = sa.select(shown, click.label("click")).cte().prefix_with("MATERIALIZED")
    tallies = (
        sa.func.count().filter(met.c[x] <= at) for at in [*moments[:-1], math.inf] for x in ("time", "click")
    )
    logged = database.rows(sa.select(*met.c["user_id", "arm"], *tallies).group_by(*met.c["user_id", "arm"]))
    defaults = LogSettings()
    rows = [row for row in logged if not is_nobody(row.user_id, defaults)]
    by_arm = {
        arm: np.array([row[2:] for row in rows if row.arm == arm], int).reshape(-1, _LOOKS, 2) for arm in ARMS
    }
    found = {}
    for look, moment in enumerate(moments):
        counts = {
            arm: np.pad(own[own[:, look, 0] > 0, look], ((0, 0), (0, 1))) for arm, own in by_arm.items()
        }
        if any(map(len, counts.values())):
            found[moment] = analyse(counts, lift=lift, ages=np.zeros(1))["differences"]
    return found


def reach(readers: float, alpha: float) -> float:
    """An interval's half-width in standard errors, such that it holds at every look.

    It is the asymptotic confidence sequence of Waudby-Smith et al., "Time-uniform central limit theory":
    √(2(Nρ²+1)·ln(√(Nρ²+1)/α) / (Nρ²)), where ρ² = (−2 ln α + ln(1 − 2 ln α)) / N*.
    """
    scaled = readers * (-2 * math.log(alpha) + math.log(1 - 2 * math.log(alpha))) / _TUNED  # Nρ²
    return math.sqrt(2 * (scaled + 1) * math.log(math.sqrt(scaled + 1) / alpha) / scaled)


def analyse(counts: Mapping[str, np.ndarray], *, lift: float, ages: np.ndarray) -> dict[str, Any]:
    """`counts` has each arm's [readers, 3]: articles shown, those clicked, and those shown reworded.

    `lift` is the smallest change worth finding, as a share of the figure that it is compared with. `ages` has
    the days from each reader's first exposure to the test's last.
    """
    everyone = np.concatenate([counts[arm][:, :2] for arm in ARMS])
    caps = np.array(
        [np.quantile(np.append(each[each > 0], 1), _CAPPED, method="lower") for each in everyone.T]
    )
    estimates, arms = {}, {}
    for arm in ARMS:
        weights = (caps / counts[arm][:, :2].clip(min=caps)).min(1)  # [readers]
        estimates[arm] = _estimates(*(counts[arm][:, :2] * weights[:, None]).T)
        arms[arm] = _describe(counts[arm], estimates[arm]) | {"capped": int((weights < 1).sum())}
    sizes = np.array([len(counts[arm]) for arm in ARMS])
    p = float(special.chdtrc(len(ARMS) - 1, ((sizes - sizes.mean()) ** 2 / sizes.mean()).sum()))

    differences = []
    for arm, against in COMPARISONS:
        found: dict[str, Any] = dict.fromkeys(
            [*Difference._fields, CLICKS, SHOWN, "by", "more_readers", "more_days"]
        )
        found["verdict"] = "too few clicks"
        if arms[arm]["error"] is not None and arms[against]["error"] is not None:
            readers = len(counts[arm]) + len(counts[against])
            judged, growth = _compare(estimates[arm], estimates[against], readers=readers, lift=lift)
            more = math.ceil((growth - 1) * sizes.sum())
            found |= judged | {"more_readers": more, "more_days": days_for(more, ages) if more else 0.0}
        differences.append(
            {"arm": arm, "against": against} | found | ({"verdict": "invalid"} if p < MISMATCH else {})
        )
    return {"days": float(ages.max()), "lift": lift, "arms": arms, "sizes_p": p, "differences": differences}


def _estimates(shown: np.ndarray, clicked: np.ndarray) -> dict[str, Estimate]:
    """Each is a ratio of sums over readers, with its standard error by the delta method."""

    def ratio(above: np.ndarray, below: np.ndarray) -> Estimate:
        total, readers = float(below.sum()) or 1.0, len(below)
        value = float(above.sum()) / total
        return Estimate(
            value, math.sqrt(((above - value * below) ** 2).sum() * readers / max(readers - 1, 1)) / total
        )

    ones = np.ones(len(shown))
    return {RATE: ratio(clicked, shown), CLICKS: ratio(clicked, ones), SHOWN: ratio(shown, ones)}


def _describe(counts: np.ndarray, estimates: Mapping[str, Estimate]) -> dict[str, Any]:
    (shown, clicked, reworded), (rate, error) = counts.sum(0).tolist(), estimates[RATE]
    found = {"readers": len(counts), "shown": shown, "clicked": clicked, "reworded": reworded / max(shown, 1)}
    found |= {name: each.value for name, each in estimates.items()}
    if np.count_nonzero(counts[:, 1]) < FEWEST:
        return found | dict.fromkeys(["error", "low", "high"])
    half = reach(len(counts), ALPHA) * error
    return found | {"error": error, "low": max(rate - half, 0.0), "high": min(rate + half, 1.0)}


def _compare(
    own: Mapping[str, Estimate], other: Mapping[str, Estimate], *, readers: int, lift: float
) -> tuple[dict[str, Any], float]:
    """The differences and their verdict, and the factor by which the readers must grow to settle it."""
    errors = {name: math.hypot(own[name].error, other[name].error) for name in MEASURES}
    found = {}
    for name in MEASURES:
        difference, half = own[name].value - other[name].value, reach(readers, _EACH) * errors[name]
        found[name] = Difference(difference, difference - half, difference + half)
    # The rate is the more sensitive, but it also falls when readers stay for more articles, and rises when
    # they leave. So it decides only if the change is in the clicks.
    rate, clicks = (found[name].difference / other[name].value for name in (RATE, CLICKS))
    if found[RATE].sign:
        by_rate = found[CLICKS].sign == found[RATE].sign or clicks / rate > _OF_CLICKS[found[RATE].sign]
    else:
        by_rate = not (found[CLICKS].sign or found[SHOWN].sign)
    by = RATE if by_rate else CLICKS
    judged, smallest, growth = found[by], lift * other[by].value, 1.0
    if judged.sign:
        verdict = "higher" if judged.sign > 0 else "lower"
    elif -smallest < judged.low and judged.high < smallest:
        verdict = "no difference"
    else:
        verdict, growth = "undecided", _growth(errors[by], abs(judged.difference), smallest, readers)
    per_reader = {name: found[name]._asdict() for name in (CLICKS, SHOWN)}
    return found[RATE]._asdict() | per_reader | {"by": by, "verdict": verdict}, growth


def _growth(error: float, difference: float, smallest: float, readers: int) -> float:
    """For 80% power. If the test has that already, until the difference is shown or the lift ruled out."""

    def until(margin: float, size: float) -> float:
        def suffices(steps: int) -> bool:
            growth = 1.001**steps
            return (reach(growth * readers, _EACH) + margin) * error / math.sqrt(growth) <= size

        return 1.001 ** bisect_left(range(40_000), True, key=suffices)

    powered = until(special.ndtri(POWER), smallest)
    return powered if powered > 1 else until(0, max(smallest - difference, difference))


def days_for(more: int, ages: np.ndarray) -> float | None:
    """Until so many new readers have come, or None if the log does not suggest that they will within HORIZON.

    Regular readers all arrive early, so only the last two periods count. If fewer came in the second, each
    later one is taken to bring fewer again, in the same ratio.
    """
    if not (period := 7 * (ages.max() // 21) or ages.max() / 3):  # Whole weeks, once there are three.
        return None
    late, early = np.histogram(ages, [0, period, 2 * period, math.inf])[0][:2].tolist()
    if not late:
        return None
    periods = more / late
    if early - late > 2 * math.sqrt(early + late):  # by more than chance
        ratio = late / early
        left = 1 - periods * (1 - ratio) / ratio  # From more = late · (ratio + ratio² + … + ratio^periods).
        periods = math.log(left, ratio) if left > 0 else math.inf
    return float(periods * period) if periods * period <= HORIZON else None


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
    if found["sizes_p"] < MISMATCH:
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
        lines += ["", COMPARISONS[each["arm"], each["against"]], *(f"  {x}" for x in _answer(each, found))]
    return "\n".join(
        [*lines, "", "The verdicts are right together with 95% confidence, however often you look."]
    )


def _answer(each: Mapping[str, Any], found: Mapping[str, Any]) -> list[str]:
    if each["verdict"] in UNJUDGED:
        return [UNJUDGED[each["verdict"]]]

    def interval(figures: Mapping[str, float], unit: str, scale: int = 1) -> str:
        difference, low, high = (scale * figures[key] for key in Difference._fields)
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
