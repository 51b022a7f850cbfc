"""A finished experiment's results, read from its revision."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
import yaml

from perducer_core.ablations.parameters import PARAMS, resolve
from perducer_core.ablations.plan import Run
from perducer_core.ablations.project import Project, experiment_name, raw_folders
from perducer_core.errors import PerDucerError
from perducer_core.evaluation.scoring import COLUMNS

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


def read_result(project: Project, run: Run, revision: str) -> Result | Failure:
    try:
        return _read(project, run, revision)
    except PerDucerError as error:
        return Failure(f"{error} To run it again, first `dvc exp remove {run.name}`.")


def _read(project: Project, run: Run, revision: str) -> Result:
    stages = yaml.safe_load(project.show(revision, "dvc.lock"))["stages"].values()
    files = [file for stage in stages for file in (*stage.get("deps", []), *stage.get("outs", []))]
    hashes = {file["path"]: file["md5"] for file in files}
    data = {folder: hashes.get(folder, "") for folder in raw_folders(run.settings)}
    settings = resolve(yaml.safe_load(project.show(revision, PARAMS)))
    if experiment_name(settings, code=project.code_at(revision), data=data) != run.name:
        raise PerDucerError("its parameters, code or raw data changed while it waited to run.")

    def cached(name: str) -> Path:
        md5 = hashes.get(f"{_RESULTS}/{name}")
        if md5 and (path := Path(project.repo.cache.local.oid_to_path(md5))).is_file():
            return path
        raise PerDucerError(f"its {name} is not in DVC's cache.")

    scores = pl.read_parquet(cached("scores.parquet"), columns=["system", *_QUERY, *COLUMNS], glob=False)
    return Result(
        revision=revision,
        data=data,
        metrics=json.loads(project.show(revision, f"{_RESULTS}/metrics.json")),
        details=json.loads(cached("details.json").read_bytes()),
        counts=json.loads(cached("counts.json").read_bytes()),
        scores=scores.filter(system=SYSTEM).drop("system").sort("query_id"),
    )
