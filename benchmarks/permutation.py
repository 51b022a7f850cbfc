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

from perducer_core.errors import plain_errors
from perducer_core.evaluation import controls
from perducer_core.evaluation.keyphrases import keyphrase_figures
from perducer_core.evaluation.panel import Panel
from perducer_core.evaluation.scoring import rounded
from perducer_core.graph.queries import with_histories
from perducer_core.graph.trajectory import read_trajectories
from perducer_core.inducer.queries import rank_all
from perducer_core.settings import Settings, load_settings
from perducer_core.task import Task
from stages import augment, build_uig, build_vocab, folds, project, seed, train


def measure(settings: Settings) -> dict[str, float]:
    with contextlib.redirect_stdout(sys.stderr):
        for stage in (build_uig, augment, seed, build_vocab, train):
            stage.main(settings)
    task, panel = Task.read(project.TASK), Panel(project.read_queries("test"))
    queries = with_histories(panel.queries, read_trajectories(project.HISTORIES))
    ranked = panel.queries.join(
        rank_all(queries, folds.read_inducer(settings)), "query_id", maintain_order="left"
    )
    return keyphrase_figures(
        panel,
        ranked["keyphrases"].to_list(),
        ranked["generic"].to_list(),
        controls.swapped_rows(panel, seed=settings.seed),
        n=task.precision_words,
        language=task.language,
        seed=settings.seed,
    )


def main(
    dataset: str, seeds: Annotated[int, typer.Option(help="Run the seeds from 0 up to this.")] = 20
) -> None:
    with plain_errors():
        settings, raw = load_settings(Path("params.yaml")), project.RAW.resolve()
        permuted = settings.for_dataset(dataset).model_copy(update={"permute_readers": True})
        changes = {"dataset": dataset, "test_dataset": "none", "datasets": {dataset: permuted}}
        false_alarms = 0
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            project.RAW.parent.mkdir()
            project.RAW.symlink_to(raw)
            for number in range(seeds):
                figures = measure(settings.model_copy(update=changes | {"seed": number}))
                false_alarms += not figures["gain_low"] <= 0 <= figures["gain_high"]
                print(json.dumps({"seed": number, **rounded(figures)}), flush=True)
    print(json.dumps({"dataset": dataset, "seeds": seeds, "intervals_excluding_zero": false_alarms}))


if __name__ == "__main__":
    typer.run(main)
