"""Nucleus sampling in which each row has its own random numbers, so that its batch does not matter."""

import random
from collections.abc import Sequence

import torch
from transformers import TopPLogitsWarper


class RowSampler:
    """The last logits processor of a greedy `generate`: it draws each row's token and rules out the rest."""

    def __init__(self, seeds: Sequence[int], *, temperature: float, top_p: float) -> None:
        self.generators = [random.Random(seed) for seed in seeds]  # The same draws on every device.
        self.temperature = temperature
        self.nucleus = TopPLogitsWarper(top_p)

    def __call__(self, tokens: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        """tokens: [rows, length]; logits and the result: [rows, vocabulary]."""
        cumulative = self.nucleus(tokens, logits / self.temperature).softmax(-1).cumsum(-1)
        # Draws lie in (0, 1], so the first token to reach one never has zero probability.
        draws = logits.new_tensor([[1 - generator.random()] for generator in self.generators])
        chosen = torch.searchsorted(cumulative, draws * cumulative[:, -1:])
        return torch.full_like(logits, -torch.inf).scatter(1, chosen, 0.0)
