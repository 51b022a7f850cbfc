"""Training PerDucer's own network, from arrays."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn

from perducer_core.core.code import is_import_path
from perducer_core.core.device import autocast, choose_device
from perducer_core.model.batches import NO_CLICKS, Batch, Example, ExampleStore, send
from perducer_core.model.causality import require_causal
from perducer_core.model.decoders import DocumentDecoder, VocabularyDecoder
from perducer_core.model.dropout import Dropout
from perducer_core.model.encoder import SKIP_INDEX, SUMM_GEN_INDEX
from perducer_core.model.losses import BLOCK, Drawn, batch_losses
from perducer_core.model.network import Network, NetworkConfig
from perducer_core.model.training.learner import Learner, Passes
from perducer_core.model.training.loop import run_epochs

MAX_GRADIENT_NORM = 5.0  # The paper gives none. It is a usual limit for recurrent networks.
# `learning_rate` is for the few weights that score features. A matrix needs smaller steps, and a wider one
# smaller still, down to the paper's rate. The other rates and counts here are judgements.
MATRIX_RATE, MATRIX_WIDTH, LEAST_MATRIX_RATE = 1e-3, 64, 3e-4
_FEW_WEIGHTS = ("decoder.salience", "decoder.from_", "interest.scalars", "cue_weights")
# On a few hundred summaries, what cues take from meanings is noise. It is slowed below this `state_weight`.
_OF_MEANINGS, FULL_RATE_WEIGHT = ("cue_weights", "salient_meaning"), 0.25
DRAWN, HELD_OUT_DRAWN = 128, 512  # articles that a batch's clicks are set against
_SAMPLE = 4096  # texts whose means and variances are taken
_WHITENING_TARGETS = 2048  # Their candidates are enough for a covariance of some 40 features.


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    position_weight: float
    averaging: float  # the decay of a running mean of the weights, which is what is kept; 0 keeps the latest
    seed: int
    click_weight: float = 0.0
    decay: str = "none"  # or linear: the rate falls to zero
    patience: int | None = None  # epochs


class Epoch(NamedTuple):
    """A point of the learning curve. The losses are means for a summary, a step and a click."""

    epoch: int
    keyphrase_loss: float
    position_loss: float
    click_loss: float
    validation_loss: float


class Negatives:
    """Draws articles by the weight of their clicks, so that popularity earns nothing."""

    def __init__(self, examples: Sequence[Example]) -> None:
        clicked = (each.nodes[each.clicks.steps + 1] for each in examples)
        self._rows = np.concatenate([NO_CLICKS.steps, *clicked])
        self._bounds = np.cumsum(np.concatenate([[0.0], *(each.clicks.weights for each in examples)]))

    def __bool__(self) -> bool:
        return bool(len(self._rows))

    def draw(self, count: int, *seed: int) -> np.ndarray:
        places = np.random.default_rng(seed).random(count) * self._bounds[-1]
        return self._rows[self._bounds[1:].searchsorted(places)]


class NetworkObjective:
    """The keyphrase, position and click losses, each divided by a batch's summaries, steps or clicks.

    Those are an average batch's. With its own counts, a batch of short trajectories would weigh far too much.
    """

    reported = 3

    def __init__(
        self,
        network: Network,
        table: Tensor,
        schedule: Schedule,
        training: Sequence[Example],
        validation: Sequence[Example],
    ) -> None:
        """table: [texts, node_dim + sentence_dim], on the network's device.

        An example is named by its index, and those of `validation` follow those of `training`.
        """
        self.network, self.table, self.schedule = network, table, schedule
        self._examples = ExampleStore([*training, *validation], table)
        self._predictions = [len(each.targets) + len(each.clicks.steps) for each in (*training, *validation)]
        self.negatives, self.held_out_negatives = Negatives(training), Negatives(validation)
        self.batches = math.ceil(len(training) / schedule.batch_size)
        sizes = [(len(each.targets), len(each.actions), each.clicks.weights.sum()) for each in training]
        counts = torch.tensor(np.sum(sizes, axis=0) / self.batches)
        self._counts = counts.clamp(min=1e-6).float().to(table.device)

    def training(self, examples: Sequence[int], seeds: Sequence[int], update: int) -> Passes:
        device, share, counts = self.table.device, self.schedule.position_weight, self._counts
        if not examples:
            return
        order, batch = self._collate(examples)
        keys = send(np.array(seeds, dtype=np.int32)[order], device)
        dropout = Dropout.by_step(self.network.config.dropout, keys, steps=batch.nodes.shape[1])
        drawn = self._draw(self.negatives, DRAWN, self.schedule.seed, update)  # the same in every process
        with autocast(device):
            losses = batch_losses(
                self.network, batch, dropout if dropout.rate else None, positions=share > 0, drawn=drawn
            )
        loss = (1 - share) / counts[0] * losses.levels + share / counts[1] * losses.position
        loss = loss + self.schedule.click_weight / counts[2] * losses.click
        yield loss, torch.stack([losses.keyphrase, losses.position, losses.click]) / counts

    def validation(self, module: nn.Module, examples: Sequence[int]) -> Iterator[tuple[Tensor, int]]:
        """Each example is one query, or one reader's clicks."""
        _, batch = self._collate(examples)
        drawn = self._draw(self.held_out_negatives, HELD_OUT_DRAWN)
        with autocast(self.table.device):
            losses = batch_losses(cast(Network, module), batch, None, positions=False, drawn=drawn)
        count = sum(self._predictions[each] for each in examples)
        yield losses.keyphrase + self.schedule.click_weight * losses.click, count

    def _draw(self, negatives: Negatives, count: int, *seed: int) -> Drawn | None:
        if not negatives:
            return None
        rows = send(negatives.draw(count, *seed), self.table.device)
        return Drawn(rows, self.table[rows, self.network.config.node_dim :].float())

    def _collate(self, examples: Sequence[int]) -> tuple[np.ndarray, Batch]:
        """The longest first, and the examples' places in that order."""
        order = np.argsort(-self._examples.lengths[examples], kind="stable")
        multiple = BLOCK if self.table.is_cuda else 1
        return order, self._examples.batch(np.take(examples, order), multiple=multiple)


