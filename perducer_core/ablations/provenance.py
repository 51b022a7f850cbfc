"""Where a table's figures came from: in full for provenance.json, and as a one-line signature."""

import json
from pathlib import Path
from typing import Any

from perducer_core import __version__, pretrained
from perducer_core.ablations.parameters import models
from perducer_core.ablations.plan import Row, Run, Table
from perducer_core.ablations.project import Project
from perducer_core.ablations.results import Outcomes, Result
from perducer_core.errors import PerDucerError
from perducer_core.seeds import digest

Record = dict[str, Any]

_SHORT = 7


def read_records(path: Path) -> dict[str, Record]:
    """The records of the tables that earlier calls left in the folder, by ablation."""
    try:
        records = json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError:
        records = None
    if not isinstance(records, dict):
        raise PerDucerError(f"{path} is not a JSON object. Delete it, or choose another folder with --out.")
    return records


def record(project: Project, table: Table, outcomes: Outcomes) -> Record:
    done = [(run, result) for run in table.runs if isinstance(result := outcomes[run.name], Result)]
    found = {
        "version": __version__,
        "commit": project.commit,
        "code": project.code,
        "code_is_committed": project.code == project.code_at(project.commit),
        "seeds": sorted({run.settings.seed for run in table.runs}),
        "data": {folder: md5 for _, result in done for folder, md5 in result.data.items()},
        "models": {
            name: _revision(name) for name in sorted({m for run, _ in done for m in models(run.settings)})
        },
        "runs": [_run_record(row, run, outcomes) for row in table.rows for run in row.runs],
    }
    return {"signature": _signature(found), **found}


def _run_record(row: Row, run: Run, outcomes: Outcomes) -> Record:
    outcome = outcomes[run.name]
    common = {"row": row.variant.label, "experiment": run.name, "overrides": list(run.overrides)}
    if not isinstance(outcome, Result):
        return common | {"failure": outcome.reason}
    return common | {"revision": outcome.revision, "metric_settings": outcome.details["settings"]}


def _revision(model: str) -> str | None:
    try:
        return pretrained.revision(model)
    except PerDucerError:
        return None  # Results outlive their models, and come from other machines by `dvc exp pull`.


def _signature(found: Record) -> str:
    def versions(hashes: dict[str, str | None]) -> str:
        return ",".join(
            f"{Path(name).name}@{(known or 'unknown')[:_SHORT]}" for name, known in hashes.items()
        )

    metrics = {digest(run["metric_settings"] | {"seed": None}) for run in found["runs"] if "revision" in run}
    parts = {
        "commit": found["commit"][:_SHORT] + ("" if found["code_is_committed"] else "+edits"),
        "seeds": ",".join(map(str, found["seeds"])),
        "runs": digest([run["experiment"] for run in found["runs"]])[:_SHORT],
        "data": versions(found["data"]),
        "models": versions(found["models"]),
        "metrics": ",".join(each[:_SHORT] for each in sorted(metrics)),
    }
    return " ".join(f"{key}:{value}" for key, value in parts.items() if value)
