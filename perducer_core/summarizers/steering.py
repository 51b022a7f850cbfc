"""Steering: a bias on the logits towards cues that are not used yet, and away from what the article lacks."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from perducer_core.summarizers.base import Decoding
from perducer_core.summarizers.coverage import cue_words, rank_weight
from perducer_core.summarizers.grounding import Grounding
from perducer_core.summarizers.prompts import Prompt
from perducer_core.summarizers.spelling import capitalized, spellings
from perducer_core.summarizers.vocabulary import Vocabulary
from perducer_core.text.words import words

# Pulls are in units of the steering strength, in which starting the best cue earns 1.
_CONTINUING = 1.5  # A cue that has begun is worth finishing.
_COMMON_WORD = 0.6  # A lone lower-case word fits almost anywhere, and is easily pulled into the wrong place.
_BARE_SPACE = 0.3  # T5 begins many words with the same bare space, which says little about what follows.
_LENGTH = 1.0  # on the end of the text, for each `words` by which it is too long; negative while it is short


@dataclass(frozen=True)
class _Cue:
    weight: float
    words: frozenset[str]
    inside: list[list[int]]  # its spellings as tokens, after a space
    first: list[list[int]]  # the same, capitalized, at the start of the text


class Guide:
    """The biases for one summary."""

    def __init__(self, article: str, prompt: Prompt, decoding: Decoding, vocabulary: Vocabulary) -> None:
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
                inside = [vocabulary.encode(f" {form}") for form in forms]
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
