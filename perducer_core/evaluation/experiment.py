"""The evaluation of a run: every system, beside the controls without which its scores mean nothing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from perducer_core.evaluation import comparison, controls, intervals, perseval, quality
from perducer_core.evaluation.accuracy import cues_used
from perducer_core.evaluation.clicks import click_figures
from perducer_core.evaluation.keyphrases import keyphrase_figures
from perducer_core.evaluation.outputs import aligned, check, costs, fault_notes, faults
from perducer_core.evaluation.panel import Panel
from perducer_core.evaluation.scoring import (
    COLUMNS,
    HEADLINE,
    SECONDARY,
    Summaries,
    SystemScores,
    rounded,
    score_systems,
)
from perducer_core.settings import SummarizerSettings

_PHRASES = pl.List(pl.String)

# A score is null where the query takes no part in that measure, and a summary where none was written.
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

_FIRST = ("perducer", "generic", "plain", "noise", "swapped", "oracle")
_NO_SUMMARIES = (
    "No reader wrote a summary of these articles, so this run cannot measure whether its summaries are good "
    "or personal. ROUGE and word precision show only agreement with surrogates."
)


@dataclass(frozen=True)
class Evaluation:
    metrics: dict[str, dict[str, float]]  # metrics.json: the headline figures that are defined
    scores: pl.DataFrame  # SCORES, by system and then by query
    details: dict[str, Any]  # systems (their other figures), perducer_minus, counts, settings, notes, caveats


def evaluate(
    queries: pl.DataFrame,
    documents: pl.DataFrame,
    outputs: Mapping[str, pl.DataFrame],
    *,
    language: str,
    precision_words: int,
    seed: int,
    measures: Mapping[str, str | None] = {},
    judge: SummarizerSettings | None = None,
    appeal: pl.DataFrame | None = None,
    figures: Mapping[str, Mapping[str, float]] = {},
    caveats: Mapping[str, Sequence[str]] = {},
) -> Evaluation:
    """Score each system's outputs, the `noise` and `swapped` controls, and the keyphrase rankings.

    `queries` has query_id, user_id, doc_id, reference, surrogate and history_length. Each of `outputs` is a
    REPLIES table, or a SUMMARIES one; any besides SYSTEMS is a baseline. `measures` names a model for each
    slow measure that is wanted, and `judge` is G-Eval's. `appeal` scores the held-out clicks and skips of a
    log that was trained on surrogates. `figures` and `caveats` are what systems report of themselves.
    """
    check(queries, documents, outputs, precision_words)
    panel = Panel(queries)
    asked = documents.filter(pl.col("doc_id").is_in(list(panel.articles)))
    given = {system: aligned(table, panel, system) for system, table in outputs.items()}
    critic = quality.Quality(measures, language=language, seed=seed, judge=judge)
    donors = controls.swapped_rows(panel, seed=seed)
    tables = _with_controls(given, panel, asked, donors, seed)

    summaries = {system: table["summary"].to_list() for system, table in tables.items()}
    scores, notes = score_systems(panel, asked, summaries, language=language, seed=seed)
    if any(donor == row for row, donor in enumerate(donors)):
        notes.append("In swapped, an article's only reader keeps their own output.")
    own, generic = _rankings(given["perducer"]), _rankings(given["generic"])
    keyphrases = keyphrase_figures(
        panel, own, generic, donors, n=precision_words, language=language, seed=seed
    )
    judged = _judged(critic, tables, panel, asked)
    details = {
        system: _details(table, scores[system], language)
        | quality.figures(judged[system])
        | critic.system_figures(panel.queries, documents, summaries[system])
        for system, table in tables.items()
    }
    metrics = {system: _pick(found, HEADLINE) for system, found in scores.items()}
    for system, table in given.items():
        (details if system in _FIRST else metrics)[system] |= costs(table)
        metrics[system] |= rounded(figures.get(system, {}))
        if failed := faults(table):
            metrics[system]["failed"] = sum(failed.values())
            details[system] |= {f"failed_{fault}": count for fault, count in failed.items()}

    def score(others: Summaries) -> dict[str, SystemScores]:
        return score_systems(panel, asked, others, language=language, seed=seed)[0]

    leads = {}
    for system in sorted(tables.keys() - _FIRST):
        details[system] |= comparison.swapped_figures(summaries[system], donors, score)
        leads[system] = comparison.leads(system, summaries, scores, score, panel, seed=seed)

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
            "systems": details,
            "perducer_minus": leads,
            "counts": panel.counts,
            "settings": _settings(language, precision_words, seed) | {"measures": critic.settings},
            "notes": notes + fault_notes(given) + critic.notes,
            "caveats": _by_caveat(caveats),
        },
    )


def _with_controls(
    given: dict[str, pl.DataFrame], panel: Panel, documents: pl.DataFrame, donors: list[int], seed: int
) -> dict[str, pl.DataFrame]:
    """Every system's summaries and cues, in the order of the results: ours, its controls, then any others."""
    tables = {system: table.select("summary", "cues") for system, table in given.items()}
    articles = dict(documents.select("doc_id", pl.concat_str("title", "body", separator=" ")).iter_rows())
    noise = controls.noisy(panel, tables["generic"]["summary"].to_list(), articles, seed=seed)
    tables["noise"] = tables["generic"].with_columns(summary=pl.Series(noise, dtype=pl.String))
    tables["swapped"] = tables["perducer"][donors]
    return {system: tables[system] for system in (*_FIRST, *sorted(tables.keys() - _FIRST))}


def _judged(
    critic: quality.Quality, tables: dict[str, pl.DataFrame], panel: Panel, documents: pl.DataFrame
) -> dict[str, pl.DataFrame]:
    # The blank line keeps a title from running into the body's first sentence.
    texts = dict(documents.select("doc_id", pl.concat_str("title", "body", separator="\n\n")).iter_rows())
    judged = {}
    for system, table in tables.items():
        rows = table.with_row_index()
        written = rows.drop_nulls("summary")
        found = critic.score(
            written["summary"].to_list(),
            written["cues"].to_list(),
            articles=[texts[panel.doc_ids[row]] for row in written["index"]],
            references=[panel.references[row] for row in written["index"]],
        ).with_columns(written["index"])
        judged[system] = rows.join(found, on="index", how="left", maintain_order="left").select(
            quality.COLUMNS
        )
    return judged


def _by_caveat(caveats: Mapping[str, Sequence[str]]) -> list[str]:
    """Each once, after the names of the systems that share it."""
    systems: dict[str, list[str]] = {}
    for system, own in caveats.items():
        for caveat in own:
            systems.setdefault(caveat, []).append(system)
    return [f"{', '.join(names)}: {caveat}" for caveat, names in systems.items()]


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
    table = table.drop_nulls("summary")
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
