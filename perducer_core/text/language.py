"""Whether a text is in the language that it is said to be in."""

from functools import cache
from typing import Any

# Both are judgements.
_READ = 2000  # characters
_PLAINLY = 20  # times as likely as the given language


def language_of(text: str, language: str) -> str:
    """The given one, unless the text is plainly in another. Foreign names would outweigh a short text."""
    plain = " ".join(word for word in text[:_READ].split() if not word[0].isupper())
    found = _detector().compute_language_confidence_values(plain)
    confidence = {each.language.iso_code_639_1.name.lower(): each.value for each in found}
    best = max(confidence, key=confidence.__getitem__)
    return best if confidence[best] > _PLAINLY * confidence.get(language, 1) else language


@cache
def _detector() -> Any:
    from lingua import LanguageDetectorBuilder

    return LanguageDetectorBuilder.from_all_languages().with_low_accuracy_mode().build()
