"""What the pretrained models that score a pair of texts have in common."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from perducer_core.core.cache import Cache
from perducer_core.core.code import code_digest
from perducer_core.core.errors import PerDucerError
from perducer_core.core.pretrained import locate, model_key

Pair = tuple[str, str]

_BATCH = 8  # pairs, a judgement
_MAX_TOKENS = 512  # BERT's limit


class PairModel(ABC):
    """A model that scores each distinct pair once, and is loaded only if some pair is not in the cache."""

    name: str  # of the measure and its cache
    loader: str  # the class in transformers that loads it

    def __init__(self, model: str, *, fast: bool = False) -> None:
        """A `fast` one runs in 8 bits on a CPU and in bfloat16 on a GPU. Any other runs in float32."""
        self.model = model
        self.fast = fast
        self.config = json.loads((locate(model) / "config.json").read_bytes())
        self.overrides: dict[str, int] = {}  # of the config

    def score(self, pairs: Sequence[Pair]) -> list[float]:
        def compute(keys: list[str]) -> list[bytes]:
            return [repr(value).encode() for value in self._score([tuple(json.loads(key)) for key in keys])]

        cache = Cache(
            self.name, model_key(self.model), self.overrides, self.fast, code_digest(type(self).__module__)
        )
        found = cache.map(list(map(json.dumps, pairs)), compute, chunk=_BATCH, order=self._order)
        return list(map(float, found))

    def _order(self, key: str) -> Any:
        """Pairs that are neighbours in this order are scored together. `key` is a pair in JSON."""
        return len(key)

    @abstractmethod
    def _score(self, pairs: list[Pair]) -> list[float]: ...

    def _tokenize(self, *texts: list[str], **options: bool) -> Any:
        limit = min(_MAX_TOKENS, self._tokenizer.model_max_length)
        batch = self._tokenizer(
            *texts, padding=True, truncation=True, max_length=limit, return_tensors="pt", **options
        )
        return batch.to(self._network.device)

    @cached_property
    def _tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        # Split, so that a "</s>" in an article stays text.
        return AutoTokenizer.from_pretrained(
            locate(self.model), split_special_tokens=True, trust_remote_code=False
        )

    @cached_property
    def _network(self) -> Any:
        import transformers
        from transformers.utils import logging

        from perducer_core.core.device import choose_device, frozen_dtype
        from perducer_core.core.quantize import HAS_INT8, quantize

        logging.disable_progress_bar()
        verbosity = logging.get_verbosity()
        logging.set_verbosity_error()  # It would list the heads and layers that we leave out on purpose.
        try:
            network, loading = getattr(transformers, self.loader).from_pretrained(
                locate(self.model),
                dtype=frozen_dtype(choose_device()) if self.fast else "float32",
                use_safetensors=True,
                trust_remote_code=False,
                output_loading_info=True,
                **self.overrides,
            )
        finally:
            logging.set_verbosity(verbosity)
        if missing := sorted(key for key in loading["missing_keys"] if not key.startswith("pooler.")):
            raise PerDucerError(f"{self.model}: it lacks {missing[0]}. Choose another model for {self.name}.")
        if self.fast and HAS_INT8 and choose_device().type == "cpu":
            quantize(network)
        return network.to(choose_device()).eval().requires_grad_(False)
