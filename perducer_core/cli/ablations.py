"""`perducer ablate`: each row of an ablation is a set of overrides, which DVC runs as an experiment.

Every call hands DVC every row. Its run cache skips the stages that have finished and whose inputs are
unchanged, so an interrupted call resumes, and no result is stale.
"""

import json
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from perducer_core.cli.ablation_tables import (
    Published,
    Result,
    Row,
    Run,
    Table,
    decodes,
    models,
    read_provenance,
    read_result,
    tested_on,
    write_table,
)
from perducer_core.cli.dvc import require_project, run_dvc, with_overrides
from perducer_core.cli.printing import note
from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import digest
from perducer_core.core.parallel import usable_cores
from perducer_core.core.paths import PARAMS, RAW
from perducer_core.core.settings import Settings
from perducer_core.graph.build import crossed_settings

_PERDUCER = (0.348, 0.134, 0.324)  # The paper's whole system, which every one of its tables repeats.
_BASELINES = ("compare", "rivals", "outside")
_CODE = ("dvc.yaml", "perducer_core", "stages", "prompts", "extensions")
_LOGS = Path(".dvc/tmp/ablate")


def catalogue(current: Settings, *, source: str) -> dict[str, Table]:
    """The ablations, with the paper's figures. `source` is the data set that `cross_domain` trains on."""

    def varying(key: str, published: Mapping[Any, Published | None], **fixed: object) -> list[Row]:
        """A row for each value, and for the user's own if that is another."""
        values = dict.fromkeys([*published, getattr(current, key)])
        return [Row(str(value), {key: value, **fixed}, published.get(value)) for value in values]

    encoders = {
        "b_rnn": (0.215, 0.092, 0.108),
        "d_ema": (0.321, 0.114, 0.311),
        "c_ema": (0.325, 0.124, 0.316),
    }
    encoder = varying("encoder", {**encoders, "c_mega": _PERDUCER, "stateless": None, "none": None})
    k = varying("k", {5: (0.077, 0.048, 0.055), 10: _PERDUCER, 15: (0.318, 0.123, 0.295)})
    target = tested_on(current)
    domains = [
        Row(target, {"dataset": target, "test_dataset": "none"}, _PERDUCER),
        Row(source, {"dataset": source, "test_dataset": target}, (0.262, 0.099, 0.244)),
    ]
    seeding = varying("seeding", {"promptrank": _PERDUCER, "sbert": (0.244, 0.093, 0.241)})
    rollout = varying("rollout", {"fixed": None, "generated": _PERDUCER, "gold": (0.710, 0.543, 0.627)})
    temperatures = {0.2: _PERDUCER, 0.5: (0.318, 0.117, 0.304), 0.8: (0.266, 0.080, 0.210)}
    lengths = [
        Row("first third", {"rollout": "generated"}, (0.354, 0.137, 0.331), Fraction(1, 3)),
        Row("two thirds", {"rollout": "generated"}, (0.343, 0.132, 0.317), Fraction(2, 3)),
        Row("all", {"rollout": "generated"}, _PERDUCER),
    ]
    history = varying("history", {"full": _PERDUCER, "clicks_only": (0.292, 0.108, 0.285)})
    augmentations = [
        Row("none", {"augment.shuffle": False, "augment.perturb": False}),
        Row("shuffle only", {"augment.shuffle": True, "augment.perturb": False}),
        Row("both", {"augment.shuffle": True, "augment.perturb": True}),
    ]
    tables = [
        Table("encoder", "History encoder", 1, encoder),
        Table("k", "Cues for each summary", 3, k),
        Table("cross_domain", "Training data", 4, domains),
        Table("seeding", "Node embeddings", 12, seeding),
        Table("rollout", "What joins the history after a query", 12, rollout),
        Table(
            "temperature", "Sampling temperature", 13, varying("temperature", temperatures, writing="direct")
        ),
        Table("rollout_length", "Share of each reader's queries in a generated rollout", 14, lengths),
        Table("history", "History at inference", 15, history),
        Table(
            "decoder", "Keyphrase decoder", None, varying("decoder", {"document": None, "vocabulary": None})
        ),
        Table("augmentation", "Shuffling and perturbation", None, augmentations),
    ]
    return {table.name: table for table in tables}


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
    require_project()
    parameters, commit = PARAMS.read_bytes(), _git("rev-parse", "--verify", "HEAD").strip()
    if new := _git("ls-files", "--others", "--exclude-standard", PARAMS.name, *_CODE).splitlines():
        raise PerDucerError(f"{new[0]} is not in git, so experiments would not see it. `git add` it.")
    tables = plan(names, overrides, seeds=seeds, source=source)
    runs = list({run.name: run for table in tables for run in table.runs}.values())
    if dry_run or not runs:
        for run in runs:
            print(f"{' '.join(run.overrides)}  for {', '.join(t.name for t in tables if run in t.runs)}")
        return

    out.mkdir(parents=True, exist_ok=True)
    read_provenance(out)  # A bad folder should stop us before the long wait.
    edited = bool(_git("status", "--porcelain", *_CODE))
    results = _run_all(runs, first=len(tables[0].rows[0].runs), jobs=jobs)
    inputs = {pair for result in results.values() for pair in result.inputs.items()}
    if PARAMS.read_bytes() != parameters or len(inputs) > len(dict(inputs)):
        raise PerDucerError("the parameters, code or raw data changed between runs. Give the command again.")
    for table in tables:
        write_table(table, results, out, commit=commit, edited=edited)
    print(f"wrote CSV, LaTeX and provenance.json to {out}", file=sys.stderr)
    if failed := [f"{run}: see {_LOGS / run.name}.log" for run in runs if run.name not in results]:
        raise PerDucerError("\n".join([f"{len(failed)} of {len(runs)} runs failed.", *failed]))


