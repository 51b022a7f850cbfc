"""What seeding knows about the graph's texts: node embeddings, sentences and ranked candidate phrases."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from tqdm import tqdm

from perducer_core import tables
from perducer_core.graph.documents import Document
from perducer_core.graph.trajectory import Trajectory, only_clicks
from perducer_core.parallel import parallel_map
from perducer_core.phrases.seeding import Seeder
from perducer_core.phrases.spool import spool
from perducer_core.seeds import digest
from perducer_core.settings import Settings
from perducer_core.text.embedder import SentenceEmbedder
from perducer_core.text.sentences import sentences

# Rows that are held in memory at once. A document's are about 30 kB, and a node's 1.5 kB.
_DOCUMENTS, _NODES = 1024, 8192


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
        self.embeddings = _decode(table["embedding"], table.height)  # [nodes, node_dim]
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
    """The seed stage's three tables. Large ones are mapped, and take memory only where they are read."""

    nodes: pl.DataFrame
    sentences: pl.DataFrame
    candidates: pl.DataFrame  # in the order of `sentences`

    def write(self, folder: Path) -> None:
        for name, (schema, rows) in _TABLES.items():
            tables.write_table(getattr(self, name), folder / f"{name}.parquet", schema, rows_per_group=rows)

    @classmethod
    def read(cls, folder: Path) -> "Seeds":
        return cls(**{name: _read(folder / f"{name}.parquet", *layout) for name, layout in _TABLES.items()})

    def document(self, row: int, *, title: str) -> SeededDocument:
        _, found, vectors = self.sentences.row(row)
        return SeededDocument(
            title, found, _decode([vectors], len(found)), self.candidates["phrases"][row].to_list()
        )


_TABLES = {
    "nodes": (tables.NODES, _NODES),
    "sentences": (tables.SENTENCES, _DOCUMENTS),
    "candidates": (tables.CANDIDATES, _DOCUMENTS),
}


def _read(path: Path, schema: pl.Schema, rows: int) -> pl.DataFrame:
    return spool(tables.read_batches(path, schema, rows=rows), schema)


def make_seeder(settings: Settings, *, language: str) -> Seeder:
    """T5 and PromptRank's prompts are English, so other languages are always seeded by SBERT."""
    if settings.seeding == "promptrank" and language == "en":
        model, precision = settings.active.promptrank_model, settings.embedders.precision
        return Seeder("promptrank", model=model, language=language, precision=precision)
    return Seeder("sbert", model=settings.embedders.for_language(language), language=language)


def seed_graph(
    documents: Mapping[str, Document],
    texts: Sequence[str],
    seeder: Seeder,
    embedder: SentenceEmbedder,
    *,
    language: str,
) -> Seeds:
    def nodes(block: Sequence[str]) -> pl.DataFrame:
        embeddings = [_encode(seed.embedding) for seed in seeder.seed(block)]
        return pl.DataFrame([list(map(_key, block)), embeddings], tables.NODES, orient="col")

    def embedded_sentences(doc_ids: Sequence[str]) -> pl.DataFrame:
        split = partial(sentences, language=language)
        found = list(map(list, parallel_map(split, bodies(doc_ids), minimum=_DOCUMENTS)))
        vectors = embedder.embed([sentence for each in found for sentence in each])
        blocks = np.split(vectors, np.cumsum([len(each) for each in found])[:-1])
        return pl.DataFrame([doc_ids, found, list(map(_encode, blocks))], tables.SENTENCES, orient="col")

    def candidates(doc_ids: Sequence[str]) -> pl.DataFrame:
        seeds = seeder.seed(bodies(doc_ids))
        columns = [doc_ids, [seed.phrases for seed in seeds], [seed.scores for seed in seeds]]
        return pl.DataFrame(columns, tables.CANDIDATES, orient="col")

    def bodies(doc_ids: Sequence[str]) -> list[str]:
        return [documents[doc_id].body for doc_id in doc_ids]

    return Seeds(
        _build("nodes", nodes, texts),
        _build("sentences", embedded_sentences, sorted(documents)),
        _build("candidates", candidates, sorted(documents)),
    )


def _build(name: str, make: Callable[[Sequence[str]], pl.DataFrame], keys: Sequence[str]) -> pl.DataFrame:
    """One of the tables, a block of rows at a time."""
    schema, rows = _TABLES[name]

    def parts() -> Iterator[pl.DataFrame]:
        with tqdm(total=len(keys), desc=f"{name} table", disable=len(keys) <= rows) as progress:
            for start in range(0, len(keys), rows):
                yield (part := make(keys[start : start + rows]))
                progress.update(part.height)

    return spool(parts(), schema)


def _key(text: str) -> str:
    return digest(text)[:24]


def _encode(vectors: np.ndarray) -> bytes:
    return vectors.astype("<f2").tobytes()


def _decode(values: Iterable[bytes], rows: int) -> np.ndarray:
    joined = bytearray()
    for value in values:  # `join` would first make a second copy of them all.
        joined += value
    return np.frombuffer(joined, dtype="<f2").reshape(rows, -1)
