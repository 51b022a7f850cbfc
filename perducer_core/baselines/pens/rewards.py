"""What a written headline earns in the reinforcement stage, by the formulas of the authors' code."""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from heapq import nlargest
from itertools import pairwise
from statistics import fmean
from typing import Any

import torch
from torch.nn.functional import cross_entropy

from perducer_core.metrics.overlap import Tokens, rouge_l, rouge_n
from perducer_core.runtime.device import choose_device, frozen_dtype
from perducer_core.runtime.pretrained import locate
from perducer_core.text.words import words

_CLAUSE_END = re.compile(r"[,.](?!\d)")  # not the mark in 5,000 or 4.2
_BEST_CLAUSES = 3
_FLUENT_PERPLEXITY = 50
_COVERAGE_WEIGHT, _FINAL_WEIGHT = 2.0, 0.1
_DISCOUNT = 0.98


class LanguageModel:
    """GPT-2, or another decoder-only model. It is not read until it is needed."""

    def __init__(self, model: str) -> None:
        self.model = model
        self._folder = locate(model)

    @torch.no_grad()
    def perplexities(self, texts: Sequence[str]) -> list[float]:
        """Each text follows the token that parts documents, so that its first word is scored too."""
        tokenizer, network = self._tokenizer, self._network
        batch = tokenizer(list(texts), add_special_tokens=False, padding=True, return_tensors="pt")
        longest = getattr(network.config, "max_position_embeddings", None)
        targets, real = (
            batch[key][:, :longest].to(network.device) for key in ("input_ids", "attention_mask")
        )
        start = torch.full_like(targets[:, :1], tokenizer.eos_token_id)
        # Padding is on the right, where a causal model's real tokens cannot see it.
        inputs = torch.cat([start, targets[:, :-1]], dim=1)
        logits = network(inputs, attention_mask=real, use_cache=False).logits
        losses = cross_entropy(logits.flatten(0, 1).float(), targets.flatten(), reduction="none")
        return ((losses.view_as(real) * real).sum(1) / real.sum(1)).exp().tolist()

    @cached_property
    def _tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(
            self._folder, split_special_tokens=True, padding_side="right", trust_remote_code=False
        )
        tokenizer.pad_token = tokenizer.eos_token
        return tokenizer

    @cached_property
    def _network(self) -> Any:
        from transformers import AutoModelForCausalLM
        from transformers.utils.logging import disable_progress_bar

        disable_progress_bar()
        device = choose_device()
        with torch.random.fork_rng():  # Loading must not move the draws of the update that first needs it.
            network = AutoModelForCausalLM.from_pretrained(
                self._folder, dtype=frozen_dtype(device), use_safetensors=True, trust_remote_code=False
            )
        return network.to(device).eval()


def clauses(body: str) -> list[Tokens]:
    return [Tokens(found) for clause in _CLAUSE_END.split(body) if (found := words(clause))]


def coverage(headline: Tokens, body: Sequence[Tokens]) -> float:
    """The sum of five ROUGE scores, each averaged over the three clauses on which it is highest: 0 to 5."""
    scores = zip(*(_rouge_scores(headline, clause) for clause in body), strict=True)
    return sum(fmean(nlargest(_BEST_CLAUSES, each)) for each in scores)


def fluency(headline: Sequence[str], perplexity: float) -> float:
    """The mean of a language model's approval and the share of tokens that are not repeats: 0 to 1."""
    return (math.tanh(_FLUENT_PERPLEXITY / perplexity) + len(set(headline)) / len(headline)) / 2


def step_rewards(
    headline: Sequence[str], body: Sequence[Tokens], *, steps: int, personalization: float, fluency: float
) -> list[float]:
    """Each token earns what it adds to the coverage, and the last step earns the other two rewards.

    There is one more step than there are tokens if the headline ended of its own accord.
    """
    covered = [coverage(Tokens(words(" ".join(headline[:end]))), body) for end in range(steps + 1)]
    rewards = [_COVERAGE_WEIGHT * (after - before) for before, after in pairwise(covered)]
    rewards[-1] += _FINAL_WEIGHT * (personalization + fluency)
    return rewards


def discounted(rewards: Sequence[float]) -> list[float]:
    """The returns Q_t = r_t + 0.98 Q_(t+1)."""
    returns = [0.0]
    for reward in reversed(rewards):
        returns.append(reward + _DISCOUNT * returns[-1])
    return returns[:0:-1]


def _rouge_scores(headline: Tokens, clause: Tokens) -> tuple[float, ...]:
    """ROUGE-1's F1, and the F1 and precision of ROUGE-2 and ROUGE-L."""
    bigrams, subsequence = rouge_n(headline, clause, n=2), rouge_l(headline, clause)
    return (
        rouge_n(headline, clause, n=1),
        bigrams,
        _precision(bigrams, len(headline) - 1, len(clause) - 1),
        subsequence,
        _precision(subsequence, len(headline), len(clause)),
    )


def _precision(f1: float, own: int, other: int) -> float:
    """From F1 = 2 shared / (own + other)."""
    return f1 * (own + other) / (2 * own) if f1 else 0.0
