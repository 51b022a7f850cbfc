"""The decoding loop: the network offers its likeliest tokens, and each row picks its own."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from operator import eq
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import DynamicCache, DynamicLayer, LogitsProcessorList, StaticCache

PLAUSIBLE = 40
"""Only this many of the network's likeliest tokens are considered at each step."""


class CausalSteps:
    """Reads of each prompt only what differs from the one before it, so readers share their article.

    `python -m benchmarks generate` times it against `generate`.
    """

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


Pick = Callable[[list[int], dict[int, float]], int]
"""The next token, given those written so far and the plausible ones' logits."""


@dataclass
class Row:
    prompt: list[int]
    pick: Pick
    is_full: Callable[[list[int]], bool] = lambda _: False  # whether it must stop before the batch's limit
    written: list[int] = field(default_factory=list)  # without the token that ended it
    ended: bool = False

    @property
    def going(self) -> bool:
        return not self.ended and not self.is_full(self.written)


@torch.inference_mode()
def decode(network: Any, rows: Sequence[Row], *, batch_size: int, max_new_tokens: int) -> None:
    """Write each row until it ends, or has `max_new_tokens`."""
    shares = not network.config.is_encoder_decoder and CausalSteps.suits(network)
    steps = CausalSteps(network, max_new_tokens=max_new_tokens) if shares else None
    # Sorting brings together the prompts that begin alike, or else those that need the least padding.
    rows = sorted(rows, key=lambda row: row.prompt if shares else [len(row.prompt)])
    ends = network.generation_config.eos_token_id
    for first in range(0, len(rows), batch_size):
        batch = rows[first : first + batch_size]
        if steps:
            _step_through(steps, batch, ends, max_new_tokens)
        else:
            _generate(network, batch, ends, max_new_tokens)


def _step_through(steps: CausalSteps, rows: Sequence[Row], ends: list[int], max_new_tokens: int) -> None:
    logits = steps.start([row.prompt for row in rows])
    while True:
        _extend(rows, logits, ends)
        going = [place for place, row in enumerate(rows) if row.going and len(row.written) < max_new_tokens]
        if not going:
            return
        if len(going) < len(rows):
            steps.keep(torch.tensor(going, device=logits.device))
            rows = [rows[place] for place in going]
        logits = steps.advance(torch.tensor([row.written[-1:] for row in rows], device=logits.device))


def _generate(network: Any, rows: Sequence[Row], ends: list[int], max_new_tokens: int) -> None:
    """The same through `generate`, for a model that has no shared beginning to gain by."""

    def choose(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        _extend(rows, logits, ends)
        chosen = torch.tensor([row.written[-1:] if row.going else ends[:1] for row in rows])
        return torch.full_like(logits, -torch.inf).scatter(1, chosen.to(logits.device), 0.0)

    inputs = padded(
        [row.prompt for row in rows], network, side="right" if network.config.is_encoder_decoder else "left"
    )
    network.generate(**inputs, max_new_tokens=max_new_tokens, logits_processor=LogitsProcessorList([choose]))


def _extend(rows: Sequence[Row], logits: torch.Tensor, ends: list[int]) -> None:
    """Give each unfinished row its next token. logits: [rows, vocabulary]."""
    best = logits.topk(PLAUSIBLE)
    for row, candidates, scores in zip(rows, best.indices.tolist(), best.values.tolist(), strict=True):
        if row.going:
            token = row.pick(row.written, dict(zip(candidates, scores, strict=True)))
            row.ended = token in ends
            if not row.ended:
                row.written.append(token)
