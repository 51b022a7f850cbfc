"""A run as one HTML page that needs no network and no JavaScript. The words are in templates/."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined

from perducer_core.core.settings import Settings
from perducer_core.evaluation.evaluate import Evaluation
from perducer_core.evaluation.metrics.scoring import COMPARED
from perducer_core.evaluation.report import examples
from perducer_core.evaluation.report.charts import cost_chart, dot_chart
from perducer_core.evaluation.report.measures import MEASURES
from perducer_core.evaluation.report.verdict import ANSWERS, detectable, outcome, verdict
from perducer_core.graph.documents import Document
from perducer_core.inducer.attributions import EVENTS, PHRASES
from perducer_core.summarizers.variants.choose import Variant

DEFAULTS = {
    "profile": "quick",
    "seed": 0,
    "encoder": "c_mega",
    "reader_features": True,
    "decoder": "document",
    "seeding": "promptrank",
    "title": "hidden",
    "k": 10,
    "writing": "variants",
    "max_characters": None,
    "temperature": 0.2,
    "top_p": 0.9,
    "rollout": "fixed",
    "history": "full",
    "summarizer": "smollm3",
}
"""Those of a new project's params.yaml, which an experiment overwrites."""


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
    templates.globals |= {"dot_chart": dot_chart, "cost_chart": cost_chart, "standing": _standing}
    details = evaluation.details
    language = details["settings"]["language"]
    contestants = ["cued", *details["cued_minus"]] if details["cued_minus"] else []
    return templates.get_template("report.html").render(
        run=run,
        details=details,
        settings=_settings(run),
        changed=_changed(run),
        answers=ANSWERS,
        measures=MEASURES,
        used=[],  # the measures, as the tables show them
        verdict=verdict(evaluation.metrics, details),
        systems={
            system: evaluation.metrics.get(system, {}) | rest for system, rest in details["systems"].items()
        },
        keyphrases=evaluation.metrics.get("keyphrases"),
        clicks=evaluation.metrics.get("clicks"),
        lamp=evaluation.metrics.get("lamp"),
        exhibits=examples.article_examples(
            evaluation.scores,
            documents,
            drivers,
            language=language,
            variants=variants,
            contestants=contestants,
        ),
        documents=documents,
        variants=variants,
        commit=commit,
        language=language,
        limits={"events": EVENTS, "phrases": PHRASES, "fall": examples.LEAST_FALL},
    )


def _changed(run: Settings) -> dict[str, Any]:
    own = {key: getattr(run, key) for key, value in DEFAULTS.items() if getattr(run, key) != value}
    return own | {f"variants.{key}": x for key, x in run.variants.model_dump(exclude_defaults=True).items()}


def _settings(run: Settings) -> dict[str, dict[str, Any]]:
    """By their place in params.yaml."""
    groups = {
        "run": {key: getattr(run, key) for key in DEFAULTS},
        "variants": run.variants.model_dump(),
        "augment": run.augment.model_dump(),
        "embedders": run.embedders.model_dump(),
        f"profiles.{run.profile}": run.active.model_dump(exclude={"training", *DEFAULTS}),
        f"profiles.{run.profile}.training": run.active.training.model_dump(),
        f"datasets.{run.dataset}": run.for_dataset(run.dataset).model_dump(exclude_defaults=True),
    }
    return {name: values for name, values in groups.items() if values}


def _standing(lead: Mapping[str, float]) -> list[str]:
    """A phrase for each outcome of one system's paired differences from another."""
    phrases = {"yes": "ahead on", "no": "behind on", "tie": "tied on", "unclear": "undecided on"}
    found = []
    for answer, phrase in phrases.items():
        names = [
            MEASURES[name][0]
            + f" (a difference of {detectable(lead, name):.3f} could have been found)" * (answer == "unclear")
            for name in COMPARED
            if outcome(lead, name) == answer
        ]
        found += [f"{phrase} {', '.join(names)}"] if names else []
    return found
