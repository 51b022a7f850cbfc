"""The YAKE vocabulary and the gold phrases, from training trajectories alone."""

from perducer_core import tables
from perducer_core.graph.trajectory import read_trajectories
from perducer_core.phrases.vocabulary import build_vocabulary
from perducer_core.settings import Settings
from perducer_core.task import Task
from stages import project


def main(settings: Settings) -> None:
    vocabulary, gold, kept_words = build_vocabulary(
        read_trajectories(project.AUGMENTED),
        project.read_documents(),
        size=settings.active.vocabulary_size,
        language=Task.read(project.TASK).language,
    )
    tables.write_table(vocabulary, project.VOCABULARY, tables.VOCABULARY)
    tables.write_table(gold, project.GOLD_PHRASES, tables.GOLD_PHRASES)
    tables.write_table(kept_words, project.KEPT_WORDS, tables.KEPT_WORDS)


if __name__ == "__main__":
    project.run(main)
