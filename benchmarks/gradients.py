"""The three hand-written gradients, against autograd on the same equations in one causal pass."""

import argparse
from collections.abc import Callable
from statistics import median

import torch
from torch import Tensor, nn

from benchmarks.harness import report, require, timed
from benchmarks.train_baseline import plain_cell, plain_ema, plain_loss
from perducer_core.core.device import choose_device
from perducer_core.model.decoders import VOCABULARY_WIDTH
from perducer_core.model.encoder import ACTION_COUNT, BCell, DecayEMA
from perducer_core.model.losses import BLOCK, vocabulary_loss


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks gradients", description=__doc__)
    parser.add_argument("--width", type=int, default=64)
    parser.add_argument("--batch", type=int, default=8, help="trajectories")
    parser.add_argument("--phrases", type=int, default=20_000)
    parser.add_argument("--repeats", type=int, default=9)
    options = parser.parse_args(arguments)
    torch.manual_seed(0)
    width, batch = options.width, options.batch
    with choose_device():
        cell, ema, score = BCell(width, width), DecayEMA(width), nn.Linear(VOCABULARY_WIDTH, options.phrases)
        nodes, zeros = torch.randn(BLOCK + 1, batch, width), torch.zeros(batch, width)
        actions = torch.randint(ACTION_COUNT, (BLOCK, batch))
        hidden = torch.randn(15 * batch, VOCABULARY_WIDTH, requires_grad=True)  # 15 summaries a trajectory
        gold = torch.randint(options.phrases, (len(hidden), 1))
    sides = {
        "b_cell": (
            cell,
            lambda: cell(nodes, actions, zeros)[0],
            lambda: plain_cell(cell, nodes, actions, zeros)[0],
        ),
        "d_ema": (ema, lambda: ema(nodes[1:], zeros), lambda: plain_ema(ema, nodes[1:], zeros)),
        "vocabulary_loss": (
            score,
            lambda: vocabulary_loss(hidden, score, gold),
            lambda: plain_loss(hidden, score, gold),
        ),
    }
    ratios = {}
    for name, (module, *functions) in sides.items():
        (ours, gradient), (plain, expected) = (pace(module, each, options.repeats) for each in functions)
        require(bool((gradient - expected).norm() < 1e-3 * expected.norm()), f"{name}: the gradients differ")
        ratios[name] = plain / ours
    report(
        "gradients", width=width, batch=batch, phrases=options.phrases, **ratios, ratio=min(ratios.values())
    )


def pace(module: nn.Module, function: Callable[[], Tensor], repeats: int) -> tuple[float, Tensor]:
    """The median seconds of a forward and a backward pass, and the gradient."""

    def once() -> Tensor:
        module.zero_grad()
        function().sum().backward()
        return torch.stack([each.grad.sum() for each in module.parameters() if each.grad is not None]).cpu()

    once()
    seconds = median(timed(once)[1] for _ in range(repeats))
    return seconds, nn.utils.parameters_to_vector(
        each.grad for each in module.parameters() if each.grad is not None
    )
