"""Sentence embeddings, each text computed once."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from perducer_core.core.cache import Cache
from perducer_core.core.code import code_digest
from perducer_core.core.device import choose_device, frozen_dtype, fuses_attention, like_lengths
from perducer_core.core.pretrained import locate, model_key
from perducer_core.core.settings import Settings

_BATCH_TOKENS = {"cpu": 1024, "cuda": 32_768}  # judgements: a CPU's cache, and enough to fill a GPU
_CHUNK = 4096  # texts between commits to the cache


class SentenceEmbedder:
    """A sentence-transformers model, which is loaded only if some text is not in the cache."""

    def __init__(self, model: str, precision: str = "auto") -> None:
        self.model = model
        self.precision = precision

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors [texts, dim] for one or more texts, each cut at the model's own length limit."""
        values = self._cache.map(texts, self._encode, chunk=_CHUNK)
        return np.frombuffer(b"".join(values), dtype=np.float16).reshape(len(texts), -1).astype(np.float32)

    def _encode(self, texts: list[str]) -> list[bytes]:
        """Texts with about as many tokens share a batch, so that little of it is padding."""
        network = self._network
        vectors: dict[int, bytes] = {}
        lengths = [min(len(ids), network.max_seq_length) for ids in network.tokenizer(texts)["input_ids"]]
        for batch in like_lengths(lengths, _BATCH_TOKENS[network.device.type]):
            found = network.encode([texts[index] for index in batch], batch_size=len(batch))
            found /= np.linalg.norm(found, axis=1, keepdims=True).clip(min=1e-12)
            vectors.update(zip(batch, map(bytes, found.astype(np.float16)), strict=True))
        return [vectors[index] for index in range(len(texts))]

    @cached_property
    def _cache(self) -> Cache:
        return Cache("sentences", model_key(self.model), self.precision == "bfloat16", code_digest(__name__))

    @cached_property
    def _network(self) -> Any:
        from sentence_transformers import SentenceTransformer
        from transformers.utils.logging import disable_progress_bar

        disable_progress_bar()
        device = choose_device()
        dtype = frozen_dtype(device, self.precision)
        options = {
            "dtype": dtype,
            "attn_implementation": "sdpa" if fuses_attention(device, dtype) else "eager",
        }
        return SentenceTransformer(str(locate(self.model)), device=str(device), model_kwargs=options)


def make_embedder(settings: Settings, *, language: str) -> SentenceEmbedder:
    return SentenceEmbedder(settings.embedders.for_language(language), settings.embedders.precision)
