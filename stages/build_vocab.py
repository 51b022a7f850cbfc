"""The YAKE vocabulary and the gold phrases, from training trajectories alone."""

from perducer_core.core import paths, tables
from perducer_core.core.settings import Settings
from perducer_core.core.stage import run_stage
from perducer_core.core.task import Task
from perducer_core.graph.documents import read_documents
from perducer_core.graph.trajectory import read_trajectories
from perducer_core.inducer.vocabulary import build_vocabulary


def main(settings: Settings) -> None:
    vocabulary, gold, kept_words = build_vocabulary(
        read_trajectories(paths.AUGMENTED),
        read_documents(),
        size=settings.active.vocabulary_size if settings.decoder == "vocabulary" else 0,
        language=Task.read(paths.TASK).language,
    )
    tables.write_table(vocabulary, paths.VOCABULARY, tables.VOCABULARY)
    tables.write_table(gold, paths.GOLD_PHRASES, tables.GOLD_PHRASES)
    tables.write_table(kept_words, paths.KEPT_WORDS, tables.KEPT_WORDS)


if __name__ == "__main__":
    run_stage(main)
