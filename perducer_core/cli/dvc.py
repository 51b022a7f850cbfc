"""Running DVC's own commands, and reading what dvc.lock records."""

import os
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Mapping
from functools import cache, reduce
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, TYPE_CHECKING, Any

from perducer_core.core.errors import PerDucerError
from perducer_core.core.paths import PARAMS

if TYPE_CHECKING:
    from perducer_core.core.settings import Settings

LOCK = Path("dvc.lock")
TRAINING = ("build_uig", "augment", "seed", "build_vocab", "train")


def run_dvc(
    *arguments: str, log: IO[str] | None = None, threads: int | None = None
) -> subprocess.CompletedProcess[str]:
    """In the working directory. Its output is captured, unless it goes to `log`."""
    return subprocess.run(
        [sys.executable, "-m", "dvc", *arguments],
        env=environment(threads),
        stdin=subprocess.DEVNULL,
        stdout=log or subprocess.PIPE,
        stderr=log or subprocess.PIPE,
        text=True,
        check=False,
    )


def environment(threads: int | None) -> dict[str, str]:
    # Stages call `python` by PATH.
    path = [str(Path(sys.executable).parent), sysconfig.get_path("scripts"), *os.get_exec_path()]
    variables = {**os.environ, "PATH": os.pathsep.join(path), "DVC_NO_ANALYTICS": "1"}
    if folder := variables.get("PERDUCER_CACHE"):
        variables["PERDUCER_CACHE"] = str(Path(folder).absolute())  # An experiment has a folder of its own.
    return variables | ({"OMP_NUM_THREADS": str(threads)} if threads else {})


def require_project() -> None:
    if absent := [name for name in (PARAMS, "dvc.yaml", ".dvc") if not Path(name).exists()]:
        raise PerDucerError(f"{Path.cwd()} has no {absent[0]}. Run this in a PerDucer project's top folder.")


def with_overrides(*overrides: str) -> "Settings":
    return _resolved(PARAMS.read_bytes(), overrides)


@cache
def _resolved(parameters: bytes, overrides: tuple[str, ...]) -> "Settings":
    """What a run with these overrides would read, so that a bad one is refused before any starts."""
    from dvc.utils.hydra import apply_overrides

    from perducer_core.core.settings import load_settings

    with TemporaryDirectory() as folder:
        (path := Path(folder, PARAMS)).write_bytes(parameters)
        try:
            if overrides:
                apply_overrides(path, list(overrides))
        except Exception as error:  # DVC lets through the errors of Hydra and of its YAML library.
            cause = str(error.__cause__ or error).partition("\n")[0].rstrip(".")
            raise PerDucerError(
                f"DVC cannot apply -S {' -S '.join(overrides)} to {PARAMS}: {cause}. "
                "Use KEY=VALUE, and give one value, which then applies to every run."
            ) from error
        try:
            return load_settings(path)
        except PerDucerError as error:
            raise PerDucerError(str(error).replace(str(path), str(PARAMS))) from error


def read_lock(stages: Iterable[str]) -> dict[str, Any]:
    """These stages' entries in dvc.lock."""
    from ruamel.yaml import YAML, YAMLError

    try:
        recorded = YAML(typ="safe").load(LOCK)["stages"]
        return {name: recorded[name] for name in stages}
    except (OSError, YAMLError, KeyError, TypeError) as error:
        raise PerDucerError(f"{LOCK} records no finished training. Run `dvc repro`.") from error


def recorded_parameters(stages: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """Those with which these entries of dvc.lock ran, by their keys there."""
    return {
        key: value for each in stages for key, value in each.get("params", {}).get(PARAMS.name, {}).items()
    }


def changed_since(recorded: Mapping[str, Any]) -> list[str]:
    """The keys whose values in params.yaml are now others."""
    from perducer_core.core.settings import parse_yaml

    current = parse_yaml(PARAMS.read_bytes())

    def value(key: str) -> object:
        return reduce(
            lambda at, part: at.get(part) if isinstance(at, dict) else None, key.split("."), current
        )

    changed = [key for key, locked in recorded.items() if key != "profile" and value(key) != locked]
    return changed if profile_of(recorded) == str(current["profile"]) else ["profile", *changed]


def profile_of(recorded: Mapping[str, Any]) -> str:
    """Most stages record the profile only as a part of their keys."""
    return next(key.split(".")[1] for key in recorded if key.startswith("profiles."))
