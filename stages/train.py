"""The encoder, the keyphrase decoder and the weights of a page's order, for each fold."""

import polars as pl

from perducer_core.core import paths, ranks, tables
from perducer_core.core.files import write_text
from perducer_core.core.hashing import files_digest
from perducer_core.core.settings import Settings
from perducer_core.core.stage import run_stage
from perducer_core.core.task import Task
from perducer_core.graph.queries import read_queries, read_validation_clicks, references, with_histories
from perducer_core.graph.trajectory import read_trajectories
from perducer_core.inducer.order import fit_weights, past_evidence
from perducer_core.inducer.texts import read_fold_texts
from perducer_core.inducer.train_fold import fit, training_identity
from perducer_core.model.training.checkpoints import checkpoint_path, remove_checkpoints

INPUTS = (
    paths.TASK.parent,
    paths.AUGMENTED,
    paths.REFERENCES,
    paths.EMBEDDINGS,
    paths.VOCABULARY.parent,
)


def main(settings: Settings) -> None:
    identity = files_digest(INPUTS), training_identity(settings)
    trajectories, histories = read_trajectories(paths.AUGMENTED), read_trajectories(paths.HISTORIES)
    gold = dict(tables.read_table(paths.GOLD_PHRASES, tables.GOLD_PHRASES).iter_rows())
    timed = Task.read(paths.TASK).timed
    points, checkpoints = [], []
    for fold, fold_texts in read_fold_texts().items():
        pool = [trajectory for trajectory in trajectories if trajectory.fold == fold]
        validation = read_queries("validation").filter(fold=fold)
        queries = with_histories(validation, histories)
        checkpoints.append(checkpoint_path(f"fold-{fold}", identity))
        network, curve = fit(
            fold_texts,
            pool,
            gold,
            queries,
            references(validation),
            settings,
            timed=timed,
            held_out_clicks=read_validation_clicks(fold, histories),
            checkpoint=checkpoints[-1],
        )
        if ranks.is_leader():
            network.save(paths.model_folder(fold))
            past = tables.read_table(paths.PAST_IMPRESSIONS, tables.PAST_IMPRESSIONS).filter(fold=fold)
            weights = fit_weights(past_evidence(past, fold_texts.meanings), past["opened"].to_list())
            weights.save(paths.model_folder(fold))
            print(f"Fold {fold}: from {past.height:,} impressions, a page is ordered by {weights}")
        points += [{"fold": fold, **epoch._asdict()} for epoch in curve]
        best = min(curve, key=lambda epoch: epoch.validation_loss)
        print(f"Fold {fold}: kept epoch {best.epoch}, with validation loss {best.validation_loss:.3f}")
    if ranks.is_leader():
        write_text(paths.RESULTS / "learning_curve.csv", pl.DataFrame(points).write_csv(float_precision=4))
        remove_checkpoints(*checkpoints)


if __name__ == "__main__":
    run_stage(main, distributable=True)
