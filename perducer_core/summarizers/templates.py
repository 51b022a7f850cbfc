"""The prompts' template files. Articles and histories are only ever their values, never their code."""

import traceback
from pathlib import Path

from jinja2 import FileSystemLoader, StrictUndefined, TemplateNotFound, TemplateSyntaxError, UndefinedError
from jinja2.sandbox import ImmutableSandboxedEnvironment, SecurityError

from perducer_core.errors import PerDucerError

_PACKAGE = Path(__file__).resolve().parent.parent
_PACKED = _PACKAGE / "project/template/prompts"
BUILT_IN = _PACKED if _PACKED.is_dir() else _PACKAGE.parent / "prompts"
"""The release's own templates. A wheel holds them inside the package, and a checkout beside it."""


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
