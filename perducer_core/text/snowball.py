"""Snowball stems, by which a word's inflections are recognized as one."""

from collections.abc import Callable
from functools import cache

import Stemmer


@cache
def stemmer(language: str) -> Callable[[str], str]:
    """For one of spaCy's language codes. Where Snowball lacks the language, each word is its own stem."""
    try:
        return Stemmer.Stemmer({"nb": "no"}.get(language, language)).stemWord
    except KeyError:
        return str
