from types import SimpleNamespace

import numpy as np
import pytest

from perducer_core.core.errors import PerDucerError
from perducer_core.graph.documents import Document
from perducer_core.graph.trajectory import CLICK, SKIP, SUMMARIZE, Event, Trajectory
from perducer_core.inducer import nodes
from perducer_core.inducer.nodes import EmbeddingTables, Nodes, WordVectors, embed_graph
from perducer_core.text.phrases import embeddings as seeding
from perducer_core.text.phrases.embeddings import NodeEmbedder

DOCUMENTS = {f"d{n}": Document("", f"Ferry {n} sank." + " It rose again." * n) for n in range(5)}
TEXTS = sorted(document.body for document in DOCUMENTS.values())


class Lengths:
    """Stands a text's length for its vector, so that every stored value can be worked out by hand."""

    def embed(self, texts):
        return np.array([[len(text), 1] for text in texts])

    def seed(self, texts):
        return [
            SimpleNamespace(embedding=vector, phrases=[text[:7]], scores=[-1.0])
            for text, vector in zip(texts, self.embed(texts), strict=True)
        ]


def seed():
    return embed_graph(DOCUMENTS, TEXTS, Lengths(), Lengths(), language="en")


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(nodes, "_TABLES", {name: (schema, 2) for name, (schema, _) in nodes._TABLES.items()})


def test_tables_in_many_blocks_hold_the_same(tmp_path, request):
    whole = seed()
    whole.write(tmp_path / "whole")
    request.getfixturevalue("small_blocks")
    built = seed()
    built.write(tmp_path / "blocks")
    for seeds in (built, EmbeddingTables.read(tmp_path / "whole"), EmbeddingTables.read(tmp_path / "blocks")):
        assert all(getattr(seeds, name).equals(getattr(whole, name)) for name in nodes._TABLES)
        document = seeds.document(2, title="Ferries")
        assert document.sentences == ["Ferry 2 sank.", "It rose again.", "It rose again."]
        assert (document.vectors.tolist(), document.phrases) == ([[13, 1], [14, 1], [14, 1]], ["Ferry 2"])
        assert Nodes(seeds.nodes).embedding(DOCUMENTS["d4"].body).tolist() == pytest.approx(
            [13 + 4 * 15, 1, 69 / 5, 1], rel=1e-3
        )
        assert WordVectors(seeds.words)(["sank", "ferry"]).tolist() == [[4, 1], [5, 1]]
    assert all(path.is_dir() for path in (tmp_path / "cache").glob("*"))


@pytest.mark.usefixtures("small_blocks")
def test_a_folder_that_cannot_hold_a_large_table_is_named(tmp_path, monkeypatch):
    seed().write(tmp_path)
    monkeypatch.setenv("PERDUCER_CACHE", str(tmp_path / "nodes.parquet"))
    with pytest.raises(PerDucerError, match=r"nodes\.parquet: cannot keep a large table.*PERDUCER_CACHE"):
        EmbeddingTables.read(tmp_path)


def test_a_table_with_damaged_rows_is_named(tmp_path):
    seed().write(tmp_path)
    path = tmp_path / "sentences.parquet"
    path.write_bytes(b"PAR1" + b"\xff" * 60 + path.read_bytes()[64:])
    with pytest.raises(PerDucerError, match=r"sentences\.parquet: cannot read"):
        EmbeddingTables.read(tmp_path)


@pytest.mark.slow
def test_worker_processes_find_the_same_candidates(monkeypatch):
    node_embedder = NodeEmbedder("sbert", model="unused", language="nb")
    here = node_embedder._candidates(TEXTS)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setattr(seeding, "_WORTH_WORKERS", 0)
    monkeypatch.setattr(seeding, "usable_cores", lambda: 4)
    assert node_embedder._candidates(TEXTS) == here


def test_a_body_that_is_only_history_is_seeded_from_its_opening_and_keeps_its_sentences():
    body = DOCUMENTS["d4"].body
    assert nodes.opening(body, 4) == "Ferry 4 sank. It" and nodes.opening(body, 99) == body
    found = embed_graph(DOCUMENTS, TEXTS, Lengths(), Lengths(), language="en", abridged={body: "Ferry 4"})
    assert Nodes(found.nodes).embedding(body)[0] == len("Ferry 4")
    assert found.sentences.equals(seed().sentences)


def test_a_body_that_is_summarized_or_asked_about_is_more_than_history():
    events = Event(CLICK, "d0"), Event(SKIP, "d1"), Event(SUMMARIZE, "d2", "It sank")
    found = nodes.only_history(DOCUMENTS, [Trajectory(fold=0, user_id="ann", events=events)], ["d0"])
    assert found == {DOCUMENTS[each].body for each in ("d1", "d3", "d4")}
