"""The training step at the paper's sizes, against a step loop with one example for each prefix.

It needs only torch, numpy and safetensors, and runs on a GPU if there is one.
"""

import argparse
import copy
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from benchmarks import train_baseline as baseline
from benchmarks.harness import report, require, timed
from perducer_core.model.batches import Example, Target, collate
from perducer_core.model.decoders import VOCABULARY_WIDTH
from perducer_core.model.losses import batch_losses
from perducer_core.model.network import Network, NetworkConfig
from perducer_core.runtime.device import choose_device, low_precision
from perducer_core.training.network import Schedule, network_learner

PAPER_TRAJECTORIES, PAPER_EPOCHS = 60_000, 6
MAX_STEPS = 200
NODES = 20_000
GOLD_PHRASES = 10


class Pace(NamedTuple):
    """For one call."""

    seconds: float
    processor_seconds: float


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks train", description=__doc__)
    parser.add_argument("--width", type=int, default=768)
    parser.add_argument("--steps", type=int, default=130, help="in a trajectory")
    parser.add_argument("--summaries", type=int, default=15, help="in a trajectory")
    parser.add_argument("--phrases", type=int, default=176_000)
    parser.add_argument("--batch", type=int, default=128)
    parser.add_argument("--updates", type=int, help="timed after one to warm up; 1 on a CPU, 20 on a GPU")
    options = parser.parse_args(arguments)
    if not (min(options.width, options.batch, options.summaries) > 0 and options.phrases >= GOLD_PHRASES):
        parser.error(f"sizes must be positive, with at least {GOLD_PHRASES} phrases")
    if not options.summaries <= options.steps <= MAX_STEPS:
        parser.error(f"--steps must lie between --summaries and {MAX_STEPS}")

    device = choose_device()
    updates = options.updates or (20 if device.type == "cuda" else 1)
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    config = NetworkConfig(
        "c_mega", "vocabulary", options.width, options.width, MAX_STEPS, 0.1, options.phrases
    )
    schedule = Schedule(PAPER_EPOCHS, options.batch, 3e-4, 0.01, position_weight=0.5, averaging=0.0, seed=0)
    network, table = Network(config).to(device), torch.randn(NODES, options.width).half().to(device)
    batches = [[trajectory(options, rng) for _ in range(options.batch)] for _ in range(updates + 1)]
    prefixes = baseline.prefixes([example for batch in batches for example in batch])
    drawn = rng.permutation(len(prefixes))[: len(batches) * options.batch].reshape(len(batches), -1)

    rates = [product_rate(device)]
    print("Timing the baseline", flush=True)
    plain = baseline.BaselineTrainer(copy.deepcopy(network), table, schedule)
    theirs = pace([partial(plain.step, [prefixes[index] for index in row]) for row in drawn], device)
    del plain
    rates.append(product_rate(device))
    print("Timing ours", flush=True)
    trainer = network_learner(network, table, schedule, batches[0])
    ours = pace([partial(trainer.step, batch, range(len(batch))) for batch in batches], device)
    rates.append(product_rate(device))
    del trainer
    loss, gradient = differences(network, batches[0][:2], table)
    require(loss < 1e-4, f"the losses differ by {loss:.1e} of their size")
    require(gradient < 1e-3, f"a parameter's gradients differ by {gradient:.1e} of their size")

    flops = needed_flops(config, batches[0])
    rate, processor_rate = np.max(rates, axis=0).tolist()
    figures = {}
    if device.type == "cuda":
        schedule_updates = PAPER_EPOCHS * math.ceil(PAPER_TRAJECTORIES / options.batch)
        figures["paper_schedule_minutes"] = schedule_updates * ours.seconds / 60
    report(
        "train",
        device=torch.cuda.get_device_name() if device.type == "cuda" else f"cpu x{torch.get_num_threads()}",
        summaries_per_second=options.batch * options.summaries / ours.seconds,
        baseline_summaries_per_second=options.batch / theirs.seconds,
        gflops=flops / ours.seconds / 1e9,
        matrix_product_gflops=rate / 1e9,
        matrix_product_share=flops / ours.seconds / rate,
        processor_matrix_product_share=flops / ours.processor_seconds / processor_rate,
        loss_difference=loss,
        gradient_difference=gradient,
        **figures,
        processor_ratio=options.summaries * theirs.processor_seconds / ours.processor_seconds,
        ratio=options.summaries * theirs.seconds / ours.seconds,
    )


