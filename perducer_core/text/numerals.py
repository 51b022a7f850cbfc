"""The numbers in a text, by value, so that 4,200, 4 200 and 4200 are the same."""

import re
from collections.abc import Iterator
from decimal import Decimal

from perducer_core.text.words import words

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
