"""A run as one HTML page that needs no network and no JavaScript. The words are in templates/."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined

from perducer_core.core.settings import Settings
from perducer_core.evaluation.evaluate import Evaluation
from perducer_core.evaluation.metrics.scoring import COMPARED
from perducer_core.evaluation.report import examples
from perducer_core.evaluation.report.verdict import ANSWERS, verdict
from perducer_core.graph.documents import Document
from perducer_core.inducer.attributions import EVENTS, PHRASES
from perducer_core.summarizers.variants.choose import Variant

# In percent of a chart's width, set by eye.
LEFT, RIGHT = 29, 95  # the systems' names lie to the left
_LETTER, _FURTHEST_LEFT = 3, 60  # a long name moves the axis to the right
_MOST_STEPS = 4
_LEAST_SPAN = 0.001


def render_report(
    evaluation: Evaluation,
    documents: Mapping[str, Document],
    drivers: pl.DataFrame,
    run: Settings,
    *,
    variants: Mapping[str, Sequence[Variant]] = {},
    commit: str | None = None,
) -> str:
    """`drivers` is an ATTRIBUTIONS table. The same arguments give the same text."""
    templates = Environment(
        loader=PackageLoader("perducer_core.evaluation.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.globals |= {"dot_chart": dot_chart, "behind": _behind}
    details = evaluation.details
    language = details["settings"]["language"]
    return templates.get_template("report.html").render(
        run=run,
        details=details,
        answers=ANSWERS,
        verdict=verdict(evaluation.metrics, details["over_noise"]),
        systems={
            system: evaluation.metrics.get(system, {}) | rest for system, rest in details["systems"].items()
        },
        keyphrases=evaluation.metrics.get("keyphrases"),
        clicks=evaluation.metrics.get("clicks"),
        lamp=evaluation.metrics.get("lamp"),
        exhibits=examples.article_examples(evaluation.scores, documents, drivers, language=language),
        documents=documents,
        variants=variants,
        commit=commit,
        language=language,
        limits={"events": EVENTS, "phrases": PHRASES, "fall": examples.LEAST_FALL},
    )


def _behind(lead: Mapping[str, float]) -> list[str]:
    """The figures whose interval lies wholly on the baseline's side of zero."""
    return [name for name in COMPARED if lead.get(f"{name}_high", 0) < 0]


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

    step = _round_step(span / _MOST_STEPS)
    ticks = (step * count for count in range(math.ceil(least / step), math.floor((least + span) / step) + 1))
    return Chart(
        [
            Dot(system, place(mean), (place(bounds[0]), place(bounds[1])) if bounds else None)
            for system, (mean, *bounds) in points.items()
        ],
        {f"{tick:g}": place(tick) for tick in ticks},
    )


def _round_step(at_least: float) -> float:
    """Under twice `at_least`, so that the axis has a tick besides zero."""
    power = 10.0 ** math.floor(math.log10(at_least))
    return next(power * factor for factor in (1, 2, 4, 5, 10) if power * factor >= at_least)
