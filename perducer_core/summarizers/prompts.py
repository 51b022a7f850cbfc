"""What a model is asked: the article first, then the cues and the instruction."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from perducer_core.errors import PerDucerError
from perducer_core.summarizers.base import Decoding, Request
from perducer_core.summarizers.coverage import by_coverage
from perducer_core.summarizers.focus import Focus
from perducer_core.summarizers.spelling import mentions, spellings
from perducer_core.text.sentences import sentences
from perducer_core.text.words import words

_WORDS_PER_CUE = 3


@dataclass(frozen=True)
class Wording:
    """The requests that follow the article, with places for {words} and {cues}."""

    plain: str
    cued: str
    passage: int | None = None  # With cues, the article is cut to this many times the output's length.
    focused: bool = False  # Name only the leading cues that the passage holds, and label it with its subject.


@dataclass(frozen=True)
class Prompt:
    text: str
    cues: tuple[str, ...] = ()  # those to steer by, best first
    opening: str = ""  # how a steered summary is to begin, such as "Orlenby:"
    retold: str = ""  # the passage that a steered summary is to follow, if there is one


@dataclass(frozen=True)
class Draft:
    """A prompt before it is cut to the model's limit, which takes the tokenizer."""

    sentences: tuple[tuple[int, str], ...]  # each with its place in the article; the last is cut first
    instruction: str
    cues: tuple[str, ...]
    opening: str
    focused: bool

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
        kept = excerpt(self.sentences, room)
        text = f"{self.opening} {kept}\n\n{self.instruction}".lstrip()
        return Prompt(text, self.cues, self.opening, retold=kept if self.focused else "")


def excerpt(ranked: Sequence[tuple[int, str]], room: int) -> str:
    """The first sentences that fit in `room` characters, put back in place; or the start of the first."""
    ends = list(accumulate(len(sentence) for _, sentence in ranked))
    whole = sorted(ranked[: bisect_right(ends, room)])
    return " ".join(sentence for _, sentence in whole) or ranked[0][1][:room]


def shown(request: Request, decoding: Decoding) -> Request:
    """What a model may see. For a headline, the editor's title would give the answer away."""
    title = "" if decoding.style == "headline" else request.title
    return Request(title, request.body, tuple(cue for cue in request.cues if words(cue)))


def draft_prompt(request: Request, decoding: Decoding, wording: Wording) -> Draft:
    """The sentences that cover the cues come first, and so are the last to be cut."""
    found = (*sentences(request.title, decoding.language), *sentences(request.body, decoding.language))
    order = list(by_coverage(found, request.cues, language=decoding.language))
    leading = _leading(request.cues, length=decoding.words)
    named, opening = list(request.cues), ""
    focus = Focus(found, leading, language=decoding.language) if wording.focused and leading else None
    if focus:
        best = max(order, key=lambda index: focus.carried(found[index]))
        order.sort(key=lambda index: index != best)
    if wording.passage and leading:
        order = _enough(order, found, length=wording.passage * decoding.words)
    if focus:
        passage = " ".join(found[index] for index in sorted(order))
        opening = focus.label(passage)
        # Any other cue could be joined to the passage only by making something up.
        labelled = f"{opening} {passage}"
        leading = [cue for cue in leading if mentions(cue, labelled)]
        # The model tends to use them in the order given.
        named = sorted(leading, key=lambda cue: mentions(cue, labelled)[0].start())
    listed = ", ".join(spellings(cue, " ".join(found))[0] for cue in named)
    instruction = (wording.cued if named else wording.plain).format(words=decoding.words, cues=listed)
    return Draft(
        tuple((index, found[index]) for index in order), instruction, tuple(leading), opening, bool(focus)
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
