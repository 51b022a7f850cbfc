"""Overlap measures between token lists. Each runs from 0 to 1, and an empty list resembles nothing."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from perducer_core.text.wordnet import synonyms
from perducer_core.text.words import stem

Grams = Counter[tuple[str, ...]]

_MAX_SKIP = 4  # The 4 of SU4: the most tokens that may lie between a pair.
_ALPHA = 0.9  # recall's weight in METEOR, as in NLTK


class Tokens:
    """A token list that keeps the indexes built for it, since one text is compared with many."""

    def __init__(self, items: Iterable[str]) -> None:
        self.items = tuple(items)
        self._ngrams: dict[int, Grams] = {}

    def __len__(self) -> int:
        return len(self.items)

    def ngrams(self, n: int) -> Grams:
        if n not in self._ngrams:
            self._ngrams[n] = Counter(zip(*(self.items[start:] for start in range(n)), strict=False))
        return self._ngrams[n]

    @cached_property
    def skip_grams(self) -> Grams:
        """Every token, and every ordered pair with at most four tokens between."""
        grams = self.ngrams(1).copy()
        for step in range(1, _MAX_SKIP + 2):
            grams.update(zip(self.items, self.items[step:], strict=False))
        return grams

    @cached_property
    def stems(self) -> "Tokens":
        return Tokens(map(stem, self.items))

    @cached_property
    def synonyms(self) -> dict[str, frozenset[str]]:
        return {token: names for token in self.positions if (names := synonyms(token))}

    @cached_property
    def positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, token in enumerate(self.items):
            positions.setdefault(token, []).append(position)
        return positions

    @cached_property
    def position_bits(self) -> dict[str, int]:
        """For each token, an integer whose bit i is set if the token is at position i."""
        return {token: sum(1 << i for i in positions) for token, positions in self.positions.items()}


def rouge_n(a: Tokens, b: Tokens, *, n: int) -> float:
    """F1 of contiguous n-grams (Lin, 2004)."""
    return _f1(a.ngrams(n), b.ngrams(n))


def rouge_su4(a: Tokens, b: Tokens) -> float:
    """F1 of unigrams and skip-bigrams."""
    return _f1(a.skip_grams, b.skip_grams)


def rouge_l(a: Tokens, b: Tokens) -> float:
    """F1 of the longest common subsequence."""
    if not a or not b:
        return 0.0
    short, long = sorted((a, b), key=len)
    # One row of the usual table is one integer, whose zero bits mark the steps up (Hyyrö's recurrence).
    row = full = (1 << len(long)) - 1
    for token in short.items:
        matched = row & long.position_bits.get(token, 0)
        row = ((row + matched) | (row - matched)) & full
    return 2 * (len(long) - row.bit_count()) / (len(a) + len(b))


def jensen_shannon(a: Tokens, b: Tokens) -> float:
    """The divergence, in bits, between two lists' token frequencies: 0 if equal, 1 if they share nothing."""
    if not a or not b:
        return 1.0
    in_a, in_b = a.positions, b.positions
    shared = [(len(in_a[token]) / len(a), len(in_b[token]) / len(b)) for token in in_a.keys() & in_b.keys()]
    # Starting from the disjoint case, only shared tokens need a visit. fsum ignores the set's order.
    saved = math.fsum(p * math.log2(1 + q / p) + q * math.log2(1 + p / q) for p, q in shared)
    return max(1 - saved / 2, 0.0)


def _f1(a: Grams, b: Grams) -> float:
    shared = sum(min(a[gram], b[gram]) for gram in a.keys() & b.keys())
    return 2 * shared / (a.total() + b.total()) if shared else 0.0


Alignment = dict[int, int]
"""Positions in the reference, by position in the hypothesis."""


def meteor(reference: Tokens, hypothesis: Tokens) -> float:
    """A recall-weighted F-score of aligned tokens, less a penalty for each break in their order.

    The alignment is NLTK's, from indexes, which is some 40 times as fast. Each of three passes takes the
    hypothesis's free tokens from last to first, and gives each the last free token of the reference that
    fits it: an equal token, then an equal stem, then a synonym of the stem.
    """
    aligned: Alignment = {}
    _align_equal(aligned, reference, hypothesis)
    if len(aligned) < len(reference):
        _align_equal(aligned, reference.stems, hypothesis.stems)
    if len(aligned) < len(reference):
        _align_synonyms(aligned, reference.stems, hypothesis.stems)
    if not aligned:
        return 0.0
    precision, recall = len(aligned) / len(hypothesis), len(aligned) / len(reference)
    runs = sum(aligned.get(h - 1) != r - 1 for h, r in aligned.items())
    penalty = 0.5 * (runs / len(aligned)) ** 3
    # In NLTK's order of operations, since PerSEval rounds this, and a last bit decides a tie.
    return (1 - penalty) * (precision * recall / (_ALPHA * precision + (1 - _ALPHA) * recall))


def _align_equal(aligned: Alignment, reference: Tokens, hypothesis: Tokens) -> None:
    taken = set(aligned.values())
    # Different tokens never compete for a position, so each can pair off its own.
    for token in reference.positions.keys() & hypothesis.positions.keys():
        if free := [position for position in reference.positions[token] if position not in taken]:
            for position in reversed(hypothesis.positions[token]):
                if free and position not in aligned:
                    aligned[position] = free.pop()


def _align_synonyms(aligned: Alignment, reference: Tokens, hypothesis: Tokens) -> None:
    taken = set(aligned.values())
    offered = {token for position, token in enumerate(reference.items) if position not in taken}
    fits = {
        token: offered & names
        for token, names in hypothesis.synonyms.items()
        if not offered.isdisjoint(names)
    }
    seeking = [
        position for token in fits for position in hypothesis.positions[token] if position not in aligned
    ]
    for position in sorted(seeking, reverse=True):
        options = {
            place for token in fits[hypothesis.items[position]] for place in reference.positions[token]
        }
        if free := options - taken:
            aligned[position] = max(free)
            taken.add(aligned[position])
