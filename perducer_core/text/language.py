"""Whether a text is in the language that it is said to be in."""

from functools import cache
from typing import Any


def language_of(text: str, language: str) -> str:
    """The given one, unless the text is plainly in another. Foreign names would outweigh a short text."""
    plain = " ".join(word for word in text[:2000].split() if not word[0].isupper())
    found = _detector().compute_language_confidence_values(plain)
    own = [each.value for each in found if each.language.iso_code_639_1.name.lower() == language]
    return found[0].language.iso_code_639_1.name.lower() if own and found[0].value > 20 * own[0] else language


@cache
def _detector() -> Any:
    from lingua import LanguageDetectorBuilder

    return LanguageDetectorBuilder.from_all_languages().with_low_accuracy_mode().build()
