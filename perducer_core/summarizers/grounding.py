"""What it costs to write a word that the article lacks, or one that the summary has used already."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from perducer_core.summarizers.base import Decoding
from perducer_core.text.words import stop_words

# Costs are in units of the steering strength, in which the best cue's pull is 1.
_INVENTED = 5.0  # a name or a number that the article lacks
_NEW = 1.5  # any other word that it lacks, in every inflection
_REPEATED = 1.0
_DANGLING = 0.6  # ending on a stop word
_ASIDE = 1.5  # Quotes, dashes and brackets, with which a headline takes in a cue that does not fit.
_PAUSE = 0.4  # Commas, which turn cues into a list, and T5's bare space, which leads to made-up words.

# A number is one word, so that 165,000 cannot become 165, and what follows an apostrophe is none.
_WORD = re.compile(r"(?<![^\W_])(?<![^\W_]['’])(?:[^\W_]|(?<=\d)[.,](?=\d))+")
_UNFINISHED = re.compile(_WORD.pattern + r"(?:(?<=\d)[.,])?\Z")
_OPENS_ASIDE = re.compile(r"""\s['-]|["“‘(–—]""")
_CONTEXT = 3  # A paragraph may repeat a word, but not after the same three.
# Stop words that are only the remains of contractions, and make poor words of their own.
_FRAGMENTS = frozenset(["ain", "d", "ll", "m", "ma", "o", "re", "s", "t", "ve", "y"])


class Grounding:
    def __init__(self, article: str, decoding: Decoding, beginnings: Callable[[str], Iterable[str]]) -> None:
        """`beginnings` gives the unfinished forms that a word passes through as it is written."""
        self.headline = decoding.style == "headline"
        self.stop = stop_words(decoding.language)
        written = set(_WORD.findall(article)) | self.stop - _FRAGMENTS
        self.known = {word.lower() for word in written}
        self.completions: dict[str, set[str]] = defaultdict(set)
        self.inflections: dict[str, set[str]] = defaultdict(set)
        for word in written:
            for beginning in beginnings(word):
                self.completions[beginning].add(word.lower())
            for stem in _stems(word.lower()):
                self.inflections[stem].add(word.lower())

    def costs(self, text: str, pieces: Sequence[str]) -> list[float]:
        """The cost of adding each of `pieces` to `text`. The end of the text is an empty piece."""
        before = _WORD.findall(text.lower())
        spent, spent_at_last = self._spent(before), self._spent(before[:-1])
        last = match[0] if (match := _UNFINISHED.search(text)) else ""
        # What passed for the beginning of a word must be a word by the time that it ends.
        ending = 0.0
        if last and last.lower() in self.completions:
            ending = self._word(last.rstrip(".,"), spent_at_last, whole=True) - self._word(
                last, spent_at_last
            )

        def cost(piece: str) -> float:
            if not piece and last.lower() in self.stop:
                return _DANGLING
            if last:
                longer = _WORD.findall(last + piece)[0]
                if len(longer) > len(last):
                    return self._word(longer, spent_at_last)
                if piece in (".", ",") and last + piece in self.completions:  # The number may go on.
                    return 0.0
            begun = _WORD.search(text[-2:] + piece, pos=len(text[-2:]))
            return ending + (self._word(begun[0], spent) if begun else 0.0) + self._punctuation(text, piece)

        return [cost(piece) for piece in pieces]

    def _word(self, word: str, spent: set[str], *, whole: bool = False) -> float:
        lower = word.lower()
        readings = self.known & {lower} if whole else self.completions.get(lower, set())
        if not readings and word.isalpha() and word.islower():
            readings = set().union(*(self.inflections.get(stem, ()) for stem in _stems(lower)))
            if not readings:
                return _NEW
        if not readings:
            return _INVENTED
        return _REPEATED if lower in spent or readings <= spent else 0.0

    def _punctuation(self, text: str, piece: str) -> float:
        aside = _OPENS_ASIDE.search(piece) or (piece in ("'", "-") and not text[-1:].strip())
        if aside and self.headline:
            return _ASIDE
        return _PAUSE if piece in (" ", ",") else 0.0

    def _spent(self, before: list[str]) -> set[str]:
        """The words that would be repeats if they came next."""
        if self.headline:
            return set(before) - self.stop
        context = before[-_CONTEXT:]
        return {word for end, word in enumerate(before) if before[max(0, end - _CONTEXT) : end] == context}


def _stems(word: str) -> set[str]:
    """The word less up to three letters of ending: rough, but it needs no rules for the language."""
    return {word[:end] for end in range(max(4, len(word) - 3), len(word) + 1)}
