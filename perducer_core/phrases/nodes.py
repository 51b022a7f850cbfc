"""What seeding knows about the graph's texts: node embeddings, sentences and ranked candidate phrases."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from perducer_core import tables
from perducer_core.graph.documents import Document
from perducer_core.graph.trajectory import Trajectory, only_clicks
from perducer_core.phrases.seeding import Seeder
from perducer_core.seeds import digest
from perducer_core.settings import Settings
from perducer_core.text.embedder import SentenceEmbedder
from perducer_core.text.sentences import sentences

_CHUNK = 2000  # texts whose results are held as Python objects at once


def user_text(first_document: Document) -> str:
    """The user node stands for the title of the reader's first document (section 4.1)."""
    return first_document.title or first_document.body


def node_texts(
    documents: Mapping[str, Document], trajectories: Sequence[Trajectory], asked: Iterable[str]
) -> list[str]:
    """Every body, every summary of a trajectory, and every user node."""
    # A path opens with its first event, with its first click if only clicks count, or with its query.
    openers = set(asked)
    for each in trajectories:
        openers |= {event.doc_id for event in (each.events[0], *only_clicks(each.events)[:1])}
    texts = {document.body for document in documents.values()}
    texts |= {event.summary for each in trajectories for event in each.events if event.summary}
    return sorted(texts | {user_text(documents[doc_id]) for doc_id in openers})


class Nodes:
    """Node embeddings by text."""

    def __init__(self, table: pl.DataFrame) -> None:
        self.rows = {key: row for row, key in enumerate(table["key"])}
        self.embeddings = _decode(b"".join(table["embedding"]), table.height)  # [nodes, node_dim]
        self._known: dict[str, int] = {}
        self._added: dict[str, np.ndarray] = {}

    def row(self, text: str) -> int:
        if text not in self._known:
            self._known[text] = self.rows[_key(text)]
        return self._known[text]

    def embedding(self, text: str) -> np.ndarray:
        return self._added[text] if text in self._added else self.embeddings[self.row(text)]

    def add(self, text: str, embedding: np.ndarray) -> None:
        """Make a text that the seed stage never saw available for inference."""
        self._added[text] = embedding.astype(self.embeddings.dtype)


@dataclass(frozen=True)
class SeededDocument:
    title: str
    sentences: list[str]
    vectors: np.ndarray  # [sentences, sentence_dim]
    phrases: list[str]  # best first


@dataclass(frozen=True)
class Seeds:
    """The seed stage's three tables."""

    nodes: pl.DataFrame
    sentences: pl.DataFrame
    candidates: pl.DataFrame  # in the order of `sentences`

    def write(self, folder: Path) -> None:
        for name, schema in _SCHEMAS.items():
            tables.write_table(getattr(self, name), folder / f"{name}.parquet", schema)

    @classmethod
    def read(cls, folder: Path) -> "Seeds":
        return cls(**{name: tables.read_table(folder / f"{name}.parquet", s) for name, s in _SCHEMAS.items()})

    def document(self, row: int, *, title: str) -> SeededDocument:
        _, found, vectors = self.sentences.row(row)
        return SeededDocument(
            title, found, _decode(vectors, len(found)), self.candidates["phrases"][row].to_list()
        )


_SCHEMAS = {"nodes": tables.NODES, "sentences": tables.SENTENCES, "candidates": tables.CANDIDATES}


def make_seeder(settings: Settings, *, language: str) -> Seeder:
    """T5 and PromptRank's prompts are English, so other languages are always seeded by SBERT."""
    if settings.seeding == "promptrank" and language == "en":
        return Seeder("promptrank", model=settings.active.promptrank_model, language=language)
    return Seeder("sbert", model=settings.embedders.for_language(language), language=language)


def seed_graph(
    documents: Mapping[str, Document],
    texts: Sequence[str],
    seeder: Seeder,
    embedder: SentenceEmbedder,
    *,
    language: str,
) -> Seeds:
    nodes = [
        (_key(text), _encode(seed.embedding)) for text, seed in zip(texts, seeder.seed(texts), strict=True)
    ]
    doc_ids = sorted(documents)
    sentence_parts, candidate_parts = [], []
    for start in range(0, len(doc_ids), _CHUNK):
        chunk = doc_ids[start : start + _CHUNK]
        bodies = [documents[doc_id].body for doc_id in chunk]
        split = [list(sentences(body, language)) for body in bodies]
        vectors = embedder.embed([sentence for each in split for sentence in each])
        blocks = np.split(vectors, np.cumsum([len(each) for each in split])[:-1])
        sentence_parts.append(
            pl.DataFrame([chunk, split, list(map(_encode, blocks))], tables.SENTENCES, orient="col")
        )
        ranked = [
            (doc_id, seed.phrases, seed.scores)
            for doc_id, seed in zip(chunk, seeder.seed(bodies), strict=True)
        ]
        candidate_parts.append(pl.DataFrame(ranked, tables.CANDIDATES, orient="row"))
    return Seeds(
        pl.DataFrame(nodes, tables.NODES, orient="row"), pl.concat(sentence_parts), pl.concat(candidate_parts)
    )


def _key(text: str) -> str:
    return digest(text)[:24]


def _encode(vectors: np.ndarray) -> bytes:
    return vectors.astype("<f2").tobytes()


def _decode(values: bytes, rows: int) -> np.ndarray:
    return np.frombuffer(bytearray(values), dtype="<f2").reshape(rows, -1)
