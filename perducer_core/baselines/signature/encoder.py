"""A text's vector, from DPR or any BERT-like model."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn
from tqdm import tqdm

from perducer_core.baselines.signature.loading import load, load_config, tokenize
from perducer_core.errors import PerDucerError

_BATCH = 64
_LENGTH = 20**0.5  # so that a dot product is 20 times the cosine, the scale that Sentence-BERT trains at


class TextEncoder(nn.Module):
    """DPR's vector is its first token's. Any other model's is the mean over tokens, as in Sentence-BERT.

    Those models are trained on cosines, so their lengths mean nothing, and are made equal.
    """

    def __init__(self, model: str, *, tokens: int) -> None:
        super().__init__()
        config = load_config(model)
        if config.is_encoder_decoder:
            raise PerDucerError(f"{model} is a seq2seq model. Give the selector an encoder, such as DPR.")
        self._is_dpr = config.model_type == "dpr"
        # AutoModel takes every DPR checkpoint for a question encoder, whose weights have other names.
        for_contexts = "DPRContextEncoder" in (config.architectures or ())
        self.network, self.tokenizer = load(model, "DPRContextEncoder" if for_contexts else "AutoModel")
        if getattr(self.network, "pooler", None) is not None:
            self.network.pooler = None  # It is unused, and random where a checkpoint lacks it.
        self.width: int = (self._is_dpr and config.projection_dim) or config.hidden_size
        self.tokens = min(tokens, config.max_position_embeddings)

    def forward(self, texts: Sequence[str]) -> Tensor:
        """[texts, width]"""
        batch = tokenize(self.tokenizer, list(texts), limit=self.tokens)
        output = self.network(**batch)
        if self._is_dpr:
            return output.pooler_output
        mask = batch["attention_mask"][..., None]
        return _LENGTH * nn.functional.normalize((output.last_hidden_state * mask).sum(dim=1), dim=-1)

    @torch.no_grad()
    def vectors(self, texts: Iterable[str]) -> dict[str, Tensor]:
        """Each distinct text's [width], on the CPU."""
        ordered = sorted(set(texts), key=lambda text: (len(text), text))
        found: dict[str, Tensor] = {}
        for start in tqdm(range(0, len(ordered), _BATCH), desc="selecting", delay=2, leave=None):
            batch = ordered[start : start + _BATCH]
            found.update(zip(batch, self(batch).cpu(), strict=True))
        return found

    def count_cut(self, texts: Iterable[str]) -> int:
        return sum(len(self.tokenizer.encode(text, verbose=False)) > self.tokens for text in texts)
