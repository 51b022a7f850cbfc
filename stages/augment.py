"""Double shuffling and Markovian perturbation of the training trajectories."""

from perducer_core.files import write_json
from perducer_core.graph.augmentation import augment
from perducer_core.graph.statistics import describe
from perducer_core.graph.surrogates import SentencePicker
from perducer_core.graph.trajectory import read_trajectories, write_trajectories
from perducer_core.settings import Settings
from perducer_core.task import Task
from stages import project


def main(settings: Settings) -> None:
    documents = project.read_documents()
    picker = SentencePicker(documents, settings, language=Task.read(project.TASK).language)
    originals = read_trajectories(project.TRAJECTORIES)
    augmented = augment(originals, picker, settings.augment, seed=settings.seed)

    write_trajectories(augmented, project.AUGMENTED)
    statistics = {"before": describe(originals, documents), "after": describe(augmented, documents)}
    write_json(project.RESULTS / "trajectories.json", statistics)


if __name__ == "__main__":
    project.run(main)
