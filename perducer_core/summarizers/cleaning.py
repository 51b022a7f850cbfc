"""From what a model wrote to a summary: labels, loose ends, a reasoning model's thoughts, and refusals."""

import re

from perducer_core.summarizers.base import Decoding
from perducer_core.text.sentences import sentences
from perducer_core.text.words import capitalized, stop_words

_LABEL = re.compile(r"^(headline|title|summary|tl;?dr)\s*:\s*", re.IGNORECASE)
_WRAPPED = re.compile(r"""^(?:"([^"]*)"?|“([^“”]*)”?|'((?:[^']|\b'\b)*)')$""")

_OPENING = re.compile(r"<think(?:ing)?>|\[THINK\]")
_CLOSING = re.compile(r"</think(?:ing)?>|\[/THINK\]")
_THOUGHT = re.compile(rf"(?:{_OPENING.pattern}).*?(?:{_CLOSING.pattern})", re.DOTALL)

_APOLOGY = r"((I'm |I am )?(\w+ )?sorry|I apologi[sz]e|unfortunately|as an AI[\w ]*)[,.!]? (but )?"
_DECLINING = r"I( can't| cannot| can not| won't| will not|('m| am) (unable|not able) to)"
# A summary can be in the first person, as in "I can't help my brother", so the task has to be named too.
_TASKS = (
    r"(help|assist)( you)? with (that|this)(\.|$)",
    r"((help|assist)( you)? with|comply with|fulfill?|complete) (that|this|your) request",
    r"(provide|write|create|generate|produce) (an?|the|that|this|any) (\w+ )?(headline|summary)",
    r"(provide|create|generate|produce) content that",
    r"summari[sz]e (the|that|this) (article|text|content)",
)
_REFUSAL = re.compile(f"({_APOLOGY})?{_DECLINING} ({'|'.join(_TASKS)})", re.IGNORECASE)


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


def without_thinking(text: str, *, cut_off: bool, reasoning: bool) -> str:
    """The answer in `text`, which is empty if the model never stopped thinking.

    Some chat templates, such as DeepSeek-R1's, end the prompt with the opening tag, so that the reply has
    only the closing one. If a `reasoning` model was `cut_off` before that, all that it wrote is a thought.
    """
    if reasoning and cut_off and not _CLOSING.search(text):
        return ""
    answer = _CLOSING.split(_THOUGHT.sub("", text))[-1]
    return _OPENING.split(answer)[0].strip()


def is_refusal(text: str) -> bool:
    """Whether it opens, in English, by declining the task. A doubtful text is taken for a summary."""
    return bool(_REFUSAL.match(" ".join(text.replace("’", "'").split())))
