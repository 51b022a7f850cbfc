"""What a model is asked. Articles and histories are only ever a template's values, never its code."""

import traceback
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from pathlib import Path

from jinja2 import FileSystemLoader, StrictUndefined, TemplateNotFound, TemplateSyntaxError, UndefinedError
from jinja2.sandbox import ImmutableSandboxedEnvironment, SecurityError

from perducer_core.core.errors import PerDucerError
from perducer_core.core.project import TEMPLATE
from perducer_core.summarizers.base import Decoding, Request
from perducer_core.summarizers.coverage import by_coverage
from perducer_core.text.sentences import sentences
from perducer_core.text.words import spellings, words

BUILT_IN = TEMPLATE / "prompts"
DIRECT, VARIANT = "direct_chat", "variant"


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
        self.environment.filters["language_name"] = _language_name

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


def _language_name(code: str) -> str:
    """In English. Asked for "the same language as the text", a small model often answers in English."""
    from spacy.util import get_lang_class

    return get_lang_class(code).__name__


def excerpt(ranked: Sequence[tuple[int, str]], room: int) -> str:
    """The first sentences that fit in `room` characters, put back in place; or the start of the first."""
    ends = list(accumulate(len(sentence) for _, sentence in ranked))
    whole = sorted(ranked[: bisect_right(ends, room)])
    return " ".join(sentence for _, sentence in whole) or ranked[0][1][:room]


def direct_prompt(
    request: Request, decoding: Decoding, templates: Templates, *, fits: Callable[[str], bool]
) -> str:
    """Empty if there is no article. The sentences that cover the cues are the last to be cut."""
    language, cues = decoding.language, [cue for cue in request.cues if words(cue)]
    found = (*sentences(request.title * decoding.sees_title, language), *sentences(request.body, language))
    if not words(article := " ".join(found)):
        return ""
    ranked = [(index, found[index]) for index in by_coverage(found, cues, language=language)]
    named = [spellings(cue, article)[0] for cue in cues]

    def prompt(room: int) -> str:
        text = excerpt(ranked, room)
        task = {"style": decoding.style, "words": decoding.words, "language": language}
        return templates.render(DIRECT, article=text, cues=named, **task)

    if fits(whole := prompt(len(article))):
        return whole
    if (room := bisect_left(range(len(article)), True, key=lambda size: not fits(prompt(size))) - 1) < 1:
        raise PerDucerError(f"the cues ({', '.join(cues)[:60]}...) leave no room for the article. Lower `k`.")
    return prompt(room)
