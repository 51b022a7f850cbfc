"""What a model is asked: the article first, then the cues and the instruction."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from perducer_core.errors import PerDucerError
from perducer_core.summarizers.base import Decoding, Request
from perducer_core.summarizers.coverage import by_coverage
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
    cues: tuple[str, ...]  # those to steer by, best first
    opening: str  # how a steered summary is to begin, such as "Orlenby:"; often empty


def write_prompt(
    request: Request, decoding: Decoding, wording: Wording, *, fits: Callable[[str], bool]
) -> Prompt:
    """The prompt with as much of the article as `fits`. What covers the cues is the last to be cut."""
    found = (*sentences(request.title, decoding.language), *sentences(request.body, decoding.language))
    order = list(by_coverage(found, request.cues, language=decoding.language))
    leading = _leading(request.cues, length=decoding.words)
    named, opening = list(request.cues), ""
    if wording.passage and leading:
        order = _enough(order, found, length=wording.passage * decoding.words)
    if wording.focused and leading:
        passage = " ".join(found[index] for index in sorted(order))
        opening = _topic(leading, passage, found)
        # A cue from elsewhere could only be joined to the passage by making something up.
        shown = f"{opening} {passage}".lower()
        leading = [cue for cue in leading if set(words(cue)) & set(words(shown))]
        named = sorted(leading, key=shown.find)  # The model tends to use them in the order given.
    listed = ", ".join(spellings(cue, " ".join(found))[0] for cue in named)
    instruction = (wording.cued if named else wording.plain).format(words=decoding.words, cues=listed)

    def text(characters: int) -> str:
        return f"{opening} {_excerpt(found, order, characters)}\n\n{instruction}".lstrip()

    room = sum(len(found[index]) for index in order)
    if not fits(text(room)):
        room = bisect_left(range(room), True, key=lambda characters: not fits(text(characters))) - 1
    if room < 1:
        raise PerDucerError(f"the cues ({listed[:60]}...) leave no room for the article. Lower `k`.")
    return Prompt(text(room), tuple(leading), opening)


def spellings(cue: str, article: str) -> list[str]:
    """The ways in which the article writes a cue, capitals last; or the cue itself if there are none."""
    pattern = r"(?<![^\W_])" + r"[\W_]{1,3}".join(words(cue)) + r"(?![^\W_])"
    found = {" ".join(match.split()) for match in re.findall(pattern, article, re.IGNORECASE)}
    return sorted(found, reverse=True) or [cue]


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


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


def _topic(cues: Sequence[str], passage: str, found: Sequence[str]) -> str:
    """A label, from the cues that name something in the lead and are not in the passage; names come first.

    Left to work such a cue into the sentence, a small model makes it the subject, which is often false.
    """
    lead, article = found[0], " ".join(found)
    subjects = []
    for cue in cues:
        parts, spelling = words(cue), spellings(cue, lead)[0]
        only_in_lead = set(parts) <= set(words(lead)) - set(words(passage))
        noun = len(parts) > 1 or spelling[0].isupper() or re.search(rf"(?i)\b(an?|the) {parts[0]}\b", article)
        if only_in_lead and noun:
            subjects.append(spelling)
    label = " ".join(sorted(subjects, key=lambda each: (not each[0].isupper(), lead.find(each))))
    return f"{capitalized(label)}:" if label else ""


def _excerpt(found: Sequence[str], order: Sequence[int], characters: int) -> str:
    """Whole sentences, taken in `order` and put back in place; or the start of the first, if it is long."""
    chosen = []
    left = characters
    for index in order:
        if (left := left - len(found[index])) < 0:
            break
        chosen.append(index)
    return " ".join(found[index] for index in sorted(chosen)) or found[order[0]][:characters]
