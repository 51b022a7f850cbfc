"""What a reader is shown when a model's summary cannot be trusted."""

from typing import NamedTuple

from perducer_core.evaluation.faithfulness import Facts
from perducer_core.summarizers.base import Decoding, Request
from perducer_core.summarizers.extractive import ExtractiveSummarizer
from perducer_core.text.words import words


class Summary(NamedTuple):
    cues: list[str]  # the reader's keyphrases that steered it, best first
    summary: str
    fallback: str | None  # None, or why the summarizer's own text was replaced


def vet(summary: str, request: Request, decoding: Decoding) -> Summary:
    """A failed headline becomes the article's title. Without one, or for a paragraph, its own sentences."""
    cues, reason = list(request.cues), _fault(summary, request, language=decoding.language)
    if reason is None:
        return Summary(cues, summary, None)
    title = " ".join(request.title.split())
    if title and decoding.style == "headline":
        return Summary(cues, title, reason)
    (extracted,) = ExtractiveSummarizer(decoding).summarize([request])
    return Summary(cues, extracted or title, reason)


def _fault(summary: str, request: Request, *, language: str) -> str | None:
    if not words(summary):
        return "empty"
    invented = Facts(f"{request.title}\n\n{request.body}", language=language).invented(summary)
    return f"unfaithful: the article lacks {', '.join(dict.fromkeys(invented))}" if invented else None
