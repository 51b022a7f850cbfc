"""The code behind a result: hashes of import closures, and classes that params.yaml names by import path.

DVC does not follow imports. So each stage depends on a stamp, and each cache is keyed by a hash, of the
modules that it imports, at any depth and inside functions too. Comments, docstrings and layout do not count.
"""

import ast
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import digest

LIBRARY = "perducer_core"

# These only store results or share out work, and whatever they hand to a computation is in its cache key.
_PLUMBING = (
    *(f"{LIBRARY}.core.{name}" for name in ("cache", "code", "errors", "files", "parallel", "paths")),
    *(f"{LIBRARY}.core.{name}" for name in ("pretrained", "project", "ranks", "settings", "tables", "task")),
)


@cache
def code_digest(*modules: str) -> str:
    """For a cache key: a hash of what these modules compute."""
    return _digest(closure(modules, without=_PLUMBING))


def stamp(*modules: str) -> str:
    """For a stage: a hash of all the code that these modules run, and of the templates beside it."""
    found = closure(modules)
    templates = sorted({path for name in found for path in source_file(name).parent.glob("templates/*")})
    return digest(_digest(found), [path.read_text(encoding="utf-8") for path in templates])


def closure(modules: Iterable[str], *, without: tuple[str, ...] = ()) -> set[str]:
    """The modules, and all that they import from the library or from their own packages."""
    waiting, found = set(modules), set[str]()
    packages = {LIBRARY, *(name.partition(".")[0] for name in waiting)}
    while waiting:
        found.add(module := waiting.pop())
        own = (name for name in _parsed(module)[1] if name.partition(".")[0] in packages)
        waiting |= {name for name in own if not name.startswith(without) and is_module(name)} - found
    return found


def source_file(module: str) -> Path:
    """Found without importing it. For a name that is no module, the path does not exist."""
    package, *inside = module.split(".")
    spec = find_spec(package)
    if spec is None:
        raise PerDucerError(_not_found(module))
    base = Path(next(iter(spec.submodule_search_locations or ()), spec.origin or package), *inside)
    return base / "__init__.py" if base.is_dir() else base.with_suffix(".py")


def is_import_path(name: str) -> bool:
    """Whether it has the form package.module:Class."""
    module, _, attribute = name.partition(":")
    return all(part.isidentifier() for part in (*module.split("."), attribute))


def imported_class(path: str, base: type) -> Any:
    """The subclass of `base` that an import path names."""
    module, _, name = path.partition(":")
    try:
        found = getattr(import_module(module), name, None)
    except ImportError as error:
        raise PerDucerError(f"{_not_found(path)} ({error})") from error
    if not (isinstance(found, type) and issubclass(found, base)):
        raise PerDucerError(f"{path} is not a subclass of {base.__name__}. See docs/operations.md.")
    return found


def _not_found(name: str) -> str:
    return f"{name} cannot be imported. Check its spelling, and that its file is in the project or installed."


def is_module(name: str) -> bool:
    """A package's own file is left out: in the library it holds only a docstring, or the version."""
    if find_spec(name.partition(".")[0]) is None:
        return False
    path = source_file(name)
    return path.is_file() and not (name.startswith(LIBRARY) and path.name == "__init__.py")


def _digest(modules: set[str]) -> str:
    return digest({name: _parsed(name)[0] for name in modules})


@cache
def _parsed(module: str) -> tuple[str, set[str]]:
    """A hash of the module's statements, and every dotted name that it imports."""
    path = source_file(module)
    try:
        tree = ast.parse(path.read_bytes(), path)
    except FileNotFoundError as error:
        raise PerDucerError(_not_found(module)) from error
    except SyntaxError as error:
        raise PerDucerError(f"{path}, line {error.lineno}: {error.msg}. Correct the code there.") from error
    tree.body = [each for each in tree.body if not _is_for_typing(each)]
    package, names = module if path.name == "__init__.py" else module.rpartition(".")[0], set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            names |= {origin, *(f"{origin}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            node.body = [each for each in node.body if not _is_docstring(each)]
    return digest(ast.unparse(tree)), names


def _is_docstring(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _is_for_typing(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and ast.unparse(statement.test) == "TYPE_CHECKING"
