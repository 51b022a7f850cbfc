"""`perducer compare`: two experiments, commits or the workspace, with intervals on what changed."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from perducer_core.cli.dvc import recorded_parameters
from perducer_core.cli.printing import note, print_line
from perducer_core.core import paths
from perducer_core.core.errors import PerDucerError

if TYPE_CHECKING:
    from perducer_core.evaluation.report.comparison import StoredRun

WORKSPACE = "workspace"


def compare(
    a: Annotated[str, typer.Argument(metavar="A", help="An experiment's name, a commit, or `workspace`.")],
    b: Annotated[str, typer.Argument(metavar="B", help="Another.")] = WORKSPACE,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the figures as CSV too.")] = None,
    latex: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write them as a LaTeX table too.")
    ] = None,
) -> None:
    """Show the parameters in which two runs differ, and B minus A in the main figures, with 95% intervals.

    The differences are paired by query. `dvc exp list` gives the experiments' names.
    """
    import polars as pl

    from perducer_core.cli.ablation_tables import tabular
    from perducer_core.core.files import write_text
    from perducer_core.evaluation.report.comparison import changed_parameters, differences
    from perducer_core.evaluation.report.terminal import align

    first, second = _read(a), _read(b)
    found, notes = differences(first, second)
    if not found:
        raise PerDucerError(
            f"{a} and {b} share no figure: one has written summaries, and the other only clicks."
        )
    changed = [[key, *map(_spelled, values)] for key, *values in changed_parameters(first, second)]
    grid = [["figure", a, b, "difference", "95% interval"]]
    for figure, *means, difference, low, high in found:
        interval = "-" if low is None else f"[{low:+.4f}, {high:+.4f}]"
        levels = ("-" if each is None else f"{each:.4f}" for each in means)
        grid.append([figure, *levels, "-" if difference is None else f"{difference:+.4f}", interval])
    parameters = align([["parameter", a, b], *changed]) if changed else "The parameters are the same."
    for line in f"{parameters}\n\n{align(grid)}".splitlines():
        print_line(line)
    clear = [each.figure for each in found if (each.low or 0) > 0 or (each.high or 0) < 0]
    if any(each.low is not None for each in found):
        verdict = f"The interval excludes zero for {', '.join(clear)}."
        typer.echo(f"\n{verdict if clear else 'No difference is clear: every interval includes zero.'}")
    for each in notes:
        note(each)
    if csv:
        rows = pl.DataFrame(
            [each._asdict() | {"run_a": a, "run_b": b} for each in found], infer_schema_length=None
        )
        write_text(csv, rows.write_csv(float_precision=5))
    if latex:
        write_text(latex, tabular(grid) + "\n")


def _read(name: str) -> "StoredRun":
    """The parameters are those of dvc.lock, since params.yaml may have changed after the run."""
    import polars as pl
    from dvc.api import DVCFileSystem
    from dvc.exceptions import DvcException

    from perducer_core.core.settings import parse_yaml
    from perducer_core.evaluation.report.comparison import StoredRun

    files = None
    if name != WORKSPACE:
        try:
            files = DVCFileSystem(rev=name)
            files.ls("/")  # It looks the revision up only when first used.
        except DvcException as error:
            raise PerDucerError(
                f"{name} is not one experiment or commit of this project. `dvc exp list -A` names them."
            ) from error

    def read(path: Path) -> bytes | None:
        try:
            return files.read_bytes(path.as_posix()) if files else path.read_bytes()
        except (DvcException, OSError):
            return None

    lock, metrics = read(Path("dvc.lock")), read(paths.RESULTS / "metrics.json")
    if not (lock and metrics):
        raise PerDucerError(f"{name} has no finished run. Run it with `dvc exp run`.")
    tables = (read(path) for path in (paths.RESULTS / "scores.parquet", paths.CLICK_SCORES))
    scores, click_scores = (pl.read_parquet(each) if each else None for each in tables)
    stages = parse_yaml(lock)["stages"]
    listed = recorded_parameters([stages.get("evaluate", {})])
    ran = {each for key in ("compare", "rivals", "outside") for each in listed.get(key, ())}
    # dvc.lock keeps the stage of a baseline that is no longer listed.
    current = (
        each
        for name, each in stages.items()
        if not name.startswith(("compare@", "rival@", "outside@")) or name.partition("@")[2] in ran
    )
    parameters = dict(_flat(recorded_parameters(current)))
    return StoredRun(name, parameters, json.loads(metrics), scores, click_scores)


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        yield from _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else [(f"{prefix}{key}", value)]


def _spelled(value: object) -> str:
    return "-" if value is None else value if isinstance(value, str) else json.dumps(value, default=str)
