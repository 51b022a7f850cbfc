"""PromptRank (Kong et al., 2023): a frozen T5 ranks a text's phrases, and its encoder states embed the text.

A phrase's score is s = r * p, where p is the length-normalized log-likelihood of a sentence that names it as
the topic, and r = position / N + gamma / N^3 penalizes a late first occurrence in a text of N words.

The authors cut a text at 512 tokens. Here a longer one is read whole, in windows of even length. A phrase is
scored against each window that it occurs in, and keeps its best p. Its position is counted in the whole text,
and N in gamma's term stops at the authors' limit of 512, or position alone would rank a long text's phrases.

PromptRank defines no embedding, so this one is our own: the ten best phrases' mean encoder states, each at
its first occurrence, weighted by the softmax of p. A text with no candidates gets the mean of all its states.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from perducer_core.device import choose_device, frozen_dtype
from perducer_core.errors import PerDucerError
from perducer_core.phrases.candidates import Candidate
from perducer_core.phrases.prefix_tree import log_likelihoods
from perducer_core.pretrained import locate

# The authors' templates, limits and tuned constants.
_OPENING, _CLOSING = 'Book:"', '"'
_TOPIC = "This book mainly talks about"
_ENCODER_TOKENS, _DECODER_TOKENS, _WORDS = 512, 30, 512
_ALPHA, _GAMMA = 0.6, 1.2e8

_EMBEDDED_PHRASES = 10
_WORD_TOKENS = 16  # How far back a window's end may move so as not to split a word.


class _Tokens(NamedTuple):
    ids: list[int]
    spans: list[tuple[int, int]]  # Each token's characters.


class PromptRank:
    """Reads one text at a time: in a batch, the last bits of a result would depend on the other texts."""

    def __init__(self, model: str) -> None:
        self._tokenizer, self._t5 = _load(model)
        self._special = frozenset(self._tokenizer.all_special_ids)
        # The authors score from the template's last word on, so the tokens before it are given.
        self._given = len(self._tokenize(_TOPIC).ids) - 1

    @torch.inference_mode()
    def read(self, text: str, candidates: Sequence[Candidate]) -> tuple[np.ndarray, dict[str, float]]:
        """The text's unit embedding [dim], and the score s of each distinct phrase, best first."""
        likelihoods: dict[str, float] = {}
        positions: dict[str, int] = {}
        vectors: dict[str, Tensor] = {}
        state_sums = []
        for start, end in self.windows(text):
            tokens = self._tokenize(_OPENING + text[start:end] + _CLOSING)
            states = self._encode(tokens.ids)  # [tokens, dim]
            state_sums.append(states.float().sum(dim=0))
            inside = [candidate for candidate in candidates if start <= candidate.start < end]
            for phrase, p in self._likelihoods(states, inside).items():
                likelihoods[phrase] = max(p, likelihoods.get(phrase, -math.inf))
            for candidate in inside:
                if candidate.phrase not in positions:
                    positions[candidate.phrase] = candidate.position
                    shift = len(_OPENING) - start
                    covered = _covering(tokens, candidate.start + shift, min(candidate.end, end) + shift)
                    vectors[candidate.phrase] = states[covered].float().mean(dim=0)

        words = len(text.split())
        scores = {phrase: _position_factor(positions[phrase], words) * p for phrase, p in likelihoods.items()}
        ranking = sorted(scores, key=lambda phrase: -scores[phrase])
        if best := ranking[:_EMBEDDED_PHRASES]:
            # Weighted by p, since r is so large for a short text that the softmax of s would be one-hot.
            weights = torch.tensor([likelihoods[phrase] for phrase in best]).softmax(dim=0)
            embedding = weights @ torch.stack([vectors[phrase] for phrase in best]).cpu()
        else:
            embedding = torch.stack(state_sums).sum(dim=0).cpu()
        return (embedding / embedding.norm()).numpy(), {phrase: scores[phrase] for phrase in ranking}

    def windows(self, text: str) -> list[tuple[int, int]]:
        """Consecutive character ranges that cover the text. Each fits the encoder with its template."""
        if len(self._tokenize(_OPENING + text + _CLOSING).ids) < _ENCODER_TOKENS:  # The end token takes one.
            return [(0, len(text))]
        starts = [start for start, _ in self._tokenize(text).spans]
        # Even lengths, since a short last window would make its few phrases look like the topic.
        # The margin is for a cut that moves back, and as much again for the template.
        count = math.ceil(len(starts) / (_ENCODER_TOKENS - 2 * _WORD_TOKENS))
        cuts = []
        for window in range(1, count):
            even = len(starts) * window // count
            nearby = (starts[even - back] for back in range(_WORD_TOKENS))
            cuts.append(next((start for start in nearby if text[start - 1].isspace()), starts[even]))
        return list(pairwise([0, *cuts, len(text)]))

    def _encode(self, ids: list[int]) -> Tensor:
        batch = torch.tensor([[*ids, self._tokenizer.eos_token_id]], device=self._t5.device)
        return self._t5.encoder(input_ids=batch).last_hidden_state[0]

    def _likelihoods(self, states: Tensor, candidates: Sequence[Candidate]) -> dict[str, float]:
        """p = sum over t in S of log P(y_t | y_<t, window) / |S|^alpha, for each distinct phrase."""
        phrases = list(dict.fromkeys(candidate.phrase for candidate in candidates))
        if not phrases:
            return {}
        sentences = [self._topic_sentence(phrase) for phrase in phrases]
        sums = log_likelihoods(self._t5, states, sentences, given=self._given)
        return {
            phrase: total / (len(sentence) - self._given) ** _ALPHA
            for phrase, sentence, total in zip(phrases, sentences, sums, strict=True)
        }

    def _topic_sentence(self, phrase: str) -> list[int]:
        """The decoder's tokens as far as they are scored, which is up to the full stop.

        As in the authors' code, the start token overwrites the first word and nothing is shifted.
        """
        ids = self._tokenize(f"{_TOPIC} {phrase} .").ids[: _DECODER_TOKENS - 1]  # The end token takes one.
        return [self._t5.config.decoder_start_token_id, *ids[1:-1]]

    def _tokenize(self, text: str) -> _Tokens:
        """Text that spells a special token, such as "</s>", is read as an unknown word and not obeyed."""
        found = self._tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        ids = [
            self._tokenizer.unk_token_id if token in self._special else token for token in found["input_ids"]
        ]
        return _Tokens(ids, found["offset_mapping"])


def _position_factor(position: int, words: int) -> float:
    """r. As p is negative, a larger r is a penalty."""
    return position / words + _GAMMA / min(words, _WORDS) ** 3


def _covering(tokens: _Tokens, start: int, end: int) -> slice:
    """The tokens that overlap a range of characters; at least one, even if the tokenizer deleted them all."""
    first = bisect_right(tokens.spans, start, key=lambda span: span[1])
    return slice(first, max(first + 1, bisect_left(tokens.spans, end, key=lambda span: span[0])))


def _load(model: str) -> tuple[Any, Any]:
    from transformers import AutoTokenizer, PreTrainedConfig, T5ForConditionalGeneration
    from transformers.utils.logging import disable_progress_bar

    folder = locate(model)
    if PreTrainedConfig.get_config_dict(folder)[0].get("model_type") != "t5":
        raise PerDucerError(f"{model}: PromptRank needs a T5 model, such as google-t5/t5-small.")
    disable_progress_bar()
    device = choose_device()
    t5 = T5ForConditionalGeneration.from_pretrained(folder, dtype=frozen_dtype(device), use_safetensors=True)
    return AutoTokenizer.from_pretrained(folder), t5.to(device).eval()
