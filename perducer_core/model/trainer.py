"""One update of the network, by one process or by several that each hold a share of the batch."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from perducer_core import distributed
from perducer_core.device import frozen_dtype
from perducer_core.model.batches import Batch, Example, collate, send
from perducer_core.model.dropout import Dropout
from perducer_core.model.network import Network
from perducer_core.model.objective import BLOCK, batch_losses

MAX_GRADIENT_NORM = 5.0
# Faster than this, the recurrence turns a rounding error into a different model within a dozen updates.
MAX_ENCODER_RATE = 1e-3
_ALIGNMENT = 64  # numbers; CUDA's fused kernels are fastest on tensors that start at a round address


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    position_weight: float
    averaging: float  # the decay of a running mean of the weights, which is what is kept; 0 keeps the latest
    seed: int


class Trainer:
    """A network, the running mean of its weights, and its optimizer, on the device of the node table."""

    losses = 2

    def __init__(self, network: Network, table: Tensor, schedule: Schedule) -> None:
        self.table, self.schedule, self.device = table, schedule, table.device
        self.network = network.to(self.device).train()
        self.averaged = copy.deepcopy(network).eval()
        self._parameters = list(network.parameters())
        # The gradients are views of one tensor, which the processes sum in one exchange.
        sizes = [-(-each.numel() // _ALIGNMENT) * _ALIGNMENT for each in self._parameters]
        self._gradients = self._parameters[0].new_zeros(sum(sizes))
        before_decoder = [
            each for name, each in network.named_parameters() if not name.startswith("decoder.")
        ]
        groups = [
            {"params": before_decoder, "lr": min(schedule.learning_rate, MAX_ENCODER_RATE)},
            {"params": list(network.decoder.parameters()), "lr": schedule.learning_rate},
        ]
        self._optimizer = torch.optim.AdamW(groups, weight_decay=schedule.weight_decay, fused=True)
        for parameter, gradient in zip(self._parameters, self._gradients.split(sizes), strict=True):
            parameter.grad = gradient[: parameter.numel()].view_as(parameter)
            # Adam would wait for its first step to make these, but a checkpoint is read into them.
            self._optimizer.state[parameter] = {
                "step": torch.zeros((), device=self.device),
                "exp_avg": torch.zeros_like(parameter),
                "exp_avg_sq": torch.zeros_like(parameter),
            }
        self._precision = low_precision(self.device)
        self._scaler = torch.amp.GradScaler(self.device.type, enabled=self._precision == torch.float16)

    def step(self, examples: Sequence[Example], seeds: Sequence[int]) -> Tensor:
        """Learn from this process's share, which may be empty. `seeds` give each example's dropout.

        Returns the whole batch's mean keyphrase and position losses. Nothing here waits for a GPU.
        """
        sizes = [sum(len(each.targets) for each in examples), sum(len(each.actions) for each in examples)]
        counts = _total(send(np.array(sizes, dtype=np.float32), self.device))  # summaries and steps
        share = self.schedule.position_weight
        weights = self._scaler.scale(torch.stack([(1 - share) / counts[0], share / counts[1]]))
        self._gradients.zero_()
        sums = torch.zeros_like(counts)
        if examples:
            order = _longest_first(examples)
            batch = self._collate([examples[index] for index in order])
            dropout = Dropout.by_step(
                self.network.config.dropout,
                send(np.array(seeds, dtype=np.int32)[order], self.device),
                steps=batch.actions.shape[1],
            )
            with self._autocast():
                losses = batch_losses(self.network, batch, dropout if dropout.rate else None)
            (weights[0] * losses.levels + weights[1] * losses.position).backward()
            sums += torch.stack([losses.keyphrase, losses.position]).detach()
        _total(self._gradients)
        self._scaler.unscale_(self._optimizer)
        torch.nn.utils.clip_grad_norm_(self._parameters, MAX_GRADIENT_NORM)
        self._scaler.step(self._optimizer)
        self._scaler.update()
        for mean, latest in zip(self.averaged.parameters(), self._parameters, strict=True):
            mean.detach().lerp_(latest.detach(), 1 - self.schedule.averaging)
        return _total(sums) / counts

    @torch.no_grad()
    def validation_loss(self, shares: Iterable[Sequence[Example]]) -> float:
        """The averaged network's mean keyphrase loss for a summary, over every process's examples."""
        sums = torch.zeros(2, dtype=torch.float64, device=self.device)
        for examples in filter(None, shares):
            batch = self._collate([examples[index] for index in _longest_first(examples)])
            with self._autocast():
                sums[0] += batch_losses(self.averaged, batch, None, positions=False).keyphrase
            sums[1] += len(batch.labels)
        loss, summaries = _total(sums)
        return (loss / summaries).item()

    def weights(self) -> dict[str, Tensor]:
        return self.averaged.state_dict()

    def state(self) -> dict[str, Tensor]:
        """The live tensors that training changes. Float16's loss scale is left out, and is found again."""
        return {
            **self.network.state_dict(prefix="latest."),
            **self.averaged.state_dict(prefix="averaged."),
            **{
                f"{kind}.{name}": value
                for name, parameter in self.network.named_parameters()
                for kind, value in self._optimizer.state[parameter].items()
            },
        }

    def _collate(self, examples: Sequence[Example]) -> Batch:
        return collate(examples, self.table, multiple=BLOCK if self.table.is_cuda else 1)

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, dtype=self._precision, enabled=self._precision is not None)


def low_precision(device: torch.device) -> torch.dtype | None:
    """The type in which large matrices are multiplied, if it is not float32."""
    if device.type != "cuda":
        return None
    return torch.bfloat16 if frozen_dtype(device) == torch.bfloat16 else torch.float16


def _longest_first(examples: Sequence[Example]) -> list[int]:
    return sorted(range(len(examples)), key=lambda index: -len(examples[index].actions))


def _total(tensor: Tensor) -> Tensor:
    """Sum over the processes, in place."""
    if distributed.world_size() > 1:
        torch.distributed.all_reduce(tensor)
    return tensor
