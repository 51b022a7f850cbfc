"""Stages run a project's copy of the library, and commands the installed one. Say when they differ.

This runs before every command and stage, so it imports only the standard library.
"""

import sys
from importlib.util import find_spec
from pathlib import Path

from perducer_core import __version__
from perducer_core.errors import PerDucerError
from perducer_core.project.manifest import MANIFEST, Manifest, is_newer, library_version
from perducer_core.project.release import LIBRARY, PACKAGE, release_files

_NEEDED_BY_EVERY_STAGE = ("polars", "pydantic", "yaml")


def warn_of_drift() -> None:
    """For commands: warn if the working directory is in a project whose library is not the running one."""
    try:
        difference = _difference(Path.cwd())
    except (PerDucerError, OSError) as error:  # No reason to stop a command that may not need the project.
        difference = str(error)
    if difference:
        print(f"warning: {difference}", file=sys.stderr)


def check_stage_environment() -> None:
    """For stages, ahead of their imports. DVC takes `python` from PATH, so it may be any Python at all."""
    if absent := [name for name in _NEEDED_BY_EVERY_STAGE if find_spec(name) is None]:
        sys.exit(
            f"error: the `python` on PATH is {sys.executable}, which lacks {absent[0]}. "
            "Activate the environment that PerDucer is installed in, then run DVC again."
        )
    if (PACKAGE.parent / MANIFEST).exists():
        from importlib.metadata import distributions

        installed = next((each.version for each in distributions(name="perducer")), __version__)
        if installed != __version__:
            print(f"warning: {_versions_differ(__version__, installed)}", file=sys.stderr)


def _difference(folder: Path) -> str | None:
    root = next((each for each in (folder, *folder.parents) if library_version(each)), None)
    if root is None or (root / LIBRARY).samefile(PACKAGE):
        return None
    # The manifest is written last, so it alone tells of an upgrade that was cut short.
    stamped = Manifest.read(root).version if (root / MANIFEST).exists() else None
    for version in (library_version(root), stamped):
        if version and version != __version__:
            return _versions_differ(version, __version__)
    edited = [
        path
        for path, content in release_files((LIBRARY,)).items()
        if not (root / path).is_file() or (root / path).read_bytes() != content
    ]
    if not edited:
        return None
    others = f" and {len(edited) - 1} more" if edited[1:] else ""
    return (
        f"this project's code differs from the installed PerDucer {__version__} in {edited[0]}{others}. "
        "Stages run the project's copy, and this command the installed one. "
        "If the edits are not yours, run `perducer init --upgrade`."
    )


def _versions_differ(project: str, installed: str) -> str:
    fix = f"Install {project}" if is_newer(project, than=installed) else "Run `perducer init --upgrade`"
    return f"this project's code is PerDucer {project}, but {installed} is installed. {fix}."
