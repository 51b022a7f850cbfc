"""Node embeddings, sentence embeddings, and each document's ranked candidate phrases."""

from perducer_core.core import paths, tables
from perducer_core.core.settings import Settings
from perducer_core.core.stage import run_stage
from perducer_core.core.task import Task
from perducer_core.graph.documents import read_documents
from perducer_core.graph.trajectory import read_trajectories
from perducer_core.inducer.nodes import embed_graph, make_node_embedder, node_texts, only_history, opening
from perducer_core.text.embedder import make_embedder


def main(settings: Settings) -> None:
    language = Task.read(paths.TASK).language
    documents = read_documents()
    training = read_trajectories(paths.AUGMENTED)
    # Cues are also ranked for the drawn articles of the test on clicks.
    drawn = tables.read_table(paths.CLICK_TEST, tables.SLATES).filter(outcome="unopened")
    asked = {*tables.read_table(paths.QUERIES, tables.QUERIES)["doc_id"], *drawn["doc_id"]}
    texts = node_texts(documents, training + read_trajectories(paths.HISTORIES), asked)
    abridged = {}
    if words := settings.active.history_words:
        abridged = {body: opening(body, words) for body in only_history(documents, training, asked)}

    node_embedder = make_node_embedder(settings, language=language)
    print(
        f"Embedding {len(texts):,} articles, titles and summaries "
        f"by {node_embedder.method} with {node_embedder.model}"
    )
    embedder = make_embedder(settings, language=language)
    seeds = embed_graph(documents, texts, node_embedder, embedder, language=language, abridged=abridged)
    seeds.write(paths.EMBEDDINGS)


if __name__ == "__main__":
    run_stage(main, distributable=True)
