"""Every measure of a set of summaries: the core that the pipeline and `perducer score` share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl
from tqdm import tqdm

from perducer_core.core.parallel import parallel_map
from perducer_core.evaluation.metrics.accuracy import ACCURACY, ScoredText, rouge_1
from perducer_core.evaluation.metrics.perseval import ArticleScorer
from perducer_core.evaluation.metrics.personalization import QueryGroups, gain
from perducer_core.text.words import stop_words, words

PERSEVAL = {f"pse_{measure}": measure for measure in ("jsd", "su4", "su4_authors", "meteor")}
DIFFERENCES = ("gain", "gain_low", "gain_high", "lift", "lift_low", "lift_high")
MAIN_FIGURES = (
    *(name + end for name in (*PERSEVAL, "rouge_l") for end in ("", "_low", "_high")),
    *DIFFERENCES,
)
SECONDARY = ("egises", "degress", "rouge_1", "rouge_2", "rouge_su4", "bleu")
COLUMNS = (*ACCURACY, "gain", "lift", *PERSEVAL, "degress")

Columns = dict[str, np.ndarray]
Summaries = Mapping[str, Sequence[str | None]]
"""By system, in the order of the queries' rows. None is a failure to write one, and is not scored.

A baseline's own controls are called SYSTEM/generic and SYSTEM/swapped.
"""

_FEWEST_IN_PARALLEL = 300  # articles; fewer are scored in about the time that workers take to start

COMPARED = ("gain", "lift", "rouge_l", "pse_jsd")
# Whose output a system would have given with another reader's history. Most of these read no history.
_COUNTERPARTS = {"perducer": "swapped", "swapped": "perducer"} | {
    name: name for name in ("generic", "plain", "editor", "lead")
}


@dataclass(frozen=True)
class SystemScores:
    columns: Columns  # each of COLUMNS for the queries' rows, NaN where a row has none
    figures: dict[str, float]  # those of MAIN_FIGURES and SECONDARY that are defined, rounded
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

    readings = [
        _Readings(
            title=texts[doc_id][0],
            body=texts[doc_id][1],
            references=[groups.references[row] for row in rows],
            outputs={system: [outputs[row] for row in rows] for system, outputs in summaries.items()},
            compared=[row - rows[0] for row in groups.compared.get(doc_id, [])],
        )
        for doc_id, rows in groups.articles.items()
    ]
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
    for found, name in product(columns.values(), ACCURACY):
        found[name][~groups.scored] = np.nan
    for system, found in columns.items():
        if (other := _COUNTERPARTS.get(system, f"{system}/swapped")) in columns:
            both = found["rouge_1"], columns[other]["rouge_1"]
            found["gain"][groups.lone] = groups.lone_gain(*both, empty=empty[system] | empty[other])
        if (generic := f"{system}/generic" if f"{system}/generic" in columns else "generic") in columns:
            both = found["rouge_1"], columns[generic]["rouge_1"]
            found["lift"] = groups.lift(*both, generic_empty=empty[generic])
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
        columns = {name: np.full(len(references), np.nan) for name in COLUMNS}
        for name, measure in ACCURACY.items():
            for row, text in written.items():
                columns[name][row] = measure(wording(text), wording(references[row]))
        forfeited = False
        if len(rows := [row for row in compared if row in written]) > 1:
            own, article = [written[row] for row in rows], article_of(tuple(rows))
            overlaps = [[rouge_1(wording(text), wording(references[row])) for text in own] for row in rows]
            columns["gain"][rows] = gain(overlaps, has_empty=not all(wording(text).words for text in own))
            scores = {name: article.score(own, measure=distance) for name, distance in PERSEVAL.items()}
            for name, each in scores.items():
                columns[name][rows] = each.perseval
            columns["degress"][rows], forfeited = scores["pse_jsd"].degress, article.has_empty(own)
        found[system] = columns, forfeited
    return found


def _figures(columns: Columns, groups: QueryGroups, seed: int) -> dict[str, float]:
    written = ~np.isnan(columns["rouge_1"])
    figures = {name: columns[name][written].mean() for name in ACCURACY} if written.any() else {}
    if degress := list(groups.article_means(columns["degress"]).values()):
        figures |= {"degress": np.mean(degress), "egises": 1 - np.mean(degress)}
    bounded = {name: columns[name] for name in (*PERSEVAL, "rouge_l", "gain", "lift")}
    return rounded(figures | groups.estimates(bounded, seed=seed))


def _empty_output_notes(scores: dict[str, SystemScores], forfeits: dict[str, int]) -> list[str]:
    notes = []
    for system, found in scores.items():
        if system.endswith(("/swapped", "/noise")):  # They repeat another row's outputs.
            continue
        if found.empty_outputs:
            effect = "score 0, and their articles earn no gain"
            if system.endswith("generic"):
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


def margins(
    ours: SystemScores, theirs: SystemScores, names: Iterable[str], groups: QueryGroups, *, seed: int
) -> dict[str, float]:
    """One system's figures minus another's, with paired intervals."""
    return rounded(
        groups.estimates({name: ours.columns[name] - theirs.columns[name] for name in names}, seed=seed)
    )
