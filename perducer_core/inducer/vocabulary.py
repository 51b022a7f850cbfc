"""What training summaries teach about phrases and words, whoever the reader is."""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from importlib.metadata import version
from itertools import chain
from typing import Any

import polars as pl
import regex
from tqdm import tqdm

from perducer_core.core import tables
from perducer_core.core.cache import Cache
from perducer_core.core.code import code_digest
from perducer_core.core.parallel import parallel_map
from perducer_core.graph.documents import Document
from perducer_core.graph.trajectory import Trajectory
from perducer_core.text.words import content_words, lower, spaced, stop_words, unspaced

_PHRASES_PER_TEXT = 20  # the paper's mean for a summary (appendix G.2)
# The next three are judgements, which change no result.
_CHUNK = 1024  # texts between commits to the cache, and documents whose words are held as Python objects
_PARALLEL_CHARACTERS = 200_000  # With fewer, YAKE would finish before the workers had started.
_PARALLEL_TEXTS = 16  # of those that the cache lacks
# YAKE takes any word of under three letters for a stop word, and most Chinese words are so short.
_SHORT = regex.compile(r"(?<!\w)[\p{Han}\p{Katakana}\p{Hangul}]{1,2}(?!\w)")
_PADDING = "\N{YI SYLLABLE IT}" * 2  # Its tokenizer would split off a letter that has a case.
# It knows only ASCII's punctuation, and would take these for letters.
_WIDE_STOPS = str.maketrans(dict.fromkeys("。！？।", ". ") | dict.fromkeys("，、；：「」『』（）《》،", ", "))


def gold_phrases(texts: Iterable[str], *, language: str) -> dict[str, list[str]]:
    """Each text's YAKE phrases, best first."""
    cache = Cache("yake", version("yake"), language, code_digest(__name__))
    ordered = sorted(set(texts))
    worthwhile = sum(map(len, ordered)) >= _PARALLEL_CHARACTERS

    def extract(chunk: list[str]) -> list[bytes]:
        of_text = partial(yake_phrases, language=language, top=_PHRASES_PER_TEXT)
        found = parallel_map(of_text, chunk, minimum=_PARALLEL_TEXTS) if worthwhile else map(of_text, chunk)
        return [json.dumps(phrases).encode() for phrases in found]

    return dict(zip(ordered, map(json.loads, cache.map(ordered, extract, chunk=_CHUNK)), strict=True))


def summaries_by_document(pool: Iterable[Trajectory]) -> dict[str, list[str]]:
    """The summaries that training predicts. One that a shuffled copy repeats unchanged is counted once."""
    found = {
        (event.doc_id, trajectory.user_id, event.summary or "")
        for trajectory in pool
        for event in trajectory.events
        if event.is_target
    }
    summaries = defaultdict(list)
    for doc_id, _, summary in sorted(found):
        summaries[doc_id].append(summary)
    return dict(summaries)


def choose_vocabulary(
    gold: Iterable[list[str]], from_documents: Iterable[list[str]], *, size: int
) -> list[str]:
    """Gold phrases first, as only they are ever a target, then the documents' own; the commonest first."""
    in_summaries, in_documents = Counter(chain(*gold)), Counter(chain(*from_documents))
    phrases = in_summaries.keys() | in_documents.keys()
    return sorted(phrases, key=lambda phrase: (-in_summaries[phrase], -in_documents[phrase], phrase))[:size]


def kept_words(
    body: str, summaries: Sequence[str], *, language: str
) -> tuple[list[str], list[int], list[float]]:
    """The last three columns of tables.KEPT_WORDS."""
    frequency = Counter(content_words(body, language))
    keeping = Counter(word for summary in summaries for word in set(content_words(summary, language)))
    found = sorted(frequency.keys() | keeping.keys())
    return found, [frequency[word] for word in found], [keeping[word] / len(summaries) for word in found]


def build_vocabulary(
    trajectories: Sequence[Trajectory], documents: Mapping[str, Document], *, size: int, language: str
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The vocabulary, gold phrase and kept word tables, each fold's from its training trajectories alone.

    With a `size` of 0, as for the document decoder, the first two are empty.
    """
    vocabulary, kept = [], []
    gold: dict[str, list[str]] = {}
    for fold in sorted({trajectory.fold for trajectory in trajectories}):
        summaries = summaries_by_document(each for each in trajectories if each.fold == fold)
        if size:
            texts = [summary for each in summaries.values() for summary in each]
            gold |= gold_phrases(texts, language=language)
            bodies = gold_phrases((documents[doc_id].body for doc_id in summaries), language=language)
            chosen = choose_vocabulary((gold[text] for text in texts), bodies.values(), size=size)
            vocabulary += [(fold, phrase) for phrase in chosen]
        kept += _kept_tables(summaries, documents, fold=fold, language=language)
    return (
        pl.DataFrame(vocabulary, tables.VOCABULARY, orient="row"),
        pl.DataFrame(sorted(gold.items()), tables.GOLD_PHRASES, orient="row"),
        pl.concat([tables.KEPT_WORDS.to_frame(), *kept]),
    )


def _kept_tables(
    summaries: Mapping[str, list[str]], documents: Mapping[str, Document], *, fold: int, language: str
) -> list[pl.DataFrame]:
    """One fold's rows of tables.KEPT_WORDS, in parts."""
    rows = [(doc_id, documents[doc_id].body, written) for doc_id, written in summaries.items()]
    chunks = [rows[start : start + _CHUNK] for start in range(0, len(rows), _CHUNK)]
    parts = parallel_map(partial(_kept_table, fold=fold, language=language), chunks, minimum=4)
    return list(tqdm(parts, desc="kept words", total=len(chunks), unit="part", delay=2, mininterval=2))


def _kept_table(rows: Sequence[tuple[str, str, list[str]]], *, fold: int, language: str) -> pl.DataFrame:
    kept = [(fold, doc_id, *kept_words(body, written, language=language)) for doc_id, body, written in rows]
    return pl.DataFrame(kept, tables.KEPT_WORDS, orient="row")


def yake_phrases(text: str, *, language: str, top: int) -> list[str]:
    """At most `top` distinct phrases of one to three words, in lower case, best first."""
    text = spaced(text).translate(_WIDE_STOPS).replace("’", "'")  # Or YAKE takes "n’t" for a content word.
    stop = stop_words(language)
    text = _SHORT.sub(lambda word: word[0] if word[0] in stop else word[0] + _PADDING, text)
    ranking = _extractor(language).extract_keywords(text)
    return [unspaced(lower(phrase.replace(_PADDING, ""))) for phrase, _ in ranking[:top]]


@cache
def _extractor(language: str) -> Any:
    from yake import KeywordExtractor

    # English keeps YAKE's own stop words. Its codes for other languages are not all spaCy's, and it
    # would take one that it does not know to mean no stop words, without a warning.
    stop = None if language == "en" else set(stop_words(language))
    # A limit of 1 turns off the merging of look-alikes, which is slow and loses distinct phrases.
    return KeywordExtractor(lan=language, n=3, dedup_lim=1.0, top=sys.maxsize, stopwords=stop)
