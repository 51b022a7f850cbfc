"""Language resources that pip cannot install, kept in the user's own data folder."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

import platformdirs

from perducer_core.errors import PerDucerError
from perducer_core.files import atomic, scratch

Route = Callable[[Path], Path]
"""Fetches a resource somewhere inside a scratch folder, checks it, and returns the folder that holds it."""


def resource_folder() -> Path:
    return Path(os.environ.get("PERDUCER_RESOURCES") or platformdirs.user_data_dir("perducer"))


def provide(name: str, routes: Mapping[str, Route], *, fix: str) -> Path:
    """The resource's folder, fetched by the first route that works if it is not there yet."""
    target = resource_folder() / name
    if target.is_dir():
        return target
    failures = []
    for label, route in routes.items():
        with scratch(target) as folder:
            try:
                with atomic(target) as temporary:
                    route(folder).rename(temporary)
            except (OSError, subprocess.SubprocessError, PerDucerError) as error:
                failures.append(f"{label}: {error}")
        if target.is_dir():  # Ours, or that of another process which finished first.
            print(f"Installed {name} in {target}", file=sys.stderr)
            return target
    raise PerDucerError(f"could not get {name} ({'; '.join(failures)}). {fix}")


def run(*command: str | Path, cwd: Path | None = None) -> None:
    """Run an installer quietly; if it is absent or fails, raise its last words."""
    if shutil.which(command[0]) is None:
        raise PerDucerError("not installed")
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=600, check=False)
    if result.returncode:
        raise PerDucerError((result.stderr or result.stdout).strip().rpartition("\n")[2])
