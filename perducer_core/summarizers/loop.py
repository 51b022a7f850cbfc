"""The decoding loop: the network offers its likeliest tokens, and each row picks its own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import LogitsProcessorList

from perducer_core.summarizers.steps import CausalSteps, Seq2SeqSteps, Steps, padded

PLAUSIBLE = 40
"""Only this many of the network's likeliest tokens are considered at each step."""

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
    steps: Steps | None = None
    if network.config.is_encoder_decoder:
        steps, rows = Seq2SeqSteps(network), sorted(rows, key=lambda row: len(row.prompt))
    elif CausalSteps.suits(network):
        # Sorting brings together the prompts that begin alike.
        steps = CausalSteps(network, max_new_tokens=max_new_tokens)
        rows = sorted(rows, key=lambda row: row.prompt)
    ends = network.generation_config.eos_token_id
    for first in range(0, len(rows), batch_size):
        batch = rows[first : first + batch_size]
        if steps:
            _step_through(steps, batch, ends, max_new_tokens)
        else:
            _generate(network, batch, ends, max_new_tokens)


def _step_through(steps: Steps, rows: Sequence[Row], ends: list[int], max_new_tokens: int) -> None:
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
    """The same through `generate`, which is slower but knows every kind of cache."""

    def choose(_: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        _extend(rows, logits, ends)
        chosen = torch.tensor([row.written[-1:] if row.going else ends[:1] for row in rows])
        return torch.full_like(logits, -torch.inf).scatter(1, chosen.to(logits.device), 0.0)

    inputs = padded([row.prompt for row in rows], network, side="left")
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