def plan(names: Sequence[str], overrides: Sequence[str], *, seeds: str | None, source: str) -> list[Table]:
    """The named ablations, or all, with each row's runs. Equal overrides have equal names."""
    given = _by_key(overrides)
    if seeds is not None and "seed" in given:
        raise PerDucerError("-S seed and --seeds both set the seed. Keep --seeds.")
    listed = [key for key in _BASELINES if getattr(with_overrides(*overrides), key)]
    for key in listed:
        if key in given:
            raise PerDucerError(
                f"-S {given[key]}: the rows are PerDucer's alone. For a baseline, use `dvc exp run`."
            )
        note(f"{PARAMS} lists baselines under `{key}`, which ablations do not run.")
    common = (*overrides, *(f"{key}=[]" for key in listed))
    current = with_overrides(*common)
    if absent := [folder for folder in _raw_folders(current) if not folder.is_dir()]:
        raise PerDucerError(f"{absent[0]}: no such folder. docs/data.md says what to put there.")
    known = catalogue(current, source=source)
    if unknown := [name for name in names if name not in known]:
        raise PerDucerError(f"{unknown[0]!r} is not an ablation. Choose from: {', '.join(known)}.")
    numbers, started = [current.seed] if seeds is None else _seeds(seeds), time.time()

    def with_runs(row: Row) -> Row:
        # DVC compares parameters as written: spelling out what `auto` already means would train again.
        spelled = (_override(key, value) for key, value in row.changes.items())
        needed = [each for each in spelled if with_overrides(*common, each) != current]
        settings, runs = with_overrides(*common, *needed), []
        for seed in numbers:
            own = (*common, *needed, f"seed={seed}")
            name = f"ablate-{digest(own, started)[:12]}"  # DVC refuses a name that an earlier call used.
            runs.append(Run(name, own, settings.model_copy(update={"seed": seed})))
        return replace(row, runs=runs)

    tables = []
    for name in dict.fromkeys(names or known):
        if obstacle := _obstacle(name, current, source):
            note(f"{name} is left out: {obstacle}")
            continue
        rows, notes = [], []
        for row in known[name].rows:
            try:
                rows.append(with_runs(row))
            except PerDucerError as error:
                notes.append(f"{row.label} is left out ({str(error).rstrip('.')}).")
        changed = [_by_key(row.runs[0].overrides[len(common) : -1]) for row in rows]
        overruled = [key for key in given if all(key in each for each in changed)]
        notes += [f"Every row sets {key} itself, so -S {given[key]} does not apply." for key in overruled]
        if name == "cross_domain" and current.for_dataset(tested_on(current)).folds > 1:
            notes.append("A model that crosses domains has no folds, so the rows' queries differ.")
        for each in notes:
            note(f"{name}: {each}")
        tables.append(replace(known[name], rows=rows, notes=notes))
    return tables


