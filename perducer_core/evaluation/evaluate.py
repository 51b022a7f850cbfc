"""The evaluation of a run: every system, beside the controls without which its scores mean nothing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import SYSTEMS, SummarizerSettings
from perducer_core.core.tables import REPLIES
from perducer_core.evaluation.baselines import Pairing, own_controls
from perducer_core.evaluation.metrics import bootstrap, perseval, personalization, quality, scoring
from perducer_core.evaluation.metrics.accuracy import cues_used
from perducer_core.evaluation.metrics.clicks import click_figures
from perducer_core.evaluation.metrics.personalization import QueryGroups, keyphrase_figures
from perducer_core.evaluation.metrics.scoring import (
    MAIN_FIGURES,
    SECONDARY,
    Summaries,
    SystemScores,
    rounded,
    score_systems,
)
from perducer_core.evaluation.report.verdict import warnings

# A score is null where the query takes no part in that measure, and a summary where none was written.
SCORES = pl.Schema(
    {
        "system": pl.String(),
        "query_id": pl.Int64(),
        "user_id": pl.String(),
        "doc_id": pl.String(),
        "summary": pl.String(),
        "cues": pl.List(pl.String),
        "reference": pl.String(),
        "surrogate": pl.Boolean(),
        "history_length": pl.Int64(),
        **dict.fromkeys((*scoring.COLUMNS, *quality.COLUMNS), pl.Float64()),
        **{f"keyphrase_{name}": pl.Float64() for name in ("own", "gain", "lift")},  # for `perducer` alone
    }
)

_FIRST = ("perducer", "generic", "plain", "noise", "swapped", "oracle")
_CONTROLS = ("noise", "swapped", "oracle")
_NO_SUMMARIES = (
    "No reader wrote a summary of these articles, so this run cannot measure whether its summaries are good "
    "or personal."
)
_OF_SURROGATES = "ROUGE and word precision show only agreement with surrogates."

_FAULTS = {
    "empty": "empty",
    "cut_off": "cut off at the token limit",
    "unfinished": "left unfinished by the server",
    "refused": "refused",
    "too_long": "with too long a prompt",
    "missing": "missing",
}


@dataclass(frozen=True)
class Evaluation:
    metrics: dict[str, dict[str, float]]  # metrics.json: the headline figures that are defined
    scores: pl.DataFrame  # SCORES, by system and then by query
    details: dict[str, Any]  # details.json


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
    click_scores: pl.DataFrame | None = None,
    swapped: pl.DataFrame | None = None,
    controls: Mapping[str, Mapping[str, pl.DataFrame]] = {},
    contestants: Sequence[str] = (),
    figures: Mapping[str, Mapping[str, float]] = {},
    caveats: Mapping[str, Sequence[str]] = {},
) -> Evaluation:
    """Score each system's outputs, the `noise` and `swapped` controls, and the keyphrase rankings.

    `queries` has query_id, user_id, doc_id, reference, surrogate and history_length. Each of `outputs` is a
    REPLIES table, or a SUMMARIES one; any besides SYSTEMS is a baseline. `measures` names a model for each
    slow measure that is wanted, and `judge` is G-Eval's. `click_scores` has rows only for a
    log that was trained on surrogates, and `swapped` only for queries that were answered with another
    reader's history. `controls`, `figures` and `caveats` are what systems give of themselves. `contestants`
    are the baselines that `cued` is set against.
    """
    if queries.is_empty():
        raise PerDucerError("there are no queries to evaluate. Hold out some articles that have summaries.")
    swapped = REPLIES.to_frame() if swapped is None else swapped
    groups = QueryGroups(queries, set(swapped["query_id"]))
    of_clicks = groups.surrogate.all() and click_scores is not None and not click_scores.is_empty()
    asked = documents.filter(pl.col("doc_id").is_in(list(groups.articles)))
    given = {system: _aligned(table, groups, system) for system, table in outputs.items()}
    critic = quality.Quality(measures, language=language, seed=seed, judge=judge)
    donors = personalization.swapped_rows(groups, seed=seed)
    exchanged = _exchanged(given["perducer"], swapped, groups, donors)
    articles = dict(asked.select("doc_id", pl.concat_str("title", "body", separator=" ")).iter_rows())
    tables = _with_controls(given, exchanged, groups, articles, seed)
    if of_clicks:  # There is nothing to score, and so nothing to control for.
        tables = {system: table for system, table in tables.items() if system not in _CONTROLS}
        given = {system: table for system, table in given.items() if system in tables}

    summaries = {system: table["summary"].to_list() for system, table in tables.items()}
    baselines, controlled = sorted(tables.keys() - _FIRST), dict(summaries)
    for system in baselines:
        controlled |= own_controls(
            system, summaries[system], controls.get(system, {}), groups, articles, seed=seed
        )
    keyphrases: dict[str, float] = {}
    precisions: scoring.Columns = {}
    if of_clicks:
        scores, notes = dict.fromkeys(tables, scoring.unscored(groups)), [_NO_SUMMARIES]
    else:
        scores, notes = score_systems(groups, asked, controlled, language=language, seed=seed)
        if groups.surrogate.all():
            notes.insert(0, f"{_NO_SUMMARIES} {_OF_SURROGATES}")
        if sum(donor == row for row, donor in enumerate(donors)) > len(groups.lone):
            notes.append("In swapped, an output with no other reader's to exchange with is the reader's own.")
        rankings = map(_rankings, (given["perducer"], given["generic"], exchanged))
        keyphrases, precisions = keyphrase_figures(
            groups, *rankings, n=precision_words, language=language, seed=seed
        )
    sameness = personalization.sameness(
        groups, _rankings(given["perducer"]), n=precision_words, language=language
    )
    judged = _judged(critic, tables, groups, asked)
    pooled = critic.system_figures(groups.queries, documents, summaries)
    details = {
        system: _details(table, scores[system], language) | quality.figures(judged[system]) | pooled[system]
        for system, table in tables.items()
    }
    metrics = {system: _pick(scores[system], MAIN_FIGURES) for system in tables}
    for system in tables:
        metrics[system] |= rounded(figures.get(system, {}))
    for system, table in given.items():
        metrics[system] |= {} if of_clicks and system in _FIRST else _costs(table)
        if failed := _faults(table):
            metrics[system]["failed"] = sum(failed.values())
            details[system] |= {f"failed_{fault}": count for fault, count in failed.items()}

    def score(others: Summaries) -> dict[str, SystemScores]:
        return score_systems(groups, asked, others, language=language, seed=seed)[0]

    leads, contest, over_noise = {}, {}, {}
    if not of_clicks:
        pairing = Pairing(groups, controlled, scores, score, seed)
        over_noise = scoring.margins(scores["perducer"], scores["noise"], scoring.PERSEVAL, groups, seed=seed)
        leads = {system: pairing.lead("perducer", system) for system in baselines}
        contest = {
            system: pairing.lead("cued", system) for system in contestants if not groups.surrogate.all()
        }
        for system in baselines:
            details[system] |= pairing.control_figures(system)

    metrics["keyphrases"] = rounded(keyphrases)
    if click_scores is not None:
        clicks, click_notes = click_figures(click_scores, seed=seed)
        metrics |= {"clicks": clicks} if clicks else {}
        notes += click_notes
    rows = []
    for system, table in tables.items():
        own = {f"keyphrase_{name}": each for name, each in precisions.items() if system == "perducer"}
        numbers = pl.DataFrame(scores[system].columns | own, nan_to_null=True)
        joined = groups.queries.with_columns(*table, *judged[system], *numbers, system=pl.lit(system))
        rows.append(_conformed(joined, SCORES).sort("query_id"))
    return Evaluation(
        metrics={entry: found for entry, found in metrics.items() if found},
        scores=pl.concat(rows),
        details={
            "systems": details,
            "perducer_minus": leads,
            "cued_minus": contest,
            "over_noise": over_noise,
            "warnings": warnings(metrics, sameness=sameness),
            "counts": groups.counts,
            "settings": _settings(language, precision_words, seed) | {"measures": critic.settings},
            "notes": notes + _fault_notes(given) + critic.notes,
            "caveats": _by_caveat(caveats),
        },
    )


def _exchanged(
    own: pl.DataFrame, swapped: pl.DataFrame, groups: QueryGroups, donors: list[int]
) -> pl.DataFrame:
    """Each query's output for another reader: one of the same article, or else the one in `swapped`."""
    spare = _in_order(swapped, groups.queries[groups.lone])
    places = dict(zip(groups.lone, range(own.height, own.height + spare.height), strict=True))
    return pl.concat([own, spare])[[places.get(row, donor) for row, donor in enumerate(donors)]]


