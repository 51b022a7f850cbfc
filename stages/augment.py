"""Double shuffling and Markovian perturbation of the training trajectories, and surrogate references."""

from perducer_core.core import paths, tables
from perducer_core.core.files import write_json
from perducer_core.core.settings import Settings
from perducer_core.core.stage import run_stage
from perducer_core.core.task import Task
from perducer_core.graph.augmentation import augment, describe
from perducer_core.graph.documents import read_documents
from perducer_core.graph.surrogates import Picker, surrogate_references
from perducer_core.graph.trajectory import read_trajectories, write_trajectories


def main(settings: Settings) -> None:
    documents, originals = read_documents(), read_trajectories(paths.TRAJECTORIES)
    picker = Picker(documents, originals, settings, language=Task.read(paths.TASK).language)
    queries = tables.read_table(paths.QUERIES, tables.QUERIES)
    references = surrogate_references(queries, read_trajectories(paths.HISTORIES), picker)
    augmented = augment(originals, picker, settings.augment, seed=settings.seed)

    tables.write_table(references, paths.REFERENCES, tables.REFERENCES)
    write_trajectories(augmented, paths.AUGMENTED)
    statistics = {"before": describe(originals, documents), "after": describe(augmented, documents)}
    write_json(paths.RESULTS / "trajectories.json", statistics)


if __name__ == "__main__":
    run_stage(main)
