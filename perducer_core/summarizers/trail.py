"""Steering for a headline that retells one sentence: it may leave words out, but not add or move any.

Leaving words out seldom makes a sentence false. Moving them about to reach a cue often does.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from functools import cache

from perducer_core.summarizers.base import Decoding
from perducer_core.summarizers.prompts import Prompt
from perducer_core.summarizers.spelling import capitalized, mentions
from perducer_core.summarizers.vocabulary import Vocabulary
from perducer_core.text.words import stop_words, words

# Costs are in units of the steering strength.
_ESSENTIAL = 2.0  # for each word left out of a cue or the label, and for leaving out a negation
_SPLICE = 1.2  # leaving out any but optional words, between two words that are kept
_RAGGED = 0.8  # beginning or ending inside a phrase
_LENGTH = 1.5  # earned by ending between phrases, for each `words` by which the text is too long

_NEGATION = re.compile(r"(?:not?|nor|never|nobody|none|cannot|without|\w+n['’]t)\b", re.IGNORECASE)
# What English headlines do without. Other stop words, such as "until" or "if", carry meaning.
_OPTIONAL = frozenset(words("a an the its his her their is are was were be been has have had also that"))
_PUNCTUATION = ',;:.!?"“”'

Place = tuple[int, tuple[int, ...]]
"""How many of the words are passed, and the tokens that the last of them still needs."""


class Trail:
    """The steering of one headline, whose words are the prompt's opening and then the retold passage."""

    def __init__(self, prompt: Prompt, decoding: Decoding, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.decoding = decoding
        self.words = f"{prompt.opening} {prompt.retold}".split()
        self.first = len(prompt.opening.split())  # where the sentence begins
        self.is_stop = [stop_words(decoding.language).issuperset(words(word)) for word in self.words]
        self.breaks = {0} | {index for index, word in enumerate(self.words, 1) if word[-1] in _PUNCTUATION}
        self.essential = set(range(self.first))
        text = " ".join(self.words)
        for cue in prompt.cues:
            for mention in mentions(cue, text)[:1]:
                start, end = (text.count(" ", 0, offset) for offset in mention.span())
                self.essential |= set(range(start, end + 1))
        self.spellings, self.skip = cache(self._spellings), cache(self._skip)
        # A token may begin several words, so every place that the tokens so far could mean is kept.
        self.places: dict[tuple[int, ...], dict[Place, float]] = {(): {(0, ()): 0.0}}

    def steer(
        self, written: list[int], logits: Mapping[int, float], ends: Collection[int]
    ) -> dict[int, float]:
        """The tokens that may follow `written`, with their biased logits. Those in `ends` end the text."""
        places = self._places(tuple(written))
        costs: dict[int, float] = {}
        for token, _, cost in self._moves(places):
            costs[token] = min(cost, costs.get(token, cost))
        length = len("".join(map(self.vocabulary.piece, written)).split())
        endings = [
            cost + self._ending(passed, length) for (passed, needed), cost in places.items() if not needed
        ]
        if endings and (written or not costs):
            costs |= dict.fromkeys(ends, min(endings))
        # An implausible token counts as the least of the plausible ones, so there is always a way on.
        least = min(logits.values())
        return {
            token: logits.get(token, least) - self.decoding.steering * cost for token, cost in costs.items()
        }

    def _places(self, written: tuple[int, ...]) -> dict[Place, float]:
        """Each with its cost above the cheapest's."""
        if written not in self.places:
            moves = self._moves(self._places(written[:-1]))
            taken = sorted((cost, place) for token, place, cost in moves if token == written[-1])
            self.places[written] = {place: cost - taken[0][0] for cost, place in reversed(taken)}
        return self.places[written]

    def _moves(self, places: Mapping[Place, float]) -> Iterator[tuple[int, Place, float]]:
        """Each token that keeps to the sentence, with where it leads and what it costs."""
        for (passed, needed), cost in places.items():
            if needed:
                yield needed[0], (passed, needed[1:]), cost
                continue
            for index in range(passed, len(self.words)):
                reached = cost + self.skip(passed, index)
                for tokens in self.spellings(index, spaced=passed > 0, capital=passed <= self.first):
                    yield tokens[0], (index + 1, tokens[1:]), reached

    def _skip(self, start: int, end: int) -> float:
        lost = len(self.essential.intersection(range(start, end)))
        if start <= self.first:  # Whole clauses may be left out before the first word that is kept.
            start = max(index for index in self.breaks if index <= end)
            cost = 0.0 if start == end or self.is_stop[end - 1] else _RAGGED
        else:
            cost = 0.0 if _OPTIONAL.issuperset(self.words[start:end]) else _SPLICE
        return cost + _ESSENTIAL * (lost + any(map(_NEGATION.match, self.words[start:end])))

    def _ending(self, passed: int, length: int) -> float:
        lost = sum(index >= passed for index in self.essential)
        cost = _ESSENTIAL * (lost + any(map(_NEGATION.match, self.words[passed:])))
        if passed <= self.first or (self.is_stop[passed - 1] and passed not in self.breaks):
            return cost + _ESSENTIAL
        if passed in self.breaks or all(self.is_stop[passed : passed + 1]):
            return cost - _LENGTH * (length / self.decoding.words - 1)
        return cost + _RAGGED

    def _spellings(self, index: int, *, spaced: bool, capital: bool) -> set[tuple[int, ...]]:
        """The word as tokens. Outside the label, it may lose its punctuation."""
        word = self.words[index]
        forms = {word} if index < self.first else {word, word.strip(_PUNCTUATION) or word}
        forms = {capitalized(form) if capital and index >= self.first else form for form in forms}
        return {tuple(tokens) for form in forms if (tokens := self.vocabulary.encode(" " * spaced + form))}
