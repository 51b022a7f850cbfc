"""Node embeddings, sentence embeddings, and each document's ranked candidate phrases."""

from perducer_core import tables
from perducer_core.graph.trajectory import read_trajectories
from perducer_core.phrases.nodes import make_seeder, node_texts, seed_graph
from perducer_core.settings import Settings
from perducer_core.task import Task
from perducer_core.text.embedder import SentenceEmbedder
from stages import project


def main(settings: Settings) -> None:
    language = Task.read(project.TASK).language
    documents = project.read_documents()
    trajectories = read_trajectories(project.AUGMENTED) + read_trajectories(project.HISTORIES)
    asked = tables.read_table(project.QUERIES, tables.QUERIES)["doc_id"]
    seeder = make_seeder(settings, language=language)
    embedder = SentenceEmbedder(settings.embedders.for_language(language))

    texts = node_texts(documents, trajectories, asked)
    print(f"Seeding {len(texts)} texts by {seeder.method} with {seeder.model}")
    seed_graph(documents, texts, seeder, embedder, language=language).write(project.SEEDS)


if __name__ == "__main__":
    project.run(main)
