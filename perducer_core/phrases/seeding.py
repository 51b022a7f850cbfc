"""Seeding: each text's node embedding and ranked candidate phrases, computed once and then kept."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from perducer_core.cache import Cache, code_digest
from perducer_core.errors import PerDucerError
from perducer_core.phrases.candidates import candidates, tidy
from perducer_core.pretrained import revision
from perducer_core.text.embedder import SentenceEmbedder
from perducer_core.text.sentences import sentences

if TYPE_CHECKING:
    from perducer_core.phrases.promptrank import PromptRank

_SHARED_CODE = ("phrases/seeding.py", "phrases/candidates.py", "phrases/tagger.py", "text/words.py")
_METHOD_CODE = {
    "promptrank": ("phrases/promptrank.py", "phrases/prefix_tree.py", "device.py"),
    "sbert": ("text/embedder.py", "text/sentences.py"),
}


@dataclass(frozen=True, eq=False)  # An array has no single truth value for == to return.
class Seed:
    embedding: np.ndarray  # float32 [dim], of unit length.
    phrases: list[str]  # Distinct, in lower case, best first.
    scores: list[float]  # PromptRank's are negative and compare only within a text; SBERT's are cosines.


class Seeder:
    """Seeds texts with a T5 model ("promptrank") or a sentence-transformers model ("sbert").

    No model is loaded, nor its library imported, unless some text is missing from the cache.
    """

    def __init__(self, method: Literal["promptrank", "sbert"], *, model: str, language: str) -> None:
        if method not in _METHOD_CODE:
            raise PerDucerError(f"seeding method {method!r} is unknown. Use {' or '.join(_METHOD_CODE)}.")
        self.method = method
        self.model = model
        self.language = language

    def seed(self, texts: Sequence[str]) -> list[Seed]:
        """One seed for each text. Fresh ones are read back from their stored form too, so the two agree."""
        return [_unpack(value) for value in self._cache.map(texts, self._compute, chunk=32)]

    def _compute(self, texts: list[str]) -> list[bytes]:
        method = self._by_promptrank if self.method == "promptrank" else self._by_sbert
        return [_pack(seed) for seed in method(texts)]

    def _by_promptrank(self, texts: list[str]) -> list[Seed]:
        seeds = []
        for text in map(tidy, texts):
            found = candidates(text, language=self.language)  # First, as it can fail without a long wait.
            embedding, scores = self._promptrank.read(text, found)
            seeds.append(Seed(embedding, list(scores), list(scores.values())))
        return seeds

    def _by_sbert(self, texts: list[str]) -> list[Seed]:
        """Embed the mean of a text's sentences, as the model would cut a long text, and rank by cosine."""
        phrases = [
            [found.phrase for found in candidates(tidy(text), language=self.language)] for text in texts
        ]
        parts = [sentences(text, self.language) or ("",) for text in texts]
        pieces = sorted({piece for group in (*parts, *phrases) for piece in group})
        vectors = dict(zip(pieces, self._embedder.embed(pieces), strict=True))
        seeds = []
        for own_parts, own_phrases in zip(parts, phrases, strict=True):
            embedding = _unit(np.mean([vectors[part] for part in own_parts], axis=0))
            cosines = {phrase: float(_unit(vectors[phrase]) @ embedding) for phrase in own_phrases}
            ranking = sorted(cosines, key=lambda phrase: -cosines[phrase])
            seeds.append(Seed(embedding, ranking, [cosines[phrase] for phrase in ranking]))
        return seeds

    @cached_property
    def _cache(self) -> Cache:
        code = code_digest(*_SHARED_CODE, *_METHOD_CODE[self.method])
        return Cache("seeds", self.method, revision(self.model), self.language, code)

    @cached_property
    def _promptrank(self) -> "PromptRank":
        from perducer_core.phrases.promptrank import PromptRank

        return PromptRank(self.model)

    @cached_property
    def _embedder(self) -> SentenceEmbedder:
        return SentenceEmbedder(self.model)


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)


def _pack(seed: Seed) -> bytes:
    """A line of JSON, which keeps floats exactly, and then the embedding's bytes."""
    return json.dumps([seed.phrases, seed.scores]).encode() + b"\n" + seed.embedding.astype("<f4").tobytes()


def _unpack(value: bytes) -> Seed:
    ranking, _, embedding = value.partition(b"\n")
    return Seed(np.frombuffer(embedding, dtype="<f4").astype(np.float32), *json.loads(ranking))
