"""A frozen T5's forward pass, written out for PromptRank. The weights and layers are transformers' own.

Sequences of uneven length are laid end to end, so that the linear layers, which do nearly all the work, see
no padding. Phrases that begin alike have the same decoder states until they part, so each distinct prefix is
decoded once, as a node of a tree that attends only to its ancestors. In t5-small and t5-base about 4% of the
feed-forward units pass the ReLU, and in float32 on a CPU, adding up just their weights takes a third of
the time.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import embedding_bag, scaled_dot_product_attention

from perducer_core.core.device import fuses_attention

# All but cuDNN's, which makes a new plan for every shape, and here every batch has a new shape.
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]

# These are judgements, which change only speed and rounding.
_FEW_KEYS = 128  # Below this, attention is too small for plain products to pay.
_WORDS_AT_ONCE = 1024  # The logits of a slice of the vocabulary stay in the processor's cache.


class Packed:
    """Sequences of token ids end to end [total], and the way to and from their padded form."""

    def __init__(self, sequences: Sequence[Sequence[int]], device: torch.device) -> None:
        self.tokens = torch.tensor([token for sequence in sequences for token in sequence], device=device)
        lengths = torch.tensor([len(sequence) for sequence in sequences])
        starts, steps = lengths.cumsum(dim=0) - lengths, torch.arange(int(lengths.max()))
        real = steps < lengths[:, None]
        self.starts: list[int] = starts.tolist()
        self.real = real.to(device)  # [batch, longest]: false for padding
        self._sources = ((starts[:, None] + steps) * real).to(device)
        self._places = real.flatten().nonzero()[:, 0].to(device)

    def pad(self, values: Tensor) -> Tensor:
        """[total, ...] to [batch, longest, ...]. The padding repeats the first value, and must be masked."""
        return values.index_select(0, self._sources.flatten()).unflatten(0, self._sources.shape)

    def pack(self, values: Tensor) -> Tensor:
        return values.flatten(0, 1).index_select(0, self._places)


def encode(t5: Any, source: Packed) -> Tensor:
    """The encoder's last states [total, dim]."""
    bias = _masked(_position_bias(t5.encoder, source.real.shape[1]), source.real[:, None, None, :])
    states = t5.encoder.embed_tokens(source.tokens)
    for block in t5.encoder.block:
        own, feed_forward = block.layer
        normed = own.layer_norm(states)
        states = feed_forward(states + _attend(own.SelfAttention, normed, source, normed, source, bias))
    return t5.encoder.final_layer_norm(states)


def decode(
    t5: Any, target: Packed, depths: Tensor, visible: Tensor, source: Packed, encoded: Tensor
) -> Tensor:
    """The decoder's last states [total, dim], where each target is a tree and reads its own source.

    `depths` [total] are the nodes' positions, from which T5's relative position bias is measured, and
    `visible` [batch, longest, longest] says whether the row's node may attend to the column's.
    """
    by_depth = _position_bias(t5.decoder, int(depths.max()) + 1)  # [heads, levels, levels]
    depths = target.pad(depths)
    own_bias = _masked(by_depth[:, depths[:, :, None], depths[:, None, :]].transpose(0, 1), visible[:, None])
    cross_bias = _masked(encoded.new_zeros(()), source.real[:, None, None, :])
    states = t5.decoder.embed_tokens(target.tokens)
    for block in t5.decoder.block:
        own, cross, feed_forward = block.layer
        normed = own.layer_norm(states)
        states = states + _attend(own.SelfAttention, normed, target, normed, target, own_bias)
        normed = cross.layer_norm(states)
        states = feed_forward(
            states + _attend(cross.EncDecAttention, normed, target, encoded, source, cross_bias)
        )
    return t5.decoder.final_layer_norm(states)


def _position_bias(stack: Any, length: int) -> Tensor:
    """[heads, length, length]. The first block's serves them all."""
    return stack.block[0].layer[0].SelfAttention.compute_bias(length, length)[0]


def _masked(bias: Tensor, visible: Tensor) -> Tensor:
    return torch.where(visible, bias, -math.inf).contiguous()


def _attend(layer: Any, queries: Tensor, asking: Packed, keys: Tensor, asked: Packed, bias: Tensor) -> Tensor:
    def by_head(values: Tensor, packed: Packed) -> Tensor:
        """[batch, heads, longest, dim]"""
        return packed.pad(values).unflatten(-1, (layer.n_heads, -1)).transpose(1, 2)

    q, k, v = by_head(layer.q(queries), asking), by_head(layer.k(keys), asked), by_head(layer.v(keys), asked)
    if fuses_attention(q.device, q.dtype) or k.shape[2] < _FEW_KEYS:
        with sdpa_kernel(_KERNELS):
            mixed = scaled_dot_product_attention(q, k, v, attn_mask=bias, scale=1.0)  # T5 does not scale.
    else:
        each_sequence = zip(bias, q, k.mT, v, strict=True)
        mixed = torch.stack([torch.baddbmm(*terms).softmax(-1) @ values for *terms, values in each_sequence])
    return layer.o(asking.pack(mixed.transpose(1, 2)).flatten(1))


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
    nodes, tokens = torch.tensor([predictors, predicted], device=device)
    terms = iter(_log_probabilities(t5, states, nodes, tokens).tolist())
    return [[sum(next(terms) for _ in sequence[given:]) for sequence in group] for group in groups]


def _log_probabilities(t5: Any, states: Tensor, nodes: Tensor, tokens: Tensor) -> Tensor:
    """log P(tokens[i] | states[nodes[i]]).

    A token's own logit is in float32, as bfloat16 would round it by about 0.1. In a total, that evens out.
    """
    needed, rows = nodes.unique(return_inverse=True)
    states = states[needed]  # [needed, dim]
    scale = t5.config.d_model**-0.5 if t5.config.scale_decoder_outputs else 1.0
    words = t5.lm_head.weight  # [vocabulary, dim]

    def total(part: Tensor) -> Tensor:
        logits = (states @ part.T).float().mul_(scale)
        return logits[:, 0] - logits.log_softmax(dim=1)[:, 0]  # One pass, where logsumexp takes four.

    parts = words.split(len(words) if words.is_cuda else _WORDS_AT_ONCE)
    totals = torch.stack([total(part) for part in parts])
    return (states[rows].float() * words[tokens]).sum(dim=1) * scale - totals.logsumexp(dim=0)[rows]


def skip_idle_units(t5: Any) -> None:
    """Replace the feed-forward layers of a T5 on the CPU. The later, gated kind has no zeros, and is left."""
    if t5.config.dense_act_fn == "relu" and not t5.config.is_gated_act:
        for block in (*t5.encoder.block, *t5.decoder.block):
            block.layer[-1].DenseReluDense = _SparseFeedForward(block.layer[-1].DenseReluDense)


class _SparseFeedForward(nn.Module):
    def __init__(self, dense: Any) -> None:
        super().__init__()
        self.wi = dense.wi
        self.by_unit = dense.wo.weight.detach().T.contiguous()  # [units, dim]

    def forward(self, states: Tensor) -> Tensor:
        """relu(states W_i) W_o, for states [tokens, dim]."""
        hidden = self.wi(states).flatten()  # [tokens * units]
        units = len(self.by_unit)
        active = torch.from_numpy(np.flatnonzero(hidden.numpy() > 0))  # Twice as fast as torch's.
        starts = torch.searchsorted(active, torch.arange(0, len(hidden), units))
        return embedding_bag(
            active % units, self.by_unit, starts, mode="sum", per_sample_weights=hidden[active]
        )
