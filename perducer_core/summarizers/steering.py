"""Steering: a bias on the logits towards cues that are not used yet, and away from what the article lacks."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import torch

from perducer_core.summarizers.base import Decoding, Request
from perducer_core.summarizers.coverage import cue_words, rank_weight
from perducer_core.summarizers.grounding import Grounding
from perducer_core.summarizers.prompts import Prompt, capitalized, spellings
from perducer_core.summarizers.vocabulary import Vocabulary
from perducer_core.text.words import words

_PLAUSIBLE = 40  # Only this many of the model's likeliest tokens are considered at each step.

# Pulls are in units of the steering strength, in which starting the best cue earns 1.
_CONTINUING = 1.5  # A cue that has begun is worth finishing.
_OPENING = 3.0  # The prompt's opening is all but certain.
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

    def __init__(self, request: Request, prompt: Prompt, decoding: Decoding, vocabulary: Vocabulary) -> None:
        article = f"{request.title}\n{request.body}"
        self.vocabulary = vocabulary
        self.length = decoding.words
        # A paragraph that is made to begin with a cue tends to go on as a list of them.
        self.earliest = 0 if decoding.style == "headline" else 1
        self.opening = vocabulary.encode(prompt.opening)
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

    def biases(self, written: list[int], candidates: Sequence[int], ends: Collection[int]) -> list[float]:
        """The bias on each candidate for the token after `written`. Those in `ends` end the text."""
        text = "".join(map(self.vocabulary.piece, written))
        so_far = words(text)
        pulls = dict(sorted(self._pulls(written, so_far)))  # A token keeps its strongest pull.
        pulls |= dict.fromkeys(ends, _LENGTH * (len(so_far) / self.length - 1))
        costs = self.grounding.costs(text, [self.vocabulary.piece(token) for token in candidates])
        return [pulls.get(token, 0.0) - cost for token, cost in zip(candidates, costs, strict=True)]

    def _pulls(self, written: list[int], so_far: list[str]) -> Iterator[tuple[int, float]]:
        if len(written) < len(self.opening) and written == self.opening[: len(written)]:
            yield self.opening[len(written)], _OPENING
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


class Steering:
    """A logits processor for one call of `generate`, with a guide for each row."""

    def __init__(self, guides: Sequence[Guide], *, strength: float, ends: Collection[int]) -> None:
        self.guides = guides
        self.strength = strength
        self.ends = frozenset(ends)
        self.steps = 0

    def __call__(self, tokens: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
        """tokens: [rows, length]; logits and the result: [rows, vocabulary]."""
        written = tokens[:, tokens.shape[1] - self.steps :].tolist()
        self.steps += 1
        plausible, candidates = logits.topk(_PLAUSIBLE)  # [rows, _PLAUSIBLE]
        biases = [
            guide.biases(row, options, self.ends) if self.ends.isdisjoint(row) else [0.0] * _PLAUSIBLE
            for guide, row, options in zip(self.guides, written, candidates.tolist(), strict=True)
        ]
        steered = plausible + self.strength * logits.new_tensor(biases)
        return torch.full_like(logits, -torch.inf).scatter(1, candidates, steered)
