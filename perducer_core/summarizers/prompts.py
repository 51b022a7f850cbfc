"""What a model is asked. Articles and histories are only ever a template's values, never its code."""

import traceback
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from pathlib import Path

from jinja2 import FileSystemLoader, StrictUndefined, TemplateNotFound, TemplateSyntaxError, UndefinedError
from jinja2.sandbox import ImmutableSandboxedEnvironment, SecurityError

from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import digest
from perducer_core.core.project import TEMPLATE
from perducer_core.summarizers.base import Decoding, Request
from perducer_core.summarizers.coverage import by_coverage
from perducer_core.text.sentences import sentences
from perducer_core.text.words import spellings, words

BUILT_IN = TEMPLATE / "prompts"

_WORDS_PER_CUE = 3


class Templates:
    def __init__(self, folder: Path, **constants: object) -> None:
        """Every template may use the `constants`."""
        self.folder = folder
        self.constants = constants
        self.environment = ImmutableSandboxedEnvironment(
            loader=FileSystemLoader(folder, encoding="utf-8-sig"),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.jinja"

    def render(self, name: str, **values: object) -> str:
        values |= self.constants
        try:
            return self.environment.get_template(self.path(name).name).render(values).strip()
        except Exception as error:  # A template's expressions can raise anything.
            raise PerDucerError(f"{self._place(name, error)}: {self._explain(error, values)}") from error

    def _place(self, name: str, error: Exception) -> str:
        """Jinja puts the templates' own lines into the traceback. The last is where it went wrong."""
        frames = traceback.extract_tb(error.__traceback__)
        own = [each for each in frames if Path(each.filename).resolve().is_relative_to(self.folder.resolve())]
        return f"{own[-1].filename}, line {own[-1].lineno}" if own else str(self.path(name))

    def _explain(self, error: Exception, values: dict[str, object]) -> str:
        cause = str(getattr(error, "message", None) or error).rstrip(".")
        match error:
            case TemplateNotFound():
                return f"{self.folder} has no {error.name}. Restore it, or copy it from a new project."
            case TemplateSyntaxError():
                return f"{cause}. Correct the Jinja syntax there."
            case UndefinedError():
                return f"{cause}. Check the spelling; this template is given {', '.join(sorted(values))}."
            case SecurityError():
                return f"{cause}. A template may only read the values that it is given."
            case UnicodeError():
                return "it, or a file that it includes, is not UTF-8 text. Save it as UTF-8."
        return f"{cause}. Correct the expression there."


@dataclass(frozen=True)
class PromptStyle:
    template: str
    passage: int | None = None  # With cues, the article is cut to this many times the output's length.


CHAT = PromptStyle("direct_chat")
# Shown the whole article, FLAN-T5 writes about its lead whatever the cues are.
SEQ2SEQ = PromptStyle("direct_seq2seq", passage=3)


@dataclass(frozen=True)
class Prompt:
    text: str
    cues: tuple[str, ...] = ()  # those to steer by, best first


@dataclass(frozen=True)
class UncutPrompt:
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


def draft_prompt(
    request: Request, decoding: Decoding, wording: PromptStyle, templates: Templates
) -> UncutPrompt:
    """The sentences that cover the cues come first, and so are the last to be cut."""
    found = (*sentences(request.title, decoding.language), *sentences(request.body, decoding.language))
    order = list(by_coverage(found, request.cues, language=decoding.language))
    if wording.passage and request.cues:
        order = _enough(order, found, length=wording.passage * decoding.words)
    named = [spellings(cue, " ".join(found))[0] for cue in request.cues]
    return UncutPrompt(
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
