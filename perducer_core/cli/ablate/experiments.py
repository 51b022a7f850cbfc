"""Running experiments with `dvc exp run --temp`, and reading a finished one's results from its revision."""

import json
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
from dvc.api import DVCFileSystem
from dvc.exceptions import DvcException
from filelock import FileLock, Timeout

from perducer_core.cli.ablate.parameters import PARAMS, resolve
from perducer_core.cli.ablate.plan import Run, in_order
from perducer_core.cli.ablate.project import Project, experiment_name, raw_folders
from perducer_core.cli.dvc import run_dvc
from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import parse_yaml
from perducer_core.metrics.scoring import COLUMNS
from perducer_core.runtime.parallel import usable_cores

SYSTEM = "perducer"
_RESULTS = "data/results"
_QUERY = ("query_id", "user_id", "doc_id", "history_length")


@dataclass(frozen=True)
class Result:
    revision: str
    data: dict[str, str]  # the raw folders' hashes in its dvc.lock
    metrics: dict[str, dict[str, float]]
    details: dict[str, Any]
    counts: dict[str, Any]
    scores: pl.DataFrame  # SYSTEM's numbers, by query_id


@dataclass(frozen=True)
class Failure:
    reason: str


Outcomes = dict[str, Result | Failure]
"""By experiment name."""


def run_experiments(
    project: Project, runs: Sequence[Run], *, jobs: int, say: Callable[[str], None]
) -> dict[str, Path]:
    """Run those of `runs` that have not finished, `jobs` at a time. Returns each one's log, by name."""
    (folder := project.root / ".dvc/tmp/ablate").mkdir(parents=True, exist_ok=True)
    logs = {run.name: folder / f"{run.name}.log" for run in runs}
    threads = max(1, usable_cores() // jobs) if jobs > 1 else None

    def start(run: Run) -> None:
        overrides = [f"--set-param={override}" for override in run.overrides]
        copies = [f"--copy-paths={path}" for path in project.paths_to_copy(run.settings)]
        say(f"running {run}")
        with logs[run.name].open("w", encoding="utf-8") as log:
            done = run_dvc(
                "exp", "run", "--temp", f"--name={run.name}", *overrides, *copies, log=log, threads=threads
            )
        say(f"{run.name} " + (f"failed; see {logs[run.name]}" if done.returncode else "finished"))

    try:
        with FileLock(folder / "lock", blocking=False), ThreadPoolExecutor(jobs) as pool:
            finished = project.finished()
            for group in in_order(run for run in runs if run.name not in finished):
                list(pool.map(start, group))
    except Timeout as error:
        raise PerDucerError("another `perducer ablate` is running in this project. Let it end.") from error
    return logs


def read_result(project: Project, run: Run, revision: str) -> Result | Failure:
    try:
        return _read(project, run, revision)
    except PerDucerError as error:
        return Failure(f"{error} To run it again, first `dvc exp remove {run.name}`.")


def _read(project: Project, run: Run, revision: str) -> Result:
    stages = parse_yaml(project.show(revision, "dvc.lock"))["stages"].values()
    tracked = [file for stage in stages for file in (*stage.get("deps", []), *stage.get("outs", []))]
    hashes = {file["path"]: file["md5"] for file in tracked}
    data = {folder: hashes.get(folder, "") for folder in raw_folders(run.settings)}
    settings = resolve(parse_yaml(project.show(revision, PARAMS)))
    if experiment_name(settings, code=project.code_at(revision), data=project.data(run.settings)) != run.name:
        raise PerDucerError("its parameters, code or raw data changed while it waited to run.")

    files = DVCFileSystem(str(project.root), rev=revision)

    def cached(name: str) -> bytes:
        try:
            return files.read_bytes(f"{_RESULTS}/{name}")
        except (DvcException, OSError) as error:
            raise PerDucerError(f"its {name} is not in DVC's cache.") from error

    scores = pl.read_parquet(cached("scores.parquet"), columns=["system", *_QUERY, *COLUMNS])
    return Result(
        revision=revision,
        data=data,
        metrics=json.loads(project.show(revision, f"{_RESULTS}/metrics.json")),
        details=json.loads(cached("details.json")),
        counts=json.loads(cached("counts.json")),
        scores=scores.filter(system=SYSTEM).drop("system").sort("query_id"),
    )
