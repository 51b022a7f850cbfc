"""Node embeddings, sentence embeddings, and each document's ranked candidate phrases."""

from perducer_core.core import paths, tables
from perducer_core.core.settings import Settings
from perducer_core.core.task import Task
from perducer_core.graph.documents import read_documents
from perducer_core.graph.trajectory import read_trajectories
from perducer_core.phrases.nodes import embed_graph, make_node_embedder, node_texts
from perducer_core.runtime.stage import run_stage
from perducer_core.text.embedder import SentenceEmbedder


def main(settings: Settings) -> None:
    language = Task.read(paths.TASK).language
    documents = read_documents()
    trajectories = read_trajectories(paths.AUGMENTED) + read_trajectories(paths.HISTORIES)
    asked = tables.read_table(paths.QUERIES, tables.QUERIES)["doc_id"]
    node_embedder = make_node_embedder(settings, language=language)
    embedder = SentenceEmbedder(settings.embedders.for_language(language))

    texts = node_texts(documents, trajectories, asked)
    print(f"Seeding {len(texts)} texts by {node_embedder.method} with {node_embedder.model}")
    embed_graph(documents, texts, node_embedder, embedder, language=language).write(paths.EMBEDDINGS)


if __name__ == "__main__":
    run_stage(main, distributable=True)
