"""What a model is asked: the article first, then the cues and the instruction."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate

from perducer_core.errors import PerDucerError
from perducer_core.seeds import digest
from perducer_core.summarizers.base import Decoding, Request
from perducer_core.summarizers.coverage import by_coverage
from perducer_core.summarizers.spelling import spellings
from perducer_core.summarizers.templates import Templates
from perducer_core.text.sentences import sentences
from perducer_core.text.words import words

_WORDS_PER_CUE = 3


@dataclass(frozen=True)
class Wording:
    template: str
    passage: int | None = None  # With cues, the article is cut to this many times the output's length.


CHAT = Wording("direct_chat")
# Shown the whole article, FLAN-T5 writes about its lead whatever the cues are.
SEQ2SEQ = Wording("direct_seq2seq", passage=3)


@dataclass(frozen=True)
class Prompt:
    text: str
    cues: tuple[str, ...] = ()  # those to steer by, best first


@dataclass(frozen=True)
class Draft:
    """A prompt before it is cut to the model's limit, which takes the tokenizer."""

    sentences: tuple[tuple[int, str], ...]  # each with its place in the article; the last is cut first
    cues: tuple[str, ...]
    render: Callable[..., str]  # given `article`

    @property
    def key(self) -> str:
        return digest(self.sentences, self.render(article="..."))

    def room(self, fits: Callable[[str], bool]) -> int:
        """How many characters of the article the prompt can hold."""
        room = sum(len(sentence) for _, sentence in self.sentences)
        if not fits(self.prompt(room).text):
            room = bisect_left(range(room), True, key=lambda size: not fits(self.prompt(size).text)) - 1
        if room < 1:
            raise PerDucerError(
                f"the cues ({', '.join(self.cues)[:60]}...) leave no room for the article. Lower `k`."
            )
        return room

    def prompt(self, room: int) -> Prompt:
        return Prompt(self.render(article=excerpt(self.sentences, room)), self.cues)


def excerpt(ranked: Sequence[tuple[int, str]], room: int) -> str:
    """The first sentences that fit in `room` characters, put back in place; or the start of the first."""
    ends = list(accumulate(len(sentence) for _, sentence in ranked))
    whole = sorted(ranked[: bisect_right(ends, room)])
    return " ".join(sentence for _, sentence in whole) or ranked[0][1][:room]


def shown(request: Request, decoding: Decoding) -> Request:
    """What a model may see."""
    title = request.title if decoding.sees_title else ""
    return Request(title, request.body, tuple(cue for cue in request.cues if words(cue)))


def draft_prompt(request: Request, decoding: Decoding, wording: Wording, templates: Templates) -> Draft:
    """The sentences that cover the cues come first, and so are the last to be cut."""
    found = (*sentences(request.title, decoding.language), *sentences(request.body, decoding.language))
    order = list(by_coverage(found, request.cues, language=decoding.language))
    if wording.passage and request.cues:
        order = _enough(order, found, length=wording.passage * decoding.words)
    named = [spellings(cue, " ".join(found))[0] for cue in request.cues]
    return Draft(
        tuple((index, found[index]) for index in order),
        tuple(_leading(request.cues, length=decoding.words)),
        partial(templates.render, wording.template, cues=named, style=decoding.style, words=decoding.words),
    )


def _leading(cues: Sequence[str], *, length: int) -> list[str]:
    """The best cues, as many as a summary has room for, less those that a longer one of them contains."""
    best = cues[: max(1, length // _WORDS_PER_CUE)]
    return [cue for cue in best if not any(set(words(cue)) < set(words(other)) for other in best)]


def _enough(order: list[int], found: Sequence[str], *, length: int) -> list[int]:
    """The first sentences in `order` that have more than `length` words between them."""
    for count, index in enumerate(order, start=1):
        length -= len(words(found[index]))
        if length < 0:
            return order[:count]
    return order
