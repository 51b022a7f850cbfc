"""From what a model wrote to a summary."""

import re

from perducer_core.summarizers.base import Decoding
from perducer_core.summarizers.spelling import capitalized
from perducer_core.text.sentences import sentences
from perducer_core.text.words import stop_words

_LABEL = re.compile(r"^(headline|title|summary|tl;?dr)\s*:\s*", re.IGNORECASE)
_WRAPPED = re.compile(r"""^(?:"([^"]*)"?|“([^“”]*)”?|'((?:[^']|\b'\b)*)')$""")


def clean(text: str, decoding: Decoding, *, cut_off: bool) -> str:
    """The summary in `text`. It is `cut_off` if the token limit stopped the model before it had finished."""
    lines = [line for line in map(_unwrap, text.splitlines()) if line]
    if len(lines) > 1 and lines[0].endswith(":"):  # "Here is a headline:"
        del lines[0]
    if decoding.style == "paragraph":
        paragraph = " ".join(lines)
        return (cut_off and _whole_sentences(paragraph, decoding.language)) or paragraph
    headline = lines[0] if lines else ""
    if cut_off and len(lines) == 1:
        headline = _without_loose_end(headline, decoding.language)
    return capitalized(headline)


def _whole_sentences(paragraph: str, language: str) -> str:
    """One more word tells the last sentence's full stop from an abbreviation's."""
    return " ".join(sentences(f"{paragraph} Smith", language)[:-1])


def _unwrap(line: str) -> str:
    """The line without Markdown, a label, or quotes around the whole of it."""
    line = _LABEL.sub("", " ".join(line.replace("**", "").split()).removeprefix("# "))
    wrapped = _WRAPPED.match(line)
    return "".join(wrapped.groups("")).strip() if wrapped else line


def _without_loose_end(headline: str, language: str) -> str:
    """Drop the last word, which may be half a word, and any stop words that led up to it."""
    if headline.endswith((".", "!", "?")):
        return headline
    kept = headline.split()[:-1]
    while kept and kept[-1].lower() in stop_words(language):
        kept.pop()
    return " ".join(kept).rstrip(",;:-– ") or headline
