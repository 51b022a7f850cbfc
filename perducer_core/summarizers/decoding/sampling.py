"""Picking one reply's tokens. Each reply has its own random numbers, so that its batch does not matter."""

import math
import random
from bisect import bisect_left
from collections.abc import Collection, Mapping
from itertools import accumulate

from perducer_core.summarizers.cleaning import without_thinking
from perducer_core.summarizers.decoding.steering import CueBias
from perducer_core.summarizers.decoding.tokens import Tokenizer

_TAG_TOKENS = 16  # enough for a tag that is spelt out, and the blank lines after it
_PROMPT_END = 6  # the tokens in which a chat template may open the thought
_PROBE = "¶"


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


class DecodeState:
    def __init__(
        self,
        vocabulary: Tokenizer,
        sampler: Sampler,
        guide: CueBias | None,
        *,
        ends: Collection[int],
        thinking_tokens: int,
        max_new_tokens: int,
    ) -> None:
        self.decode = vocabulary.tokenizer.decode
        self.sampler = sampler
        self.guide = guide
        self.ends = ends
        self.thinking_tokens = thinking_tokens
        self.max_new_tokens = max_new_tokens
        self.start = None if thinking_tokens else 0  # of the answer, once it has begun

    def pick(self, written: list[int], logits: dict[int, float]) -> int:
        if self.start is None:
            token = self.sampler.draw(logits)
            latest = self.decode([*written[-_TAG_TOKENS:], token])
            if not without_thinking(latest, cut_off=True, reasoning=True):
                return token
            self.start = len(written)
            if not self.guide:
                return token
        answer = written[self.start :]
        return self.sampler.draw(self.guide.steer(answer, logits, self.ends) if self.guide else logits)

    def is_full(self, written: list[int]) -> bool:
        if self.start is None:
            return len(written) > self.thinking_tokens  # The one token more might have begun the answer.
        return len(written) - self.start >= self.max_new_tokens

    def answer(self, prompt: list[int], written: list[int], *, ended: bool) -> tuple[str, bool] | None:
        """The answer, and whether it was cut off; or None if the model never stopped thinking."""
        if self.start is None and not ended:
            return None
        # Whatever is added to an unfinished thought is stripped with it.
        probed = self.decode(prompt[-_PROMPT_END:] + written) + _PROBE
        if not without_thinking(probed, cut_off=not ended, reasoning=False).endswith(_PROBE):
            return None
        tokens = written[self.start :]  # too many only if the model answered without thinking
        text = self.decode(tokens[: self.max_new_tokens], skip_special_tokens=True)
        cut_off = not ended or len(tokens) > self.max_new_tokens
        return without_thinking(text, cut_off=cut_off, reasoning=False), cut_off
