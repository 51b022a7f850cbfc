"""transformers' `generate` for a batch, with seeded draws, and with what prompts share read only once."""

import math
import random
from collections.abc import Callable, Sequence
from itertools import takewhile
from operator import eq
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad
from transformers import DynamicCache, DynamicLayer, StaticCache, TopPLogitsWarper


class Generator:
    def __init__(self, network: Any) -> None:
        self.network = network
        self._read: list[int] = []  # the last prompt, and its keys and values
        self._cache = DynamicCache(config=network.config)
        # A sliding window or a recurrent state cannot be cut back to a prefix.
        self._shares = not network.config.is_encoder_decoder and all(
            type(layer) is DynamicLayer for layer in self._cache.layers
        )

    @torch.inference_mode()
    def generate(
        self, prompts: Sequence[list[int]], *, max_new_tokens: int, draw: Callable[..., Tensor] | None
    ) -> list[list[int]]:
        """Each prompt's new tokens, up to and with the one that ended them. Without `draw` it is greedy."""
        network, width = self.network, max(map(len, prompts))
        is_causal, own = not network.config.is_encoder_decoder, network.generation_config

        def padded(row: list[int], filler: int) -> list[int]:
            return [filler] * (width - len(row)) + row if is_causal else row + [filler] * (width - len(row))

        rows = network.generate(
            torch.tensor([padded(each, own.pad_token_id) for each in prompts], device=network.device),
            attention_mask=torch.tensor(
                [padded([1] * len(each), 0) for each in prompts], device=network.device
            ),
            cache=self._prefilled(prompts, width, max_new_tokens) if self._shares else None,
            logits_processor=[draw] if draw else None,
            max_new_tokens=max_new_tokens,
            disable_compile=True,
        )
        return [until_end(row, own.eos_token_id) for row in rows[:, width if is_causal else 1 :].tolist()]

    def _prefilled(self, prompts: Sequence[list[int]], width: int, more: int) -> StaticCache:
        """Each prompt but its last token is read alone, from where it parts from the one before it.

        A cache that grew would be copied whole at every step.
        """
        batch = StaticCache(self.network.config, max_cache_len=width + more)
        states: list[list[Tensor]] = [[] for _ in self._cache.layers]  # each [2, heads, width - 1, dim]
        for *prompt, _ in prompts:
            shared = sum(takewhile(bool, map(eq, self._read, prompt[:-1])))
            cache = self._cache if shared else DynamicCache(config=self.network.config)
            cache.crop(shared - cache.get_seq_length())
            self._read = []  # in case the reading fails halfway
            unread = torch.tensor([prompt[shared:]], device=self.network.device)
            self.network.base_model(unread, cache=cache, use_cache=True)
            self._read, self._cache = prompt, cache
            for own, layer in zip(states, cache.layers, strict=True):
                own.append(pad(torch.cat([layer.keys, layer.values]), (0, 0, width - 1 - len(prompt), 0)))
        for number, own in enumerate(states):
            batch.update(*torch.stack(own, dim=1), number)
            own.clear()
        return batch


def until_end(tokens: list[int], ends: Sequence[int]) -> list[int]:
    """With the token that ended them, unless they were cut off."""
    return tokens[: next((place + 1 for place, each in enumerate(tokens) if each in ends), None)]


def sampler(
    seeds: Sequence[int], *, temperature: float, top_p: float, candidates: int = 40
) -> Callable[[Tensor, Tensor], Tensor]:
    """A logits processor that draws one of the likeliest `candidates`, by each row's own seed."""
    generators, nucleus = list(map(random.Random, seeds)), TopPLogitsWarper(top_p)

    def draw(written: Tensor, scores: Tensor) -> Tensor:  # [rows, tokens], [rows, vocabulary]
        logits, tokens = scores.topk(min(candidates, scores.shape[1]))
        # In token order, so that rounding which swaps two near ties does not swap their draws.
        tokens, order = tokens.sort()
        weights = nucleus(written, logits / temperature).softmax(dim=1).gather(1, order)
        rows = zip(generators, tokens.tolist(), weights.tolist(), strict=True)
        drawn = tokens.new_tensor([generator.choices(own, weight) for generator, own, weight in rows])
        return torch.full_like(scores, -math.inf).scatter(1, drawn, 0)

    return draw
