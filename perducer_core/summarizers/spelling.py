"""Cues are in lower case and without punctuation. This finds how the article writes them."""

import re

from perducer_core.text.words import words


def mentions(cue: str, text: str) -> list[re.Match[str]]:
    pattern = r"(?<![^\W_])" + r"[\W_]{1,3}".join(words(cue)) + r"(?![^\W_])"
    return list(re.finditer(pattern, text, re.IGNORECASE))


def spellings(cue: str, article: str) -> list[str]:
    """The ways in which the article writes a cue, capitals last; or the cue itself if there are none."""
    return sorted({" ".join(match[0].split()) for match in mentions(cue, article)}, reverse=True) or [cue]


def capitalized(text: str) -> str:
    """A first word with a capital inside it, such as iPhone, stays as it is."""
    return text if re.match(r"\w+[A-Z]", text) else text[:1].upper() + text[1:]
