"""Whether the measurement can flatter: how often it finds a gain where none can exist.

    python -m benchmarks.permutation personalsum

For each seed, reader ids are permuted within each document before splitting, and the stages run up to the
keyphrases, in a temporary folder. A 95% interval should exclude zero for about one seed in twenty.
"""

import contextlib
import json
import sys
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from perducer_core.core import paths
from perducer_core.core.errors import plain_errors
from perducer_core.core.settings import Settings, load_settings
from perducer_core.core.task import Task
from perducer_core.evaluation.metrics import personalization
from perducer_core.evaluation.metrics.personalization import QueryGroups, keyphrase_figures
from perducer_core.evaluation.metrics.scoring import rounded
from perducer_core.graph.queries import read_queries, with_histories
from perducer_core.graph.trajectory import read_trajectories
from perducer_core.inducer.queries import rank_all, read_inducer
from stages import augment, build_uig, build_vocab, seed, train


def measure(settings: Settings) -> dict[str, float]:
    with contextlib.redirect_stdout(sys.stderr):
        for stage in (build_uig, augment, seed, build_vocab, train):
            stage.main(settings)
    task, groups = Task.read(paths.TASK), QueryGroups(read_queries("test"))
    queries = with_histories(groups.queries, read_trajectories(paths.HISTORIES))
    ranked = groups.queries.join(rank_all(queries, read_inducer(settings)), "query_id", maintain_order="left")
    return keyphrase_figures(
        groups,
        ranked["keyphrases"].to_list(),
        ranked["generic"].to_list(),
        ranked["keyphrases"][personalization.swapped_rows(groups, seed=settings.seed)].to_list(),
        n=task.precision_words,
        language=task.language,
        seed=settings.seed,
    )[0]


def main(
    dataset: str, seeds: Annotated[int, typer.Option(help="Run the seeds from 0 up to this.")] = 20
) -> None:
    with plain_errors():
        settings, raw = load_settings(Path("params.yaml")), paths.RAW.resolve()
        permuted = settings.for_dataset(dataset).model_copy(update={"permute_readers": True})
        changes = {"dataset": dataset, "test_dataset": "none", "datasets": {dataset: permuted}}
        false_alarms = 0
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            paths.RAW.parent.mkdir()
            paths.RAW.symlink_to(raw)
            for number in range(seeds):
                figures = measure(settings.model_copy(update=changes | {"seed": number}))
                false_alarms += not figures["gain_low"] <= 0 <= figures["gain_high"]
                print(json.dumps({"seed": number, **rounded(figures)}), flush=True)
    print(json.dumps({"dataset": dataset, "seeds": seeds, "intervals_excluding_zero": false_alarms}))


if __name__ == "__main__":
    typer.run(main)
