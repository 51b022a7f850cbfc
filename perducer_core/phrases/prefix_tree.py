"""Teacher-forced decoding of many token sequences in one pass of a T5 decoder.

Sequences that begin alike have the same decoder states until they part. So each distinct prefix is decoded
once, as a node of a tree that attends only to itself and its ancestors.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor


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
                path = [*path, node]
                if node == len(self.tokens):
                    self.tokens.append(token)
                    self.lineages.append(path)
            self.paths.append(path)

    def depths(self) -> Tensor:
        """[nodes]: each node's position in the sequences that pass through it."""
        return torch.tensor([len(lineage) - 1 for lineage in self.lineages])

    def visible(self) -> Tensor:
        """[nodes, nodes]: whether the row's node may attend to the column's."""
        rows = [node for node, lineage in enumerate(self.lineages) for _ in lineage]
        columns = [ancestor for lineage in self.lineages for ancestor in lineage]
        visible = torch.zeros(len(self.tokens), len(self.tokens), dtype=torch.bool)
        visible[rows, columns] = True
        return visible


def log_likelihoods(
    t5: Any, encoded: Tensor, sequences: Sequence[Sequence[int]], *, given: int
) -> list[float]:
    """For each sequence y, the sum over t >= given of log P(y_t | y_<t, encoded [tokens, dim]).

    Every sequence begins with the decoder's start token and is longer than `given`, which is at least 1.
    """
    tree = PrefixTree([sequence[:-1] for sequence in sequences])  # A last token is predicted, never read.
    predictors = [path[given - 1 :] for path in tree.paths]
    nodes = torch.tensor([node for path in predictors for node in path], device=encoded.device)
    targets = torch.tensor(
        [token for sequence in sequences for token in sequence[given:]], device=encoded.device
    )

    needed, rows = nodes.unique(return_inverse=True)
    states = _decode(t5, encoded, tree)[needed]  # [needed, dim]
    if t5.config.scale_decoder_outputs:
        states = states * t5.config.d_model**-0.5
    log_probabilities = t5.lm_head(states).float().log_softmax(dim=-1)  # [needed, vocabulary]
    terms = log_probabilities[rows, targets].cpu().double()
    return [part.sum().item() for part in terms.split([len(path) for path in predictors])]


def _decode(t5: Any, encoded: Tensor, tree: PrefixTree) -> Tensor:
    """The decoder's last states [nodes, dim].

    The decoder's own forward pass would measure distances between the nodes' numbers. T5's relative
    position bias must come from their depths instead, so the blocks are called here.
    """
    decoder, device = t5.decoder, encoded.device
    depths = tree.depths().to(device)
    levels = int(depths.max()) + 1
    by_depth = (
        decoder.block[0].layer[0].SelfAttention.compute_bias(levels, levels)
    )  # [1, heads, levels, levels]
    bias = by_depth[:, :, depths[:, None], depths[None, :]]  # [1, heads, nodes, nodes]
    mask = torch.zeros_like(bias[:, :1]).masked_fill(~tree.visible().to(device), torch.finfo(bias.dtype).min)

    states = decoder.embed_tokens(torch.tensor([tree.tokens], device=device))  # [1, nodes, dim]
    for block in decoder.block:
        states = block(states, attention_mask=mask, position_bias=bias, encoder_hidden_states=encoded[None])[
            0
        ]
    return decoder.final_layer_norm(states)[0]
