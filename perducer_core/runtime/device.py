"""Where tensors live, and in which precision. Torch is imported only when it is needed."""

from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import torch


def choose_device() -> "torch.device":
    """The GPU if there is one. Set CUDA_VISIBLE_DEVICES to an empty string to stay on the CPU."""
    import torch

    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def frozen_dtype(device: "torch.device") -> "torch.dtype":
    """Precision for pretrained models: T5 overflows in float16, and most CPUs are very slow in bfloat16."""
    import torch

    native = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float32


def low_precision(device: "torch.device") -> "torch.dtype | None":
    """The type in which training multiplies large matrices, if it is not float32."""
    import torch

    if device.type != "cuda":
        return None
    return torch.bfloat16 if frozen_dtype(device) == torch.bfloat16 else torch.float16


def autocast(device: "torch.device") -> "torch.autocast":
    import torch

    precision = low_precision(device)
    return torch.autocast(device.type, dtype=precision, enabled=precision is not None)


@cache
def device_key() -> str:
    """For cache keys, since results differ in their last digits with the device and its precision."""
    if version("torch").endswith("+cpu") or (device := choose_device()).type == "cpu":
        return "cpu"
    return f"{device.type} {frozen_dtype(device)}"
