"""Running DVC's own commands."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import IO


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
