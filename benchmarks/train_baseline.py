"""Two plain ways to train: as the paper describes it, with one example for each prefix, and in one pass."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from perducer_core.core.device import low_precision
from perducer_core.model.batches import Example
from perducer_core.model.encoder import ACTION_COUNT, BCell, DecayEMA
from perducer_core.model.network import Network
from perducer_core.model.training.train_network import MAX_GRADIENT_NORM, Schedule


@contextmanager
def autograd() -> Iterator[None]:
    """Our own causal pass and batches, with autograd in place of each hand-written gradient."""
    with (
        patch.object(BCell, "forward", plain_cell),
        patch.object(DecayEMA, "forward", plain_ema),
        patch("perducer_core.model.losses.vocabulary_loss", plain_loss),
    ):
        yield


def plain_cell(cell: BCell, nodes: Tensor, actions: Tensor, content: Tensor) -> tuple[Tensor, Tensor]:
    heads, tails = cell.head(nodes[:-1]).tanh(), cell.tail(nodes[1:]).tanh()
    acts = cell.action(functional.one_hot(actions, ACTION_COUNT).to(nodes.dtype)).tanh()
    contents, weight = [], cell.recurrent.weight
    for head, *projected in zip(heads, acts, tails, strict=True):
        content = functional.linear(content, weight, cell.biases[0]).tanh() + head
        for normal, bias in zip(projected, cell.biases[1:], strict=True):
            along = (content * normal).sum(-1, keepdim=True) / normal.square().sum(-1, keepdim=True)
            content = functional.linear(content - along * normal, weight, bias).tanh() + normal
        contents.append(content)
    return cell.output(torch.stack(contents)).tanh(), content


def plain_ema(ema: DecayEMA, local: Tensor, snapshot: Tensor) -> Tensor:
    snapshots = []
    for own, from_local in zip(local, ema.from_local(local), strict=True):
        decay, damping = (ema.from_snapshot(snapshot) + from_local).sigmoid().chunk(2, dim=-1)
        snapshots.append(snapshot := snapshot + decay * (own - damping * snapshot))
    return torch.stack(snapshots)


def plain_loss(hidden: Tensor, score: nn.Linear, gold: Tensor) -> Tensor:
    logits = score(hidden)
    labels = torch.zeros_like(logits).scatter_(1, gold, 1.0)
    return functional.binary_cross_entropy_with_logits(logits, labels, reduction="sum")


def prefixes(examples: Sequence[Example]) -> list[Example]:
    return [
        Example(nodes[: target.step + 2], actions[: target.step + 1], [target])
        for nodes, actions, targets, _ in examples
        for target in targets
    ]


def encode(encoder: Any, nodes: Tensor, actions: Tensor, *, dropout: float) -> Tensor:
    """Equations 12 to 28, with c-MEGA's weights. Only the recurrences are inside the loops."""
    zeros = nodes.new_zeros(len(nodes), encoder.width)
    local, _ = plain_cell(encoder.cell, nodes.transpose(0, 1), actions.T, zeros)
    local = functional.dropout(local, dropout)
    local, snapshots = local.transpose(0, 1), plain_ema(encoder.ema, local, zeros).transpose(0, 1)
    queries, keys, values = encoder.attention.projection(snapshots).chunk(3, dim=-1)
    contexts = functional.scaled_dot_product_attention(
        queries, keys, values, dropout_p=dropout, is_causal=True
    )
    gate = torch.sigmoid(encoder.gate(snapshots))
    return gate * contexts + (1 - gate) * local


def losses(
    network: Network, examples: Sequence[Example], table: Tensor, *, dropout: float
) -> tuple[Tensor, Tensor]:
    """The mean keyphrase loss of the examples' last steps, and the mean position loss of all their steps."""

    def pad(arrays: list[np.ndarray], fill: int) -> Tensor:
        return pad_sequence([torch.from_numpy(each) for each in arrays], True, fill).to(table.device)

    texts = table[pad([each.nodes for each in examples], 0)].to(network.prediction.weight.dtype)
    nodes = network.inputs(texts).nodes
    positions = pad([np.arange(len(each.actions)) for each in examples], -1)
    states = encode(network.encoder, nodes, pad([each.actions for each in examples], 0), dropout=dropout)
    position = functional.cross_entropy(
        network.position(states).flatten(0, 1), positions.flatten(), ignore_index=-1
    )

    decoder: Any = network.decoder
    queries = states[torch.arange(len(examples)), positions.max(1).values]
    logits = decoder.score(functional.dropout(decoder.project(network.prediction(queries)), dropout))
    gold = torch.zeros_like(logits)
    for row, example in enumerate(examples):
        gold[row, example.targets[-1].labels] = 1
    keyphrase = functional.binary_cross_entropy_with_logits(logits, gold, reduction="sum")
    return keyphrase / len(examples), position


class BaselineTrainer:
    """With the same optimizer and precision as ours."""

    def __init__(self, network: Network, table: Tensor, schedule: Schedule) -> None:
        self.network, self.table, self.schedule = network, table, schedule
        self.optimizer = torch.optim.AdamW(
            network.parameters(), lr=schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
        )
        self.precision = low_precision(table.device)
        self.scaler = torch.amp.GradScaler(table.device.type, enabled=self.precision == torch.float16)

    def step(self, examples: Sequence[Example]) -> None:
        self.optimizer.zero_grad()
        with torch.autocast(self.table.device.type, self.precision, enabled=self.precision is not None):
            keyphrase, position = losses(
                self.network, examples, self.table, dropout=self.network.config.dropout
            )
        self.scaler.scale(keyphrase.lerp(position, self.schedule.position_weight)).backward()
        self.scaler.unscale_(self.optimizer)
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), MAX_GRADIENT_NORM)
        self.scaler.step(self.optimizer)
        self.scaler.update()
