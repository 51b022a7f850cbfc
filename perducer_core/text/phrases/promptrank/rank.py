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
from collections.abc import Sequence
from itertools import accumulate, islice
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from perducer_core.core.device import choose_device, frozen_dtype, like_lengths
from perducer_core.core.errors import PerDucerError
from perducer_core.core.pretrained import locate
from perducer_core.core.quantize import quantize
from perducer_core.text.phrases.candidates import Candidate
from perducer_core.text.phrases.promptrank.t5 import Packed, encode, log_likelihoods, skip_idle_units
from perducer_core.text.phrases.promptrank.windows import Prompts, Window

_ALPHA, _GAMMA, _WORDS = 0.6, 1.2e8, 512  # The authors' tuned constants, and their limit on N.
_EMBEDDED_PHRASES = 10  # a judgement
# Encoder tokens in a batch, by judgement. A CPU slows down once a batch's states outgrow its cache.
_BATCH_TOKENS = {"cpu": 1024, "cuda": 16_384}


class RankedText(NamedTuple):
    embedding: np.ndarray  # [dim], of unit length
    scores: dict[str, float]  # s for each distinct phrase, best first


class _Evidence(NamedTuple):
    """What T5 makes of one window."""

    window: Window
    likelihoods: list[float]  # By candidate: p.
    vectors: np.ndarray  # [candidates + 1, dim]: each one's mean state, and then the whole window's.


class PromptRank:
    """Reads texts in batches, so the last bits of a result depend on the texts that came with it."""

    def __init__(self, model: str, *, precision: str = "auto") -> None:
        tokenizer, self._t5 = _load(model, precision)
        self.prompts = Prompts(tokenizer, start_token=self._t5.config.decoder_start_token_id)

    def read(
        self, texts: Sequence[str], candidates: Sequence[Sequence[Candidate]], *, cut: bool = False
    ) -> list[RankedText]:
        """Rank each text's candidates and embed it. With `cut`, T5 sees only 512 tokens, as published."""
        by_text = [self.prompts.windows(*pair, cut=cut) for pair in zip(texts, candidates, strict=True)]
        windows = [window for own in by_text for window in own]
        found: dict[int, _Evidence] = {}
        for batch in like_lengths([len(each.ids) for each in windows], _BATCH_TOKENS[self._t5.device.type]):
            found.update(zip(batch, self._examine([windows[index] for index in batch]), strict=True))
        in_order = (found[index] for index in range(len(windows)))
        return [
            _conclude(list(islice(in_order, len(own))), words=len(text.split()))
            for text, own in zip(texts, by_text, strict=True)
        ]

    @torch.inference_mode()
    def _examine(self, windows: Sequence[Window]) -> list[_Evidence]:
        source, given = Packed([window.ids for window in windows], self._t5.device), self.prompts.given
        states = encode(self._t5, source)  # [tokens, dim]
        sums = log_likelihoods(self._t5, source, states, [window.topics for window in windows], given=given)
        # p = sum over t in S of log P(y_t | y_<t, window) / |S|^alpha
        likelihoods = [
            [total / (len(topic) - given) ** _ALPHA for topic, total in zip(window.topics, own, strict=True)]
            for window, own in zip(windows, sums, strict=True)
        ]
        return list(map(_Evidence, windows, likelihoods, _mean_states(states, source.starts, windows)))


def _mean_states(states: Tensor, starts: Sequence[int], windows: Sequence[Window]) -> list[np.ndarray]:
    bags = [
        np.arange(start + tokens.start, start + tokens.stop)
        for start, window in zip(starts, windows, strict=True)
        for tokens in (*window.covered, range(len(window.ids)))
    ]
    members = torch.from_numpy(np.concatenate(bags)).to(states.device)
    offsets = torch.tensor([0, *accumulate(map(len, bags[:-1]))], device=states.device)
    means = embedding_bag(members, states.float(), offsets, mode="mean").cpu().numpy()
    return np.split(means, list(accumulate(len(window.covered) + 1 for window in windows[:-1])))


def _conclude(evidence: Sequence[_Evidence], *, words: int) -> RankedText:
    """Join a text's windows: a phrase keeps its best p, and the place and vector of its first occurrence."""
    likelihoods: dict[str, float] = {}
    positions: dict[str, int] = {}
    vectors: dict[str, np.ndarray] = {}
    for each in evidence:
        for candidate, p, vector in zip(
            each.window.candidates, each.likelihoods, each.vectors[:-1], strict=True
        ):
            likelihoods[candidate.phrase] = max(p, likelihoods.get(candidate.phrase, -math.inf))
            positions.setdefault(candidate.phrase, candidate.position)
            vectors.setdefault(candidate.phrase, vector)

    scores = {phrase: _position_factor(positions[phrase], words) * p for phrase, p in likelihoods.items()}
    ranking = sorted(scores, key=lambda phrase: -scores[phrase])
    if best := ranking[:_EMBEDDED_PHRASES]:
        # Weighted by p, since r is so large for a short text that the softmax of s would be one-hot.
        weights = torch.tensor([likelihoods[phrase] for phrase in best]).softmax(dim=0).numpy()
        embedding = weights @ np.stack([vectors[phrase] for phrase in best])
    else:
        embedding = np.sum([len(each.window.ids) * each.vectors[-1] for each in evidence], axis=0)
    return RankedText(embedding / np.linalg.norm(embedding), {phrase: scores[phrase] for phrase in ranking})


def _position_factor(position: int, words: int) -> float:
    """r. As p is negative, a larger r is a penalty."""
    return position / words + _GAMMA / min(words, _WORDS) ** 3


def _load(model: str, precision: str) -> tuple[Any, Any]:
    from transformers import AutoTokenizer, PreTrainedConfig, T5ForConditionalGeneration
    from transformers.utils.logging import disable_progress_bar

    folder = locate(model)
    if PreTrainedConfig.get_config_dict(folder)[0].get("model_type") != "t5":
        raise PerDucerError(f"{model}: PromptRank needs a T5 model, such as google-t5/t5-small.")
    disable_progress_bar()
    device = choose_device()
    dtype = frozen_dtype(device, precision)
    t5 = T5ForConditionalGeneration.from_pretrained(folder, dtype=dtype, use_safetensors=True)
    if device.type == "cpu" and dtype == torch.float32:
        skip_idle_units(t5)
        if precision == "int8":  # The output layer stays exact, since the scores are read from it.
            quantize(t5.encoder)
            quantize(t5.decoder)
    return AutoTokenizer.from_pretrained(folder), t5.to(device).eval()
