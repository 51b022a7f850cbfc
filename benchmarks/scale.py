"""How each stage grows with ten times the data, on invented logs in PENS's layout.

    python -m benchmarks scale --set summarizer=extractive
    python -m benchmarks scale --full

`ratio` is the largest growth in any stage's time or memory.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import report
from benchmarks.pens_logs import Shape, write_logs
from benchmarks.pipeline import Run, lay_out, print_stages, run_dvc
from perducer_core.core.parallel import usable_cores

FACTOR = 10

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
    "small": (SMALL, ["datasets.timed.split=document"]),  # PENS's protocol needs over 50 articles.
    "pens": (Shape().times(0.01), []),
}


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        "scale", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--stages", nargs="+", default=[], help="those that they need run too")
    parser.add_argument("--logs", choices=LOGS, default="small", help="`pens` has its lengths and protocol")
    parser.add_argument("--size", type=float, default=1, help="multiplies both runs' articles and readers")
    parser.add_argument("--set", nargs="+", default=[], metavar="KEY=VALUE", help="changes to params.yaml")
    parser.add_argument("--full", action="store_true", help="only build_uig, once, on 2.3 GB as in PENS")
    options = parser.parse_args(arguments)
    if options.size <= 0 or not all("=" in each for each in options.set):
        parser.error("--size must be above 0, and --set takes KEY=VALUE")

    if options.full:
        seconds, peak_gb = (each["build_uig"] for each in measure(Shape(), ["build_uig"], options.set))
        report("scale", cores=usable_cores(), seconds=seconds, peak_gb=peak_gb)
        return

    shape, changes = LOGS[options.logs]
    sizes = (options.size, options.size * FACTOR)
    small, large = (measure(shape.times(each), options.stages, changes + options.set) for each in sizes)
    growth = {
        stage: max(after[stage] / before[stage] for before, after in zip(small, large, strict=True))
        for stage in small.peak_gb
        if small.peak_gb[stage]
    }
    worst = max(growth, key=growth.__getitem__)
    report("scale", cores=usable_cores(), factor=FACTOR, worst_stage=worst, ratio=growth[worst])


def measure(shape: Shape, stages: Sequence[str], changes: Sequence[str]) -> Run:
    with TemporaryDirectory() as scratch:
        project = Path(scratch) / "project"
        lay_out(project, ["dataset=timed", *changes])
        write_logs(project / "data/raw/timed", shape)
        run = run_dvc(project, "repro", *stages)
    print_stages(str(shape), run)
    return run
