"""The report's examples: an article, what each of its readers was given, and why."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import polars as pl

from perducer_core.evaluation.metrics.accuracy import ScoredText
from perducer_core.graph.documents import Document
from perducer_core.inducer.attributions import EVENTS_SHOWN, LEAST_FALL, shown_queries
from perducer_core.summarizers.variants.choose import Variant, coverage, covered_cues, cue_weights
from perducer_core.text.words import cased_words, visible


class Cue(NamedTuple):
    rank: int
    phrase: str
    personal: bool  # `generic` was not given it
    drivers: (
        list[dict[str, Any]] | None
    )  # rows of ATTRIBUTIONS, the greatest fall first; None if not measured


class Passage(NamedTuple):
    text: str
    personal: bool | None  # that of the cue which it spells; None between cues


class ReaderExample(NamedTuple):
    row: dict[str, Any]  # of SCORES
    cues: list[Cue]
    deciding: list[str] | None  # the cues that set its text apart from a new reader's; None if it is the same
    body: list[Passage]
    summary: list[Passage]
    reference: list[Passage]
    contest: list[tuple[dict[str, Any], list[Passage]]]  # each contestant's row, and its text


class ArticleExample(NamedTuple):
    document: Document
    generic: str  # the summary for a reader with no history
    readings: list[ReaderExample]


def article_examples(
    scores: pl.DataFrame,
    documents: Mapping[str, Document],
    drivers: pl.DataFrame,
    *,
    language: str,
    variants: Mapping[str, Sequence[Variant]] = {},
    contestants: Sequence[str] = (),
) -> list[ArticleExample]:
    shown = shown_queries(scores.filter(system="perducer"))
    rows = scores.filter(pl.col("query_id").is_in(shown)).rows_by_key(
        ["system", "query_id"], named=True, include_key=True, unique=True
    )

    def reading(query_id: int) -> ReaderExample:
        row, measured = rows["perducer", query_id], drivers.filter(query_id=query_id)
        cues = [
            Cue(rank, phrase, phrase not in rows["generic", query_id]["cues"], _strongest(measured, phrase))
            for rank, phrase in enumerate(row["cues"], start=1)
        ]
        texts = documents[row["doc_id"]].body, row["summary"] or "", row["reference"] or ""
        written = {each.headline: each for each in variants.get(row["doc_id"], ()) if not each.rejected}
        own, default = (
            written.get(text) or Variant(text, "")
            for text in (row["summary"] or "", rows["generic", query_id]["summary"] or "")
        )
        deciding = None if own == default else _deciding(own, default, row["cues"], language)
        marked = partial(highlight, cues=cues, language=language)
        entries = (rows[name, query_id] for name in contestants if (name, query_id) in rows)
        contest = [(each, marked(each["summary"] or "")) for each in entries]
        body, summary, reference = map(marked, texts)
        return ReaderExample(row, cues, deciding, body, summary, reference, contest)

    found = []
    for doc_id, group in groupby(map(reading, shown), key=lambda each: each.row["doc_id"]):
        readings = list(group)
        generic = rows["generic", readings[0].row["query_id"]]["summary"] or ""
        found.append(ArticleExample(documents[doc_id], generic, readings))
    return found


def _deciding(own: Variant, default: Variant, cues: Sequence[str], language: str) -> list[str]:
    """Those that it covers better than the default does; or failing that, all that it covers."""

    def lead(cue: str) -> float:
        weights = cue_weights((cue,), language)
        return coverage(own, weights, language=language) - coverage(default, weights, language=language)

    return [cue for cue in cues if lead(cue) > 0] or covered_cues(own, cues, language=language)


def highlight(text: str, cues: Sequence[Cue], *, language: str) -> list[Passage]:
    """The whole text, cut where it holds a cue. Words compare as in ROUGE; of two cues, the longer wins."""
    text = visible(text)
    personal = {ScoredText(cue.phrase, language).stems.items: cue.personal for cue in reversed(cues)}
    sizes = sorted({len(phrase) for phrase in personal} - {0}, reverse=True)
    stems, spans = ScoredText(text, language).stems.items, _word_spans(text)
    passages, done = [], 0
    for index, (start, _) in enumerate(spans):
        ahead = (stems[index : index + size] for size in sizes)
        if start >= done and (phrase := next((each for each in ahead if each in personal), None)):
            end = spans[index + len(phrase) - 1][1]
            passages += [Passage(text[done:start], None), Passage(text[start:end], personal[phrase])]
            done = end
    return [passage for passage in (*passages, Passage(text[done:], None)) if passage.text]


def _word_spans(text: str) -> list[tuple[int, int]]:
    spans, end = [], 0
    for word in cased_words(text):
        start = text.index(word, end)
        spans.append((start, end := start + len(word)))
    return spans


def _strongest(drivers: pl.DataFrame, phrase: str) -> list[dict[str, Any]] | None:
    measured = drivers.filter(pl.col("phrase") == phrase).sort(-pl.col("fall"), "events_ago")
    if measured.is_empty():
        return None
    return measured.filter(pl.col("fall") >= LEAST_FALL).head(EVENTS_SHOWN).to_dicts()
