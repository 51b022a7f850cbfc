"""Linear layers in 8-bit integers, which a CPU multiplies about twice as fast as float32."""

import platform

import torch
from torch import Tensor, nn

from perducer_core.core.errors import PerDucerError

# Without VNNI instructions, two products are added in 16 bits. 2 * 255 * 63 fits, and 2 * 255 * 127 does not.
_INPUT_STEPS, _WEIGHT_STEPS = 255, 63
_TINY = 1e-30  # The step of a row whose values are all equal.

# oneDNN's arguments: a scale and a zero point; then no bias, float32 and no fused operation.
_UNSCALED = (1.0, 0)
_PLAIN_OUTPUT: tuple[object, ...] = (None, *_UNSCALED, torch.float32, "none", [], "")


def quantize(module: nn.Module) -> None:
    """Replace every linear layer below a module, which must be on the CPU, for inference only."""
    if platform.machine().lower() not in ("x86_64", "amd64") or not torch.backends.mkldnn.is_available():
        raise PerDucerError("int8 needs an x86 processor and a PyTorch with oneDNN. Set `precision` to auto.")
    for name, child in module.named_children():
        if isinstance(child, nn.Linear):
            setattr(module, name, _Int8Linear(child))
        else:
            quantize(child)


class _Int8Linear(nn.Module):
    """Each token has its own scale, so no token's rounding depends on the others in its batch."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weight = linear.weight.detach().float()  # [outputs, inputs]
        self.steps = weight.abs().amax(dim=1).clamp(min=_TINY) / _WEIGHT_STEPS
        self.zero_points = torch.zeros(len(weight), dtype=torch.long)
        self.bias = linear.bias
        rounded = (weight / self.steps[:, None]).round().to(torch.int8)
        self.weight = torch.ops.onednn.qlinear_prepack(rounded, None)
        self.sums = rounded.sum(dim=1) * self.steps

    def forward(self, inputs: Tensor) -> Tensor:
        """With x = low + step * q, x W = step * (q W) + low * (W's sums)."""
        rows = inputs.reshape(-1, inputs.shape[-1])  # [tokens, inputs]
        low = rows.amin(dim=1, keepdim=True)
        step = (rows.amax(dim=1, keepdim=True) - low).clamp(min=_TINY) / _INPUT_STEPS
        rounded = torch.addcmul(0.5 - low / step, rows, 1 / step).to(torch.uint8)
        weight = (self.weight, self.steps, self.zero_points)
        outputs = torch.ops.onednn.qlinear_pointwise(rounded, *_UNSCALED, *weight, *_PLAIN_OUTPUT)
        outputs.mul_(step).addcmul_(low, self.sums)
        if self.bias is not None:
            outputs += self.bias
        return outputs.view(*inputs.shape[:-1], -1)
