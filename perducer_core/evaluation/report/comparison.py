"""Two runs side by side: the parameters that differ, and paired differences in the main figures."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import polars as pl

from perducer_core.evaluation.metrics.bootstrap import estimate
from perducer_core.evaluation.metrics.clicks import reader_aucs
from perducer_core.evaluation.metrics.scoring import PERSEVAL

# By their names in metrics.json, with the columns of scores.parquet that they are the means of.
_OF_QUERIES = {f"perducer.{name}": name for name in ("gain", "lift", "rouge_l", *PERSEVAL)} | {
    f"keyphrases.{name}": f"keyphrase_{name}" for name in ("own", "gain", "lift")
}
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
    a: float
    b: float
    difference: float  # b less a; over the queries that both answered, if it has an interval
    low: float | None
    high: float | None


def changed_parameters(a: StoredRun, b: StoredRun) -> list[tuple[str, Any, Any]]:
    keys = sorted(a.parameters.keys() | b.parameters.keys(), key=lambda key: (key.count("."), key))
    found = [(key, a.parameters.get(key), b.parameters.get(key)) for key in keys]
    return [each for each in found if each[1] != each[2]]


def differences(a: StoredRun, b: StoredRun) -> tuple[list[Difference], list[str]]:
    """The figures that both runs have, and a note on any that could not be paired."""
    found, notes = [], []
    for figure in (*_OF_QUERIES, *_OF_READERS):
        entry, name = figure.split(".")
        first, second = (run.metrics.get(entry, {}).get(name) for run in (a, b))
        if first is None or second is None:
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
    if figure.removeprefix("perducer.") in PERSEVAL:  # It scores an article's readers together.
        rows = rows.group_by("doc_id", maintain_order=True).agg(pl.col("value").mean())
    readers, articles = (rows[name].to_list() if name in rows else [] for name in ("user_id", "doc_id"))
    return estimate("", rows["value"].to_numpy(), readers=readers, articles=articles, seed=0)


def _values(figure: str, run: StoredRun) -> pl.DataFrame | None:
    """What the figure is a mean of, with the queries or readers that each `value` belongs to."""
    if figure in _OF_QUERIES:
        if run.scores is None or _OF_QUERIES[figure] not in run.scores:
            return None
        return (
            run.scores.filter(system="perducer").select(*_QUERY, value=_OF_QUERIES[figure]).sort("query_id")
        )
    if run.click_scores is None or "cue_nearness" not in run.click_scores:
        return None
    if figure == "clicks.auc":
        return reader_aucs(run.click_scores, against="unopened").select("fold", "user_id", value="own")
    gain = pl.col("cue_nearness") - pl.col("cue_nearness_swapped")
    return run.click_scores.select("fold", "user_id", value=gain).drop_nulls().sort("user_id", "fold")