def trajectory(options: argparse.Namespace, rng: np.random.Generator) -> Example:
    """Summaries fall at random, and one at the last step, as training reads no further than the last."""
    steps = [*np.sort(rng.choice(options.steps - 1, options.summaries - 1, replace=False)), options.steps - 1]
    targets = [
        Target(int(step), None, rng.choice(options.phrases, GOLD_PHRASES, replace=False)) for step in steps
    ]
    return Example(rng.integers(NODES, size=options.steps + 1), rng.integers(4, size=options.steps), targets)


def pace(calls: Sequence[Callable[[], object]], device: torch.device) -> Pace:
    """The mean over all but the first call, which warms up."""

    def run(some: Sequence[Callable[[], object]]) -> None:
        for call in some:
            call()
        if device.type == "cuda":
            torch.cuda.synchronize()

    run(calls[:1])
    _, *seconds = timed(partial(run, calls[1:]))
    return Pace(*(each / (len(calls) - 1) for each in seconds))


def product_rate(device: torch.device) -> list[float]:
    """The best FLOPs a second, and a processor second, of large square products in training's precision."""
    size = 8192 if device.type == "cuda" else 2048
    left, right, result = torch.randn(3, size, size, device=device, dtype=low_precision(device))
    paces = [pace([partial(torch.mm, left, right, out=result)] * 2, device) for _ in range(3)]
    return (2 * size**3 / np.min(paces, axis=0)).tolist()


def needed_flops(config: NetworkConfig, examples: Sequence[Example]) -> int:
    """Two for each multiply-add in the matrix products that an update cannot do without.

    A product counts three times: forward, and for the gradients of its two factors. Those with the frozen
    node embeddings count twice. Padding, masked attention, the action's look-up, everything elementwise
    and the optimizer count for nothing.
    """
    width = config.width
    # The b-cell's 3 + 1, D-EMA's 2 + 2, attention's 3, the fusion gate, and the alignment head's two layers.
    per_step = 3 * (13 * width**2 + width * config.max_steps) + 2 * 2 * config.node_dim * width
    per_link = 3 * 2 * width  # a query against a key, and a weight against a value
    per_summary = 3 * (width**2 + VOCABULARY_WIDTH * (width + config.vocabulary_size))
    return 2 * sum(
        len(actions) * per_step + math.comb(len(actions) + 1, 2) * per_link + len(targets) * per_summary
        for _, actions, targets, _ in examples
    )


def differences(network: Network, examples: Sequence[Example], table: Tensor) -> tuple[float, float]:
    """The largest relative difference of a loss, and of a parameter's gradient, in float32 and undropped.

    Untrained losses hardly depend on the encoder, so only the gradients would show a fault in it.
    The position loss is compared on whole trajectories, as prefixes would count the early steps many times.
    """
    batch = collate(examples, table)
    found = batch_losses(network, batch, None)
    ours = torch.stack([found.levels / len(batch.labels), found.position / sum(batch.lengths)])
    keyphrase, _ = baseline.losses(network, baseline.prefixes(examples), table, dropout=0.0)
    _, position = baseline.losses(network, examples, table, dropout=0.0)
    theirs = torch.stack([keyphrase, position])

    def gradients(losses: Tensor) -> list[Tensor]:
        network.zero_grad()
        losses.sum().backward()
        return [each.grad for each in network.parameters() if each.grad is not None]

    pairs = zip(gradients(ours), gradients(theirs), strict=True)
    return (ours / theirs - 1).abs().max().item(), max(((a - b).norm() / b.norm()).item() for a, b in pairs)
