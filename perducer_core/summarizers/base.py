"""What every summarizer is asked, and how it is told to write."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Request:
    """A document, and the cues to summarize it by: lower-case, best first, and none for the plain control."""

    title: str
    body: str
    cues: tuple[str, ...]
    generic: tuple[str, ...] = ()  # a new reader's cues, against which variants are weighed


@dataclass(frozen=True)
class Decoding:
    style: Literal["headline", "paragraph"]
    words: int  # the length to aim for
    max_new_tokens: int  # the length at which a model is stopped
    temperature: float  # 0 is greedy
    top_p: float
    seed: int
    language: str
    title: Literal["hidden", "visible"] = "hidden"  # whether a headline's writer may read the title

    @property
    def sees_title(self) -> bool:
        return self.style == "paragraph" or self.title == "visible"


Fault = Literal["empty", "cut_off", "unfinished", "refused", "too_long", "missing"]


@dataclass(frozen=True)
class Reply:
    """What was written, and what it cost. With a fault it is no summary: it is counted, and not scored."""

    text: str
    fault: Fault | None = None
    prompt_tokens: int | None = None
    seconds: float | None = None  # its share of the time that its batch took, when it was first written


class Summarizer(ABC):
    @abstractmethod
    def write(self, requests: Sequence[Request]) -> list[Reply]:
        """One reply for each request, in order. No reply depends on the other requests."""

    def summarize(self, requests: Sequence[Request]) -> list[str]:
        return ["" if reply.fault else reply.text for reply in self.write(requests)]
