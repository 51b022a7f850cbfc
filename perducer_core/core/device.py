"""Where tensors live, and in which precision. Torch is imported only when it is needed."""

import logging
import shutil
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import torch


_threads: list[Callable[[], int]] = []


def use_cores(cores: Callable[[], int]) -> None:
    """For commands and stages: once torch is needed, give it these cores. A program sets its own."""
    _threads[:] = [cores]


def choose_device() -> "torch.device":
    """The GPU if there is one. Set CUDA_VISIBLE_DEVICES to an empty string to stay on the CPU."""
    import torch

    if _threads:
        # torch counts a small cloud machine's two virtual cores as one, and ignores a container's quota.
        torch.set_num_threads(min(_threads.pop()(), max(torch.get_num_threads(), 4)))
    if torch.cuda.is_available():
        announce(torch.cuda.get_device_name())
        return torch.device("cuda")
    unused = f", as torch {torch.__version__} sees no GPU that it can use" if _has_driver() else ""
    announce(f"CPU{unused}")
    return torch.device("cpu")


@cache
def announce(device: str) -> None:
    """Stages print it; a program that uses the library can, through the logger `perducer`."""
    logging.getLogger("perducer").info("Device: %s", device)


@cache
def _has_driver() -> bool:
    return bool(shutil.which("nvidia-smi"))


def frozen_dtype(device: "torch.device", precision: str = "auto") -> "torch.dtype":
    """For pretrained models: bfloat16 where the hardware has it, and on a CPU only if that is asked for.

    It is never float16, in which T5 overflows.
    """
    import torch

    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = precision == "bfloat16" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def fuses_attention(device: "torch.device", dtype: "torch.dtype") -> bool:
    """A CPU's fused kernel multiplies bfloat16 no faster than float32, and plain products are."""
    return device.type == "cuda" or dtype.itemsize > 2


def like_lengths(lengths: Sequence[int], tokens: int) -> Iterator[list[int]]:
    """Batches of indices, the longest first, each as many as fill `tokens` places when padded."""
    order, start = sorted(range(len(lengths)), key=lambda index: -lengths[index]), 0
    while start < len(order):
        size = max(tokens // max(lengths[order[start]], 1), 1)
        yield order[start : start + size]
        start += size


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
