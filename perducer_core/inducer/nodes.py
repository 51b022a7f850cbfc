"""The `seed` stage's tables: embeddings of nodes, sentences and words, and ranked candidate phrases."""

import mmap
import re
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from tqdm import tqdm

from perducer_core.core import tables
from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import digest
from perducer_core.core.paths import cache_folder
from perducer_core.core.settings import Settings
from perducer_core.graph.documents import Document
from perducer_core.graph.surrogates import MAX_TAUGHT, taught
from perducer_core.graph.trajectory import Trajectory, only_clicks
from perducer_core.text.embedder import SentenceEmbedder
from perducer_core.text.phrases.embeddings import NodeEmbedder, NodeEmbedding
from perducer_core.text.sentences import sentences
from perducer_core.text.words import content_words

# Rows that are held in memory at once, by judgement. A document's are about 30 kB, and a node's 1.5 kB.
_DOCUMENTS, _NODES = 1024, 8192

_Columns = list[Sequence[Any]]
_TABLES = {
    "nodes": (tables.NODES, _NODES),
    "sentences": (tables.SENTENCES, _DOCUMENTS),
    "candidates": (tables.CANDIDATES, _DOCUMENTS),
    "words": (tables.WORDS, _NODES),
}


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


def only_history(
    documents: Mapping[str, Document], training: Sequence[Trajectory], asked: Iterable[str]
) -> set[str]:
    """The bodies whose phrases are never ranked, in training or after it."""
    ranked = set(asked)
    for fold in {each.fold for each in training}:
        pool = [each for each in training if each.fold == fold]
        for each, places in zip(pool, taught(pool, max_surrogates=MAX_TAUGHT), strict=True):
            ranked.update(each.events[place].doc_id for place in places)
    return {each.body for each in documents.values()} - {documents[doc_id].body for doc_id in ranked}


def opening(body: str, words: int) -> str:
    """Its first `words` words, with their paragraphs."""
    last = next(islice(re.finditer(r"\S+", body), words - 1, None), None)
    return body[: last.end()] if last else body


class Nodes:
    """Each text as the network reads it: its node embedding, followed by its meaning."""

    def __init__(self, table: pl.DataFrame) -> None:
        self.rows = {key: row for row, key in enumerate(table["key"])}
        self.embeddings = _decode(chain.from_iterable(table.drop("key").iter_rows()), table.height)
        self.node_dim = len(table["embedding"][0]) // self.embeddings.itemsize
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


def text_vectors(
    texts: Sequence[str], *, node_embedder: NodeEmbedder, embedder: SentenceEmbedder
) -> np.ndarray:
    """[texts, node_dim + sentence_dim], as `Nodes` holds them."""
    nodes = np.stack([seed.embedding for seed in node_embedder.seed(texts)])
    return np.hstack([nodes, meanings(texts, embedder, language=node_embedder.language)]).astype(np.float16)


def meanings(texts: Sequence[str], embedder: SentenceEmbedder, *, language: str) -> np.ndarray:
    """[texts, sentence_dim]: the mean of each text's sentence embeddings."""
    found = [sentences(text, language) or ("",) for text in texts]
    return np.stack([block.mean(0) for block in embed_groups(found, embedder)])


def embed_groups(groups: Sequence[Sequence[str]], embedder: SentenceEmbedder) -> list[np.ndarray]:
    """[texts, sentence_dim] for each group, all embedded together."""
    vectors = embedder.embed([text for group in groups for text in group])
    return np.split(vectors, np.cumsum([len(group) for group in groups])[:-1])


class WordVectors:
    def __init__(self, table: pl.DataFrame) -> None:
        self.rows = {word: row for row, word in enumerate(table["word"])}
        self._vectors = _decode(table["embedding"], table.height)

    def __call__(self, words: Sequence[str]) -> np.ndarray:
        """[words, sentence_dim]"""
        return self._vectors[[self.rows[word] for word in words]].astype(np.float32)


@dataclass(frozen=True)
class EmbeddedDocument:
    title: str
    sentences: list[str]
    vectors: np.ndarray  # [sentences, sentence_dim]
    phrases: list[str]  # best first


@dataclass(frozen=True)
class EmbeddingTables:
    """The seed stage's tables. Large ones are mapped, and take memory only where they are read."""

    nodes: pl.DataFrame
    sentences: pl.DataFrame
    candidates: pl.DataFrame  # in the order of `sentences`
    words: pl.DataFrame

    def write(self, folder: Path) -> None:
        for name, (schema, rows) in _TABLES.items():
            tables.write_table(getattr(self, name), folder / f"{name}.parquet", schema, rows_per_group=rows)

    @classmethod
    def read(cls, folder: Path) -> "EmbeddingTables":
        return cls(**{name: _read(folder / f"{name}.parquet", *layout) for name, layout in _TABLES.items()})

    def document(self, row: int, *, title: str) -> EmbeddedDocument:
        _, found, vectors = self.sentences.row(row)
        return EmbeddedDocument(
            title, found, _decode([vectors], len(found)), self.candidates["phrases"][row].to_list()
        )


