"""What the pretrained models make of an article. It is stored, so that a feed needs none of them.

Seeding differs in its last digits from one machine to the next. Because one worker does it for all, every
process ranks from the same numbers.
"""

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from perducer_core import __version__
from perducer_core.core.code import code_digest
from perducer_core.core.hashing import digest, files_digest
from perducer_core.graph.documents import Document
from perducer_core.inducer.article_features import ArticleFeatures, Offered
from perducer_core.inducer.nodes import user_text
from perducer_core.serving.engine import Engine
from perducer_core.serving.feed.articles import Keys
from perducer_core.serving.manifest import COPIES, Manifest
from perducer_core.text import passages

# Raise these when the numbers change. After the first, every stored article must be embedded again.
EMBEDDING_VERSION, RANKING_VERSION = 1, 3
# Vectors are rounded, with this number over their count as the steps to a standard deviation. That keeps 600
# words within 100 kB, and moves what a reader adds to a word's logit by about 2%.
_STEPS = 2400


def keys_of(folder: Path, manifest: Manifest, *, decoder: str) -> Keys:
    seeding, task = manifest.seeding, manifest.task
    copies = [folder / COPIES / each.name for each in (seeding.model, seeding.embedder) if not each.revision]
    reading = seeding.model_dump(), files_digest(copies), task.language, task.sees_title, decoder
    embedder = digest(EMBEDDING_VERSION, reading)[:16]
    return Keys(
        embedder=embedder,
        picker=int(digest(code_digest(passages.__name__), seeding.embedder.name, task.language)[:7], 16) + 1,
        reader=digest(embedder, __version__, manifest.fingerprint)[:16],
        model=digest(embedder, __version__, RANKING_VERSION, manifest.checksums, manifest.k)[:16],
    )


def first_schema_key(manifest: Manifest) -> str:
    """What a database of version 1 kept this export's embeddings under."""
    settings = manifest.model_dump(mode="json", include={"checksums", "task", "k", "history", "seeding"})
    return digest(1, "0.4.0", settings)[:16]


class StoredFeatures(ArticleFeatures):
    """The values of its properties, without the document that they came from."""

    def __init__(self, **values: Any) -> None:
        vars(self).update(values)


class Prepared(NamedTuple):
    document: Document  # as the network reads it
    embeddings: dict[str, np.ndarray]  # by text
    features: StoredFeatures
    generic: list[str]  # a new reader's cues; empty if it was loaded only for a history


@dataclass
class PreparedTexts:
    """One request's articles, as the `Texts` that ranking reads."""

    prepared: Mapping[str, Prepared]
    language: str
    vocabulary: list[str]

    def __post_init__(self) -> None:
        self.documents: Mapping[str, Document] = {key: each.document for key, each in self.prepared.items()}
        self._embeddings = {
            text: row for each in self.prepared.values() for text, row in each.embeddings.items()
        }

    def article(self, doc_id: str) -> ArticleFeatures:
        return self.prepared[doc_id].features

    def embedding(self, text: str) -> np.ndarray:
        return self._embeddings[text]


def for_history(engine: Engine, document: Document) -> bytes:
    """The little that a history needs."""
    texts = engine.texts({"": document})
    seen = texts.documents[""]
    vectors = {"body": texts.embedding(seen.body), "user": texts.embedding(user_text(seen))}
    if not engine.by_document:
        return _pack(vectors, document=seen)
    article = texts.article("")
    return _pack(vectors | {"centre": article.centre}, document=seen, words=article.words)


def for_ranking(engine: Engine, document: Document) -> bytes:
    """The rest that ranking its phrases needs, for a reader who has written no summary.

    Only the words of its phrases are kept.
    """
    (generic,) = engine.keyphrases([(engine.new_reader(), document)], k=None)
    if not engine.by_document:
        return zlib.compress(_pack({}, generic=generic))
    article = engine.texts({"": document}).article("")
    kept, places = np.unique(article.offered.places, return_inverse=True)
    rows = article.candidates[kept]
    (offsets, offset_step), (contexts, context_step) = map(
        _rounded, (article.offsets, article.contexts[kept])
    )
    arrays = {"places": places, "starts": article.offered.starts, "offsets": offsets}
    arrays |= {"contexts": contexts, "compound": article.offered.compound}
    arrays |= {"spread": article.spread[rows].astype(np.float16)}
    arrays |= {"features": article.features[kept].astype(np.float16)}
    described = {"steps": [offset_step, context_step], "traits": article.traits.shape[1]}
    described["words"] = [article.words[row] for row in rows]
    return zlib.compress(_pack(arrays, generic=generic, phrases=article.offered.phrases, **described))


def _rounded(vectors: np.ndarray) -> tuple[np.ndarray, float]:
    vectors = vectors.astype(np.float32)
    step = 1.0
    if vectors.size:
        step = max(vectors.std() * min(len(vectors), 300) / _STEPS, abs(vectors).max() / 127, 1e-9)
    return (vectors / step).round().astype(np.int8), float(step)


def decode(history: bytes, ranking: bytes | None = None) -> Prepared:
    """From `for_history`, or from that and `for_ranking`."""
    found: dict[str, Any] = {}
    for arrays in map(safetensors.numpy.load, [history, zlib.decompress(ranking)] if ranking else [history]):
        found |= json.loads(arrays.pop("json").tobytes()) | arrays
    features: dict[str, Any] = {name: found[name] for name in ("words", "centre") if name in found}
    if "phrases" in found:
        offset_step, context_step = map(np.float32, found["steps"])
        features |= {
            "candidates": slice(None),
            "traits": np.zeros((0, found["traits"])),
            "offsets": found["offsets"] * offset_step,
            "contexts": (found["contexts"] * context_step).astype(np.float16),
            "spread": found["spread"].astype(np.float32),
            "features": found["features"].astype(np.float32),
            "offered": Offered(*map(found.__getitem__, Offered._fields)),
        }
    document = Document(*found["document"])
    embeddings = {user_text(document): found["user"], document.body: found["body"]}
    return Prepared(document, embeddings, StoredFeatures(**features), found.get("generic", []))


def _pack(arrays: Mapping[str, np.ndarray], **rest: object) -> bytes:
    text = np.frombuffer(json.dumps(rest).encode(), np.uint8)
    return safetensors.numpy.save(
        {name: np.asarray(each, order="C") for name, each in arrays.items()} | {"json": text}
    )
