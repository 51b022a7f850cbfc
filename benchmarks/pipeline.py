"""`dvc repro` with empty caches, stage by stage, beside another commit or on ten times the data.

    python -m benchmarks pipeline --against b1a2d31 --then k=15
    python -m benchmarks pipeline --against b1a2d31 --data MIND --set summarizer=extractive
    python -m benchmarks pipeline --times 10 --data MIND --set summarizer=extractive

Each side runs in a temporary copy of its commit, with the installed packages. Models must be downloaded
already. `ratio` is the other side's time over this checkout's.
"""

import argparse
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import NamedTuple

import psutil
from ruamel.yaml import YAML

from benchmarks.harness import report, require
from perducer_core.core.parallel import usable_cores

ROOT = Path(__file__).resolve().parent.parent


class Run(NamedTuple):
    seconds: dict[str, float]  # by stage; DVC's own work after a stage counts with it
    peak_gb: dict[str, float]  # of DVC, the stage and its workers together


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "pipeline", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    other = parser.add_mutually_exclusive_group()
    other.add_argument("--against", metavar="COMMIT")
    other.add_argument("--times", type=int, help="copies of --data, which must be in MIND's layout")
    parser.add_argument("--data", type=Path, metavar="FOLDER", help="in place of the sample")
    parser.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE", help="changes to params.yaml")
    parser.add_argument("--until", metavar="STAGE", help="the last to run")
    parser.add_argument("--then", metavar="KEY=VALUE", help="an experiment to time after the run")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="to copy each side's results to")
    options = parser.parse_args(arguments)
    if options.times and not (options.data and (options.data / "behaviors.tsv").is_file()):
        parser.error("--times needs --data with MIND's news.tsv and behaviors.tsv")

    sides = {"ours": (None, 1)}
    if options.against or options.times:
        sides[options.against or f"{options.times} times"] = (options.against, options.times or 1)
    runs, figures = {}, {}
    for name, (commit, times) in sides.items():
        with tempfile.TemporaryDirectory() as scratch:
            project = Path(scratch) / "project"
            lay_out(project, ["dataset=timed", *options.set] if options.data else options.set, commit=commit)
            if times > 1:
                multiply_mind(options.data, project / "data/raw/timed", times)
            elif options.data:
                shutil.copytree(options.data, project / "data/raw/timed")
            runs[name] = run_dvc(project, "repro", *filter(None, [options.until]))
            print_stages(name, runs[name])
            if options.keep:
                shutil.copytree(project / "data/results", options.keep / name, dirs_exist_ok=True)
            if options.then:
                then = run_dvc(project, "exp", "run", "-S", options.then)
                figures[f"then_seconds_{name}"] = sum(then.seconds.values())
    ours, *others = (sum(run.seconds.values()) for run in runs.values())
    figures |= {"seconds": ours, "peak_gb": max(runs["ours"].peak_gb.values())}
    for theirs in others:
        figures |= {"other_seconds": theirs, "ratio": theirs / ours}
    report("pipeline", cores=usable_cores(), **figures)


def print_stages(name: str, run: Run) -> None:
    print(f"\n{name}")
    for stage, seconds in run.seconds.items():
        print(f"{stage:18}{seconds:8.1f} s{run.peak_gb[stage]:7.2f} GB", flush=True)


def lay_out(project: Path, changes: Sequence[str], *, commit: str | None = None) -> None:
    """A new repository with the commit's files, or else this checkout's, and the changed parameters."""

    def git(folder: Path, *arguments: str) -> str:
        identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@localhost"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=folder, text=True).strip()

    archive = project.with_suffix(".zip")
    git(ROOT, "archive", "--output", str(archive), commit or git(ROOT, "stash", "create") or "HEAD")
    shutil.unpack_archive(archive, project)
    yaml = YAML()
    params = yaml.load(project / "params.yaml")
    for key, _, value in (each.partition("=") for each in changes):
        *sections, last = key.split(".")
        section = params
        for each in sections:
            section = section.setdefault(each, {})
        section[last] = yaml.load(value)
    yaml.dump(params, project / "params.yaml")
    for command in (["init", "--quiet"], ["add", "."], ["commit", "--quiet", "--message", "Start"]):
        git(project, *command)


def multiply_mind(source: Path, target: Path, times: int) -> None:
    """Each copy has its own readers and articles, and every sentence differs, so no cache hides the work."""
    target.mkdir(parents=True)
    for name in ("news.tsv", "behaviors.tsv"):
        lines = (source / name).read_text(encoding="utf-8").splitlines()
        with (target / name).open("w", encoding="utf-8") as file:
            for copy in range(times):
                for number, line in enumerate(lines):
                    cells = re.sub(r"\b([NU]\d+)\b", rf"\g<1>0{copy}", line).split("\t")
                    if name == "behaviors.tsv":
                        cells[0] = str(copy * len(lines) + number + 1)
                    elif copy:
                        cells[3:5] = (
                            re.sub(r"(^|[.?!] )(\S+)", rf"\1\2 {copy}", each) for each in cells[3:5]
                        )
                    print(*cells, sep="\t", file=file)


def run_dvc(project: Path, *arguments: str) -> Run:
    settings = {
        "PERDUCER_CACHE": str(project.parent / "cache"),
        "PYTHONUNBUFFERED": "1",
        "DVC_NO_ANALYTICS": "1",
    }
    run, stage, printed = Run(defaultdict(float), defaultdict(float)), "dvc", []

    def watch() -> None:
        while child.poll() is None:
            with suppress(psutil.Error):  # A process can end between being listed and being asked.
                held = sum(each.memory_info().rss for each in [child, *child.children(recursive=True)])
                run.peak_gb[stage] = max(run.peak_gb[stage], held / 1e9)
            time.sleep(0.25)

    since = time.perf_counter()
    with psutil.Popen(
        ["dvc", *arguments],
        cwd=project,
        env=os.environ | settings,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as child:
        Thread(target=watch, daemon=True).start()
        for line in child.stdout:
            printed.append(line)
            run.seconds[stage] -= since - (since := time.perf_counter())
            if started := re.match(r"Running stage '(\w+)", line):
                stage = started[1]
    require(child.returncode == 0, f"dvc {arguments[0]} failed:\n{''.join(printed[-20:])}")
    return run
