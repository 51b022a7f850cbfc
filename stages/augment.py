"""Double shuffling and Markovian perturbation of the training trajectories, and surrogate references."""

from perducer_core import tables
from perducer_core.files import write_json
from perducer_core.graph.augmentation import augment
from perducer_core.graph.pickers import make_picker
from perducer_core.graph.references import surrogate_references
from perducer_core.graph.statistics import describe
from perducer_core.graph.trajectory import read_trajectories, write_trajectories
from perducer_core.settings import Settings
from perducer_core.task import Task
from stages import project


def main(settings: Settings) -> None:
    documents, originals = project.read_documents(), read_trajectories(project.TRAJECTORIES)
    picker = make_picker(documents, originals, settings, language=Task.read(project.TASK).language)
    queries = tables.read_table(project.QUERIES, tables.QUERIES)
    references = surrogate_references(queries, read_trajectories(project.HISTORIES), picker)
    augmented = augment(originals, picker, settings.augment, seed=settings.seed)

    tables.write_table(references, project.REFERENCES, tables.REFERENCES)
    write_trajectories(augmented, project.AUGMENTED)
    statistics = {"before": describe(originals, documents), "after": describe(augmented, documents)}
    write_json(project.RESULTS / "trajectories.json", statistics)


if __name__ == "__main__":
    project.run(main)
