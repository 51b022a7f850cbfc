"""Running DVC's own commands, and reading what dvc.lock records."""

import os
import subprocess
import sys
import sysconfig
from collections.abc import Iterable, Mapping
from functools import reduce
from pathlib import Path
from typing import IO, Any

from perducer_core.core.errors import PerDucerError
from perducer_core.core.paths import PARAMS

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
    if cache := variables.get("PERDUCER_CACHE"):
        variables["PERDUCER_CACHE"] = str(Path(cache).absolute())  # An experiment has a folder of its own.
    return variables | ({"OMP_NUM_THREADS": str(threads)} if threads else {})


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
