"""A text's numbers by value, and the names and numbers that a summary has and its article lacks."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal

from perducer_core.text.wordnet import synonyms
from perducer_core.text.words import cased_words, stop_words, words

_NUMERAL = re.compile(
    r"""
    (?P<whole>
        (?!0) \d{1,3} (?P<mark>[,.'’٬ ]) \d{3} (?: (?P=mark) \d{3} )* (?!\d)    # in thousands
      | \d{1,2} (?: ,\d\d )+ ,\d{3} (?!\d)                                      # in lakhs
      | \d+
    )
    (?: [.,٫] (?P<fraction>\d+) )?
    """,
    re.VERBOSE,
)
_SMALL = words(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = words("twenty thirty forty fifty sixty seventy eighty ninety")
_VALUES = dict(zip(_SMALL + _TENS, [*range(20), *range(20, 100, 10)], strict=True))
_SPELT = re.compile(rf"\b(?:(?:{'|'.join(_TENS)})[- ](?:{'|'.join(_SMALL[1:10])})|{'|'.join(_VALUES)})\b")

# The ways to take one written number. Each is the values that the text then states.
Readings = list[set[Decimal]]

# After any of these, a capital may only mark a beginning.
_BEGINNING = re.compile(r"""[.!?:|•–—\n"“„«»(\[]|\s[-'‘]""")
_INITIALS = re.compile(r"\b(?:[^\W\d_]\.){2,}")
_CAPITALIZE_NOUNS = ("de", "lb")
_MIN_STEM, _MAX_ENDING = 4, 2  # letters of a declined name, a judgement

# English words that are not stop words, and that WordNet or Title Case passes over.
_FUNCTION_WORDS = frozenset(
    words(
        """
        although amid amidst among amongst anybody anyone anything beside cannot could else everybody everyone
        everything near onto others ought per shall since something toward towards unless unlike upon versus
        via vs whenever whereas whether whoever whose without would
        """
    )
)


def numerals(text: str) -> Iterator[tuple[str, Readings]]:
    """Each number in the digits of any script. A space is ambiguous: "on May 5 300 people left"."""
    for match in _NUMERAL.finditer(text):
        groups, fraction = re.findall(r"\d+", match["whole"]), match["fraction"] or "0"
        readings = [{Decimal(f"{''.join(groups)}.{fraction}")}]
        if match["mark"] == " ":
            readings.append({*map(Decimal, groups[:-1]), Decimal(f"{groups[-1]}.{fraction}")})
        yield match[0], readings


def number_words(text: str) -> Iterator[tuple[str, Readings]]:
    """Each English number below a hundred that is spelt out."""
    for spelt in _SPELT.findall(text.lower()):
        yield spelt, [{Decimal(sum(_VALUES[word] for word in words(spelt)))}]


class Facts:
    """The names and numbers that an article can vouch for."""

    def __init__(self, article: str, *, language: str) -> None:
        self._language = language
        self._stop = stop_words(language) | (_FUNCTION_WORDS if language == "en" else frozenset())
        article = _unaccented(article)
        spellings = {*cased_words(article), *cased_words(_join_initials(article))}
        self._forms = {form for word in spellings for form in self._forms_of(word)}
        self._values = {value for _, ways in self._numbers(article) for way in ways for value in way}

    def invented(self, summary: str) -> list[str]:
        """The summary's names, and then its numbers, that the article lacks."""
        summary = _unaccented(summary)
        names = [name for name in self._names(summary) if self._forms.isdisjoint(self._forms_of(name))]
        return names + [
            written
            for written, ways in self._numbers(summary)
            # "One" is more often a pronoun than a count.
            if written != "one" and not any(way <= self._values for way in ways)
        ]

    def _numbers(self, text: str) -> Iterator[tuple[str, Readings]]:
        yield from numerals(text)
        if self._language == "en":
            yield from number_words(text)

    def _forms_of(self, word: str) -> set[str]:
        """The word without a plural or genitive s. Other languages decline names: Москва, в Москве."""
        word = word.casefold()
        forms = {word, word.removesuffix("s")} if len(word) > 2 else {word}
        if self._language != "en":
            forms |= {word[:end] for end in range(max(_MIN_STEM, len(word) - _MAX_ENDING), len(word))}
        return forms

    def _names(self, summary: str) -> Iterator[str]:
        for stretch in _BEGINNING.split(_join_initials(summary)):
            found = cased_words(stretch)
            uninformative = self._is_title_case(found) or self._language in _CAPITALIZE_NOUNS
            for place, word in enumerate(found):
                if word == word.lower() or word[0].isdigit() or len(word) == 1:
                    continue
                inner_capital = word[1:] != word[1:].lower() and not stretch.isupper()  # NATO, iPhone
                if inner_capital or self._is_name(word, capital_tells=place > 0 and not uninformative):
                    yield word

    def _is_title_case(self, found: list[str]) -> bool:
        """Only English leaves a title's small words in lower case."""
        lower = {word for word in found if word.isalpha() and word.islower()}
        return lower <= self._stop if self._language == "en" else not lower

    def _is_name(self, word: str, *, capital_tells: bool) -> bool:
        """Where any word would have a capital it takes a dictionary to tell, and ours is English."""
        if word.lower() in self._stop:
            return False
        return capital_tells or (self._language == "en" and not any(map(str.islower, synonyms(word.lower()))))


def _unaccented(text: str) -> str:
    """Without accents, which models often drop, and with plain spaces for typographic ones."""
    text = re.sub(r"[^\S\n]", " ", text)
    return "".join(sign for sign in unicodedata.normalize("NFD", text) if not unicodedata.combining(sign))


def _join_initials(text: str) -> str:
    """U.S. becomes US."""
    return _INITIALS.sub(lambda match: match[0].replace(".", "") + " ", text)
