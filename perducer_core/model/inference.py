"""Following readers' paths and scoring for them, many readers or articles at a time."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from perducer_core.model.batches import Candidates, collate_candidates, send
from perducer_core.model.encoder import SUMMARIZE_INDEX, EncoderState
from perducer_core.model.interest import Memory
from perducer_core.model.network import Inputs, Network

ATTENDED_STEPS = 4096  # At this many, attention forgets the older half, so that a state's size has a limit.
_BATCH_STEPS = 16_384  # new and attended, in one pass


class Position(NamedTuple):
    """Where a reader's path ends."""

    node: np.ndarray  # [text_dim], the head of the next triple
    state: EncoderState | None = None  # None at the user node, as is the memory
    memory: Memory | None = None

    @property
    def attended(self) -> int:
        """The number of steps that either kind of attention holds."""
        return _attended(self.state, self.memory)


def _attended(*parts: EncoderState | Memory | None) -> int:
    return max((each.keys.shape[1] for each in parts if each is not None), default=0)


class Walk(NamedTuple):
    start: Position
    actions: list[int]
    tails: list[np.ndarray]


@torch.inference_mode()
def advance(network: Network, walks: Sequence[Walk]) -> list[Position]:
    """Where each walk ends. Its start stays valid.

    It stops wherever attention is full, so the same steps are forgotten however the events come.
    """
    walks = list(walks)
    while going := {index: walk for index, walk in enumerate(walks) if walk.actions}:
        parts = {
            index: _part(walk, slice(max(ATTENDED_STEPS - walk.start.attended, 1)))
            for index, walk in going.items()
        }
        for group in _alike(parts):
            inputs, actions, states, state = _encode(network, [parts[index] for index in group])
            memory = None
            if network.interest:
                before = [each for index in group if (each := walks[index].start.memory)]
                steps = network.steps(inputs, actions, states)
                known = torch.full_like(actions[:, :1], actions.shape[1])
                memory = network.interest.remember(steps, known, Memory.join(before) if before else None)
            full = _attended(state, memory) >= ATTENDED_STEPS  # A reader of format 1 may hold more.
            kept = ATTENDED_STEPS // 2 if full else ATTENDED_STEPS
            state = state._replace(keys=state.keys[:, -kept:], values=state.values[:, -kept:])
            memory = memory and memory.latest(kept)
            for row, index in enumerate(group):
                end = Position(
                    parts[index].tails[-1][: network.text_dim],
                    EncoderState(*_row(state, row)),
                    memory and Memory(*_row(memory, row)),
                )
                walks[index] = _part(walks[index], slice(actions.shape[1], None))._replace(start=end)
    return [walk.start for walk in walks]


@torch.inference_mode()
def score(
    network: Network,
    positions: Sequence[Position],
    queries: Sequence[np.ndarray],
    candidates: Sequence[Candidates[np.ndarray]],
) -> np.ndarray:
    """Logits [queries, phrases], padded. The vocabulary decoder takes no `candidates`.

    A query enters as one more behaviour, (last node, summarize, document).
    """
    centred = network.inputs(_texts(network, queries)).centred
    states = centred.new_zeros(len(queries), network.config.width)
    if network.encodes_queries:
        walks = [
            Walk(start, [SUMMARIZE_INDEX], [each]) for start, each in zip(positions, queries, strict=True)
        ]
        for group in _alike(dict(enumerate(walks))):
            states[group] = _encode(network, [walks[index] for index in group])[2][:, -1]
    batch = collate_candidates(candidates, centred.device) if candidates else None
    memory = _memories(network, positions) if candidates else None
    return network.decode(states, batch, memory, centred)[-1].cpu().numpy()


@torch.inference_mode()
def click_scores(
    network: Network, positions: Sequence[Position | None], articles: Sequence[Sequence[np.ndarray]]
) -> list[np.ndarray]:
    """For each reader, the log odds that they open each of their articles, less a new reader's."""
    assert network.interest is not None
    counts = list(map(len, articles))
    meanings = _texts(network, [each for own in articles for each in own])[:, network.config.node_dim :]
    centred = pad_sequence(list(network.interest.centred(meanings).split(counts)), batch_first=True)
    scores = network.interest(_memories(network, positions), centred)[:, 0].cpu().numpy()
    return [own[:count] for own, count in zip(scores, counts, strict=True)]


def _memories(network: Network, positions: Sequence[Position | None]) -> Memory | None:
    if network.interest is None:
        return None
    blank = network.interest.blank()
    return Memory.join([(each and each.memory) or blank for each in positions])


def _part(walk: Walk, steps: slice) -> Walk:
    return Walk(walk.start, walk.actions[steps], walk.tails[steps])


def _row(tensors: Iterable[Tensor], row: int) -> Iterator[Tensor]:
    """Copies, so that one reader does not keep a whole batch in memory."""
    return (each[row : row + 1].clone() for each in tensors)


def _alike(walks: dict[int, Walk]) -> Iterator[list[int]]:
    """Batches that need no padding, since an encoder gives only the state after a batch's last step."""
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for index, (start, actions, _) in walks.items():
        groups[start.state is None, start.attended, len(actions)].append(index)
    for group in groups.values():
        size = max(_BATCH_STEPS // (walks[group[0]].start.attended + len(walks[group[0]].actions)), 1)
        yield from (group[first : first + size] for first in range(0, len(group), size))


def _encode(network: Network, walks: Sequence[Walk]) -> tuple[Inputs, Tensor, Tensor, EncoderState]:
    texts = _texts(network, [each for walk in walks for each in (walk.start.node, *walk.tails)])
    inputs = network.inputs(texts.unflatten(0, (len(walks), -1)))
    actions = send(np.array([walk.actions for walk in walks]), texts.device)
    starts = [walk.start.state for walk in walks if walk.start.state is not None]
    before = EncoderState(*map(torch.cat, zip(*starts, strict=True))) if starts else None
    states, after = network.encoder(inputs.nodes, actions, before)
    return inputs, actions, states, after


def _texts(network: Network, vectors: Sequence[np.ndarray]) -> Tensor:
    """[texts, text_dim]"""
    return send(np.stack([each[: network.text_dim] for each in vectors]), network.node_mean.device).float()
