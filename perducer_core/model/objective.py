"""A batch's losses. One causal pass over a trajectory supervises all of its summaries."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from perducer_core.model.batches import Batch
from perducer_core.model.decoders import VocabularyDecoder
from perducer_core.model.dropout import Dropout, Site
from perducer_core.model.encoder import EncoderState
from perducer_core.model.losses import candidate_loss, position_loss, vocabulary_loss
from perducer_core.model.network import Network

BLOCK = 25
"""Steps that are encoded at a time. A GPU then sees one shape, and a CPU leaves out the rows that ended."""


class Losses(NamedTuple):
    """Sums rather than means, so that the shares of a batch add up."""

    levels: Tensor  # over summaries, of the mean keyphrase loss of the decoder's levels, which is trained
    keyphrase: Tensor  # over summaries, of the last level's, which is reported
    position: Tensor  # over steps


def batch_losses(
    network: Network, batch: Batch, dropout: Dropout | None, *, positions: bool = True
) -> Losses:
    """A held-out history may be longer than the alignment head can count, so `positions` is optional."""
    blocks, position = [], batch.nodes.new_zeros(())
    for rows, steps, states in _encode(network, batch, dropout):
        if positions:
            logits = network.position(states).to(position.dtype)
            position = position + position_loss(logits, batch.step_mask[rows, steps], start=steps.start)
        ended = len(batch.lengths) - len(states)
        blocks.append(functional.pad(states, (0, 0, 0, 0, 0, ended)) if ended else states)
    queries = torch.cat(blocks, dim=1)[batch.target_rows, batch.target_steps]
    if isinstance(network.decoder, VocabularyDecoder):
        hidden = network.decoder.project(network.prediction(queries))
        if dropout is not None:
            hidden = dropout.at(batch.target_rows, batch.target_steps)(hidden, Site.DECODER)
        loss = vocabulary_loss(hidden, network.decoder.score, batch.labels)
        return Losses(loss, loss, position)
    levels = candidate_loss(network.decode(queries, batch.candidates).float(), batch.labels).sum(1)
    return Losses(levels.mean(), levels[-1], position)


def _encode(network: Network, batch: Batch, dropout: Dropout | None) -> Iterator[tuple[slice, slice, Tensor]]:
    """Each block's rows, its steps and their states. It wastes least if the longest rows come first."""
    state = None
    for start in range(0, batch.actions.shape[1], BLOCK):
        live = 1 + max(row for row, length in enumerate(batch.lengths) if length > start)
        rows, steps = slice(None if batch.nodes.is_cuda else live), slice(start, start + BLOCK)
        states, state = network.encoder(
            batch.nodes[rows, start : steps.stop + 1],
            batch.actions[rows, steps],
            state and EncoderState(*(each[rows] for each in state)),
            dropout=dropout and dropout.at(rows, steps),
        )
        yield rows, steps, states
