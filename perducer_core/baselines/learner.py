"""One update of any module, for the loop that PerDucer's own network is trained in."""

from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Generic, Literal, TypeVar

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from perducer_core.device import choose_device
from perducer_core.model.trainer import low_precision
from perducer_core.settings import NonNegative, Section

Item = TypeVar("Item")
Loss = Callable[[Sequence[Item]], Tensor]
"""A batch's mean loss. It puts its own tensors on `choose_device()`."""


class Regime(Section):
    """How one phase of a baseline is trained, with AdamW."""

    epochs: PositiveInt
    batch_size: PositiveInt
    learning_rate: Annotated[float, Field(gt=0)]
    weight_decay: NonNegative = 0.0
    warmup: Annotated[int, Field(ge=0)] = 0  # updates
    decay: Literal["none", "linear", "inverse_sqrt", "exponential"] = "none"
    max_gradient_norm: NonNegative = 1.0  # 0 clips nothing
    pass_size: PositiveInt | None = None  # examples in memory at once, if a batch is too many
    max_examples: PositiveInt | None = None  # a seeded sample of the training examples
    max_validation: PositiveInt | None = None

    def rate(self, update: int, *, updates: int) -> float:
        """For the update numbered from 1, of `updates` in all."""
        if update <= self.warmup:
            return self.learning_rate * update / self.warmup
        shares = {
            "none": 1.0,
            "linear": (updates + 1 - update) / max(1, updates - self.warmup),
            "inverse_sqrt": (max(1, self.warmup) / update) ** 0.5,
            "exponential": 0.98 ** (update // 1000),
        }
        return self.learning_rate * shares[self.decay]


class ModuleLearner(Generic[Item]):
    """Trains the parameters that require gradients. A buffer that training changes would not be kept."""

    losses = 1

    def __init__(
        self,
        module: nn.Module,
        loss: Loss[Item],
        regime: Regime,
        *,
        updates: int,
        validation_loss: Loss[Item] | None = None,
        rates: Callable[[str], float] = lambda _: 1.0,
    ) -> None:
        self.device = choose_device()
        self._module, self._regime, self._updates = module.to(self.device), regime, updates
        self._loss, self._validation_loss = loss, validation_loss or loss
        self._parameters = {name: each for name, each in module.named_parameters() if each.requires_grad}
        shares = {name: rates(name) for name in self._parameters}
        groups = [
            {
                "params": [each for name, each in self._parameters.items() if shares[name] == share],
                "share": share,
            }
            for share in sorted(set(shares.values()))
        ]
        self._optimizer = torch.optim.AdamW(groups, weight_decay=regime.weight_decay, fused=True)
        self._done = torch.tensor(0)
        for parameter in self._parameters.values():
            # Adam would wait for its first step to make these, but a checkpoint is read into them.
            self._optimizer.state[parameter] = {
                "step": torch.zeros((), device=self.device),
                "exp_avg": torch.zeros_like(parameter),
                "exp_avg_sq": torch.zeros_like(parameter),
            }

    def step(self, examples: Sequence[Item], seeds: Sequence[int]) -> Tensor:
        torch.manual_seed(seeds[0])  # So dropout and sampling are the same in a resumed run.
        self._module.train()
        total = torch.zeros(1, device=self.device)
        for part in self._passes(examples):
            with self._autocast():
                loss = self._loss(part) * len(part) / len(examples)
            loss.backward()
            total += loss.detach()
        if self._regime.max_gradient_norm:
            nn.utils.clip_grad_norm_(self._parameters.values(), self._regime.max_gradient_norm)
        self._done += 1
        for group in self._optimizer.param_groups:
            group["lr"] = group["share"] * self._regime.rate(int(self._done), updates=self._updates)
        self._optimizer.step()
        self._optimizer.zero_grad()
        return total

    @torch.no_grad()
    def validation_loss(self, shares: Iterable[Sequence[Item]]) -> float:
        torch.manual_seed(0)  # Epochs are compared on the same draws.
        self._module.eval()
        total, count = 0.0, 0
        for part in (part for examples in shares for part in self._passes(examples)):
            with self._autocast():
                total += float(self._validation_loss(part)) * len(part)
            count += len(part)
        # With nothing to validate on, each epoch beats the one before, so the last is kept.
        return total / count if count else -float(self._done)

    def weights(self) -> dict[str, Tensor]:
        return {name: each.detach() for name, each in self._parameters.items()}

    def state(self) -> dict[str, Tensor]:
        moments = {
            f"{kind}.{name}": value
            for name, parameter in self._parameters.items()
            for kind, value in self._optimizer.state[parameter].items()
        }
        return (
            {f"latest.{name}": each for name, each in self.weights().items()}
            | moments
            | {"updates": self._done}
        )

    def _passes(self, examples: Sequence[Item]) -> list[Sequence[Item]]:
        size = self._regime.pass_size or self._regime.batch_size
        return [examples[start : start + size] for start in range(0, len(examples), size)]

    def _autocast(self) -> torch.autocast:
        """Float16 would need its loss scaled, so a GPU without bfloat16 trains in float32."""
        enabled = low_precision(self.device) == torch.bfloat16
        return torch.autocast(self.device.type, dtype=torch.bfloat16, enabled=enabled)
