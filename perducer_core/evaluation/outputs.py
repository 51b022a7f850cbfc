"""The systems' outputs, checked against the queries; and what they cost, and which of them failed."""

from collections.abc import Mapping

import polars as pl

from perducer_core import tables
from perducer_core.errors import PerDucerError
from perducer_core.evaluation.panel import Panel
from perducer_core.settings import RESERVED, SYSTEMS

_FAULTS = {
    "empty": "empty",
    "cut_off": "cut off at the token limit",
    "refused": "refused",
    "too_long": "with too long a prompt",
    "missing": "missing",
}


def check(
    queries: pl.DataFrame, documents: pl.DataFrame, outputs: Mapping[str, pl.DataFrame], precision_words: int
) -> None:
    if precision_words < 1:
        raise PerDucerError(f"precision_words is {precision_words}. Set it to 1 or more.")
    if absent := [system for system in SYSTEMS if system not in outputs]:
        raise PerDucerError(f"there are no outputs for {', '.join(absent)}. Run `dvc repro`.")
    if taken := [system for system in RESERVED if system in outputs]:
        raise PerDucerError(f"the evaluation makes its own {taken[0]!r} entry. Rename that system.")
    if queries.is_empty():
        raise PerDucerError("there are no queries to evaluate. Hold out some articles that have summaries.")
    if repeated := _repeated_ids(queries):
        raise PerDucerError(f"the queries hold query {repeated[0]} twice. Give each its own query_id.")
    if unknown := sorted(set(queries["doc_id"]) - set(documents["doc_id"])):
        raise PerDucerError(f"a query's article, {unknown[0]!r}, is not in the documents. Run `dvc repro`.")


def _repeated_ids(table: pl.DataFrame) -> list[int]:
    return table["query_id"].filter(~table["query_id"].is_first_distinct()).to_list()


def aligned(table: pl.DataFrame, panel: Panel, system: str) -> pl.DataFrame:
    """A system's outputs in the panel's order, if there is exactly one for each query. A fault's is null."""
    wanted, found = set(panel.queries["query_id"]), set(table["query_id"])
    faults = {"missing": wanted - found, "unknown": found - wanted, "repeated": set(_repeated_ids(table))}
    for fault, ids in faults.items():
        if ids:
            raise PerDucerError(
                f"the outputs of {system} have {fault} queries: {len(ids)}, the first being {min(ids)}. "
                "Generate them again with `dvc repro`."
            )
    ordered = panel.queries.select("query_id").join(table, on="query_id", how="left", maintain_order="left")
    absent = {name: None for name in tables.REPLIES if name not in ordered}
    whole = ordered.with_columns(**absent).select(tables.REPLIES.names()).cast(tables.REPLIES)
    summary = pl.when(pl.col("fault").is_null()).then(pl.col("summary").fill_null(""))
    whole = whole.with_columns(summary, pl.col("cues", "keyphrases").fill_null([]))
    if system in SYSTEMS and whole["summary"].is_null().all():
        raise PerDucerError(
            f"{system} has no summary to score: {_kinds(whole)}. docs/served-models.md says what to change."
        )
    return whole


def costs(table: pl.DataFrame) -> dict[str, float]:
    """The means for a summary, as far as they are known."""
    means = table.filter(pl.col("fault").is_null()).select("prompt_tokens", "seconds").mean()
    return {name: round(mean, 3) for name, mean in means.row(0, named=True).items() if mean is not None}


def faults(table: pl.DataFrame) -> dict[str, int]:
    return dict(sorted(table["fault"].drop_nulls().value_counts().iter_rows()))


def fault_notes(outputs: Mapping[str, pl.DataFrame]) -> list[str]:
    return [
        f"{system} has no summary for {failed} of {table.height} queries: {_kinds(table)}. "
        "Its figures cover only the others, which may be the easier ones."
        for system, table in outputs.items()
        if (failed := table["fault"].count())
    ]


def _kinds(table: pl.DataFrame) -> str:
    return ", ".join(f"{count} {_FAULTS.get(fault, fault)}" for fault, count in faults(table).items())