def _override(key: str, value: object) -> str:
    is_word = isinstance(value, str) and value.isidentifier()
    return f"{key}={value if is_word else json.dumps(value, ensure_ascii=False)}"


def _by_key(overrides: Sequence[str]) -> dict[str, str]:
    return {override.partition("=")[0].lstrip("+~"): override for override in overrides}


def _seeds(text: str) -> list[int]:
    if not all(part.strip().isdecimal() for part in text.split(",")):
        raise PerDucerError(f"--seeds is {text!r}. Give whole numbers from 0 up, as in --seeds 0,1,2.")
    return sorted(set(map(int, text.split(","))))


def _obstacle(name: str, current: Settings, source: str) -> str | None:
    if name == "temperature" and not decodes(current):
        return f"it means nothing to the {current.summarizer} summarizer."
    if name != "cross_domain":
        return None
    if source in ("none", tested_on(current)):
        return f"--source is {source}; name a data set other than the one that is tested on."
    if not (RAW / source).is_dir():
        return f"{RAW / source} is absent. Add it, or name another data set with --source."
    try:
        crossed_settings(current.model_copy(update={"dataset": source, "test_dataset": tested_on(current)}))
    except PerDucerError as error:
        return str(error)
    return None


def _run_all(runs: Sequence[Run], *, first: int, jobs: int) -> dict[str, Result]:
    """The results of those that finish, by name. The others wait for the `first`, to reuse their stages."""
    _LOGS.mkdir(parents=True, exist_ok=True)
    threads = max(1, usable_cores() // jobs) if jobs > 1 else None
    copies = {run.name: paths_to_copy(run.settings) for run in runs}

    def start(run: Run) -> None:
        options = [f"--name={run.name}", *(f"--set-param={each}" for each in run.overrides)]
        options += [f"--copy-paths={path}" for path in copies[run.name]]
        print(f"running {run}", file=sys.stderr)
        with (_LOGS / f"{run.name}.log").open("w", encoding="utf-8") as log:
            done = run_dvc("--wait-for-lock", "exp", "run", "--temp", *options, log=log, threads=threads)
        if done.returncode:
            print(f"{run.name} failed; see {log.name}", file=sys.stderr)

    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(start, runs[:first]))
        list(pool.map(start, runs[first:]))
    revisions = {run.name: _git("rev-parse", f"--glob=refs/exps/*/{run.name}").strip() for run in runs}
    return {name: read_result(revision) for name, revision in revisions.items() if revision}


def paths_to_copy(settings: Settings) -> list[str]:
    """The data and local models that git would not bring to a run's folder. DVC copies over nothing."""
    local = [
        path for path in map(Path, models(settings)) if not path.is_absolute() and ".." not in path.parts
    ]
    paths = []
    for folder in map(str, filter(Path.is_dir, (*_raw_folders(settings), *local))):
        if _git("ls-files", "--", folder):
            paths += _git("ls-files", "-z", "--others", "--directory", "--", folder).split("\0")[:-1]
        else:
            paths.append(folder)
    return paths


def _raw_folders(settings: Settings) -> list[Path]:
    return sorted({RAW / settings.dataset, RAW / settings.test_dataset})


def _git(*arguments: str) -> str:
    command = ["git", "--literal-pathspecs", *arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if done.returncode:
        raise PerDucerError(
            f"`git {arguments[0]}` failed ({done.stderr.strip()}). "
            "Experiments need a git repository with at least one commit."
        )
    return done.stdout
