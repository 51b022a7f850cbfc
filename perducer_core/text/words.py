"""Words in any alphabet: splitting, stop words, stems, and an article's own spelling of a phrase."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

import Stemmer

from perducer_core.core.errors import PerDucerError

_WORD = re.compile(r"[^\W_]+")

# NLTK's English list without the entries that hold an apostrophe, as PerSEval and PromptRank use it.
ENGLISH_STOP_WORDS = frozenset(
    _WORD.findall(
        """
        a about above after again against ain all am an and any are aren as at be because been before being
        below between both but by can couldn d did didn do does doesn doing don down during each few for from
        further had hadn has hasn have haven having he her here hers herself him himself his how i if in into
        is isn it its itself just ll m ma me mightn more most mustn my myself needn no nor not now o of off
        on once only or other our ours ourselves out over own re s same shan she should shouldn so some such
        t than that the their theirs them themselves then there these they this those through to too under
        until up ve very was wasn we were weren what when where which while who whom why will with won wouldn
        y you your yours yourself yourselves
        """
    )
)


def cased_words(text: str) -> list[str]:
    """Runs of letters and digits."""
    return _WORD.findall(unicodedata.normalize("NFC", text))


def words(text: str) -> list[str]:
    return [word.lower() for word in cased_words(text)]


def content_words(text: str, language: str) -> list[str]:
    """The words that are not stop words, in order and with repeats."""
    stop = stop_words(language)
    return [word for word in words(text) if word not in stop]


@cache
def stop_words(language: str) -> frozenset[str]:
    if language == "en":
        return ENGLISH_STOP_WORDS
    try:
        return frozenset(import_module(f"spacy.lang.{language}.stop_words").STOP_WORDS)
    except ImportError as error:
        raise PerDucerError(
            f"language {language!r} has no stop words. Use one of spaCy's codes, such as en, de or nb."
        ) from error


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


@cache
def stemmer(language: str) -> Callable[[str], str]:
    """For one of spaCy's language codes. Where Snowball lacks the language, each word is its own stem."""
    try:
        return Stemmer.Stemmer({"nb": "no"}.get(language, language)).stemWord
    except KeyError:
        return str


def mentions(cue: str, text: str) -> list[re.Match[str]]:
    pattern = r"(?<![^\W_])" + r"[\W_]{1,3}".join(words(cue)) + r"(?![^\W_])"
    return list(re.finditer(pattern, text, re.IGNORECASE))


def spellings(cue: str, article: str) -> list[str]:
    """The ways in which the article writes a cue, capitals last; or the cue itself if there are none."""
    return sorted({" ".join(match[0].split()) for match in mentions(cue, article)}, reverse=True) or [cue]


def capitalized(text: str) -> str:
    """A first word with a capital inside it, such as iPhone, stays as it is."""
    return text if re.match(r"\w+[A-Z]", text) else text[:1].upper() + text[1:]
