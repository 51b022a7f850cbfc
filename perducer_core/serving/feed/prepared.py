"""What the pretrained models make of an article. It is stored, so that a feed needs none of them.

Seeding differs in its last digits from one machine to the next. Because one worker does it for all, every
process ranks from the same numbers.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from perducer_core import __version__
from perducer_core.core.hashing import digest
from perducer_core.graph.documents import Document
from perducer_core.inducer.article_features import ArticleFeatures, Offered
from perducer_core.inducer.lexicon import WordCounts
from perducer_core.phrases.nodes import user_text
from perducer_core.serving.engine import Engine
from perducer_core.serving.manifest import Manifest

FORMAT_VERSION = 1
_FOR_RANKING = ("offsets", "positions", "spread", "traits", "candidates", "contexts", "features")


def model_key(manifest: Manifest) -> str:
    """Prepared articles and readers' states are kept under this, and made again for any other."""
    settings = manifest.model_dump(mode="json", include={"checksums", "task", "k", "history", "seeding"})
    return digest(FORMAT_VERSION, __version__, settings)[:16]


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


def prepare(engine: Engine, documents: Sequence[Document]) -> list[tuple[bytes, bytes]]:
    """For each, the little that a history needs, and the rest that ranking its phrases needs."""
    generic = engine.keyphrases([(engine.new_reader(), each) for each in documents], k=None)
    return [_encode(engine, *each) for each in zip(documents, generic, strict=True)]


def _encode(engine: Engine, document: Document, generic: list[str]) -> tuple[bytes, bytes]:
    texts = engine.texts({"": document})
    seen = texts.documents[""]
    history = {"body": texts.embedding(seen.body), "user": texts.embedding(user_text(seen))}
    if not engine.by_document:
        return _pack(history, document=seen), _pack({}, generic=generic)
    article = texts.article("")
    ranking = {name: getattr(article, name) for name in _FOR_RANKING} | article.counts._asdict()
    phrases, *offered = article.offered
    ranking |= dict(zip(Offered._fields[1:], offered, strict=True))
    return (
        _pack(history | {"centre": article.centre}, document=seen, words=article.words),
        _pack(ranking, generic=generic, phrases=phrases),
    )


def decode(*parts: bytes) -> Prepared:
    """From the first of `prepare`'s two parts, or from both."""
    found: dict[str, Any] = {}
    for arrays in map(safetensors.numpy.load, parts):
        found |= json.loads(arrays.pop("json").tobytes()) | arrays
    features = {name: found[name] for name in ("words", "centre", *_FOR_RANKING) if name in found}
    if "phrases" in found:
        features["counts"] = WordCounts(*map(found.__getitem__, WordCounts._fields))
        features["offered"] = Offered(*map(found.__getitem__, Offered._fields))
    document = Document(*found["document"])
    embeddings = {user_text(document): found["user"], document.body: found["body"]}
    return Prepared(document, embeddings, StoredFeatures(**features), found.get("generic", []))


def _pack(arrays: Mapping[str, np.ndarray], **rest: object) -> bytes:
    text = np.frombuffer(json.dumps(rest).encode(), np.uint8)
    return safetensors.numpy.save(
        {name: np.asarray(each, order="C") for name, each in arrays.items()} | {"json": text}
    )
