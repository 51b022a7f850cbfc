"""SimCLS's scorer (Liu and Liu, 2021): how near a candidate's first state is to its article's."""

from collections.abc import Sequence
from functools import lru_cache
from statistics import fmean
from typing import Self

import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer
from transformers.masking_utils import create_bidirectional_mask
from transformers.utils import logging

from perducer_core.core.errors import PerDucerError
from perducer_core.metrics.overlap import Tokens, rouge_l, rouge_n
from perducer_core.runtime.pretrained import locate
from perducer_core.runtime.tokens import Tokenizer
from perducer_core.text.words import words

_MAX_TOKENS = 512
_REMEMBERED = 256  # readings by the frozen layers, each of at most 1.5 MB an article in roberta-base


class Scorer(nn.Module):
    def __init__(self, model: str, *, trained_layers: int | None) -> None:
        super().__init__()
        folder = locate(model)
        self.vocabulary = Tokenizer(AutoTokenizer.from_pretrained(folder, trust_remote_code=False))
        logging.disable_progress_bar()
        self.lower = AutoModel.from_pretrained(
            folder, dtype=torch.float32, use_safetensors=True, trust_remote_code=False
        )
        layers = getattr(getattr(self.lower, "encoder", None), "layer", None)
        if self.lower.config.model_type not in ("roberta", "xlm-roberta", "camembert", "bert") or not layers:
            raise PerDucerError(f"{model} cannot be SimCLS's scorer. Set `scorer` to a RoBERTa or a BERT.")
        self.lower.pooler = None  # It is unused, and RoBERTa's would be random.
        split = max(0, len(layers) - (trained_layers or len(layers)))
        self.lower.encoder.layer, self.upper = layers[:split], layers[split:]
        self.frozen = trained_layers is not None
        self.lower.requires_grad_(not self.frozen)
        # What frozen layers make of a text is the same in every epoch.
        self.read = lru_cache(_REMEMBERED)(self._read) if self.frozen else self._read
        self.max_tokens = min(_MAX_TOKENS, self.lower.config.max_position_embeddings - 2)

    def train(self, mode: bool = True) -> Self:
        """With frozen layers there is no dropout, so that their states can be reused."""
        return super().train(mode and not self.frozen)

    def forward(self, source: str, summaries: Sequence[str]) -> Tensor:
        """Each summary's cosine with the source: [summaries]."""
        return torch.cosine_similarity(self._embed((source,)), self._embed(tuple(summaries)))

    def _embed(self, texts: tuple[str, ...]) -> Tensor:
        """The first token's last state: [texts, dim]."""
        states, present = self.read(texts)
        mask = create_bidirectional_mask(
            config=self.lower.config, inputs_embeds=states, attention_mask=present
        )
        for layer in self.upper:
            states = layer(states, mask)
        return states[:, 0].float()

    def _read(self, texts: tuple[str, ...]) -> tuple[Tensor, Tensor]:
        """The lower layers' states, [texts, tokens, dim], and which are not padding, [texts, tokens]."""
        inputs = self.vocabulary.tokenizer(
            [self.vocabulary.defuse(text) for text in texts],
            padding=True,
            truncation=True,
            max_length=self.max_tokens,
            return_tensors="pt",
        ).to(self.lower.device)
        return self.lower(**inputs).last_hidden_state, inputs["attention_mask"]


def quality(candidate: str, reference: str) -> float:
    """The mean of ROUGE-1, -2 and -L F1, on stems."""
    pair = Tokens(words(candidate)).stems, Tokens(words(reference)).stems
    return fmean((rouge_n(*pair, n=1), rouge_n(*pair, n=2), rouge_l(*pair)))


def best_first(candidates: Sequence[str], reference: str) -> list[str]:
    """Ties keep the summarizer's order."""
    return sorted(candidates, key=lambda candidate: -quality(candidate, reference))


def ranking_loss(candidates: Tensor, reference: Tensor, *, margin: float) -> Tensor:
    """Liu and Liu's loss, for scores: [candidates], best first, and the reference's.

    As in their code, the pairs that lie the same number of places apart are averaged, not summed.
    """
    loss = (candidates - reference).relu().mean()
    for gap in range(1, len(candidates)):
        loss = loss + (candidates[gap:] - candidates[:-gap] + margin * gap).relu().mean()
    return loss
