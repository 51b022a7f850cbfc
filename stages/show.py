"""Not a stage: prints the last run's results, with one article's summaries for three readers."""

import json

import polars as pl

from perducer_core import tables
from perducer_core.evaluation.experiment import SCORES
from perducer_core.evaluation.showcase import SHOWN, showcase
from perducer_core.evaluation.terminal import results_table
from perducer_core.settings import Settings
from stages import project


def main(settings: Settings) -> None:
    print(f"\n{settings.dataset}, {settings.evaluate_on} queries, summarized by {settings.summarizer}\n")
    print(results_table(json.loads((project.RESULTS / "metrics.json").read_bytes())), end="\n\n")
    shown = pl.Schema({name: SCORES[name] for name in SHOWN})  # An earlier release stored fewer measures.
    print(showcase(tables.read_table(project.RESULTS / "scores.parquet", shown), project.read_documents()))
    if settings.dataset == "sample":
        print("\nThe sample is model-written, with simulated readers: it shows only that the pipeline works.")


if __name__ == "__main__":
    project.run(main)
