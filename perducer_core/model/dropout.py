"""Dropout whose masks are a hash of the example, the step and the unit.

So an example gets the same mask in any batch, on any process and on any device, and a resumed run needs no
generator's state.
"""

from enum import IntEnum
from typing import NamedTuple

import torch
from torch import Tensor


class Site(IntEnum):
    LOCAL = 1
    ATTENTION = 2
    DECODER = 3
    NODE = 4
    MEANING = 5


class Dropout(NamedTuple):
    rate: float
    keys: Tensor  # [...], int32, one for each vector to be masked

    @classmethod
    def by_step(cls, rate: float, seeds: Tensor, *, steps: int) -> "Dropout":
        """With keys [batch, steps], from an int32 seed for each example."""
        step = torch.arange(steps, dtype=torch.int32, device=seeds.device)
        return cls(rate, _scramble(_scramble(seeds.clone())[:, None] + step))

    def at(self, *index: slice | Tensor) -> "Dropout":
        return Dropout(self.rate, self.keys[index])

    def times(self, factor: float) -> "Dropout":
        return Dropout(min(factor * self.rate, max(self.rate, 0.5)), self.keys)

    def kept(self, units: int, site: Site) -> Tensor:
        """[..., units], false with probability `rate`, to the nearest 1/256: a draw is a byte of a hash."""
        word = torch.arange(-(-units // 4), dtype=torch.int32, device=self.keys.device) + (site << 24)
        hashed = _scramble(self.keys[..., None] ^ _scramble(word))
        hashed ^= (hashed >> 16).bitwise_and_(0xFFFF)  # A product's low bytes are poorly mixed.
        return hashed.view(torch.uint8)[..., :units] >= self._dropped

    @property
    def _dropped(self) -> int:
        return min(round(256 * self.rate), 255)

    def __call__(self, vectors: Tensor, site: Site) -> Tensor:
        """vectors: [..., units]."""
        kept = self.kept(vectors.shape[-1], site)
        mask = kept.view(torch.uint8).to(vectors.dtype)  # Booleans convert slowly.
        return vectors * mask.mul_(256 / (256 - self._dropped))


def _scramble(numbers: Tensor) -> Tensor:
    """Mix the bits of int32s in place, with MurmurHash3's two multipliers. The products wrap around."""
    numbers *= 0x85EBCA6B - 2**32
    numbers ^= (numbers >> 16).bitwise_and_(0xFFFF)
    numbers *= 0xC2B2AE35 - 2**32
    return numbers
