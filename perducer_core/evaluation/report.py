"""A run as one HTML page that needs no network and no JavaScript. The words are in templates/."""

from collections.abc import Mapping
from typing import NamedTuple

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined

from perducer_core.evaluation import chart, comparison, exhibits
from perducer_core.evaluation.experiment import Evaluation
from perducer_core.evaluation.verdict import verdict
from perducer_core.graph.documents import Document
from perducer_core.inducer.drivers import EVENTS, PHRASES


class Run(NamedTuple):
    """The parameters that the page mentions."""

    dataset: str
    test_dataset: str
    evaluate_on: str
    summarizer: str
    rollout: str
    history: str


def render_report(
    evaluation: Evaluation, documents: Mapping[str, Document], drivers: pl.DataFrame, run: Run
) -> str:
    """`drivers` is a DRIVERS table. The same arguments give the same text."""
    templates = Environment(
        loader=PackageLoader("perducer_core.evaluation"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.globals |= {"dot_chart": chart.dot_chart, "behind": comparison.behind}
    details = evaluation.details
    language = details["settings"]["language"]
    return templates.get_template("report.html").render(
        run=run,
        details=details,
        verdict=verdict(evaluation.metrics),
        systems={system: evaluation.metrics[system] | rest for system, rest in details["systems"].items()},
        keyphrases=evaluation.metrics["keyphrases"],
        exhibits=exhibits.exhibits(evaluation.scores, documents, drivers, language=language),
        documents=documents,
        language=language,
        limits={"events": EVENTS, "phrases": PHRASES, "fall": exhibits.LEAST_FALL},
    )
