"""Porter stems, each worked out once."""

from functools import cache
from typing import Any


@cache
def stem(word: str) -> str:
    return _stemmer().stem(word)


def rouge_stem(word: str) -> str:
    """ROUGE leaves words of up to three characters alone."""
    return stem(word) if len(word) > 3 else word


@cache
def _stemmer() -> Any:
    from nltk.stem.porter import PorterStemmer

    return PorterStemmer()
