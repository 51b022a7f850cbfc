"""Training PerDucer's network."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from perducer_core.device import choose_device
from perducer_core.model.batches import Example
from perducer_core.model.decoders import DocumentDecoder
from perducer_core.model.epochs import Fetch, fetch_plainly, run_epochs
from perducer_core.model.network import Network, NetworkConfig
from perducer_core.model.trainer import Schedule, Trainer

_WHITENING_EXAMPLES = 256


class Epoch(NamedTuple):
    """A point of the learning curve. The keyphrase losses are means for a summary."""

    epoch: int
    keyphrase_loss: float
    position_loss: float
    validation_loss: float


def train(
    config: NetworkConfig,
    embeddings: np.ndarray,
    training: Sequence[Example],
    validation: Sequence[Example],
    schedule: Schedule,
    *,
    checkpoint: Path | None = None,
    fetch: Fetch[Example] = fetch_plainly,
    progress: Callable[[range], Iterable[int]] = iter,
) -> tuple[Network, list[Epoch]]:
    """The network as it was after the epoch with the lowest validation loss, and the learning curve."""
    torch.manual_seed(schedule.seed)
    rng = np.random.default_rng(schedule.seed)
    network = Network(config)
    if isinstance(network.decoder, DocumentDecoder):
        [sample] = fetch(training, [rng.permutation(len(training))[:_WHITENING_EXAMPLES].tolist()])
        _fit_whitening(network.decoder, sample)
        del sample
    trainer = Trainer(network, torch.from_numpy(embeddings).to(choose_device()), schedule)
    curve = run_epochs(
        trainer,
        training,
        validation,
        epochs=schedule.epochs,
        batch_size=schedule.batch_size,
        seed=schedule.seed,
        rng=rng,
        checkpoint=checkpoint,
        fetch=fetch,
        progress=progress,
    )
    return trainer.averaged, [Epoch(number, *losses) for number, losses in enumerate(curve.tolist(), 1)]


def _fit_whitening(decoder: DocumentDecoder, examples: Sequence[Example]) -> None:
    candidates = [
        target.candidates for example in examples for target in example.targets if target.candidates
    ]
    for scale, features in zip(decoder.scales, zip(*candidates, strict=True), strict=False):
        scale.fit(torch.from_numpy(np.concatenate(features)).float())  # type: ignore[operator]
