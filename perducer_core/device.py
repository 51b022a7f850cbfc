"""Where tensors live, and in which precision."""

import torch


def choose_device() -> torch.device:
    """The GPU if there is one. Set CUDA_VISIBLE_DEVICES to an empty string to stay on the CPU."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def frozen_dtype(device: torch.device) -> torch.dtype:
    """Precision for pretrained models: T5 overflows in float16, and most CPUs are very slow in bfloat16."""
    native = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float32