def _read(path: Path, schema: pl.Schema, rows: int) -> pl.DataFrame:
    return _spool(tables.read_batches(path, schema, rows=rows), schema)


def make_node_embedder(settings: Settings, *, language: str) -> NodeEmbedder:
    """T5 and PromptRank's prompts are English, so other languages are always seeded by SBERT."""
    make = partial(NodeEmbedder, language=language, precision=settings.embedders.precision)
    if settings.seeding == "promptrank" and language == "en":
        return make("promptrank", model=settings.active.promptrank_model)
    return make("sbert", model=settings.embedders.for_language(language))


def embed_graph(
    documents: Mapping[str, Document],
    texts: Sequence[str],
    node_embedder: NodeEmbedder,
    embedder: SentenceEmbedder,
    *,
    language: str,
    abridged: Mapping[str, str] = {},
) -> EmbeddingTables:
    """`abridged` holds what is seeded in place of each body that is only history. Its sentences all count."""
    used = {"word"}  # the ranked documents' content words, and one more so that the table is never empty

    def seed(texts: Iterable[str]) -> list[NodeEmbedding]:
        return node_embedder.seed([abridged.get(text, text) for text in texts])

    def nodes(block: Sequence[str]) -> _Columns:
        embeddings = [_encode(each.embedding) for each in seed(block)]
        meant = list(map(_encode, meanings(block, embedder, language=language)))
        return [list(map(_key, block)), embeddings, meant]

    def embedded_sentences(doc_ids: Sequence[str]) -> _Columns:
        bodies = [documents[doc_id].body for doc_id in doc_ids]
        found = [list(sentences(body, language)) for body in bodies]
        ranked = chain(*(each for body, each in zip(bodies, found, strict=True) if body not in abridged))
        used.update(word for sentence in ranked for word in content_words(sentence, language))
        return [doc_ids, found, list(map(_encode, embed_groups(found, embedder)))]

    def candidates(doc_ids: Sequence[str]) -> _Columns:
        seeds = seed(documents[doc_id].body for doc_id in doc_ids)
        return [doc_ids, [each.phrases for each in seeds], [each.scores for each in seeds]]

    def words(block: Sequence[str]) -> _Columns:
        return [block, list(map(_encode, embedder.embed(block)))]

    return EmbeddingTables(
        _build("nodes", nodes, texts),
        _build("sentences", embedded_sentences, sorted(documents)),
        _build("candidates", candidates, sorted(documents)),
        _build("words", words, sorted(used, key=lambda word: (len(word), word))),
    )


def _build(name: str, make: Callable[[Sequence[str]], _Columns], keys: Sequence[str]) -> pl.DataFrame:
    """One of the tables, a block of rows at a time."""
    schema, rows = _TABLES[name]
    starts = tqdm(range(0, len(keys), rows), desc=f"{name} table", unit="block", disable=len(keys) <= rows)
    return _spool((pl.DataFrame(make(keys[at : at + rows]), schema, orient="col") for at in starts), schema)


def _key(text: str) -> str:
    return digest(text)[:24]


def _encode(vectors: np.ndarray) -> bytes:
    return vectors.astype("<f2").tobytes()


def _decode(values: Iterable[bytes], rows: int) -> np.ndarray:
    joined = bytearray()
    for value in values:  # `join` would first make a second copy of them all.
        joined += value
    return np.frombuffer(joined, dtype="<f2").reshape(rows, -1)


def _spool(parts: Iterable[pl.DataFrame], schema: pl.Schema) -> pl.DataFrame:
    """The parts as one table. If there are several, their rows stay on disk until they are read."""
    parts = iter(parts)
    first = list(islice(parts, 2))
    if len(first) < 2:
        return first[0] if first else pl.DataFrame(schema=schema)
    import pyarrow  # Polars copies a file's contents, but shares those of Arrow's arrays.

    folder = cache_folder()  # The system's temporary folder is often memory itself.
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder) as file:  # Not even a kill leaves a nameless file behind.
            sizes = [file.write(part.write_ipc_stream(None).getbuffer()) for part in chain(first, parts)]
            file.flush()
            mapped = pyarrow.BufferReader(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    except OSError as error:
        raise PerDucerError(
            f"{folder}: cannot keep a large table here ({error}). "
            "Free some disk space, or set PERDUCER_CACHE to another folder."
        ) from error
    streams = (pyarrow.ipc.open_stream(mapped.read_buffer(size)) for size in sizes)
    return pl.concat([pl.DataFrame(stream.read_all()) for stream in streams], rechunk=False)
