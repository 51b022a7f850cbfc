"""What the report adds to the systems' scores: the editor's and lead rows, costs, and variants."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from perducer_core.core import paths, tables
from perducer_core.core.settings import COPYING, PROMPTED, SYSTEMS, Settings
from perducer_core.core.task import Task
from perducer_core.graph.documents import Document
from perducer_core.graph.queries import is_log_of_clicks
from perducer_core.summarizers.backends.extractive import ExtractiveSummarizer
from perducer_core.summarizers.base import Decoding, Reply, Request
from perducer_core.summarizers.systems import reply_table
from perducer_core.summarizers.variants.choose import LEAD, Variant, choose, uses_variants

BINS = 5  # a judgement


def given_rows(
    queries: pl.DataFrame, documents: Mapping[str, Document], task: Task
) -> dict[str, pl.DataFrame]:
    """`lead` is the article's opening. `editor` is its title, whether or not the systems may see that."""
    asked = {
        query_id: documents[doc_id] for query_id, doc_id in queries.select("query_id", "doc_id").iter_rows()
    }
    decoding = Decoding(task.style, task.words, task.max_new_tokens, 0, 1, 0, task.language)
    leads = ExtractiveSummarizer(decoding).write([Request("", each.body, ()) for each in asked.values()])
    rows = {"lead": dict(zip(asked, leads, strict=True))}
    if task.style == "headline" and any(each.title for each in asked.values()):
        rows["editor"] = {
            key: Reply(each.title, None if each.title else "missing") for key, each in asked.items()
        }
    return {name: reply_table(replies) for name, replies in rows.items()}


def own_costs(settings: Settings, task: Task, queries: pl.DataFrame) -> dict[str, dict[str, float]]:
    """`prompt_tokens` for the rows that have no prompt of their own. All queries share the variants'."""
    if is_log_of_clicks(queries):
        return {}
    backend, tokens = settings.summarizers[settings.summarizer].backend, {"lead": 0.0, "editor": 0.0}
    if backend in COPYING or uses_variants(settings.writing, backend, task):
        spent = tables.read_table(paths.VARIANT_COSTS, tables.COSTS)["prompt_tokens"].item()
        tokens |= dict.fromkeys((*SYSTEMS, "noise", "swapped"), round(spent / queries.height, 3))
    return {system: {"prompt_tokens": each} for system, each in tokens.items()}


def contest_of(settings: Settings) -> dict[str, Any]:
    """The model that writes for `cued`, and the method of each other system that it also writes for.

    Only history prompts would be rolled out, so with a rollout there is no contest.
    """
    if settings.rollout != "fixed":
        return {}
    entries = {name: settings.systems[name] for name in settings.compare}
    if (
        not (cued := entries.pop("cued", None))
        or (model := settings.summarizer_of(cued)).backend not in PROMPTED
    ):
        return {}
    methods = {
        name: each.cues if each.method == "cues" else each.method
        for name, each in entries.items()
        if settings.summarizer_of(each) == model
    }
    return {"model": model.model, "methods": methods}


def variant_counts(variants: Mapping[Any, Sequence[Variant]]) -> dict[str, Any]:
    """`rejected` counts drafts by their reason, and `fallbacks` the articles that kept none."""
    drafts = [[each for each in own if each.angle != LEAD] for own in variants.values()]
    kept = [sum(not each.rejected for each in own) for own in drafts]
    return {
        "articles": len(drafts),
        "passed": sum(kept),
        "articles_with_two_angles": sum(count > 1 for count in kept),
        "rejected": _kinds([each.rejected for own in drafts for each in own]),
        "fallbacks": _kinds([choose(own, (), language="en").fallback for own in variants.values()]),
    }


def _kinds(reasons: Sequence[str | None]) -> dict[str, int]:
    return dict(Counter(reason.partition(":")[0] for reason in reasons if reason).most_common())


def by_system(metrics: Mapping[str, Mapping[str, float]]) -> pl.DataFrame:
    """For `dvc plots`. A log of clicks has no such figures, and gets rows of nulls."""
    names = ("gain", "lift", "rouge_l", "pse_jsd")
    systems = {system: figures for system, figures in metrics.items() if "rouge_l" in figures} or {
        "perducer": {}
    }
    rows = [(system, *map(figures.get, names)) for system, figures in systems.items()]
    return pl.DataFrame(rows, {"system": pl.String} | dict.fromkeys(names, pl.Float64), orient="row")


def by_history(scores: pl.DataFrame) -> pl.DataFrame:
    """A row for each quantile bin of history length, with the means of `perducer` and `generic` side by side.

    Equal lengths share a bin, so there may be fewer than BINS. Gain is null where no query has one.
    """
    own, generic = (
        scores.filter(system=system).select(
            "query_id", "history_length", pl.col("rouge_l", "gain").name.prefix(f"{system}_")
        )
        for system in ("perducer", "generic")
    )
    length = pl.col("history_length")
    quantile = (length.rank("average") - 0.5) / pl.len()
    return (
        own.join(generic, on=["query_id", "history_length"], maintain_order="left")
        .group_by((BINS * quantile).floor().alias("bin"))
        .agg(
            length.median(),
            length.min().alias("shortest"),
            length.max().alias("longest"),
            pl.len().alias("queries"),
            pl.col("perducer_rouge_l", "generic_rouge_l").mean(),
            pl.col("perducer_gain").count().alias("gain_queries"),
            pl.col("perducer_gain", "generic_gain").mean(),
        )
        .sort("bin")
        .drop("bin")
    )
