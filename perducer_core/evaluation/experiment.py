"""The evaluation of a run: every system, beside the controls without which its scores mean nothing."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from perducer_core.errors import PerDucerError
from perducer_core.evaluation import controls, intervals, perseval, quality
from perducer_core.evaluation.accuracy import cues_used
from perducer_core.evaluation.clicks import click_figures
from perducer_core.evaluation.keyphrases import keyphrase_figures
from perducer_core.evaluation.panel import Panel
from perducer_core.evaluation.scoring import (
    COLUMNS,
    HEADLINE,
    SECONDARY,
    SystemScores,
    rounded,
    score_systems,
)

_PHRASES = pl.List(pl.String)

# A score is null where the query takes no part in that measure.
SCORES = pl.Schema(
    {
        "system": pl.String(),
        "query_id": pl.Int64(),
        "user_id": pl.String(),
        "doc_id": pl.String(),
        "summary": pl.String(),
        "cues": _PHRASES,
        "reference": pl.String(),
        "surrogate": pl.Boolean(),
        "history_length": pl.Int64(),
        **dict.fromkeys((*COLUMNS, *quality.COLUMNS), pl.Float64()),
    }
)

_REQUIRED = ("perducer", "generic", "plain", "oracle")
_RESERVED = ("noise", "swapped", "keyphrases", "clicks")
_NO_SUMMARIES = (
    "No reader wrote a summary of these articles, so this run cannot measure whether its summaries are good "
    "or personal. ROUGE and word precision show only agreement with surrogates."
)


@dataclass(frozen=True)
class Evaluation:
    metrics: dict[str, dict[str, float]]  # metrics.json: the headline figures that are defined
    scores: pl.DataFrame  # SCORES, by system and then by query
    details: dict[str, Any]  # systems (their other figures), counts, settings and notes


def evaluate(
    queries: pl.DataFrame,
    documents: pl.DataFrame,
    outputs: Mapping[str, pl.DataFrame],
    *,
    language: str,
    precision_words: int,
    seed: int,
    measures: Mapping[str, str] = {},
    appeal: pl.DataFrame | None = None,
) -> Evaluation:
    """Score each system's outputs, the `noise` and `swapped` controls, and the keyphrase rankings.

    `queries` has query_id, user_id, doc_id, reference, surrogate and history_length. Each of `outputs` has
    query_id, summary, cues (those given to the summarizer) and keyphrases (the ranking they were cut from).
    `measures` names a model for each slow measure that is wanted: entailment, bertscore, embedding_distance.
    `appeal` scores the held-out clicks and skips of a log that was trained on surrogates.
    """
    _check(queries, documents, outputs, precision_words)
    panel = Panel(queries)
    documents = documents.filter(pl.col("doc_id").is_in(list(panel.articles)))
    given = {system: _aligned(table, panel, system) for system, table in outputs.items()}
    judge = quality.Quality(measures, language=language)
    donors = controls.swapped_rows(panel, seed=seed)
    tables = _with_controls(given, panel, documents, donors, seed)

    summaries = {system: table["summary"].to_list() for system, table in tables.items()}
    scores, notes = score_systems(panel, documents, summaries, language=language, seed=seed)
    if any(donor == row for row, donor in enumerate(donors)):
        notes.append("In swapped, an article's only reader keeps their own output.")
    own, generic = _rankings(given["perducer"]), _rankings(given["generic"])
    keyphrases = keyphrase_figures(
        panel, own, generic, donors, n=precision_words, language=language, seed=seed
    )
    judged = _judged(judge, tables, panel, documents)

    metrics = {system: _pick(found, HEADLINE) for system, found in scores.items()}
    metrics["keyphrases"] = rounded(keyphrases)
    if panel.surrogate.all():
        notes.insert(0, _NO_SUMMARIES)
    if appeal is not None:
        clicks, click_notes = click_figures(appeal, seed=seed)
        metrics |= {"clicks": clicks} if clicks else {}
        notes += click_notes
    return Evaluation(
        metrics=metrics,
        scores=pl.concat(
            _score_table(system, tables[system].hstack(judged[system]), scores[system], panel)
            for system in tables
        ),
        details={
            "systems": {
                system: _details(tables[system], scores[system], language) | quality.figures(judged[system])
                for system in tables
            },
            "counts": panel.counts,
            "settings": _settings(language, precision_words, seed) | {"measures": judge.settings},
            "notes": notes + judge.notes,
        },
    )


def _check(
    queries: pl.DataFrame, documents: pl.DataFrame, outputs: Mapping[str, pl.DataFrame], precision_words: int
) -> None:
    if precision_words < 1:
        raise PerDucerError(f"precision_words is {precision_words}. Set it to 1 or more.")
    if absent := [system for system in _REQUIRED if system not in outputs]:
        raise PerDucerError(f"there are no outputs for {', '.join(absent)}. Run `dvc repro`.")
    if taken := [system for system in _RESERVED if system in outputs]:
        raise PerDucerError(f"the evaluation makes its own {taken[0]!r} entry. Rename that system.")
    if queries.is_empty():
        raise PerDucerError("there are no queries to evaluate. Hold out some articles that have summaries.")
    if repeated := _repeated_ids(queries):
        raise PerDucerError(f"the queries hold query {repeated[0]} twice. Give each its own query_id.")
    if unknown := sorted(set(queries["doc_id"]) - set(documents["doc_id"])):
        raise PerDucerError(f"a query's article, {unknown[0]!r}, is not in the documents. Run `dvc repro`.")


def _repeated_ids(table: pl.DataFrame) -> list[int]:
    return table["query_id"].filter(~table["query_id"].is_first_distinct()).to_list()


def _aligned(table: pl.DataFrame, panel: Panel, system: str) -> pl.DataFrame:
    """A system's outputs in the panel's order, if there is exactly one for each query."""
    wanted, found = set(panel.queries["query_id"]), set(table["query_id"])
    faults = {"missing": wanted - found, "unknown": found - wanted, "repeated": set(_repeated_ids(table))}
    for fault, ids in faults.items():
        if ids:
            raise PerDucerError(
                f"the outputs of {system} have {fault} queries: {len(ids)}, the first being {min(ids)}. "
                "Generate them again with `dvc repro`."
            )
    ordered = panel.queries.select("query_id").join(table, on="query_id", how="left", maintain_order="left")
    phrases = pl.col("cues", "keyphrases").cast(_PHRASES).fill_null([])
    return ordered.select(pl.col("summary").cast(pl.String).fill_null(""), phrases)


def _with_controls(
    given: dict[str, pl.DataFrame], panel: Panel, documents: pl.DataFrame, donors: list[int], seed: int
) -> dict[str, pl.DataFrame]:
    """Every system's summaries and cues, in the order of the results: ours, its controls, then any others."""
    tables = {system: table.select("summary", "cues") for system, table in given.items()}
    articles = dict(documents.select("doc_id", pl.concat_str("title", "body", separator=" ")).iter_rows())
    noise = controls.noisy(panel, tables["generic"]["summary"].to_list(), articles, seed=seed)
    tables["noise"] = tables["generic"].with_columns(summary=pl.Series(noise))
    tables["swapped"] = tables["perducer"][donors]
    first = ["perducer", "generic", "plain", "noise", "swapped", "oracle"]
    return {system: tables[system] for system in first + sorted(tables.keys() - first)}


