"""YAKE (Campos et al., 2020): keyphrases from a text's own word statistics, with no model."""

import sys
import unicodedata
from functools import cache
from typing import Any

from perducer_core.errors import PerDucerError
from perducer_core.text.words import stop_words


def yake_phrases(text: str, *, language: str, top: int) -> list[str]:
    """At most `top` distinct phrases of one to three words, in lower case, best first."""
    if top < 0:
        raise PerDucerError(f"cannot take the top {top} phrases. Ask for 0 or more.")
    text = unicodedata.normalize("NFC", text).replace("’", "'")  # Or YAKE takes "n’t" for a content word.
    ranking = _extractor(language).extract_keywords(text)
    return [phrase.lower() for phrase, _ in ranking[:top]]


@cache
def _extractor(language: str) -> Any:
    from yake import KeywordExtractor

    # English keeps YAKE's own stop words. Its codes for other languages are not all spaCy's, and it
    # would take one that it does not know to mean no stop words, without a warning.
    stop = None if language == "en" else set(stop_words(language))
    # A limit of 1 turns off the merging of look-alikes, which is slow and loses distinct phrases.
    return KeywordExtractor(lan=language, n=3, dedup_lim=1.0, top=sys.maxsize, stopwords=stop)
