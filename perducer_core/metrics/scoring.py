"""Every measure of a set of summaries: the core that the pipeline and `perducer score` share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import polars as pl
from tqdm import tqdm

from perducer_core.metrics.accuracy import ACCURACY, ScoredText, rouge_1
from perducer_core.metrics.perseval import ArticleScorer
from perducer_core.metrics.personalization import QueryGroups, gain
from perducer_core.runtime.parallel import parallel_map
from perducer_core.text.words import stop_words, words

PERSEVAL = {f"pse_{measure}": measure for measure in ("jsd", "su4", "su4_authors", "meteor")}
DIFFERENCES = ("gain", "gain_low", "gain_high", "lift", "lift_low", "lift_high")
HEADLINE = (*(name + end for name in (*PERSEVAL, "rouge_l") for end in ("", "_low", "_high")), *DIFFERENCES)
SECONDARY = ("egises", "degress", "rouge_1", "rouge_2", "rouge_su4", "bleu")
COLUMNS = (*ACCURACY, "gain", "lift", *PERSEVAL, "degress")

Columns = dict[str, np.ndarray]
Summaries = Mapping[str, Sequence[str | None]]
"""By system, in the order of the queries' rows. None is a failure to write one, and is not scored."""

_FEWEST_IN_PARALLEL = 300  # articles; fewer are scored in about the time that workers take to start

LEADS = ("gain", "lift", "rouge_l", "pse_jsd")
# Whose output a system would have given with another reader's history. Most of these read no history.
_COUNTERPARTS = {"perducer": "swapped", "swapped": "perducer"} | {
    name: name for name in ("generic", "plain", "editor", "lead")
}
_SWAPPED = ("rouge_l", "pse_jsd")


@dataclass(frozen=True)
class SystemScores:
    columns: Columns  # each of COLUMNS for the queries' rows, NaN where a row has none
    figures: dict[str, float]  # those of HEADLINE and SECONDARY that are defined, rounded
    empty_outputs: int


class _Readings(NamedTuple):
    """One article's rows, numbered from zero: all that a worker needs to score it."""

    title: str
    body: str
    references: list[str]
    outputs: dict[str, list[str | None]]  # by system
    compared: list[int]  # the rows that gain and PerSEval see


def score_systems(
    groups: QueryGroups, documents: pl.DataFrame, summaries: Summaries, *, language: str, seed: int
) -> tuple[dict[str, SystemScores], list[str]]:
    """Each system's scores, and notes on them. Lift needs a `generic`."""
    stop_words(language)  # Refuses an unknown code, which would otherwise just switch stemming off.
    texts = {doc_id: text for doc_id, *text in documents.select("doc_id", "title", "body").iter_rows()}
    columns = {system: {name: groups.blank() for name in COLUMNS} for system in summaries}
    forfeits = dict.fromkeys(summaries, 0)

    readings = [_readings(groups, doc_id, texts[doc_id], summaries) for doc_id in groups.articles]
    scored = parallel_map(partial(_score_article, language=language), readings, minimum=_FEWEST_IN_PARALLEL)
    progress = tqdm(scored, total=len(readings), desc="evaluate", unit="article", delay=5, mininterval=2)
    for by_system, rows in zip(progress, groups.articles.values(), strict=True):
        for system, (values, forfeited) in by_system.items():
            forfeits[system] += forfeited
            for name in COLUMNS:
                columns[system][name][rows] = values[name]

    empty = {
        system: np.array([text is not None and not words(text) for text in outputs])
        for system, outputs in summaries.items()
    }
    for system, found in columns.items():
        for name in ACCURACY:
            found[name][~groups.scored] = np.nan
        if (other := _COUNTERPARTS.get(system)) in columns:
            both = found["rouge_1"], columns[other]["rouge_1"]
            found["gain"][groups.lone] = groups.lone_gain(*both, empty=empty[system] | empty[other])
    if "generic" in summaries:
        generic = columns["generic"]["rouge_1"]
        for found in columns.values():
            found["lift"] = groups.lift(found["rouge_1"], generic, generic_empty=empty["generic"])
    scores = {
        system: SystemScores(found, _figures(found, groups, seed), int(empty[system].sum()))
        for system, found in columns.items()
    }
    notes = groups.notes(with_lift="generic" in summaries) + _empty_output_notes(scores, forfeits)
    return scores, notes + _text_notes(groups, texts, language)


def unscored(groups: QueryGroups) -> SystemScores:
    return SystemScores({name: groups.blank() for name in COLUMNS}, {}, 0)


def rounded(figures: Mapping[str, float]) -> dict[str, float]:
    """To five decimals, as `dvc metrics diff` shows them. Adding 0.0 turns -0.0 into 0.0."""
    return {name: round(float(value), 5) + 0.0 for name, value in figures.items()}


def _readings(groups: QueryGroups, doc_id: str, text: list[str], summaries: Summaries) -> _Readings:
    rows, (title, body) = groups.articles[doc_id], text
    return _Readings(
        title,
        body,
        references=[groups.references[row] for row in rows],
        outputs={system: [outputs[row] for row in rows] for system, outputs in summaries.items()},
        compared=[row - rows[0] for row in groups.compared.get(doc_id, [])],
    )


