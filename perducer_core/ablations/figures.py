"""A table's figures: means over seeds, their spread, and intervals over readers and articles."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from statistics import fmean, stdev

import polars as pl

from perducer_core.ablations.catalogue import Published
from perducer_core.ablations.parameters import tested_on
from perducer_core.ablations.plan import Row, Table
from perducer_core.ablations.results import SYSTEM, Outcomes, Result
from perducer_core.errors import PerDucerError
from perducer_core.evaluation.intervals import interval
from perducer_core.evaluation.scoring import rounded
from perducer_core.settings import Settings

PERSEVAL = ("pse_jsd", "pse_su4_authors", "pse_meteor")
DIFFERENCES = ("gain", "lift")
KEYPHRASES = ("kp_own", "kp_gain", "kp_lift")


@dataclass(frozen=True)
class Line:
    """A row's figures. A name may also appear with `_sd`, and DIFFERENCES with `_low` and `_high`."""

    row: Row
    figures: dict[str, float] | None  # None if any seed's run failed
    queries: int | None = None
    published: Published | None = None


def lines(table: Table, outcomes: Outcomes) -> list[Line]:
    found = []
    for row in table.rows:
        results = [result for run in row.runs if isinstance(result := outcomes[run.name], Result)]
        # A mean over the seeds that happened to finish would not compare with the other rows.
        complete = len(results) == len(row.runs)
        found.append(_line(row, results, table.ablation.extras) if complete else Line(row, None))
    return found


def _line(row: Row, results: list[Result], extras: Sequence[str]) -> Line:
    share, settings = row.variant.share, row.runs[0].settings
    scores = [first_queries(result.scores, share) for result in results]
    by_seed = [_means(each) for each in scores]
    if share == 1:  # The other files describe the whole run.
        by_seed = [own | _whole_run(result, extras) for own, result in zip(by_seed, results, strict=True)]
    figures = {}
    for name in by_seed[0]:
        values = [each[name] for each in by_seed if name in each]
        if len(values) == len(by_seed):
            figures[name] = fmean(values)
            figures |= {f"{name}_sd": stdev(values)} if len(values) > 1 else {}
    for name in DIFFERENCES:
        figures |= _bounds(name, scores, seed=settings.seed)
    crosses = row.variant.changes.get("test_dataset", "none") != "none"
    comparable = _as_published(settings, results[0], trained_on="reddit" if crosses else None)
    return Line(row, rounded(figures), scores[0].height, row.variant.published if comparable else None)


def first_queries(scores: pl.DataFrame, share: Fraction) -> pl.DataFrame:
    """Each reader's first queries, their number rounded up so that every reader keeps one."""
    place, count = pl.int_range(pl.len()).over("user_id"), pl.len().over("user_id")
    early = place * share.denominator < count * share.numerator
    return scores.sort("history_length", "query_id").filter(early).sort("query_id")


def _means(scores: pl.DataFrame) -> dict[str, float]:
    """As in metrics.json, PerSEval is a mean over articles, and the rest are means over queries."""
    articles = scores.group_by("doc_id", maintain_order=True).agg(pl.col(PERSEVAL).mean())
    means = articles.select(PERSEVAL).mean().hstack(scores.select("rouge_l", *DIFFERENCES).mean())
    return {name: value for name, value in means.row(0, named=True).items() if value is not None}


def _whole_run(result: Result, extras: Sequence[str]) -> dict[str, float]:
    keyphrases = {f"kp_{name}": value for name, value in result.metrics["keyphrases"].items()}
    offered = keyphrases | result.details["systems"][SYSTEM]
    return {name: offered[name] for name in (*KEYPHRASES, *extras) if name in offered}


def _bounds(name: str, scores: list[pl.DataFrame], *, seed: int) -> dict[str, float]:
    """The interval of each query's mean over the seeds. Seeds share queries, so they are not more of them."""
    first, *others = (each.select("query_id", "user_id", "doc_id", name).drop_nulls(name) for each in scores)
    if not all(other.drop(name).equals(first.drop(name)) for other in others):
        raise PerDucerError("the seeds were scored on different queries. Give --seeds one seed at a time.")
    values = sum((other[name] for other in others), first[name]).to_numpy() / len(scores)
    bounds = interval(values, readers=list(first["user_id"]), articles=list(first["doc_id"]), seed=seed)
    return {} if bounds is None else {f"{name}_low": bounds[0], f"{name}_high": bounds[1]}


def _as_published(settings: Settings, result: Result, *, trained_on: str | None) -> bool:
    """Whether a run tests on PENS by its protocol, having trained there or on the format `trained_on`."""
    target = tested_on(settings)
    source = None if settings.dataset == target else result.counts[settings.dataset]["format"]
    return (
        result.counts[target]["format"] == "pens"
        and settings.for_dataset(target).split != "document"
        and settings.evaluate_on == "test"
        and source == trained_on
    )
