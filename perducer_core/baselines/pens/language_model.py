"""The frozen language model that judges fluency."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from torch.nn.functional import cross_entropy

from perducer_core.device import choose_device, frozen_dtype
from perducer_core.pretrained import locate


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
