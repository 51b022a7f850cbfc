"""Each text's node embedding and ranked candidate phrases, computed once. The paper calls this seeding."""

import json
import math
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import chain
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from perducer_core.core.cache import Cache
from perducer_core.core.code import code_digest
from perducer_core.core.parallel import parallel_map, usable_cores
from perducer_core.core.pretrained import model_key
from perducer_core.core.settings import Precision
from perducer_core.text.embedder import SentenceEmbedder
from perducer_core.text.phrases.candidates import Candidate, candidates, tidy
from perducer_core.text.sentences import sentences
from perducer_core.text.tagger import tagger_version

if TYPE_CHECKING:
    from perducer_core.text.phrases.promptrank.rank import PromptRank

Method = Literal["promptrank", "sbert"]

# These sizes are judgements.
# A chunk is about enough to fill a GPU, and little enough to lose when a run on a CPU is interrupted.
_SHORT = 200  # characters: a headline or a sentence
_SHORT_CHUNK, _LONG_CHUNK = 512, 64
# A chunk is tagged in this many parts, whatever the number of cores, so that no tag depends on that.
_SHARES = 16
_WORTH_WORKERS = 500_000  # characters


class NodeEmbedding(NamedTuple):
    embedding: np.ndarray  # float32 [dim], of unit length.
    phrases: list[str]  # Distinct, in lower case, best first.
    scores: list[float]  # PromptRank's are negative and compare only within a text; SBERT's are cosines.


class NodeEmbedder:
    """Seeds texts with a T5 model ("promptrank") or a sentence-transformers model ("sbert").

    No model is loaded, nor its library imported, unless some text is missing from the cache.
    """

    def __init__(self, method: Method, *, model: str, language: str, precision: Precision = "auto") -> None:
        self.method = method
        self.model = model
        self.language = language
        self.precision = precision
        self._characters_tagged = 0

    def seed(self, texts: Sequence[str]) -> list[NodeEmbedding]:
        """One seed for each text. Fresh ones are read back from their stored form too, so the two agree."""
        stored: dict[str, bytes] = {}
        for short, chunk in ((False, _LONG_CHUNK), (True, _SHORT_CHUNK)):
            if group := [text for text in texts if (len(text) <= _SHORT) == short]:
                stored.update(zip(group, self._cache.map(group, self._compute, chunk=chunk), strict=True))
        return [_unpack(stored[text]) for text in texts]

    def _compute(self, texts: list[str]) -> list[bytes]:
        method = self._by_promptrank if self.method == "promptrank" else self._by_sbert
        return [_pack(seed) for seed in method(texts)]

    def _candidates(self, texts: list[str]) -> list[list[Candidate]]:
        """Tag here until that has taken as long as starting workers would, and from then on in workers."""
        size = math.ceil(len(texts) / _SHARES)
        shares = [texts[start : start + size] for start in range(0, len(texts), size)]
        find = partial(candidates, language=self.language)
        # Each worker takes 0.6 GB, and two would save only a twentieth of the seeding's time.
        minimum = 2 if self._characters_tagged > _WORTH_WORKERS and usable_cores() > 2 else _SHARES + 1
        self._characters_tagged += sum(map(len, texts))
        return list(chain.from_iterable(parallel_map(find, shares, minimum=minimum)))

    def _by_promptrank(self, texts: list[str]) -> list[NodeEmbedding]:
        texts = list(map(tidy, texts))
        found = self._candidates(texts)  # First, as it can fail without a long wait.
        readings = self._promptrank.read(texts, found)
        return [
            NodeEmbedding(embedding, list(scores), list(scores.values())) for embedding, scores in readings
        ]

    def _by_sbert(self, texts: list[str]) -> list[NodeEmbedding]:
        """Embed the mean of a text's sentences, as the model would cut a long text, and rank by cosine."""
        phrases = [[each.phrase for each in found] for found in self._candidates(list(map(tidy, texts)))]
        parts = [sentences(text, self.language) or ("",) for text in texts]
        pieces = sorted({piece for group in (*parts, *phrases) for piece in group})
        vectors = dict(zip(pieces, self._embedder.embed(pieces), strict=True))
        seeds = []
        for own_parts, own_phrases in zip(parts, phrases, strict=True):
            embedding = _unit(np.mean([vectors[part] for part in own_parts], axis=0))
            cosines = {phrase: float(_unit(vectors[phrase]) @ embedding) for phrase in own_phrases}
            ranking = sorted(cosines, key=lambda phrase: -cosines[phrase])
            seeds.append(NodeEmbedding(embedding, ranking, [cosines[phrase] for phrase in ranking]))
        return seeds

    @cached_property
    def _cache(self) -> Cache:
        settings = self.method, self.language, self.precision, tagger_version(self.language)
        return Cache("seeds", model_key(self.model), settings, code_digest(__name__))

    @cached_property
    def _promptrank(self) -> "PromptRank":
        from perducer_core.text.phrases.promptrank.rank import PromptRank

        return PromptRank(self.model, precision=self.precision)

    @cached_property
    def _embedder(self) -> SentenceEmbedder:
        return SentenceEmbedder(self.model, self.precision)


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)


def _pack(seed: NodeEmbedding) -> bytes:
    """A line of JSON, which keeps floats exactly, and then the embedding's bytes."""
    return json.dumps([seed.phrases, seed.scores]).encode() + b"\n" + seed.embedding.astype("<f4").tobytes()


def _unpack(value: bytes) -> NodeEmbedding:
    ranking, _, embedding = value.partition(b"\n")
    return NodeEmbedding(np.frombuffer(embedding, dtype="<f4").astype(np.float32), *json.loads(ranking))
