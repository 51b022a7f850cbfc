"""One update of any module, by one process or by several that each hold a share of the batch."""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, Protocol, TypeVar

import torch
from torch import Tensor, nn

from perducer_core.core import ranks
from perducer_core.core.device import autocast, choose_device, low_precision

Item = TypeVar("Item")
_Taken = TypeVar("_Taken", contravariant=True)

Loss = Callable[[Sequence[Item]], Tensor]
"""A batch's mean loss. It puts its own tensors on `choose_device()`."""
Passes = Iterator[tuple[Tensor, Tensor]]
"""For each pass over a part of a batch, its share of the loss and of the reported ones."""


class Objective(Protocol[_Taken]):
    reported: int  # how many losses the learning curve shows

    def training(self, examples: Sequence[_Taken], seeds: Sequence[int], update: int) -> Passes: ...

    def validation(self, module: nn.Module, examples: Sequence[_Taken]) -> Iterator[tuple[Tensor, int]]:
        """For each pass, the sum of its losses and their number."""
        ...


class MeanLoss(Generic[Item]):
    """For one process: a loss that is a mean over examples. A pass holds `pass_size` of them in memory."""

    reported = 1

    def __init__(self, loss: Loss[Item], *, pass_size: int, validation: Loss[Item] | None = None) -> None:
        self._loss, self._validation, self._pass_size = loss, validation or loss, pass_size

    def training(self, examples: Sequence[Item], seeds: Sequence[int], update: int) -> Passes:
        torch.manual_seed(seeds[0])  # So dropout and sampling are the same in a resumed run.
        for part in self._passes(examples):
            with autocast(choose_device()):
                loss = self._loss(part) * len(part) / len(examples)
            yield loss, loss

    def validation(self, module: nn.Module, examples: Sequence[Item]) -> Iterator[tuple[Tensor, int]]:
        for part in self._passes(examples):
            with autocast(choose_device()):
                loss = self._validation(part)
            yield loss.double() * len(part), len(part)

    def _passes(self, examples: Sequence[Item]) -> list[Sequence[Item]]:
        size = self._pass_size
        return [examples[start : start + size] for start in range(0, len(examples), size)]


class Learner(Generic[Item]):
    """AdamW on the parameters that require gradients. A buffer that training changes would not be kept."""

    def __init__(
        self,
        module: nn.Module,
        objective: Objective[Item],
        *,
        rate: Callable[[int], float],
        weight_decay: float,
        max_gradient_norm: float,
        rate_factor: Callable[[str], float] = lambda _: 1.0,
        averaging: float = 0.0,
    ) -> None:
        """`rate` is given the update's number, from 1, and `rate_factor` gives a named parameter's multiple.

        With `averaging`, the decay of a running mean of the weights, that mean is validated and kept.
        """
        self.module, self.objective = module, objective
        self.kept = copy.deepcopy(module) if averaging else module
        self.device = next(module.parameters()).device
        self._rate, self._max_norm, self._averaging = rate, max_gradient_norm, averaging
        self._parameters = {name: each for name, each in module.named_parameters() if each.requires_grad}
        by_factor = defaultdict(list)
        for name, parameter in self._parameters.items():
            by_factor[rate_factor(name)].append(parameter)
        groups = [{"params": own, "factor": factor} for factor, own in by_factor.items()]
        self._optimizer = torch.optim.AdamW(groups, weight_decay=weight_decay, fused=True)
        for parameter in self._parameters.values():
            # Adam would wait for its first step to make these, but a checkpoint is read into them.
            self._optimizer.state[parameter] = {
                "step": torch.zeros((), device=self.device),
                "exp_avg": torch.zeros_like(parameter),
                "exp_avg_sq": torch.zeros_like(parameter),
            }
        half = low_precision(self.device) == torch.float16
        if self.device.type == "cuda":
            # cuDNN runs an LSTM or a GRU in float16, whichever type is asked for.
            half |= any(isinstance(each, nn.RNNBase) for each in module.modules())
            torch.use_deterministic_algorithms(True, warn_only=True)  # Or sums by index come in any order.
            torch.utils.deterministic.fill_uninitialized_memory = False  # type: ignore[attr-defined]
        self._scaler = torch.amp.GradScaler(self.device.type, enabled=half)
        self.updates = torch.tensor(0)

    def step(self, examples: Sequence[Item], seeds: Sequence[int]) -> Tensor:
        """Learn from this process's share, and return the whole batch's losses. Nothing waits for a GPU."""
        self.module.train()
        self._optimizer.zero_grad()
        losses = torch.zeros(self.objective.reported, device=self.device)
        for loss, reported in self.objective.training(examples, seeds, int(self.updates)):
            if loss.requires_grad:  # A process's share may hold nothing to predict.
                self._scaler.scale(loss).backward()
            losses += reported.detach()
        self._sum_gradients()
        self._scaler.unscale_(self._optimizer)
        if self._max_norm:
            nn.utils.clip_grad_norm_(self._parameters.values(), self._max_norm)
        self.updates += 1
        for group in self._optimizer.param_groups:
            group["lr"] = group["factor"] * self._rate(int(self.updates))
        self._scaler.step(self._optimizer)
        self._scaler.update()
        if self._averaging:
            for name, mean in self.weights().items():
                mean.lerp_(self._parameters[name].detach(), 1 - self._averaging)
        return _total(losses)

    @torch.no_grad()
    def validation_loss(self, batches: Iterable[Sequence[Item]]) -> float:
        """The mean over every process's examples."""
        torch.manual_seed(0)  # Epochs are compared on the same draws.
        self.kept.eval()
        sums = torch.zeros(2, dtype=torch.float64, device=self.device)
        for examples in filter(None, batches):
            for loss, count in self.objective.validation(self.kept, examples):
                sums[0] += loss
                sums[1] += count
        loss_sum, count_sum = _total(sums).tolist()
        # With nothing to validate on, each epoch beats the one before, so the last is kept.
        return loss_sum / count_sum if count_sum else -float(self.updates)

    def weights(self) -> dict[str, Tensor]:
        """The live tensors that are validated, and of which the best are kept."""
        return {name: each.detach() for name, each in self.kept.named_parameters() if each.requires_grad}

    def state(self) -> dict[str, Tensor]:
        """Every live tensor that training changes. Float16's loss scale is left out, and is found again."""
        state = {"updates": self.updates}
        for name, parameter in self._parameters.items():
            own = {"latest": parameter.detach(), **self._optimizer.state[parameter]}
            state |= {f"{kind}.{name}": value for kind, value in own.items()}
        return state | {f"averaged.{name}": each for name, each in self.weights().items() if self._averaging}

    def _sum_gradients(self) -> None:
        """Over the processes, in one exchange. A process whose share is empty adds zeros."""
        if ranks.world_size() > 1:
            parameters = list(self._parameters.values())
            own = [torch.zeros_like(each) if each.grad is None else each.grad for each in parameters]
            summed = _total(nn.utils.parameters_to_vector(own)).split([each.numel() for each in own])
            for parameter, gradient in zip(parameters, summed, strict=True):
                parameter.grad = gradient.view_as(parameter).clone()


def _total(tensor: Tensor) -> Tensor:
    """Sum over the processes, in place."""
    if ranks.world_size() > 1:
        torch.distributed.all_reduce(tensor)
    return tensor
