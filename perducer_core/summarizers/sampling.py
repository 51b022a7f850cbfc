"""Nucleus sampling in which each summary has its own random numbers, so that its batch does not matter."""

import math
import random
from bisect import bisect_left
from collections.abc import Mapping
from itertools import accumulate


class Sampler:
    def __init__(self, seed: int, *, temperature: float, top_p: float) -> None:
        self.generator = random.Random(seed)  # The same draws on every device.
        self.temperature = temperature
        self.top_p = top_p

    def draw(self, logits: Mapping[int, float]) -> int:
        """One of the tokens that have logits: at temperature 0, the likeliest."""
        # Ties go to the lowest token, as they do in an argmax over the vocabulary.
        ranked = sorted(logits.items(), key=lambda each: (-each[1], each[0]))
        likeliest, highest = ranked[0]
        if not self.temperature:
            return likeliest
        weights = {token: math.exp((logit - highest) / self.temperature) for token, logit in ranked}
        cumulative = list(accumulate(weights.values()))
        # In token order, so that rounding which swaps two near ties does not swap their draws.
        nucleus = sorted(list(weights)[: bisect_left(cumulative, self.top_p * cumulative[-1]) + 1])
        return self.generator.choices(nucleus, [weights[token] for token in nucleus])[0]
