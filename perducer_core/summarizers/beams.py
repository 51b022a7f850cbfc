"""Beam search, and diverse beam search (Vijayakumar et al., 2018), over any source of next tokens.

With one group it finds what `generate` does. transformers now has several groups only as remote code.
"""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

Written = tuple[int, ...]
Prefix = tuple[int, Written]
"""A prompt's place in its batch, and the tokens written for it so far."""

Offer = Callable[[Sequence[Prefix], int], Sequence[Mapping[int, float]]]
"""For each prefix, the log probabilities of its likeliest next tokens, up to a given number of them."""


@dataclass(frozen=True)
class Search:
    ends: Collection[int]  # the tokens that end a text
    max_tokens: int
    beams: int  # in each group
    groups: int = 1
    diversity: float = 0.0  # what a token loses for each beam of an earlier group that took it at that step
    length_penalty: float = 1.0  # A finished text's score is divided by its length to this power.
    early_stopping: bool | Literal["never"] = True  # as in `generate`

    @property
    def offers(self) -> int:
        """Enough to fill a group with unfinished beams, whichever tokens earlier groups have penalized."""
        return self.beams * self.groups + max(self.beams, len(self.ends))


class Hypothesis(NamedTuple):
    score: float
    tokens: Written  # with the token that ended it, unless it was cut off


def beam_search(offer: Offer, prompts: int, search: Search) -> list[list[Written]]:
    """For each prompt, the best text of each group. Beams that agree so far are offered tokens only once."""
    batch = [[_Group(prompt, search) for _ in range(search.groups)] for prompt in range(prompts)]
    while prefixes := sorted({prefix for groups in batch for group in groups for prefix in group.prefixes()}):
        offered = dict(zip(prefixes, offer(prefixes, search.offers), strict=True))
        for groups in batch:
            taken: Counter[int] = Counter()
            for group in groups:
                taken.update(group.extend(offered, taken))
    return [[group.finished[0].tokens for group in groups if group.finished] for groups in batch]


class _Group:
    def __init__(self, prompt: int, search: Search) -> None:
        self.prompt, self.search = prompt, search
        self.running = [Hypothesis(0.0, ())]
        self.finished: list[Hypothesis] = []  # Both are best first.

    def prefixes(self) -> list[Prefix]:
        return [(self.prompt, beam.tokens) for beam in self.running]

    def extend(self, offered: Mapping[Prefix, Mapping[int, float]], taken: Counter[int]) -> list[int]:
        """Add one token to every beam. Returns those of the beams that go on."""
        search = self.search
        options = [
            Hypothesis(beam.score + score - search.diversity * taken[token], (*beam.tokens, token))
            for beam in self.running
            for token, score in offered[self.prompt, beam.tokens].items()
        ]
        options.sort(reverse=True)
        self.finished += [
            Hypothesis(self._normalized(option.score, len(option.tokens)), option.tokens)
            for option in options[: search.beams]
            if self._stops(option.tokens)
        ]
        self.finished = sorted(self.finished, reverse=True)[: search.beams]
        self.running = [option for option in options if not self._stops(option.tokens)][: search.beams]
        if self.running and self._is_settled():
            self.running = []
        return [beam.tokens[-1] for beam in self.running]

    def _stops(self, tokens: Written) -> bool:
        return tokens[-1] in self.search.ends or len(tokens) == self.search.max_tokens

    def _is_settled(self) -> bool:
        search, best = self.search, self.running[0]
        if len(self.finished) < search.beams:
            return False
        if search.early_stopping is True or search.beams == 1:
            return True
        hopeful = search.early_stopping == "never" and search.length_penalty > 0
        length = search.max_tokens if hopeful else len(best.tokens)
        return self._normalized(best.score, length) <= self.finished[-1].score

    def _normalized(self, score: float, length: int) -> float:
        return score / length**self.search.length_penalty
