"""The phrases of a text that could be its keyphrases."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from perducer_core.text.tagger import REMEMBERED_WORDS, tagger, tokenizer
from perducer_core.text.words import ENGLISH_STOP_WORDS, lower, spaced, stop_words, unspaced

_LONGEST_RUN = 3  # words, as for YAKE's phrases
_TAGGED = 32  # Texts in a batch: by judgement, enough to share the tagger's cost of a call among headlines.


class Candidate(NamedTuple):
    """One occurrence of a phrase."""

    phrase: str  # In lower case.
    position: int  # How many tokens, punctuation included, come before it.
    start: int  # Its characters are text[start:end].
    end: int


def tidy(text: str) -> str:
    """The text with single spaces, and one line break between paragraphs: what `candidates` expects."""
    paragraphs = re.split(r"\n\s*\n", spaced(text).strip())
    return "\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)


def candidates(texts: Sequence[str], *, language: str) -> list[list[Candidate]]:
    """For each tidy text, every occurrence of a candidate, in order. No two overlap."""
    if language == "en":
        pipeline, find = tagger(), _noun_phrases
    else:
        find = partial(_content_runs, stop=stop_words(language))
        pipeline = tokenizer(language)
    if len(pipeline.vocab) > REMEMBERED_WORDS:
        tagger.cache_clear()
        tokenizer.cache_clear()
    return [_placed(find(tokens), tokens) for tokens in pipeline.pipe(texts, batch_size=_TAGGED)]


def _placed(spans: Iterator[Any], tokens: Any) -> list[Candidate]:
    positions = list(accumulate((not token.is_space for token in tokens), initial=0))
    return [
        Candidate(unspaced(lower(span.text)), positions[span.start], span.start_char, span.end_char)
        for span in spans
    ]


def _noun_phrases(tokens: Any) -> Iterator[Any]:
    """PromptRank's rule: the longest runs of nouns and plain adjectives that end in a noun."""
    for run in re.finditer("[NJ]*N", "".join(map(_word_class, tokens))):
        span = tokens[run.start() : run.end()]
        # Taggers take signs such as % for nouns. The authors drop those phrases, but allow a hyphen.
        if _has_word(span.text) and all(_has_word(token.text) or token.text == "-" for token in span):
            yield span


def _word_class(token: Any) -> str:
    """N for a noun, J for a plain adjective, and a space for whatever ends a phrase."""
    if token.is_space or token.lower_ in ENGLISH_STOP_WORDS:
        return " "
    return "N" if token.tag_.startswith("NN") else "J" if token.tag_ == "JJ" else " "


def _content_runs(tokens: Any, stop: frozenset[str]) -> Iterator[Any]:
    """Runs between stop words and punctuation. A long run is cut into even parts, so no word is lost."""
    classes = "".join("W" if _has_word(token.text) and token.lower_ not in stop else " " for token in tokens)
    for run in re.finditer("W+", classes):
        parts = math.ceil(len(run[0]) / _LONGEST_RUN)
        cuts = (run.start() + len(run[0]) * part // parts for part in range(parts + 1))
        yield from (tokens[start:end] for start, end in pairwise(cuts))


def _has_word(text: str) -> bool:
    return any(map(str.isalnum, text))
