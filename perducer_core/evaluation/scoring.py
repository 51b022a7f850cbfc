"""Every measure of a set of summaries: the core that the pipeline and `perducer score` share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import polars as pl

from perducer_core.evaluation.accuracy import ACCURACY, Wording, rouge_1
from perducer_core.evaluation.panel import Panel, gain
from perducer_core.evaluation.perseval import Article
from perducer_core.text.words import stop_words, words

PERSEVAL = {f"pse_{measure}": measure for measure in ("jsd", "su4", "su4_authors", "meteor")}
DIFFERENCES = ("gain", "gain_low", "gain_high", "lift", "lift_low", "lift_high")
HEADLINE = (*PERSEVAL, "rouge_l", *DIFFERENCES)
SECONDARY = ("egises", "degress", "rouge_1", "rouge_2", "rouge_su4", "bleu")
COLUMNS = (*ACCURACY, "gain", "lift", *PERSEVAL, "degress")


@dataclass(frozen=True)
class SystemScores:
    columns: dict[str, np.ndarray]  # each of COLUMNS for the panel's rows, NaN where a row has none
    figures: dict[str, float]  # those of HEADLINE and SECONDARY that are defined, rounded
    empty_outputs: int


def score_systems(
    panel: Panel, documents: pl.DataFrame, summaries: Mapping[str, Sequence[str]], *, language: str, seed: int
) -> tuple[dict[str, SystemScores], list[str]]:
    """Each system's scores, and notes on them. Summaries follow the panel's rows; lift needs a `generic`."""
    stop_words(language)  # Refuses an unknown code, which would otherwise just switch stemming off.
    texts = {doc_id: text for doc_id, *text in documents.select("doc_id", "title", "body").iter_rows()}
    columns = {system: {name: panel.blank() for name in COLUMNS} for system in summaries}
    forfeits = dict.fromkeys(summaries, 0)

    # Article by article, so that systems share the indexes of its texts and memory holds only those.
    for doc_id, rows in panel.articles.items():
        wording = cache(partial(Wording, language=language))
        for system, outputs in summaries.items():
            _fill_accuracy(columns[system], panel, rows, outputs, wording)
        if compared := panel.compared.get(doc_id):
            title, body = texts[doc_id]
            article = Article(title, body, [panel.references[row] for row in compared])
            for system, outputs in summaries.items():
                own = [outputs[row] for row in compared]
                _fill_perseval(columns[system], article, compared, own)
                forfeits[system] += article.has_empty(own)

    empty = {system: np.array([not words(text) for text in outputs]) for system, outputs in summaries.items()}
    if "generic" in summaries:
        generic = columns["generic"]["rouge_1"]
        for found in columns.values():
            found["lift"] = panel.lift(found["rouge_1"], generic, generic_empty=empty["generic"])
    scores = {
        system: SystemScores(found, _figures(found, panel, seed), int(empty[system].sum()))
        for system, found in columns.items()
    }
    notes = panel.notes(with_lift="generic" in summaries) + _empty_output_notes(scores, forfeits)
    return scores, notes + _text_notes(panel, texts, language)


def rounded(figures: Mapping[str, float]) -> dict[str, float]:
    """To five decimals, as `dvc metrics diff` shows them. Adding 0.0 turns -0.0 into 0.0."""
    return {name: round(float(value), 5) + 0.0 for name, value in figures.items()}


def _fill_accuracy(
    columns: dict[str, np.ndarray],
    panel: Panel,
    rows: list[int],
    outputs: Sequence[str],
    wording: Callable[[str], Wording],
) -> None:
    summaries = {row: wording(outputs[row]) for row in rows}
    references = {row: wording(panel.references[row]) for row in rows}
    for name, measure in ACCURACY.items():
        columns[name][rows] = [measure(summaries[row], references[row]) for row in rows]
    if compared := panel.compared.get(panel.doc_ids[rows[0]]):
        has_empty = not all(summaries[row].words for row in compared)
        gains = gain(compared, lambda a, b: rouge_1(summaries[a], references[b]), has_empty=has_empty)
        columns["gain"][compared] = gains


def _fill_perseval(
    columns: dict[str, np.ndarray], article: Article, rows: list[int], outputs: list[str]
) -> None:
    scores = {measure: article.score(outputs, measure=measure) for measure in PERSEVAL.values()}
    for name, measure in PERSEVAL.items():
        columns[name][rows] = scores[measure].perseval
    columns["degress"][rows] = scores["jsd"].degress


def _figures(columns: dict[str, np.ndarray], panel: Panel, seed: int) -> dict[str, float]:
    figures = {name: columns[name].mean() for name in ACCURACY}
    if panel.compared:
        for name in (*PERSEVAL, "degress"):
            figures[name] = np.mean([columns[name][rows].mean() for rows in panel.compared.values()])
        figures["egises"] = 1 - figures["degress"]
    for name in ("gain", "lift"):
        figures |= panel.estimate(name, columns[name], seed=seed)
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


def _text_notes(panel: Panel, texts: dict[str, list[str]], language: str) -> list[str]:
    notes = []
    if references := sum(not words(reference) for reference in panel.references):
        notes.append(f"Empty references: {references}. Every output scores 0 against them.")
    if bodies := sum(not any(map(words, texts[doc_id])) for doc_id in panel.compared):
        notes.append(f"Empty articles: {bodies}. PerSEval puts every text at distance 1 from them.")
    if language != "en" and panel.compared:
        notes.append(
            "PerSEval uses English stop words, stems and synonyms in every language, as its authors do, "
            f"so compare these scores only with others in {language}."
        )
    return notes
