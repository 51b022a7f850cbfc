"""Inference for one reader at a time, so that no result depends on who else is being served."""

from typing import NamedTuple

import numpy as np
import torch

from perducer_core.model.batches import Candidates, collate_candidates
from perducer_core.model.encoder import EncoderState
from perducer_core.model.network import Network


class Position(NamedTuple):
    """Where a reader's path ends."""

    node: np.ndarray  # [node_dim], the head of the next triple
    state: EncoderState | None = None  # None at the user node


class Step(NamedTuple):
    position: Position
    output: torch.Tensor  # [1, width], the last step's h


@torch.inference_mode()
def advance(network: Network, position: Position, actions: list[int], tails: list[np.ndarray]) -> Step:
    """Take one or more further steps. The old position stays valid."""
    device = network.prediction.weight.device
    nodes = torch.from_numpy(np.stack([position.node, *tails])).to(device).float()
    states, state = network.encoder(nodes[None], torch.tensor([actions], device=device), position.state)
    return Step(Position(tails[-1], state), states[:, -1])


@torch.inference_mode()
def score(network: Network, query: Step, candidates: Candidates | None) -> np.ndarray:
    """Logits [phrases] for the query that was the last step taken."""
    batch = None if candidates is None else collate_candidates([candidates], query.output.device)
    return network.decode(query.output, batch)[-1, 0].cpu().numpy()
