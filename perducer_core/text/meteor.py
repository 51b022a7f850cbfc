"""METEOR with NLTK's alignment and weights, working from indexes so that a whole story is a cheap text.

Each of three passes takes the hypothesis's free tokens from last to first, and gives each the last free
token of the reference that fits it: an equal token, then an equal stem, then a synonym of the stem.
"""

from itertools import pairwise

from perducer_core.text.overlap import Tokens
from perducer_core.text.wordnet import synonyms

Alignment = dict[int, int]
"""Positions in the reference, by position in the hypothesis."""


def meteor(reference: Tokens, hypothesis: Tokens) -> float:
    """A recall-weighted F-score of aligned tokens, less a penalty for each break in their order."""
    aligned: Alignment = {}
    _align_equal(aligned, reference, hypothesis)
    _align_equal(aligned, reference.stems, hypothesis.stems)
    _align_synonyms(aligned, reference.stems, hypothesis.stems)
    if not aligned:
        return 0.0
    precision, recall = len(aligned) / len(hypothesis), len(aligned) / len(reference)
    runs = 1 + sum(after != (h + 1, r + 1) for (h, r), after in pairwise(sorted(aligned.items())))
    penalty = 0.5 * (runs / len(aligned)) ** 3
    return (1 - penalty) * precision * recall / (0.9 * precision + 0.1 * recall)


def _align_equal(aligned: Alignment, reference: Tokens, hypothesis: Tokens) -> None:
    # Different tokens never compete for a position, so each can pair off its own.
    for token, free in _free_positions(aligned, reference).items():
        if token in hypothesis.positions:
            seeking = [position for position in hypothesis.positions[token] if position not in aligned]
            aligned.update(zip(reversed(seeking), reversed(free), strict=False))


def _align_synonyms(aligned: Alignment, reference: Tokens, hypothesis: Tokens) -> None:
    free = _free_positions(aligned, reference)
    offered = set(free)
    fits = {token: found for token in hypothesis.positions if (found := offered & synonyms(token))}
    seeking = [
        position for token in fits for position in hypothesis.positions[token] if position not in aligned
    ]
    for position in sorted(seeking, reverse=True):
        if options := [free[token] for token in fits[hypothesis.items[position]] if free[token]]:
            aligned[position] = max(options, key=lambda positions: positions[-1]).pop()


def _free_positions(aligned: Alignment, reference: Tokens) -> dict[str, list[int]]:
    taken = set(aligned.values())
    free: dict[str, list[int]] = {}
    for position, token in enumerate(reference.items):
        if position not in taken:
            free.setdefault(token, []).append(position)
    return free
