"""A frozen T5's forward pass over many sequences of uneven length, laid end to end.

Nearly all the work is in the linear layers, which then see no padding. Only attention pads. The weights and
layers are transformers' own, and its stacks' loops are written out here since they assume padded batches.
"""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

# All but cuDNN's, which makes a new plan for every shape, and here every batch has a new shape.
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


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
        return (
            packed.pad(values).unflatten(-1, (layer.n_heads, -1)).transpose(1, 2)
        )  # [batch, heads, longest, dim]

    q, k, v = by_head(layer.q(queries), asking), by_head(layer.k(keys), asked), by_head(layer.v(keys), asked)
    with sdpa_kernel(_KERNELS):
        mixed = scaled_dot_product_attention(q, k, v, attn_mask=bias, scale=1.0)  # T5 does not scale.
    return layer.o(asking.pack(mixed.transpose(1, 2)).flatten(1))
