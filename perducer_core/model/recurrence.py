"""Running a recurrence whose gradient is written by hand, as a CUDA graph where there is a GPU.

Autograd would record a hundred small operations a step, and add up one weight gradient for each. A pair of
plain loops needs a third of them, and one product for the weights.
"""

import sys
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor

Scan = Callable[..., tuple[Tensor, ...]]
"""A pure function of tensors that never reads their values on the host, so that it can be recorded."""

_GRAPHS = 12  # four scans, each for a full batch and for an epoch's last, and some to spare


def recur(forward: Scan, backward: Scan, *inputs: Tensor) -> Tensor:
    """The first of `forward(*inputs)`. The inputs' gradients are `backward(gradient, *inputs, *outputs)`.

    It runs in float32 even under autocast: rounding would add up over the steps, and the products are small.
    """
    inputs = tuple(each.to(torch.promote_types(each.dtype, torch.float32)) for each in inputs)
    return _Recurrence.apply(forward, backward, *inputs) if torch.is_grad_enabled() else forward(*inputs)[0]


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, forward: Scan, backward: Scan, *inputs: Tensor) -> Tensor:
        outputs = _run(forward, inputs)
        context.scan = backward
        context.save_for_backward(*inputs, *outputs)
        return outputs[0]

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *_run(context.scan, (gradient, *context.saved_tensors))


def _run(scan: Scan, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    if inputs[0].is_cuda:
        scan = recorded(scan, tuple(each.shape for each in inputs), inputs[0].dtype, inputs[0].device)
    return scan(*inputs)


@lru_cache(_GRAPHS)
def recorded(scan: Scan, shapes: tuple[torch.Size, ...], dtype: torch.dtype, device: torch.device) -> Scan:
    """The scan as one CUDA graph in place of hundreds of launches, or as it is if it cannot be recorded."""
    slots = [torch.zeros(shape, dtype=dtype, device=device) for shape in shapes]
    try:
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream(device)
        stream.wait_stream(torch.cuda.current_stream(device))
        with torch.cuda.stream(stream):
            scan(*slots)  # cuBLAS must set itself up outside the recording.
            # Other threads, such as NCCL's, may go on using CUDA meanwhile.
            with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
                outputs = scan(*slots)
        torch.cuda.current_stream(device).wait_stream(stream)
    except RuntimeError as error:
        print(f"warning: training will be slower, as a CUDA graph failed: {error}", file=sys.stderr)
        return scan

    def replay(*inputs: Tensor) -> tuple[Tensor, ...]:
        for slot, value in zip(slots, inputs, strict=True):
            slot.copy_(value)
        graph.replay()
        return tuple(each.clone() for each in outputs)  # The next replay writes over them.

    return replay
