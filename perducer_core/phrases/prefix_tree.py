"""Teacher-forced decoding of many token sequences in one pass of a T5 decoder.

Sequences that begin alike have the same decoder states until they part. So each distinct prefix is decoded
once, as a node of a tree that attends only to itself and its ancestors.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from perducer_core.phrases.packed_t5 import Packed, decode

_WORDS_AT_ONCE = 2048  # The logits of a slice of the vocabulary stay in the processor's cache.


class PrefixTree:
    """The distinct prefixes of some sequences, with every parent numbered before its children."""

    def __init__(self, sequences: Sequence[Sequence[int]]) -> None:
        self.tokens: list[int] = []  # By node: the prefix's last token.
        self.lineages: list[list[int]] = []  # By node: the nodes from the root to it, itself included.
        self.paths: list[list[int]] = []  # By sequence: the node of each of its tokens.
        children: dict[tuple[int | None, int], int] = {}
        for sequence in sequences:
            path: list[int] = []
            for token in sequence:
                node = children.setdefault((path[-1] if path else None, token), len(children))
                if node == len(self.tokens):
                    self.tokens.append(token)
                    self.lineages.append([*path, node])
                path = self.lineages[node]
            self.paths.append(path)

    def depths(self) -> list[int]:
        """Each node's position in the sequences that pass through it."""
        return [len(lineage) - 1 for lineage in self.lineages]

    def visible(self, size: int) -> np.ndarray:
        """[size, size]: whether the row's node may attend to the column's. Padding attends to itself."""
        rows = [node for node, lineage in enumerate(self.lineages) for _ in lineage]
        columns = [ancestor for lineage in self.lineages for ancestor in lineage]
        visible = np.eye(size, dtype=bool)
        visible[rows, columns] = True
        return visible


def log_likelihoods(
    t5: Any, source: Packed, encoded: Tensor, groups: Sequence[Sequence[Sequence[int]]], *, given: int
) -> list[list[float]]:
    """For each source x and each sequence y of its group, the sum over t >= given of log P(y_t | y_<t, x).

    Every sequence begins with the decoder's start token and is longer than `given`, which is at least 1.
    """
    if not any(groups):
        return [[] for _ in groups]
    device = encoded.device
    # A last token is predicted, never read.
    trees = [PrefixTree([sequence[:-1] for sequence in group]) for group in groups]
    target = Packed([tree.tokens for tree in trees], device)
    depths = torch.tensor([depth for tree in trees for depth in tree.depths()], device=device)
    visible = torch.from_numpy(np.stack([tree.visible(target.real.shape[1]) for tree in trees])).to(device)
    states = decode(t5, target, depths, visible, source, encoded)  # [nodes, dim]

    predictors = [
        start + node
        for start, tree in zip(target.starts, trees, strict=True)
        for path in tree.paths
        for node in path[given - 1 :]
    ]
    predicted = [token for group in groups for sequence in group for token in sequence[given:]]
    terms = iter(
        _log_probabilities(t5, states, *torch.tensor([predictors, predicted], device=device)).tolist()
    )
    return [[sum(next(terms) for _ in sequence[given:]) for sequence in group] for group in groups]


def _log_probabilities(t5: Any, states: Tensor, nodes: Tensor, tokens: Tensor) -> Tensor:
    """log P(tokens[i] | states[nodes[i]]). In float32, as bfloat16 would round a logit by about 0.1."""
    needed, rows = nodes.unique(return_inverse=True)
    states = states[needed].float()  # [needed, dim]
    if t5.config.scale_decoder_outputs:
        states = states * t5.config.d_model**-0.5
    words = t5.lm_head.weight  # [vocabulary, dim]
    totals = [(states @ part.float().T).logsumexp(dim=1) for part in words.split(_WORDS_AT_ONCE)]
    return (states[rows] * words[tokens]).sum(dim=1) - torch.stack(totals).logsumexp(dim=0)[rows]
