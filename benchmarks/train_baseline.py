"""Training as the paper describes it: one example for each prefix, padded batches, and a loop over steps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from perducer_core.model.batches import Example
from perducer_core.model.network import Network
from perducer_core.runtime.device import low_precision
from perducer_core.training.network import MAX_GRADIENT_NORM, Schedule


def prefixes(examples: Sequence[Example]) -> list[Example]:
    return [
        Example(nodes[: target.step + 2], actions[: target.step + 1], [target])
        for nodes, actions, targets, _ in examples
        for target in targets
    ]


def encode(encoder: Any, nodes: Tensor, actions: Tensor, *, dropout: float) -> Tensor:
    """Equations 12 to 28, with c-MEGA's weights. Only the recurrences are inside the loops."""
    cell, ema = encoder.cell, encoder.ema
    heads, tails = cell.head(nodes[:, :-1]).tanh(), cell.tail(nodes[:, 1:]).tanh()
    acts = cell.action(functional.one_hot(actions, 4).to(nodes.dtype)).tanh()

    def project(vectors: Tensor, normal: Tensor) -> Tensor:
        return (
            vectors
            - (vectors * normal).sum(-1, keepdim=True) / normal.square().sum(-1, keepdim=True) * normal
        )

    content = snapshot = nodes.new_zeros(len(nodes), encoder.width)
    contents, history = [], []
    for head, action, tail in zip(heads.unbind(1), acts.unbind(1), tails.unbind(1), strict=True):
        content = torch.tanh(cell.recurrent(content) + cell.biases[0]) + head
        content = torch.tanh(cell.recurrent(project(content, action)) + cell.biases[1]) + action
        content = torch.tanh(cell.recurrent(project(content, tail)) + cell.biases[2]) + tail
        contents.append(content)
    local = functional.dropout(cell.output(torch.stack(contents, dim=1)).tanh(), dropout)
    for local_t, from_local in zip(local.unbind(1), ema.from_local(local).unbind(1), strict=True):
        decay, damping = torch.sigmoid(ema.from_snapshot(snapshot) + from_local).chunk(2, dim=-1)
        snapshot = decay * local_t + (1 - decay * damping) * snapshot
        history.append(snapshot)
    snapshots = torch.stack(history, dim=1)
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
    return functional.binary_cross_entropy_with_logits(logits, gold, reduction="sum") / len(
        examples
    ), position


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
