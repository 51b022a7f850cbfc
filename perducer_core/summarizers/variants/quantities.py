"""Numbers together with their signs, bounds, currencies and units."""

import re
from decimal import Decimal
from typing import NamedTuple

from perducer_core.text.facts import number_words, numerals

_BOUNDS = {
    "<": r"<|≤|less than|fewer than|under|below|up to|as many as|as much as|at most|nearly|almost",
    ">": r">|≥|more than|over|above|at least",
    "~": r"~|≈|±|about|around|some|roughly|approximately",
}
_SCALES = {"thousand": 3, "k": 3, "lakh": 5, "million": 6, "m": 6, "mln": 6, "crore": 7}
_SCALES |= {"billion": 9, "bn": 9, "b": 9, "bln": 9, "trillion": 12, "tn": 12}
_UNITS = {
    "%": r"%|percent\b|per cent|pct",
    "points": r"(?:percentage|basis) points?",
    "$": r"dollars?",
    "£": r"pounds?",
    "€": r"euros?",
    "¥": r"yen",
    "₹": r"rupees?",
    "°C": r"°\s?C|degrees? C(?:elsius)?",
    "°F": r"°\s?F|degrees? F(?:ahrenheit)?",
    "°": r"°|degrees?",
    "mph": r"mph|miles (?:an|per) hour",
    "km/h": r"km/h|kph|kilomet(?:er|re)s (?:an|per) hour",
    "km": r"km|kilomet(?:er|re)s?",
    "metres": r"met(?:er|re)s?",
    "kg": r"kg|kilo(?:gram)?s?",
    "feet": r"feet|foot|ft",
    "inches": r"inch(?:es)?",
}
_UNITS |= {
    unit: f"{unit}s?"
    for unit in (
        "cent",
        "mile",
        "cm",
        "mm",
        "mg",
        "gram",
        "ton",
        "tonne",
        "litre",
        "liter",
        "gallon",
        "acre",
        "hectare",
        "second",
        "minute",
        "hour",
        "day",
        "week",
        "month",
        "year",
    )
}
_QUANTITY = re.compile(
    rf"""(?:(?<!\w)(?P<bound>{"|".join(_BOUNDS.values())}) ?)?"""
    r"(?P<minus>(?<![\w%])[−–-](?=\S)|minus )?(?:(?P<currency>[$¢-¥₠-⃀]) ?)?"
    r"(?P<number>(?<![\w.,^])(?:\d+(?:[.,:^⁄/]\d+)*[¼-¾⅐-⅞²³]?|[¼-¾⅐-⅞])|\b[a-z]+(?:-[a-z]+)?\b)"
    rf"(?:[ -]?(?P<scale>{'|'.join(_SCALES)})\b)?"
    rf"(?:[ -]?(?P<unit>{'|'.join(_UNITS.values())})(?![a-z]))?",
    re.IGNORECASE,
)


class Quantity(NamedTuple):
    text: str
    value: Decimal | str  # signed and scaled; as written, for a time, a power or a fraction
    unit: str
    bound: str  # a key of _BOUNDS, or empty
    binding: bool  # Without its bound, it would be false.

    def restates(self, source: "Quantity") -> bool:
        """Editors write "12 dead" for "at least 12 dead", but not "12" for "up to 12" or "<12"."""
        bounded = self.bound == source.bound or not (self.bound or source.binding)
        is_age = (self.unit, source.unit) == ("", "year")  # "dies at 82"
        return self.value == source.value and (self.unit == source.unit or is_age) and bounded


def quantities(text: str) -> list[Quantity]:
    found, start = [], 0
    while match := _QUANTITY.search(text, start):
        value = _value(match["number"])
        start = match.start("number") + 1 if value is None else match.end()
        if value is None:
            continue
        if isinstance(value, Decimal):
            value = (-value if match["minus"] else value).scaleb(
                _SCALES.get((match["scale"] or "").lower(), 0)
            )
        bound = _key(_BOUNDS, match["bound"])
        binding = bound == "<" or (bool(bound) and len(match["bound"]) == 1)
        found.append(
            Quantity(match[0], value, match["currency"] or _key(_UNITS, match["unit"]), bound, binding)
        )
    return found


def _value(number: str) -> Decimal | str | None:
    if number[0].isalpha():  # "One" is more often a pronoun than a count.
        read = [each for each in number_words(number) if each[0] != "one"]
    elif re.fullmatch(r"[\d,]+(?:\.\d+)?", number):
        read = list(numerals(number))
    else:
        return number
    return min(read[0][1][0]) if read else None


def _key(table: dict[str, str], written: str | None) -> str:
    return next((key for key, pattern in table.items() if re.fullmatch(pattern, written or "", re.I)), "")
