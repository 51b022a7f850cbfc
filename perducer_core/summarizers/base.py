"""What every summarizer is asked, and how it is told to write."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol


@dataclass(frozen=True)
class Request:
    """A document, and the cues to summarize it by: lower-case, best first, and none for the plain control."""

    title: str
    body: str
    cues: tuple[str, ...]


@dataclass(frozen=True)
class Decoding:
    style: Literal["headline", "paragraph"]
    words: int  # the length to aim for
    max_new_tokens: int  # the length at which a model is stopped
    temperature: float  # 0 is greedy
    top_p: float
    steering: float  # the bias on the best cue's logits; 0 leaves the cues to the prompt
    seed: int
    language: str


class Summarizer(Protocol):
    def summarize(self, requests: Sequence[Request]) -> list[str]:
        """One summary for each request, in order. None depends on the other requests."""
        ...
