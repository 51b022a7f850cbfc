"""Where the report's charts put their marks."""

import math
from collections.abc import Mapping
from typing import NamedTuple

# In percent of a chart's width, set by eye.
LEFT, RIGHT = 29, 95  # the systems' names lie to the left
_LETTER, _FURTHEST_LEFT = 3, 60  # a long name moves the axis to the right
_MOST_STEPS = 4
_LEAST_SPAN = 0.001

# The chart of quality against cost, in its own units.
WIDTH, HEIGHT = 360, 250
_PLOT_LEFT, _PLOT_RIGHT, _PLOT_TOP, _PLOT_BOTTOM = 46, 345, 14, 210
_LABEL_HEIGHT, _LABEL_LETTER, _LABEL_GAP = 12, 6, 7


class Dot(NamedTuple):
    system: str
    place: float
    interval: tuple[float, float] | None


class Chart(NamedTuple):
    dots: list[Dot]
    ticks: dict[str, float]  # places by label; "0" is always one


def dot_chart(systems: Mapping[str, Mapping[str, float]], name: str) -> Chart | None:
    """The figure `name` of each system that has it, on an axis that includes zero."""
    keys = (name, f"{name}_low", f"{name}_high")
    points = {
        system: [figures[key] for key in keys if key in figures]
        for system, figures in systems.items()
        if name in figures
    }
    if not points:
        return None
    values = [0.0, *(value for point in points.values() for value in point)]
    least = min(values)
    span = max(max(values) - least, _LEAST_SPAN)

    left = min(max(LEFT, _LETTER * max(map(len, points))), _FURTHEST_LEFT)

    def place(value: float) -> float:
        return round(left + (RIGHT - left) * (value - least) / span, 2)

    return Chart(
        [
            Dot(system, place(mean), (place(bounds[0]), place(bounds[1])) if bounds else None)
            for system, (mean, *bounds) in points.items()
        ],
        {f"{tick:g}": place(tick) for tick in _ticks(least, span)},
    )


def _round_step(at_least: float) -> float:
    """Under twice `at_least`, so that the axis has a tick besides zero."""
    power = 10.0 ** math.floor(math.log10(at_least))
    return next(power * factor for factor in (1, 2, 4, 5, 10) if power * factor >= at_least)


class Point(NamedTuple):
    system: str
    x: float
    y: float
    low: float  # the ends of its interval
    high: float
    label: tuple[float, float]  # where its name starts, or ends if that is left of it


class Scatter(NamedTuple):
    points: list[Point]
    x_ticks: dict[str, float]
    y_ticks: dict[str, float]
    frame: tuple[int, int, int, int] = _PLOT_LEFT, _PLOT_RIGHT, _PLOT_TOP, _PLOT_BOTTOM
    size: tuple[int, int] = WIDTH, HEIGHT


def cost_chart(systems: Mapping[str, Mapping[str, float]], name: str) -> Scatter | None:
    """The figure `name` against prompt tokens, if the systems that have both differ in their cost."""
    found = {
        system: (
            own["prompt_tokens"],
            own[name],
            *(own.get(name + end, own[name]) for end in ("_low", "_high")),
        )
        for system, own in systems.items()
        if name in own and "prompt_tokens" in own
    }
    if len({tokens for tokens, *_ in found.values()}) < 2:
        return None
    most = max(tokens for tokens, *_ in found.values())
    values = [value for _, *own in found.values() for value in own]
    least, span = min(values), max(max(values) - min(values), _LEAST_SPAN)

    def across(tokens: float) -> float:
        return round(_PLOT_LEFT + _LABEL_GAP + (_PLOT_RIGHT - _PLOT_LEFT - _LABEL_GAP) * tokens / most, 1)

    def up(value: float) -> float:
        return round(_PLOT_BOTTOM - (_PLOT_BOTTOM - _PLOT_TOP) * (value - least) / span, 1)

    points: list[Point] = []
    taken: list[tuple[float, float, float]] = []  # each name's left, right and baseline
    for system, (tokens, *own) in sorted(found.items(), key=lambda each: (-each[1][1], each[1][0])):
        x, (y, low, high), width = across(tokens), map(up, own), _LABEL_LETTER * len(system)
        near = x + _LABEL_GAP if x + _LABEL_GAP + width <= WIDTH else x - _LABEL_GAP
        left, right = sorted((near, near + math.copysign(width, near - x)))
        above = (line + _LABEL_HEIGHT for start, end, line in taken if start < right and left < end)
        taken.append((left, right, max([y + 4, *above])))
        points.append(Point(system, x, y, low, high, (near, taken[-1][2])))
    return Scatter(
        points,
        {f"{tick:,.0f}": across(tick) for tick in _ticks(0, most)},
        {f"{tick:g}": up(tick) for tick in _ticks(least, span)},
    )


def _ticks(least: float, span: float) -> list[float]:
    step = _round_step(span / _MOST_STEPS)
    return [step * count for count in range(math.ceil(least / step), math.floor((least + span) / step) + 1)]
