"""`perducer ablate` from start to end: plan, run, read and write."""

import sys
from collections.abc import Sequence
from pathlib import Path

from perducer_core.ablations import figures, provenance
from perducer_core.ablations.plan import Planner, Run, Table, distinct, in_order, parse_seeds
from perducer_core.ablations.project import Project
from perducer_core.ablations.render import Sheet
from perducer_core.ablations.results import Failure, Outcomes, Result, read_result
from perducer_core.ablations.runner import run_experiments
from perducer_core.errors import PerDucerError
from perducer_core.files import write_json, write_text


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
    with project.repo:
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
            provenance.read_records(out / "provenance.json")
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
    record = provenance.record(project, table, outcomes)
    sheet = Sheet(table, figures.lines(table, outcomes), list(dict.fromkeys(notes)), record["signature"])
    print(sheet.markdown())
    write_text(out / f"{table.name}.csv", sheet.csv())
    write_text(out / f"{table.name}.tex", sheet.latex())
    path = out / "provenance.json"
    write_json(path, provenance.read_records(path) | {table.name: record})


def _raise_failures(runs: list[Run], outcomes: Outcomes) -> None:
    failed = [f"{run}: {each.reason}" for run in runs if isinstance(each := outcomes[run.name], Failure)]
    if failed:
        raise PerDucerError("\n".join([f"{len(failed)} of {len(runs)} runs failed.", *failed]))
