"""What T5 is shown for PromptRank: a text's windows, and a sentence that names each phrase as the topic."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from perducer_core.text.phrases.candidates import Candidate

# The authors' templates and limits. The end token takes one place of each.
_OPENING, _CLOSING = 'Book:"', '"'
_TOPIC = "This book mainly talks about"
_ENCODER_TOKENS, _DECODER_TOKENS = 512, 30

_WORD_TOKENS = 16  # How far back a window's end may move so as not to split a word: a judgement.


class Window(NamedTuple):
    """As much of a text as the encoder reads at once."""

    ids: list[int]
    candidates: list[Candidate]  # The first occurrence here of each phrase.
    covered: list[range]  # By candidate: its tokens among `ids`.
    topics: list[list[int]]  # By candidate: the decoder's tokens.


class Prompts:
    def __init__(self, tokenizer: Any, *, start_token: int) -> None:
        self._tokenizer = tokenizer.backend_tokenizer  # The wrapper's bookkeeping costs more than the work.
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._start, self._end = start_token, tokenizer.eos_token_id
        self._disarmed = dict.fromkeys(tokenizer.all_special_ids, tokenizer.unk_token_id)
        # The authors score from the template's last word on, so the tokens before it are given.
        self.given = len(self._tokenize(_TOPIC)) - 1

    def windows(self, text: str, candidates: Sequence[Candidate], *, cut: bool = False) -> list[Window]:
        """Windows that cover the text, or with `cut` the authors' single one, which drops the rest."""
        ranges = [(0, len(text))] if cut else self.ranges(text)
        return [self._window(text, start, end, candidates) for start, end in ranges]

    def ranges(self, text: str) -> list[tuple[int, int]]:
        """Consecutive character ranges that cover the text. Each fits the encoder with its template."""
        if len(self._tokenize(_OPENING + text + _CLOSING)) < _ENCODER_TOKENS:
            return [(0, len(text))]
        starts = [start for start, _ in self._tokenize(text).offsets]
        # Even lengths, since a short last window would make its few phrases look like the topic.
        # The margin is for a cut that moves back, and as much again for the template.
        count = math.ceil(len(starts) / (_ENCODER_TOKENS - 2 * _WORD_TOKENS))
        cuts = []
        for window in range(1, count):
            even = len(starts) * window // count
            nearby = (starts[even - back] for back in range(_WORD_TOKENS))
            cuts.append(next((start for start in nearby if text[start - 1].isspace()), starts[even]))
        return list(pairwise([0, *cuts, len(text)]))

    def _window(self, text: str, start: int, end: int, candidates: Sequence[Candidate]) -> Window:
        first: dict[str, Candidate] = {}
        for candidate in candidates:
            if start <= candidate.start < end:
                first.setdefault(candidate.phrase, candidate)
        tokens = self._tokenize(_OPENING + text[start:end] + _CLOSING)
        spans, shift = tokens.offsets[: _ENCODER_TOKENS - 1], len(_OPENING) - start
        covered = [
            _covering(spans, each.start + shift, min(each.end, end) + shift) for each in first.values()
        ]
        ids = [*self._ids(tokens)[: len(spans)], self._end]
        return Window(ids, list(first.values()), covered, self._topics(list(first)))

    def _topics(self, phrases: list[str]) -> list[list[int]]:
        """The decoder's tokens as far as they are scored, which is up to the full stop.

        As in the authors' code, the start token overwrites the first word and nothing is shifted.
        """
        sentences = [f"{_TOPIC} {phrase} ." for phrase in phrases]
        found = self._tokenizer.encode_batch_fast(sentences, add_special_tokens=False)
        return [[self._start, *self._ids(tokens)[: _DECODER_TOKENS - 1][1:-1]] for tokens in found]

    def _tokenize(self, text: str) -> Any:
        return self._tokenizer.encode(text, add_special_tokens=False)

    def _ids(self, tokens: Any) -> list[int]:
        """Text that spells a special token, such as "</s>", is read as an unknown word and not obeyed."""
        return [self._disarmed.get(token, token) for token in tokens.ids]


def _covering(spans: list[tuple[int, int]], start: int, end: int) -> range:
    """The tokens that overlap a range of characters; if it has none, the one that follows it."""
    first = bisect_right(spans, start, key=lambda span: span[1])
    return range(first, max(first + 1, bisect_left(spans, end, key=lambda span: span[0])))
