"""A network's logits for a batch of prompts, one token at a time, with no work spent on finished rows."""

import inspect
from collections.abc import Sequence
from itertools import takewhile
from operator import eq
from typing import Any, Protocol

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import DynamicCache, DynamicLayer, StaticCache
from transformers.modeling_outputs import BaseModelOutput

# A CPU is at full speed with this many prompts, and in a sorted batch they need next to no padding.
_ENCODED_TOGETHER = 6


class Steps(Protocol):
    def start(self, prompts: Sequence[list[int]]) -> torch.Tensor:
        """Begin a new batch. The logits of each prompt's first token: [rows, vocabulary]."""
        ...

    def keep(self, rows: torch.Tensor) -> None:
        """Go on with only these of the present rows."""
        ...

    def advance(self, tokens: torch.Tensor) -> torch.Tensor:
        """The logits that follow `tokens`: [rows, 1] -> [rows, vocabulary]."""
        ...


class Seq2SeqSteps:
    def __init__(self, network: Any) -> None:
        self.network = network

    def start(self, prompts: Sequence[list[int]]) -> torch.Tensor:
        device, special = self.network.device, self.network.generation_config
        size = _ENCODED_TOGETHER if device.type == "cpu" else len(prompts)
        states = [
            state
            for first in range(0, len(prompts), size)
            for state in self._encode(prompts[first : first + size])
        ]
        self.states = pad_sequence(states, batch_first=True)  # [rows, longest, dim]
        self.mask = padded(prompts, self.network, side="right")["attention_mask"]
        self.cache: Any = None
        opener = special.decoder_start_token_id
        opener = special.bos_token_id if opener is None else opener
        return self.advance(torch.full((len(prompts), 1), opener, device=device))

    def keep(self, rows: torch.Tensor) -> None:
        self.states, self.mask = self.states[rows], self.mask[rows]
        self.cache.reorder_cache(rows)

    def advance(self, tokens: torch.Tensor) -> torch.Tensor:
        output = self.network(
            encoder_outputs=BaseModelOutput(self.states),
            attention_mask=self.mask,
            decoder_input_ids=tokens,
            cache=self.cache,
            use_cache=True,
        )
        self.cache = output.cache
        return output.logits[:, -1]

    def _encode(self, prompts: Sequence[list[int]]) -> torch.Tensor:
        return self.network.get_encoder()(**padded(prompts, self.network, side="right")).last_hidden_state


class CausalSteps:
    """Reads of each prompt only what differs from the one before it, so readers share their article."""

    def __init__(self, network: Any, *, max_new_tokens: int) -> None:
        self.network = network
        self.max_new_tokens = max_new_tokens
        self.last_prompt: list[int] = []
        self.last_cache = DynamicCache(config=network.config)

    @staticmethod
    def suits(network: Any) -> bool:
        """Whether the network's cache can be cut back and shifted: no sliding window or recurrent state."""
        layers = DynamicCache(config=network.config).layers
        return (
            getattr(network, "_can_compile_fullgraph", False)  # how a model says that it takes a StaticCache
            and {"position_ids", "logits_to_keep"} <= inspect.signature(network.forward).parameters.keys()
            and {type(layer) for layer in layers} == {DynamicLayer}
        )

    def start(self, prompts: Sequence[list[int]]) -> torch.Tensor:
        mask = padded(prompts, self.network, side="left")["attention_mask"]
        rows, longest = mask.shape
        self.mask = torch.nn.functional.pad(mask, (0, self.max_new_tokens), value=1)
        self.positions = mask.sum(1, keepdim=True) - 1  # of each row's latest token
        # A growing cache would be copied whole at every step.
        self.cache = StaticCache(self.network.config, max_cache_len=self.mask.shape[1])
        logits = []
        for row, prompt in enumerate(prompts):
            logits.append(self._read(prompt))
            for own, batch in zip(self.last_cache.layers, self.cache.layers, strict=True):
                pair = own.keys, own.values  # each [1, heads, tokens, dim]
                if row == 0:
                    batch.update(
                        *(each.new_zeros(rows, each.shape[1], longest, each.shape[3]) for each in pair)
                    )
                for target, source in zip((batch.keys, batch.values), pair, strict=True):
                    target[row, :, longest - len(prompt) : longest] = source[0]
        return torch.cat(logits)

    def keep(self, rows: torch.Tensor) -> None:
        self.mask, self.positions = self.mask[rows], self.positions[rows]
        self.cache.reorder_cache(rows)

    def advance(self, tokens: torch.Tensor) -> torch.Tensor:
        self.positions = self.positions + 1
        return self._logits(tokens, self.cache, attention_mask=self.mask, position_ids=self.positions)

    def _read(self, prompt: list[int]) -> torch.Tensor:
        # The last token is always read, since its logits were not kept.
        shared = sum(takewhile(bool, map(eq, self.last_prompt, prompt[:-1])))
        self.last_cache.crop(shared - len(self.last_prompt))
        self.last_prompt = prompt
        return self._logits(torch.tensor([prompt[shared:]], device=self.network.device), self.last_cache)

    def _logits(self, tokens: torch.Tensor, cache: Any, **layout: torch.Tensor) -> torch.Tensor:
        output = self.network(input_ids=tokens, cache=cache, use_cache=True, logits_to_keep=1, **layout)
        return output.logits[:, -1]


def padded(prompts: Sequence[list[int]], network: Any, *, side: str) -> dict[str, torch.Tensor]:
    """The network's `input_ids` and `attention_mask`, each [rows, longest]."""
    rows = [torch.tensor(prompt) for prompt in prompts]
    filler = network.generation_config.pad_token_id
    tokens = pad_sequence(rows, batch_first=True, padding_value=filler, padding_side=side)
    mask = pad_sequence([torch.ones_like(row) for row in rows], batch_first=True, padding_side=side)
    return {"input_ids": tokens.to(network.device), "attention_mask": mask.to(network.device)}
