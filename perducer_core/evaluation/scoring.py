"""Every measure of a set of summaries: the core that the pipeline and `perducer score` share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import polars as pl
from tqdm import tqdm

from perducer_core.evaluation.accuracy import ACCURACY, Wording, rouge_1
from perducer_core.evaluation.panel import Panel, gain
from perducer_core.evaluation.perseval import Article
from perducer_core.parallel import parallel_map
from perducer_core.text.words import stop_words, words

PERSEVAL = {f"pse_{measure}": measure for measure in ("jsd", "su4", "su4_authors", "meteor")}
DIFFERENCES = ("gain", "gain_low", "gain_high", "lift", "lift_low", "lift_high")
HEADLINE = (*PERSEVAL, "rouge_l", *DIFFERENCES)
SECONDARY = ("egises", "degress", "rouge_1", "rouge_2", "rouge_su4", "bleu")
COLUMNS = (*ACCURACY, "gain", "lift", *PERSEVAL, "degress")

Columns = dict[str, np.ndarray]
Summaries = Mapping[str, Sequence[str | None]]
"""By system, in the order of a panel's rows. None is a failure to write one, and is not scored."""

_FEWEST_IN_PARALLEL = 300  # articles; fewer are scored in about the time that workers take to start


@dataclass(frozen=True)
class SystemScores:
    columns: Columns  # each of COLUMNS for the panel's rows, NaN where a row has none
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
    panel: Panel, documents: pl.DataFrame, summaries: Summaries, *, language: str, seed: int
) -> tuple[dict[str, SystemScores], list[str]]:
    """Each system's scores, and notes on them. Lift needs a `generic`."""
    stop_words(language)  # Refuses an unknown code, which would otherwise just switch stemming off.
    texts = {doc_id: text for doc_id, *text in documents.select("doc_id", "title", "body").iter_rows()}
    columns = {system: {name: panel.blank() for name in COLUMNS} for system in summaries}
    forfeits = dict.fromkeys(summaries, 0)

    readings = [_readings(panel, doc_id, texts[doc_id], summaries) for doc_id in panel.articles]
    scored = parallel_map(partial(_score_article, language=language), readings, minimum=_FEWEST_IN_PARALLEL)
    progress = tqdm(scored, total=len(readings), desc="evaluate", unit="article", delay=5, mininterval=2)
    for by_system, rows in zip(progress, panel.articles.values(), strict=True):
        for system, (values, forfeited) in by_system.items():
            forfeits[system] += forfeited
            for name in COLUMNS:
                columns[system][name][rows] = values[name]

    empty = {
        system: np.array([text is not None and not words(text) for text in outputs])
        for system, outputs in summaries.items()
    }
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


def _readings(panel: Panel, doc_id: str, text: list[str], summaries: Summaries) -> _Readings:
    rows, (title, body) = panel.articles[doc_id], text
    return _Readings(
        title,
        body,
        references=[panel.references[row] for row in rows],
        outputs={system: [outputs[row] for row in rows] for system, outputs in summaries.items()},
        compared=[row - rows[0] for row in panel.compared.get(doc_id, [])],
    )


def _score_article(readings: _Readings, *, language: str) -> dict[str, tuple[Columns, bool]]:
    """Each system's columns for one article's rows, and whether an empty output forfeited its PerSEval.

    All systems at once, so that they share the indexes of its texts and memory holds only those.
    """
    title, body, references, outputs, compared = readings
    wording = cache(partial(Wording, language=language))
    article_of = cache(lambda rows: Article(title, body, [references[row] for row in rows]))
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
    columns: Columns, summaries: dict[int, Wording], references: list[Wording], compared: list[int]
) -> None:
    for name, measure in ACCURACY.items():
        columns[name][list(summaries)] = [measure(text, references[row]) for row, text in summaries.items()]
    if compared:
        has_empty = not all(summaries[row].words for row in compared)
        gains = gain(compared, lambda a, b: rouge_1(summaries[a], references[b]), has_empty=has_empty)
        columns["gain"][compared] = gains


def _fill_perseval(columns: Columns, article: Article, rows: list[int], outputs: list[str]) -> None:
    scores = {measure: article.score(outputs, measure=measure) for measure in PERSEVAL.values()}
    for name, measure in PERSEVAL.items():
        columns[name][rows] = scores[measure].perseval
    columns["degress"][rows] = scores["jsd"].degress


def _figures(columns: Columns, panel: Panel, seed: int) -> dict[str, float]:
    written = ~np.isnan(columns["rouge_1"])
    figures = {name: columns[name][written].mean() for name in ACCURACY} if written.any() else {}
    if panel.article_means(columns["degress"]):
        for name in (*PERSEVAL, "degress"):
            figures[name] = np.mean(list(panel.article_means(columns[name]).values()))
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
