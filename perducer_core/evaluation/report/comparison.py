"""Two runs side by side: the parameters that differ, and paired differences in the main figures."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import polars as pl

from perducer_core.core.settings import RESERVED, SYSTEMS
from perducer_core.evaluation.metrics.bootstrap import estimate
from perducer_core.evaluation.metrics.clicks import reader_aucs
from perducer_core.evaluation.metrics.scoring import PERSEVAL

_OF_SYSTEMS = ("gain", "lift", "rouge_l", *PERSEVAL)
_OF_BASELINES = ("gain", "lift", "rouge_l", "pse_jsd")
_OF_KEYPHRASES = ("own", "gain", "lift")
_NO_BASELINES = (*SYSTEMS, *RESERVED, "editor", "lead", "lamp")
_OF_READERS = ("clicks.auc", "clicks.cue_gain")
_QUERY = ["query_id", "user_id", "doc_id", "reference"]


class StoredRun(NamedTuple):
    name: str
    parameters: Mapping[str, Any]  # by dotted key
    metrics: Mapping[str, Mapping[str, float]]
    scores: pl.DataFrame | None  # None where DVC's cache lacks the table
    click_scores: pl.DataFrame | None


class Difference(NamedTuple):
    figure: str
    a: float | None  # None for a baseline that only the other run has
    b: float | None
    difference: float | None  # b less a; over the queries that both answered, if it has an interval
    low: float | None
    high: float | None


def changed_parameters(a: StoredRun, b: StoredRun) -> list[tuple[str, Any, Any]]:
    """A baseline's own settings count only if both runs have it."""
    ran = [{*run.parameters.get("compare", ()), *run.parameters.get("rivals", ())} for run in (a, b)]

    def counts(key: str) -> bool:
        table, *inner = key.split(".")
        return table not in ("systems", "trained") or all(inner[0] in each for each in ran)

    keys = sorted(filter(counts, {*a.parameters, *b.parameters}), key=lambda key: (key.count("."), key))
    found = [(key, a.parameters.get(key), b.parameters.get(key)) for key in keys]
    return [each for each in found if each[1] != each[2]]


def differences(a: StoredRun, b: StoredRun) -> tuple[list[Difference], list[str]]:
    """The figures that both runs have, each one's baselines, and a note on any that could not be paired."""
    found, notes = [], []
    baselines = [each for each in {**a.metrics, **b.metrics} if each not in _NO_BASELINES]
    for figure in (
        *(f"perducer.{name}" for name in _OF_SYSTEMS),
        *(f"keyphrases.{name}" for name in _OF_KEYPHRASES),
        *_OF_READERS,
        *(f"{system}.{name}" for system in baselines for name in _OF_BASELINES),
    ):
        entry, name = figure.rsplit(".", 1)
        first, second = (run.metrics.get(entry, {}).get(name) for run in (a, b))
        if first is None or second is None:
            if entry in baselines and (first, second) != (None, None):
                found.append(Difference(figure, first, second, None, None, None))
            continue
        paired = _paired(figure, a, b)
        if isinstance(paired, str):
            notes.append(paired)
            paired = {}
        difference = paired.get("", second - first)
        found.append(Difference(figure, first, second, difference, paired.get("_low"), paired.get("_high")))
    return found, list(dict.fromkeys(notes))


def _paired(figure: str, a: StoredRun, b: StoredRun) -> dict[str, float] | str:
    """The mean difference and its interval, or why there is none."""
    first, second = (_values(figure, run) for run in (a, b))
    if first is None or second is None:
        return (
            f"The scores of {(a if first is None else b).name} are not in DVC's cache, or are from an old "
            "release, so some intervals are missing. Run it with `dvc exp run`, or fetch it with `dvc pull`."
        )
    if not first.drop("value").equals(second.drop("value")):
        return "The two were tested on different queries, so their differences have no interval."
    rows = first.with_columns(value=second["value"] - first["value"]).drop_nulls("value")
    if figure.rpartition(".")[2] in PERSEVAL:  # It scores an article's readers together.
        rows = rows.group_by("doc_id", maintain_order=True).agg(pl.col("value").mean())
    readers, articles = (rows[name].to_list() if name in rows else [] for name in ("user_id", "doc_id"))
    return estimate("", rows["value"].to_numpy(), readers=readers, articles=articles, seed=0)


def _values(figure: str, run: StoredRun) -> pl.DataFrame | None:
    """What the figure is a mean of, with the queries or readers that each `value` belongs to."""
    if figure not in _OF_READERS:
        system, column = figure.rsplit(".", 1)
        if system == "keyphrases":
            system, column = "perducer", f"keyphrase_{column}"
        if run.scores is None or column not in run.scores:
            return None
        return run.scores.filter(system=system).select(*_QUERY, value=column).sort("query_id")
    if run.click_scores is None or "cue_nearness" not in run.click_scores:
        return None
    if figure == "clicks.auc":
        return reader_aucs(run.click_scores, against="unopened").select("fold", "user_id", value="own")
    gain = pl.col("cue_nearness") - pl.col("cue_nearness_swapped")
    return run.click_scores.select("fold", "user_id", value=gain).drop_nulls().sort("user_id", "fold")