def network_learner(
    network: Network,
    table: Tensor,
    schedule: Schedule,
    training: Sequence[Example],
    validation: Sequence[Example] = (),
) -> Learner[int]:
    matrix_rate = max(MATRIX_RATE * min(1, MATRIX_WIDTH / network.config.width), LEAST_MATRIX_RATE)
    slowing = min(1.0, network.config.state_weight / FULL_RATE_WEIGHT)

    def rate_factor(name: str) -> float:
        limit = MATRIX_RATE if name == "interest.projection" else matrix_rate
        factor = 1.0 if name.startswith(_FEW_WEIGHTS) else min(1.0, limit / schedule.learning_rate)
        return factor * (slowing if name in _OF_MEANINGS else 1.0)

    objective = NetworkObjective(network.to(table.device), table, schedule, training, validation)
    falling = 1 / (schedule.epochs * objective.batches) if schedule.decay == "linear" else 0
    return Learner(
        network,
        objective,
        rate=lambda update: schedule.learning_rate * max(0, 1 - (update - 1) * falling),
        weight_decay=schedule.weight_decay,
        max_gradient_norm=MAX_GRADIENT_NORM,
        rate_factor=rate_factor,
        averaging=schedule.averaging,
    )


def train(
    config: NetworkConfig,
    embeddings: np.ndarray,
    training: Sequence[Example],
    validation: Sequence[Example],
    schedule: Schedule,
    *,
    checkpoint: Path | None = None,
    progress: Callable[[range], Iterable[int]] = iter,
) -> tuple[Network, list[Epoch]]:
    """The network as it was after the epoch with the lowest validation loss, and the learning curve."""
    torch.manual_seed(schedule.seed)
    rng = np.random.default_rng(schedule.seed)
    network = Network(config)
    if is_import_path(config.encoder):
        require_causal(network.encoder, node_dim=config.node_dim + config.topics, name=config.encoder)
    _fit_statistics(network, embeddings, training, rng)
    table = torch.from_numpy(embeddings).to(choose_device())
    validation = sorted(validation, key=lambda each: -len(each.actions))  # Little of a batch is then padding.
    learner = network_learner(network, table, schedule, training, validation)
    curve = run_epochs(
        learner,
        range(len(training)),
        range(len(training), len(training) + len(validation)),
        epochs=schedule.epochs,
        batch_size=schedule.batch_size,
        seed=schedule.seed,
        rng=rng,
        checkpoint=checkpoint,
        lengths=[len(each.actions) for each in training],
        patience=schedule.patience,
        progress=progress,
    )
    epochs = [Epoch(number, *losses) for number, losses in enumerate(curve.tolist(), 1)]
    return cast(Network, learner.kept).eval(), epochs


@torch.no_grad()
def _fit_statistics(
    network: Network, embeddings: np.ndarray, examples: Sequence[Example], rng: np.random.Generator
) -> None:
    """All that is measured from the training examples once, before the first update."""
    config = network.config
    rows = np.concatenate([each.nodes[1:] for each in examples])
    actions = np.concatenate([each.actions for each in examples])

    def sample(found: np.ndarray) -> Tensor:
        return torch.from_numpy(embeddings[rng.permutation(found)[:_SAMPLE]]).float()

    nodes = sample(np.unique(rows))[:, : config.node_dim]
    network.node_mean.copy_(nodes.mean(0))
    network.node_scale.copy_(1 / nodes.std(0, correction=0).clamp(min=1e-3))
    if network.interest is not None:
        opened = sample(rows[(actions != SKIP_INDEX) & (actions != SUMM_GEN_INDEX)])[:, config.node_dim :]
        network.interest.fit(torch.tensor(config.typical_article), opened)
    targets = [target for each in examples for target in each.targets]
    if isinstance(network.decoder, VocabularyDecoder):
        labels = np.concatenate([each.labels for each in targets])
        counts = np.bincount(labels, minlength=config.vocabulary_size)
        network.decoder.fit(torch.from_numpy((counts + 0.1) / (len(targets) + 1)))
        return
    chosen = (targets[index].candidates for index in rng.permutation(len(targets))[:_WHITENING_TARGETS])
    candidates = list(filter(None, chosen))
    scales = cast(DocumentDecoder, network.decoder).scales
    for scale, features in zip(scales, zip(*candidates, strict=True), strict=False):
        scale.fit(torch.from_numpy(np.concatenate(features)).float())  # type: ignore[operator]
    if not any(each.support[0] for each in candidates):
        network.cue_weights.fill_(1.0)  # No written summary will teach them, so clicks count in full.
