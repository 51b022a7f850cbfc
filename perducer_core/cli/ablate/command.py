"""`perducer ablate` from start to end: plan, run, read and write."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from perducer_core import __version__
from perducer_core.cli.ablate.experiments import Failure, Outcomes, Result, read_result, run_experiments
from perducer_core.cli.ablate.parameters import models
from perducer_core.cli.ablate.plan import Planner, Row, Run, Table, distinct, in_order, parse_seeds
from perducer_core.cli.ablate.project import Project
from perducer_core.cli.ablate.tables import RenderedTable, lines
from perducer_core.core.errors import PerDucerError
from perducer_core.core.files import write_json, write_text
from perducer_core.core.hashing import digest
from perducer_core.runtime import pretrained

_SHORT = 7


def ablate(
    names: Sequence[str],
    *,
    seeds: str | None,
    overrides: Sequence[str],
    source: str,
    jobs: int,
    out: Path,
    dry_run: bool,
) -> None:
    """Run in the working directory. Tables go to standard output, and progress to standard error."""
    project = Project(Path.cwd())
    planner = Planner(project, overrides, seeds=() if seeds is None else parse_seeds(seeds))
    tables, notes = planner.tables(names, source=source)
    for note in notes:
        _say(f"note: {note}")
    runs = distinct(run for table in tables for run in table.runs)
    _say(f"runs: {len(runs)}, of which finished: {sum(run.name in project.finished() for run in runs)}")
    if dry_run:
        _print_plan(project, tables, runs)
    elif tables:
        # A bad folder should stop us before the long wait.
        out.mkdir(parents=True, exist_ok=True)
        read_records(out / "provenance.json")
        outcomes = _outcomes(project, runs, jobs)
        for table in tables:
            _write(project, table, outcomes, out)
        _say(f"wrote CSV, LaTeX and provenance.json to {out}")
        _raise_failures(runs, outcomes)


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _print_plan(project: Project, tables: list[Table], runs: list[Run]) -> None:
    finished = project.finished()
    training, reusing = in_order(run for run in runs if run.name not in finished)
    for run in [*(run for run in runs if run.name in finished), *training, *reusing]:
        users = ", ".join(table.name for table in tables if run.name in {each.name for each in table.runs})
        print(f"{'finished' if run.name in finished else 'to run':8}  {run}  for {users}")
    for table in tables:
        for note in table.notes:
            _say(f"note: {table.name}: {note}")


def _outcomes(project: Project, runs: list[Run], jobs: int) -> Outcomes:
    logs = run_experiments(project, runs, jobs=jobs, say=_say)
    project = Project(project.root)  # It hashes the raw data anew, in case that changed meanwhile.
    finished = project.finished()
    return {
        run.name: read_result(project, run, finished[run.name])
        if run.name in finished
        else Failure(f"see {logs[run.name]}")
        for run in runs
    }


def _write(project: Project, table: Table, outcomes: Outcomes, out: Path) -> None:
    notes: list[str] = []
    for run in table.runs:
        outcome = outcomes[run.name]
        details = outcome.details if isinstance(outcome, Result) else {"notes": [f"{run} failed."]}
        notes += [*details["notes"], *details.get("caveats", ())]
    entry = record(project, table, outcomes)
    sheet = RenderedTable(table, lines(table, outcomes), list(dict.fromkeys(notes)), entry["signature"])
    print(sheet.markdown())
    write_text(out / f"{table.name}.csv", sheet.csv())
    write_text(out / f"{table.name}.tex", sheet.latex())
    path = out / "provenance.json"
    write_json(path, read_records(path) | {table.name: entry})


def _raise_failures(runs: list[Run], outcomes: Outcomes) -> None:
    failed = [f"{run}: {each.reason}" for run in runs if isinstance(each := outcomes[run.name], Failure)]
    if failed:
        raise PerDucerError("\n".join([f"{len(failed)} of {len(runs)} runs failed.", *failed]))


Record = dict[str, Any]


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
