"""Sentence embeddings, each text computed once."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from perducer_core.core.cache import Cache
from perducer_core.core.code import code_digest
from perducer_core.runtime.pretrained import locate, model_key


class SentenceEmbedder:
    """A sentence-transformers model, which is loaded only if some text is not in the cache."""

    def __init__(self, model: str) -> None:
        self.model = model

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors [texts, dim] for one or more texts, each cut at the model's own length limit."""
        values = self._cache.map(texts, self._encode, chunk=256)
        return np.stack([np.frombuffer(value, dtype=np.float16) for value in values]).astype(np.float32)

    def _encode(self, texts: list[str]) -> list[bytes]:
        vectors = self._network.encode(texts, batch_size=32, normalize_embeddings=True)
        return [vector.astype(np.float16).tobytes() for vector in vectors]

    @cached_property
    def _cache(self) -> Cache:
        return Cache("sentences", model_key(self.model), code_digest(__name__))

    @cached_property
    def _network(self) -> Any:
        from sentence_transformers import SentenceTransformer
        from transformers.utils.logging import disable_progress_bar

        from perducer_core.runtime.device import choose_device

        disable_progress_bar()
        return SentenceTransformer(str(locate(self.model)), device=str(choose_device()))
