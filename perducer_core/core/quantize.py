"""Linear layers in 8-bit integers, which a CPU multiplies about twice as fast as float32."""

import math
import platform
from typing import Any

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

HAS_INT8 = platform.machine().lower() in ("x86_64", "amd64") and torch.backends.mkldnn.is_available()

# Without VNNI instructions, two products are added in 16 bits. 2 * 255 * 63 fits, and 2 * 255 * 127 does not.
_INPUT_STEPS, _WEIGHT_STEPS = 255, 63
_ROTATED = 64  # channels that are mixed together
_ROWS = 1024  # of a weight that are widened at a time
_TINY = 1e-30  # The step of a row whose values are all equal.

# oneDNN's arguments: a scale and a zero point; then no bias, float32 and no fused operation.
_UNSCALED = (1.0, 0)
_PLAIN_OUTPUT: tuple[object, ...] = (None, *_UNSCALED, torch.float32, "none", [], "")


def quantize(module: nn.Module) -> None:
    """Replace every linear layer below a module on the CPU, and widen the rest. It is for inference only."""
    linear = [name for name, each in module.named_modules() if isinstance(each, nn.Linear)]
    # The output layer is the largest, and goes first, while few of the file's pages are in memory.
    for name in reversed(linear):
        module.set_submodule(name, _Int8Linear(module.get_submodule(name)))
    module.float()


class _Int8Linear(nn.Module):
    """Each token has its own scale, so no token's rounding depends on the others in its batch.

    A few huge channels would set that scale. So inputs and weights are both turned by a Hadamard matrix,
    which spreads those and leaves the product as it was (Ashkboos et al., 2024).
    """

    def __init__(self, linear: Any) -> None:
        super().__init__()
        size = math.gcd(linear.in_features, _ROTATED)
        self.rotation = torch.tensor(hadamard(size) / math.sqrt(size), dtype=torch.float32)
        weight = torch.empty(linear.weight.shape)  # [outputs, inputs]
        for rows, given in zip(weight.split(_ROWS), linear.weight.detach().split(_ROWS), strict=True):
            rows.copy_(self._rotated(given.float()))
        self.steps = torch.maximum(weight.amax(dim=1), -weight.amin(dim=1)).clamp(min=_TINY) / _WEIGHT_STEPS
        self.zero_points = torch.zeros(len(weight), dtype=torch.long)
        self.bias = linear.bias
        rounded = weight.div_(self.steps[:, None]).round_().to(torch.int8)
        self.weight = torch.ops.onednn.qlinear_prepack(rounded, None)
        self.sums = weight.sum(dim=1) * self.steps

    def _rotated(self, rows: Tensor) -> Tensor:
        return (rows.reshape(-1, len(self.rotation)) @ self.rotation).view(-1, rows.shape[-1])

    def forward(self, inputs: Tensor) -> Tensor:
        """With x = low + step * q, x W = step * (q W) + low * (W's sums)."""
        rows = self._rotated(inputs)  # [tokens, inputs]
        low = rows.amin(dim=1, keepdim=True)
        step = (rows.amax(dim=1, keepdim=True) - low).clamp(min=_TINY) / _INPUT_STEPS
        rounded = torch.addcmul(0.5 - low / step, rows, 1 / step).to(torch.uint8)
        weight = (self.weight, self.steps, self.zero_points)
        outputs = torch.ops.onednn.qlinear_pointwise(rounded, *_UNSCALED, *weight, *_PLAIN_OUTPUT)
        outputs.mul_(step).addcmul_(low, self.sums)
        if self.bias is not None:
            outputs += self.bias
        return outputs.view(*inputs.shape[:-1], -1)
