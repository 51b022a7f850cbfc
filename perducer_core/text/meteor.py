"""METEOR with NLTK's alignment and weights, working from indexes so that a whole story is a cheap text.

Each of three passes takes the hypothesis's free tokens from last to first, and gives each the last free
token of the reference that fits it: an equal token, then an equal stem, then a synonym of the stem.
"""

from perducer_core.text.overlap import Tokens

_ALPHA = 0.9  # recall's weight

Alignment = dict[int, int]
"""Positions in the reference, by position in the hypothesis."""


def meteor(reference: Tokens, hypothesis: Tokens) -> float:
    """A recall-weighted F-score of aligned tokens, less a penalty for each break in their order."""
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
