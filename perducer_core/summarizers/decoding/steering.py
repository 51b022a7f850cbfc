"""Steering: a bias on the logits towards cues that are not used yet, and away from what the article lacks."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from perducer_core.summarizers.base import Decoding
from perducer_core.summarizers.coverage import cue_words, rank_weight
from perducer_core.summarizers.decoding.tokens import Tokenizer
from perducer_core.summarizers.prompts import Prompt
from perducer_core.text.words import capitalized, spellings, stop_words, words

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

# Pulls are in units of the steering strength, in which starting the best cue earns 1.
_CONTINUING = 1.5  # A cue that has begun is worth finishing.
_COMMON_WORD = 0.6  # A lone lower-case word fits almost anywhere, and is easily pulled into the wrong place.
_BARE_SPACE = 0.3  # T5 begins many words with the same bare space, which says little about what follows.
_LENGTH = 1.0  # on the end of the text, for each `words` by which it is too long; negative while it is short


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


@dataclass(frozen=True)
class _Cue:
    weight: float
    words: frozenset[str]
    inside: list[list[int]]  # its spellings as tokens, after a space
    first: list[list[int]]  # the same, capitalized, at the start of the text


class CueBias:
    """The biases for one summary."""

    def __init__(self, article: str, prompt: Prompt, decoding: Decoding, vocabulary: Tokenizer) -> None:
        self.vocabulary = vocabulary
        self.strength = decoding.steering
        self.length = decoding.words
        # A paragraph that is made to begin with a cue tends to go on as a list of them.
        self.earliest = 0 if decoding.style == "headline" else 1
        self.grounding = Grounding(article, decoding, vocabulary.beginnings)
        self.cues = []
        present = set(words(article))
        for rank, cue in enumerate(prompt.cues):
            needed, forms = frozenset(cue_words(cue, decoding.language)), spellings(cue, article)
            if needed <= present:  # Any other cue could be used only by making something up.
                inside = [vocabulary.following(f" {form}") for form in forms]
                first = [vocabulary.encode(capitalized(form)) for form in forms]
                common = forms[0].isalpha() and forms[0].islower()
                self.cues.append(
                    _Cue(rank_weight(rank) * (_COMMON_WORD if common else 1), needed, inside, first)
                )

    def steer(
        self, written: list[int], logits: Mapping[int, float], ends: Collection[int]
    ) -> dict[int, float]:
        """The tokens that may follow `written`, with their biased logits."""
        biases = zip(logits, self.biases(written, list(logits), ends), strict=True)
        return {token: logits[token] + self.strength * bias for token, bias in biases}

    def biases(self, written: list[int], candidates: Sequence[int], ends: Collection[int]) -> list[float]:
        """The bias on each candidate for the token after `written`. Those in `ends` end the text."""
        text = "".join(map(self.vocabulary.piece, written))
        so_far = words(text)
        pulls = dict(sorted(self._pulls(written, so_far)))  # A token keeps its strongest pull.
        pulls |= dict.fromkeys(ends, _LENGTH * (len(so_far) / self.length - 1))
        costs = self.grounding.costs(text, [self.vocabulary.piece(token) for token in candidates])
        return [pulls.get(token, 0.0) - cost for token, cost in zip(candidates, costs, strict=True)]

    def _pulls(self, written: list[int], so_far: list[str]) -> Iterator[tuple[int, float]]:
        for cue in self.cues:
            if cue.words.issubset(so_far):
                continue
            continuations = [
                tokens[done]
                for tokens in cue.inside + cue.first
                for done in range(1, len(tokens))
                if written[-done:] == tokens[:done]
            ]
            for token in continuations:
                yield token, _CONTINUING * cue.weight
            if not continuations and self.earliest <= len(so_far) <= self.length:
                # These tokens carry the space before them, so no cue starts in the middle of a word.
                for token, *_ in cue.inside if written else cue.first:
                    yield token, cue.weight * (1 if self.vocabulary.piece(token).strip() else _BARE_SPACE)
