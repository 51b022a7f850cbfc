"""How each stage's time and memory grow when its input grows tenfold.

    python -m benchmarks scale                                 # every stage, on small logs
    python -m benchmarks scale --logs pens --stages build_uig  # a hundredth of PENS, then a tenth
    python -m benchmarks scale --full                          # build_uig on all of PENS

Each stage is a process of its own, as under DVC, in a temporary project whose cache starts empty. `ratio` is
the worst growth of any stage's wall time, processor time or memory: at most 10, if none outgrows its input.
With --full it is the larger share used of the targets, 3 minutes and 6 GB: at most 1, if both are met.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import asdict
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import psutil
import yaml

from benchmarks.harness import report, require
from benchmarks.pens_logs import Shape, write_logs
from perducer_core.runtime.parallel import usable_cores

ROOT = Path(__file__).resolve().parent.parent
FACTOR = 10
TARGET_SECONDS, TARGET_GB = 180, 6

# In running order, each with the stages whose files it reads.
NEEDS = {
    "build_uig": [],
    "augment": ["build_uig"],
    "seed": ["augment"],
    "build_vocab": ["augment"],
    "train": ["seed", "build_vocab"],
    "infer_keyphrases": ["train"],
    "write_variants": ["augment"],
    "generate": ["infer_keyphrases", "write_variants"],
    "evaluate": ["generate"],
}
CONTROLS = ("generic", "plain", "oracle", "swapped")

# Ten times this keeps the stages that run a pretrained model to a minute or so each, on two cores.
SMALL = Shape(
    articles=10,
    impressions=24,
    users=20,
    test_users=4,
    test_articles=10,
    words=250,
    history=8,
    skips=4,
    headlines=6,
)
LOGS = {
    "small": (SMALL, {"datasets.logs.split": "document"}),  # PENS's protocol needs over 50 articles.
    "pens": (Shape().times(0.01), {}),
}


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    peak_gb: float  # of the stage and its workers together


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "scale", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "--stages", nargs="+", choices=NEEDS, default=list(NEEDS), help="those that they need run too"
    )
    parser.add_argument(
        "--logs", choices=LOGS, default="small", help="`pens` has its lengths and its protocol"
    )
    parser.add_argument(
        "--size", type=float, default=1, help="multiplies the articles and readers of both runs"
    )
    parser.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE", help="changes to params.yaml")
    parser.add_argument(
        "--full", action="store_true", help="only build_uig, once, at PENS's size (2.3 GB of files)"
    )
    options = parser.parse_args(arguments)
    if options.size <= 0 or not all("=" in each for each in options.set):
        parser.error("--size must be above 0, and --set takes KEY=VALUE")
    changes = {key: yaml.safe_load(value) for key, value in (each.split("=", 1) for each in options.set)}

    if options.full:
        cost = measure(Shape(), ["build_uig"], changes)["build_uig"]
        ratio = max(cost.seconds / TARGET_SECONDS, cost.peak_gb / TARGET_GB)
        report("scale", cores=usable_cores(), **cost._asdict(), ratio=ratio)
        return

    shape, own_changes = LOGS[options.logs]
    shape = shape.times(options.size)
    small, large = (
        measure(each, options.stages, own_changes | changes) for each in (shape, shape.times(FACTOR))
    )
    growth = {
        stage: Cost(*(b / a for a, b in zip(small[stage], large[stage], strict=True))) for stage in small
    }
    print("\nGrowth")
    for stage, cost in growth.items():
        print(_row(stage, cost, units="xxx"))
    worst = max(growth, key=lambda stage: max(growth[stage]))
    report("scale", cores=usable_cores(), factor=FACTOR, worst_stage=worst, ratio=max(growth[worst]))


def measure(shape: Shape, stages: Sequence[str], changes: Mapping[str, object]) -> dict[str, Cost]:
    """The cost of each of `stages` on logs of this shape. Each is printed as it ends."""
    print(f"\nLogs: {json.dumps(asdict(shape))}\nChanges to params.yaml: {json.dumps(changes)}", flush=True)
    costs = {}
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch)
        shutil.copytree(ROOT / "prompts", project / "prompts")
        # A child's peak memory starts at its parent's, so this process must stay small.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            pool.submit(write_logs, project / "data/raw/logs", shape).result()
        for stage in with_needs(stages):
            if stage == "evaluate":  # It reads the controls' summaries too, which need not be good ones.
                _write_params(project, {**changes, "summarizer": "extractive"})
                for system in CONTROLS:
                    run(project, "-m", "stages.generate", system)
            _write_params(project, changes)
            cost = run(project, "-m", f"stages.{stage}", *(["perducer"] if stage == "generate" else []))
            if stage == "build_uig":
                counts = json.loads((project / "data/results/counts.json").read_text(encoding="utf-8"))
                print(
                    f"Graph: {json.dumps(counts['logs'])}\n{'':18}{'wall':>11}{'processor':>11}{'memory':>11}"
                )
            if stage in stages:
                costs[stage] = cost
                print(_row(stage, cost, units=["s", "s", "GB"]), flush=True)
    return costs


def with_needs(stages: Sequence[str]) -> list[str]:
    wanted = set(stages)
    for stage in reversed(NEEDS):
        if stage in wanted:
            wanted.update(NEEDS[stage])
    return [stage for stage in NEEDS if stage in wanted]


def run(project: Path, *arguments: str) -> Cost:
    """Run Python in the project. What it prints is shown only if it fails."""
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PERDUCER_CACHE": str(project / "cache")}
    log, start, peak = project / "stage.log", time.perf_counter(), 0
    with (
        log.open("wb") as output,
        subprocess.Popen(
            [sys.executable, *arguments], cwd=project, env=environment, stdout=output, stderr=output
        ) as child,
    ):
        family = psutil.Process(child.pid)
        while not (ended := os.wait4(child.pid, os.WNOHANG))[0]:
            with suppress(psutil.Error):  # A process can end between being listed and being asked.
                peak = max(
                    peak, sum(each.memory_info().rss for each in [family, *family.children(recursive=True)])
                )
            time.sleep(0.1)
        seconds, (_, status, usage) = time.perf_counter() - start, ended
    require(status == 0, f"{' '.join(arguments)} failed:\n{log.read_text('utf-8', 'replace')[-2000:]}")
    # Sampling sees the workers together, and the kernel's own record misses no brief peak.
    peak = max(peak, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
    return Cost(seconds, usage.ru_utime + usage.ru_stime, peak / 1e9)


def _write_params(project: Path, changes: Mapping[str, object]) -> None:
    params = yaml.safe_load((ROOT / "params.yaml").read_text(encoding="utf-8"))
    for key, value in {"dataset": "logs", "test_dataset": "none", **changes}.items():
        *sections, name = key.split(".")
        section = params
        for each in sections:
            section = section.setdefault(each, {})
        section[name] = value
    (project / "params.yaml").write_text(yaml.safe_dump(params), encoding="utf-8")


def _row(stage: str, cost: Cost, *, units: Sequence[str]) -> str:
    return f"{stage:18}" + "".join(
        f"{f'{value:.2f} {unit}':>11}" for value, unit in zip(cost, units, strict=True)
    )
