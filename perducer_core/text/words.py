"""Words in any script: splitting, stop words, stems, and an article's own spelling of a phrase."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

import regex
import Stemmer
from icu4py.breakers import WordBreaker

from perducer_core.core.errors import PerDucerError

LETTERS = r"[\p{L}\p{N}][\p{L}\p{N}\p{M}]*"
"""A pattern for the `regex` module: letters and digits, with the marks that belong to them."""

_WORD, _ASCII_WORD = regex.compile(LETTERS), re.compile("[A-Za-z0-9]+")  # The second is only faster.
_UNSPACED = r"[\p{L}&&[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Line_Break=Complex_Context}]]"
_HAS_UNSPACED = regex.compile(_UNSPACED, regex.V1)
_JOINT = regex.compile(rf"(?<={_UNSPACED}\p{{M}}*) | (?={_UNSPACED})", regex.V1)
# Soft hyphens, joiners and marks of direction. A zero-width space parts two words, and stays.
_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}--\u200b]", regex.V1)

# NLTK's English list without the entries that hold an apostrophe, as PerSEval and PromptRank use it.
ENGLISH_STOP_WORDS = frozenset(
    _ASCII_WORD.findall(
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


def visible(text: str) -> str:
    """The text as its words are spelled: composed, and without soft hyphens or their like."""
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text))


def spaced(text: str) -> str:
    """The `visible` text, with spaces between words in scripts that have none.

    ICU finds those words, in Chinese, Japanese, Thai, Lao, Khmer and Burmese, with its dictionaries.
    """
    if text.isascii():
        return text
    text = visible(text)
    return re.sub(" +", " ", _WORD.sub(_segmented, text)).strip(" ") if _HAS_UNSPACED.search(text) else text


def _segmented(run: regex.Match[str]) -> str:
    return f" {' '.join(WordBreaker(run[0], 'und'))} " if _HAS_UNSPACED.search(run[0]) else run[0]


def unspaced(phrase: str) -> str:
    """A phrase of a `spaced` text, as its script writes it."""
    return phrase if phrase.isascii() else _JOINT.sub("", phrase)


def lower(text: str) -> str:
    """Python would give İ a dot of its own, and so tell İstanbul from Istanbul."""
    return text.replace("İ", "I").lower()


def cased_words(text: str) -> list[str]:
    """Runs of letters and digits. An apostrophe, a hyphen or a point parts them, as it does for ROUGE."""
    return _ASCII_WORD.findall(text) if text.isascii() else _WORD.findall(spaced(text))


def words(text: str) -> list[str]:
    return _ASCII_WORD.findall(text.lower()) if text.isascii() else list(map(lower, cased_words(text)))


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
    if _HAS_UNSPACED.search(cue):
        pattern = r"\W{0,3}".join(words(cue))
    return list(re.finditer(pattern, text, re.IGNORECASE))


def spellings(cue: str, article: str) -> list[str]:
    """The ways in which the article writes a cue, capitals last; or the cue itself if there are none."""
    return sorted({" ".join(match[0].split()) for match in mentions(cue, article)}, reverse=True) or [cue]


def capitalized(text: str) -> str:
    """A first word with a capital inside it, such as iPhone, stays as it is."""
    return text if re.match(r"\w+[A-Z]", text) else text[:1].upper() + text[1:]
