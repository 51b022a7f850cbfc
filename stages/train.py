"""The encoder and the keyphrase decoder, for each fold."""

import polars as pl

from perducer_core import distributed, tables
from perducer_core.files import write_text
from perducer_core.graph.queries import references, with_histories
from perducer_core.graph.trajectory import read_trajectories
from perducer_core.inducer.checkpoints import Checkpoints
from perducer_core.inducer.fitting import fit
from perducer_core.settings import Settings
from perducer_core.task import Task
from stages import folds, project

INPUTS = (
    project.TASK.parent,
    project.AUGMENTED,
    project.REFERENCES,
    project.SEEDS,
    project.VOCABULARY.parent,
)


def main(settings: Settings) -> None:
    checkpoints = Checkpoints(INPUTS, settings)
    trajectories, histories = read_trajectories(project.AUGMENTED), read_trajectories(project.HISTORIES)
    gold = dict(tables.read_table(project.GOLD_PHRASES, tables.GOLD_PHRASES).iter_rows())
    timed = Task.read(project.TASK).timed
    points = []
    for fold, library in folds.read_libraries().items():
        pool = [trajectory for trajectory in trajectories if trajectory.fold == fold]
        validation = project.read_queries("validation").filter(fold=fold)
        queries = with_histories(validation, histories)
        network, curve = fit(
            library,
            pool,
            gold,
            queries,
            references(validation),
            settings,
            timed=timed,
            checkpoint=checkpoints.path(fold),
        )
        if distributed.is_leader():
            network.save(folds.model_folder(fold))
        points += [{"fold": fold, **epoch._asdict()} for epoch in curve]
        best = min(curve, key=lambda epoch: epoch.validation_loss)
        print(f"Fold {fold}: kept epoch {best.epoch}, with validation loss {best.validation_loss:.3f}")
    if distributed.is_leader():
        write_text(project.RESULTS / "learning_curve.csv", pl.DataFrame(points).write_csv(float_precision=4))
        checkpoints.remove()


if __name__ == "__main__":
    project.run(main)
