"""The training step of the default network, and of the paper's, against autograd in one causal pass.

The paper's is also set against its published way: a step loop, with one example for each prefix.
It needs only torch, numpy and safetensors, and runs on a GPU if there is one.
"""

import argparse
import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.flop_counter import FlopCounterMode

from benchmarks import train_baseline as baseline
from benchmarks.harness import report, require, timed
from perducer_core.core.device import choose_device, low_precision
from perducer_core.model.batches import Candidates, Clicks, Example, ExampleStore, Target
from perducer_core.model.decoders import VOCABULARY_WIDTH
from perducer_core.model.encoder import SKIP_INDEX
from perducer_core.model.losses import batch_losses
from perducer_core.model.network import Network, NetworkConfig
from perducer_core.model.training.train_network import Schedule, network_learner

PAPER_TRAJECTORIES, PAPER_EPOCHS = 60_000, 6
MAX_STEPS = 200
NODES = 20_000
GOLD_PHRASES = 10
MEANING, FEATURES = 384, (30, 10, 17)
SIZES = {
    "document": {"width": 64, "steps": 20, "summaries": 1, "phrases": 30, "batch": 32},  # as on MIND
    "vocabulary": {"width": 768, "steps": 130, "summaries": 15, "phrases": 176_000, "batch": 128},
}


class Pace(NamedTuple):
    """For one call."""

    seconds: float
    processor_seconds: float


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks train", description=__doc__)
    parser.add_argument("--decoder", choices=SIZES, default="document", help="each has its own sizes")
    parser.add_argument("--width", type=int)
    parser.add_argument("--steps", type=int, help="in a trajectory")
    parser.add_argument("--summaries", type=int, help="in a trajectory")
    parser.add_argument("--phrases", type=int, help="in the vocabulary, or candidates in an article")
    parser.add_argument("--batch", type=int)
    parser.add_argument("--updates", type=int, help="timed after one to warm up")
    device = choose_device()
    parser.set_defaults(**SIZES[parser.parse_args(arguments).decoder])
    options = parser.parse_args(arguments)
    if not (min(options.width, options.batch, options.summaries) > 0 and options.phrases >= GOLD_PHRASES):
        parser.error(f"sizes must be positive, with at least {GOLD_PHRASES} phrases")
    if not options.summaries <= options.steps <= MAX_STEPS:
        parser.error(f"--steps must lie between --summaries and {MAX_STEPS}")

    papers = options.decoder == "vocabulary"
    updates = options.updates or (1 if papers and device.type == "cpu" else 20)
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    config = NetworkConfig("c_mega", options.decoder, options.width, options.width, MAX_STEPS, 0.1)
    schedule = Schedule(PAPER_EPOCHS, options.batch, 3e-4, 0.01, position_weight=0.5, averaging=0.0, seed=0)
    if papers:
        config = replace(config, vocabulary_size=options.phrases)
    else:
        config = replace(config, node_dim=512, sentence_dim=MEANING, topics=96, features=FEATURES)
        schedule = replace(schedule, position_weight=0.0, click_weight=1.0, averaging=0.9)
    network = Network(config).to(device)
    table = torch.randn(NODES, network.text_dim).half().to(device)
    examples = [trajectory(options, rng) for _ in range(options.batch * (updates + 1))]
    batches = np.arange(len(examples)).reshape(-1, options.batch).tolist()

    def one_pass(name: str) -> tuple[Pace, Tensor]:
        """The pace, and the first update's losses and gradients."""
        print(f"Timing {name}", flush=True)
        learner = network_learner(copy.deepcopy(network), table, schedule, examples)
        losses = learner.step(batches[0], batches[0])
        gradients = [each.grad for each in learner.module.parameters() if each.grad is not None]
        first = torch.cat([losses / losses.norm(), torch.nn.utils.parameters_to_vector(gradients)])
        return pace([partial(learner.step, batch, batch) for batch in batches], device), first

    rates = [product_rate(device)]
    with baseline.autograd():
        plain, expected = one_pass("autograd")
    ours, found = one_pass("ours")
    difference = ((found - expected).norm() / expected.norm()).item()
    # On a GPU, autograd's recurrences run in half precision, and ours do not.
    require(difference < (0.05 if table.is_cuda else 1e-3), f"the gradients differ by {difference:.1e}")
    rates.append(product_rate(device))

    figures = {}
    if papers:
        print("Timing the loop over prefixes", flush=True)
        prefixes = baseline.prefixes(examples)
        drawn = rng.permutation(len(prefixes))[: len(examples)].reshape(len(batches), -1)
        trainer = baseline.BaselineTrainer(copy.deepcopy(network), table, schedule)
        theirs = pace([partial(trainer.step, [prefixes[index] for index in row]) for row in drawn], device)
        loss, gradient = differences(network, examples[:2], table)
        require(loss < 1e-4, f"the losses differ by {loss:.1e} of their size")
        require(gradient < 1e-3, f"a parameter's gradients differ by {gradient:.1e} of their size")
        figures["published_ratio"] = options.summaries * theirs.seconds / ours.seconds
        schedule_updates = PAPER_EPOCHS * math.ceil(PAPER_TRAJECTORIES / options.batch)
        figures["paper_schedule_minutes"] = schedule_updates * ours.seconds / 60
        flops = needed_flops(config, examples[: options.batch])
    else:
        with FlopCounterMode(display=False) as counter:
            network_learner(network, table, schedule, examples).step(batches[0], batches[0])
        flops = counter.get_total_flops()
    rate = np.max(rates, axis=0)[0]
    report(
        "train",
        device=torch.cuda.get_device_name() if device.type == "cuda" else f"cpu x{torch.get_num_threads()}",
        decoder=options.decoder,
        milliseconds=1000 * ours.seconds,
        baseline_milliseconds=1000 * plain.seconds,
        gflops=flops / ours.seconds / 1e9,
        matrix_product_gflops=rate / 1e9,
        matrix_product_share=flops / ours.seconds / rate,
        gradient_difference=difference,
        **figures,
        ratio=plain.seconds / ours.seconds,
    )


def trajectory(options: argparse.Namespace, rng: np.random.Generator) -> Example:
    """Summaries fall at random, and one at the last step, as training reads no further than the last."""
    steps = [*np.sort(rng.choice(options.steps - 1, options.summaries - 1, replace=False)), options.steps - 1]
    nodes, actions = rng.integers(NODES, size=options.steps + 1), rng.integers(4, size=options.steps)
    if options.decoder == "vocabulary":
        gold = (rng.choice(options.phrases, GOLD_PHRASES, replace=False) for _ in steps)
        return Example(nodes, actions, [Target(int(step), None, next(gold)) for step in steps])

    def target(step: int) -> Target:
        *features, contexts = (
            rng.standard_normal((options.phrases, size), np.float32) for size in (*FEATURES, MEANING)
        )
        general, clicks, summaries = features
        support = np.array([step, 1], np.float32)
        labels = (rng.random(options.phrases) < 0.3).astype(np.float32)
        return Target(
            step, Candidates(general, clicks, summaries, contexts.astype(np.float16), support), labels
        )

    opened = np.flatnonzero(actions[1:] != SKIP_INDEX) + 1
    clicks = Clicks[np.ndarray](opened, opened, np.ones(len(opened), np.float32))
    return Example(nodes, actions, [target(int(step)) for step in steps], clicks)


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
    batch = ExampleStore(examples, table).batch(np.arange(len(examples)))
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