def _with_controls(
    given: dict[str, pl.DataFrame],
    exchanged: pl.DataFrame,
    groups: QueryGroups,
    articles: dict[str, str],
    seed: int,
) -> dict[str, pl.DataFrame]:
    """Every system's summaries and cues, in the order of the results: ours, its controls, then any others."""
    tables = {system: table.select("summary", "cues") for system, table in given.items()}
    noise = personalization.noisy(groups, tables["generic"]["summary"].to_list(), articles, seed=seed)
    tables["noise"] = tables["generic"].with_columns(summary=pl.Series(noise, dtype=pl.String))
    tables["swapped"] = exchanged.select("summary", "cues")
    return {system: tables[system] for system in (*_FIRST, *sorted(tables.keys() - _FIRST))}


def _judged(
    critic: quality.Quality, tables: dict[str, pl.DataFrame], groups: QueryGroups, documents: pl.DataFrame
) -> dict[str, pl.DataFrame]:
    # The blank line keeps a title from running into the body's first sentence.
    texts = dict(documents.select("doc_id", pl.concat_str("title", "body", separator="\n\n")).iter_rows())
    judged = {}
    for system, table in tables.items():
        written = table.with_row_index().drop_nulls("summary")
        found = critic.score(
            written["summary"].to_list(),
            written["cues"].to_list(),
            articles=[texts[groups.doc_ids[row]] for row in written["index"]],
            references=[groups.references[row] for row in written["index"]],
        ).with_columns(written["index"])
        rows = table.with_row_index().join(found, on="index", how="left", maintain_order="left")
        judged[system] = rows.select(quality.COLUMNS)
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