def _judged(
    judge: quality.Quality, tables: dict[str, pl.DataFrame], panel: Panel, documents: pl.DataFrame
) -> dict[str, pl.DataFrame]:
    # The blank line keeps a title from running into the body's first sentence.
    texts = dict(documents.select("doc_id", pl.concat_str("title", "body", separator="\n\n")).iter_rows())
    articles = [texts[doc_id] for doc_id in panel.doc_ids]
    return {
        system: judge.score(
            table["summary"].to_list(),
            table["cues"].to_list(),
            articles=articles,
            references=panel.references,
        )
        for system, table in tables.items()
    }


def _rankings(table: pl.DataFrame) -> Iterator[list[str]]:
    """One at a time, since an uncut ranking can be long."""
    return (ranking.to_list() for ranking in table["keyphrases"])


def _pick(scores: SystemScores, names: tuple[str, ...]) -> dict[str, float]:
    return {name: scores.figures[name] for name in names if name in scores.figures}


def _score_table(system: str, table: pl.DataFrame, scores: SystemScores, panel: Panel) -> pl.DataFrame:
    numbers = pl.DataFrame(scores.columns, nan_to_null=True)
    joined = panel.queries.with_columns(*table, *numbers, system=pl.lit(system))
    return joined.select(SCORES.names()).cast(SCORES).sort("query_id")


def _details(table: pl.DataFrame, scores: SystemScores, language: str) -> dict[str, float]:
    details = _pick(scores, SECONDARY)
    if offered := table["cues"].list.len().sum():
        used = sum(cues_used(cues, summary, language=language) for summary, cues in table.iter_rows())
        details |= rounded({"cue_use": used / int(offered)})
    return details | {"empty_outputs": scores.empty_outputs}


def _settings(language: str, precision_words: int, seed: int) -> dict[str, object]:
    return {
        "language": language,
        "seed": seed,
        "words": "lower-cased runs of letters and digits",
        "rouge_stemmer": "porter" if language == "en" else "none",
        "bleu": "mean sentence BLEU-4, exponential smoothing, effective order",
        "gain_and_lift_measure": "rouge_1",
        "bootstrap_resamples": intervals.RESAMPLES,
        "perseval_alpha": perseval.ALPHA,
        "perseval_beta": perseval.BETA,
        "perseval_gamma": perseval.GAMMA,
        "egises_distance": "jsd",
        "noise_share": controls.NOISE_SHARE,
        "precision_words": precision_words,
    }
