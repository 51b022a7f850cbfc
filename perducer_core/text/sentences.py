"""Sentence splitting by spaCy's rules, which need no trained model."""

import json
import re
from functools import cache, lru_cache
from importlib.metadata import version
from typing import Any

from perducer_core.cache import Cache, code_digest


@lru_cache(maxsize=4096)
def sentences(text: str, language: str) -> tuple[str, ...]:
    """The text's sentences with white space collapsed. A blank line always ends one.

    They are cached on disk, which spares most stages the seconds that importing spaCy takes.
    """
    (stored,) = _cache(language).map([text], lambda _: [json.dumps(_split(text, language)).encode()], chunk=1)
    return tuple(json.loads(stored))


@cache
def _cache(language: str) -> Cache:
    return Cache("splits", language, version("spacy"), code_digest("text/sentences.py"))


def _split(text: str, language: str) -> list[str]:
    paragraphs = (" ".join(paragraph.split()) for paragraph in re.split(r"\n\s*\n", text))
    spans = (span for paragraph in paragraphs for span in _splitter(language)(paragraph).sents)
    found: list[str] = []
    carried = ""
    for span in spans:
        sentence, carried = carried + span.text, ""
        if sentence.endswith(' "'):  # spaCy takes the next sentence's opening quote for a closing one.
            sentence, carried = sentence[:-2], '"'
        found.append(sentence)
    return found


@cache
def _splitter(language: str) -> Any:
    import spacy

    splitter = spacy.blank(language)
    splitter.add_pipe("sentencizer")
    splitter.max_length = 10**8  # The default guards a parser's memory, and there is no parser.
    return splitter