def _score_article(readings: _Readings, *, language: str) -> dict[str, tuple[Columns, bool]]:
    """Each system's columns for one article's rows, and whether an empty output forfeited its PerSEval.

    All systems at once, so that they share the indexes of its texts and memory holds only those.
    """
    title, body, references, outputs, compared = readings
    wording = cache(partial(ScoredText, language=language))
    article_of = cache(lambda rows: ArticleScorer(title, body, [references[row] for row in rows]))
    found = {}
    for system, summaries in outputs.items():
        written = {row: text for row, text in enumerate(summaries) if text is not None}
        rows = [row for row in compared if row in written]
        rows = rows if len(rows) > 1 else []
        columns = {name: np.full(len(references), np.nan) for name in COLUMNS}
        worded = {row: wording(text) for row, text in written.items()}
        _fill_accuracy(columns, worded, list(map(wording, references)), rows)
        own, article = [written[row] for row in rows], article_of(tuple(rows)) if rows else None
        if article:
            _fill_perseval(columns, article, rows, own)
        found[system] = columns, article is not None and article.has_empty(own)
    return found


def _fill_accuracy(
    columns: Columns, summaries: dict[int, ScoredText], references: list[ScoredText], compared: list[int]
) -> None:
    for name, measure in ACCURACY.items():
        columns[name][list(summaries)] = [measure(text, references[row]) for row, text in summaries.items()]
    if compared:
        has_empty = not all(summaries[row].words for row in compared)
        gains = gain(compared, lambda a, b: rouge_1(summaries[a], references[b]), has_empty=has_empty)
        columns["gain"][compared] = gains


def _fill_perseval(columns: Columns, article: ArticleScorer, rows: list[int], outputs: list[str]) -> None:
    scores = {measure: article.score(outputs, measure=measure) for measure in PERSEVAL.values()}
    for name, measure in PERSEVAL.items():
        columns[name][rows] = scores[measure].perseval
    columns["degress"][rows] = scores["jsd"].degress


def _figures(columns: Columns, groups: QueryGroups, seed: int) -> dict[str, float]:
    written = ~np.isnan(columns["rouge_1"])
    figures = {name: columns[name][written].mean() for name in ACCURACY} if written.any() else {}
    if groups.article_means(columns["degress"]):
        figures["degress"] = np.mean(list(groups.article_means(columns["degress"]).values()))
        figures["egises"] = 1 - figures["degress"]
    for name in PERSEVAL:
        figures |= groups.estimate_by_article(name, columns[name], seed=seed)
    for name in ("rouge_l", "gain", "lift"):
        figures |= groups.estimate(name, columns[name], seed=seed)
    return rounded(figures)


def _empty_output_notes(scores: dict[str, SystemScores], forfeits: dict[str, int]) -> list[str]:
    notes = []
    for system, found in scores.items():
        if found.empty_outputs:
            effect = "score 0, and their articles earn no gain"
            if system == "generic":
                effect = "score 0, and nothing earns lift over them"
            notes.append(f"Empty outputs in {system}: {found.empty_outputs}. They {effect}.")
        if forfeits[system]:
            notes.append(
                f"Articles with an empty or stop-word-only output in {system}: {forfeits[system]}. "
                "Their PerSEval is 0."
            )
    return notes


def _text_notes(groups: QueryGroups, texts: dict[str, list[str]], language: str) -> list[str]:
    notes = []
    if references := sum(not words(reference) for reference in groups.references):
        notes.append(f"Empty references: {references}. Every output scores 0 against them.")
    if bodies := sum(not any(map(words, texts[doc_id])) for doc_id in groups.compared):
        notes.append(f"Empty articles: {bodies}. PerSEval puts every text at distance 1 from them.")
    if language != "en" and groups.compared:
        notes.append(
            "PerSEval uses English stop words, stems and synonyms in every language, as its authors do, "
            f"so compare these scores only with others in {language}."
        )
    return notes


Score = Callable[[Summaries], dict[str, SystemScores]]


def leads(
    system: str,
    summaries: Summaries,
    scores: Mapping[str, SystemScores],
    score: Score,
    groups: QueryGroups,
    *,
    seed: int,
) -> dict[str, float]:
    """PerDucer's figures minus the system's, with paired intervals, on the queries that both answered."""
    pairs = list(zip(summaries["perducer"], summaries[system], strict=True))
    if any((ours is None) != (theirs is None) for ours, theirs in pairs):
        # Gain and PerSEval depend on an article's other readers, so both need the same ones.
        shared = [(None, None) if None in pair else pair for pair in pairs]
        both = dict(zip(("perducer", system), zip(*shared, strict=True), strict=True))
        scores = score({**both, "generic": summaries["generic"]})
    ours, theirs = scores["perducer"], scores[system]
    margins = {name: ours.columns[name] - theirs.columns[name] for name in LEADS}
    found: dict[str, float] = {}
    for name in ("gain", "lift", "rouge_l"):
        found |= groups.estimate(name, margins[name], seed=seed)
    return rounded(found | groups.estimate_by_article("pse_jsd", margins["pse_jsd"], seed=seed))


def over_noise(scores: Mapping[str, SystemScores], groups: QueryGroups, *, seed: int) -> dict[str, float]:
    """PerDucer's PerSEval minus that of noise, in each form, with paired intervals."""
    found: dict[str, float] = {}
    for name in PERSEVAL:
        margins = scores["perducer"].columns[name] - scores["noise"].columns[name]
        found |= groups.estimate_by_article(name, margins, seed=seed)
    return rounded(found)


def swapped_figures(summaries: Sequence[str | None], donors: Sequence[int], score: Score) -> dict[str, float]:
    """What a baseline scores when its readers exchange outputs."""
    figures = score({"swapped": [summaries[donor] for donor in donors]})["swapped"].figures
    return {f"swapped_{name}": figures[name] for name in _SWAPPED if name in figures}


def behind(lead: Mapping[str, float]) -> list[str]:
    """The figures whose interval lies wholly on the baseline's side of zero."""
    return [name for name in LEADS if lead.get(f"{name}_high", 0) < 0]