def _conformed(table: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """With the schema's columns, which are null where the table has none."""
    absent = {name: None for name in schema if name not in table}
    return table.with_columns(**absent).select(schema.names()).cast(schema)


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
        "bootstrap_resamples": bootstrap.RESAMPLES,
        "perseval_alpha": perseval.ALPHA,
        "perseval_beta": perseval.BETA,
        "perseval_gamma": perseval.GAMMA,
        "egises_distance": "jsd",
        "noise_share": personalization.NOISE_SHARE,
        "precision_words": precision_words,
    }


def _aligned(table: pl.DataFrame, groups: QueryGroups, system: str) -> pl.DataFrame:
    """A system's outputs in the queries' order, if there is exactly one for each query. A fault's is null."""
    if sorted(table["query_id"]) != sorted(groups.queries["query_id"]):
        raise PerDucerError(f"the outputs of {system} are for other queries than these. Run `dvc repro`.")
    whole = _in_order(table, groups.queries)
    if system in SYSTEMS and whole["summary"].is_null().all():
        raise PerDucerError(
            f"{system} has no summary to score: {_kinds(whole)}. docs/parameters.md says what to change."
        )
    return whole


def _in_order(table: pl.DataFrame, queries: pl.DataFrame) -> pl.DataFrame:
    ordered = queries.select("query_id").join(table, on="query_id", how="left", maintain_order="left")
    summary = pl.when(pl.col("fault").is_null()).then(pl.col("summary").fill_null(""))
    return _conformed(ordered, REPLIES).with_columns(summary, pl.col("cues", "keyphrases").fill_null([]))


def _costs(table: pl.DataFrame) -> dict[str, float]:
    """The means for a summary, as far as they are known."""
    means = table.filter(pl.col("fault").is_null()).select("prompt_tokens", "seconds").mean()
    return {name: round(mean, 3) for name, mean in means.row(0, named=True).items() if mean is not None}


def _faults(table: pl.DataFrame) -> dict[str, int]:
    return dict(sorted(table["fault"].drop_nulls().value_counts().iter_rows()))


def _fault_notes(outputs: Mapping[str, pl.DataFrame]) -> list[str]:
    return [
        f"{system} has no summary for {failed} of {table.height} queries: {_kinds(table)}. "
        "Its figures cover only the others, which may be the easier ones."
        for system, table in outputs.items()
        if (failed := table["fault"].count())
    ]


def _kinds(table: pl.DataFrame) -> str:
    return ", ".join(f"{count} {_FAULTS.get(fault, fault)}" for fault, count in _faults(table).items())
