"""A pretrained BART to fine-tune: its text-to-text loss, and writing that resumes where it stopped."""

import json
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Generic, NamedTuple, TypeVar

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from perducer_core.baselines.fitting import weights_digest
from perducer_core.core.cache import Cache
from perducer_core.core.code import code_digest
from perducer_core.core.errors import PerDucerError
from perducer_core.runtime.device import choose_device
from perducer_core.runtime.pretrained import locate, model_key
from perducer_core.runtime.tokens import Tokenizer
from perducer_core.summarizers.base import Decoding, Reply
from perducer_core.summarizers.cleaning import clean

_Source = TypeVar("_Source")
_BEAMS_PER_BATCH = {"cpu": 32, "cuda": 128}


class Encoded(NamedTuple):
    states: Tensor  # [batch, tokens, width]
    mask: Tensor  # [batch, tokens], false on padding


class BartWriter(nn.Module, Generic[_Source], ABC):
    """A BART whose encoder reads a source of any kind. The token limits count <s> and </s>.

    `frozen_layers` fixes the embeddings, which are the output layer too, and that many of the lowest layers
    of both the encoder and the decoder. With None, everything is trained.
    """

    def __init__(
        self, model: str, *, source_tokens: int, target_tokens: int, frozen_layers: int | None = None
    ) -> None:
        super().__init__()
        self.network, self.vocabulary = _load(model)
        positions = self.network.config.max_position_embeddings
        self.source_tokens, self.target_tokens = min(source_tokens, positions), min(target_tokens, positions)
        self._revision = model_key(model)
        if frozen_layers is not None:
            self.network.requires_grad_(False)
            for stack in (self.network.model.encoder, self.network.model.decoder):
                stack.layers[frozen_layers:].requires_grad_(True)
        self.eval()

    @abstractmethod
    def read(self, sources: Sequence[_Source]) -> Encoded: ...

    @abstractmethod
    def key(self, source: _Source) -> str:
        """All that `read` takes from the source. Keys of a like length are written together."""

    @property
    def identity(self) -> list[object]:
        """For `depends_on` and cache keys: what shapes the loss and the text, besides the weights."""
        return [self._revision, code_digest(__name__), self.source_tokens, self.target_tokens]

    def count_cut(self, texts: Iterable[str]) -> int:
        """How many of these sources lose their end to `source_tokens`."""
        return sum(len(self.vocabulary.encode(text)) + 2 > self.source_tokens for text in texts)

    def embed(self, texts: Sequence[str]) -> Encoded:
        """The token embeddings, without their positions."""
        ids, mask = self._tokens(texts, self.source_tokens)
        return Encoded(self.network.model.encoder.embed_tokens(ids), mask)

    def encode(self, embedded: Encoded) -> Encoded:
        output = self.network.model.encoder(inputs_embeds=embedded.states, attention_mask=embedded.mask)
        return embedded._replace(states=output.last_hidden_state)

    def loss(self, pairs: Sequence[tuple[_Source, str]]) -> Tensor:
        """The mean over (source, target) pairs of each target's mean token cross-entropy."""
        encoded = self.read([source for source, _ in pairs])
        labels, real = self._tokens([target for _, target in pairs], self.target_tokens)
        start = torch.full_like(labels[:, :1], self.network.config.decoder_start_token_id)
        states = self.network.model.decoder(
            input_ids=torch.cat([start, labels[:, :-1]], dim=1),
            encoder_hidden_states=encoded.states,
            encoder_attention_mask=encoded.mask,
            use_cache=False,
        ).last_hidden_state
        # The output layer is the widest by far, so it is spared the padding.
        logits = self.network.lm_head(states[real]) + self.network.final_logits_bias
        losses = nn.functional.cross_entropy(logits.float(), labels[real], reduction="none")
        return (losses * (real / real.sum(dim=1, keepdim=True))[real]).sum() / len(pairs)

    def generate(self, sources: Sequence[_Source], *, max_new_tokens: int, beams: int) -> list[Reply]:
        """Each source's text as written. One that the limit stops keeps it, with the fault `cut_off`."""
        keys = [self.key(source) for source in sources]
        by_key = dict(zip(keys, sources, strict=True))
        cache = Cache("bart", self.identity, weights_digest(self), max_new_tokens, beams)
        stored = cache.map(
            keys,
            lambda missing: self._generate([by_key[key] for key in missing], max_new_tokens, beams),
            chunk=max(1, _BEAMS_PER_BATCH[choose_device().type] // beams),
        )
        return [Reply(**json.loads(each)) for each in stored]

    def write(self, sources: Sequence[_Source], decoding: Decoding, *, beams: int) -> list[Reply]:
        """Each source's summary, limited and cleaned as any other is. Nothing is sampled."""
        replies = self.generate(sources, max_new_tokens=decoding.max_new_tokens, beams=beams)
        texts = [clean(each.text, decoding, cut_off=each.fault == "cut_off") for each in replies]
        return [
            replace(reply, text=text, fault=None if text else "empty")
            for reply, text in zip(replies, texts, strict=True)
        ]

    @torch.no_grad()
    def _generate(self, sources: Sequence[_Source], max_new_tokens: int, beams: int) -> list[bytes]:
        from transformers.modeling_outputs import BaseModelOutput

        self.to(choose_device()).eval()
        began, config = time.perf_counter(), self.network.config
        encoded = self.read(sources)
        rows = self.network.generate(
            encoder_outputs=BaseModelOutput(last_hidden_state=encoded.states),
            attention_mask=encoded.mask,
            max_new_tokens=min(max_new_tokens + 1, config.max_position_embeddings - 1),  # <s> comes first
            num_beams=beams,
            **({"early_stopping": True} if beams > 1 else {}),
        ).tolist()
        seconds = (time.perf_counter() - began) / len(sources)
        replies = (
            {
                "text": self.vocabulary.tokenizer.decode(row, skip_special_tokens=True).strip(),
                "fault": None if config.eos_token_id in row[1:] else "cut_off",
                "prompt_tokens": length,
                "seconds": seconds,
            }
            for row, length in zip(rows, encoded.mask.sum(dim=1).tolist(), strict=True)
        )
        return [json.dumps(reply).encode() for reply in replies]

    def _tokens(self, texts: Sequence[str], limit: int) -> tuple[Tensor, Tensor]:
        """Ids and their mask, both [batch, tokens]."""
        config = self.network.config
        rows = [
            torch.tensor([config.bos_token_id, *ids[: limit - 2], config.eos_token_id])
            for ids in map(self.vocabulary.encode, texts)
        ]
        ids = pad_sequence(rows, batch_first=True, padding_value=config.pad_token_id).to(self.network.device)
        return ids, ids != config.pad_token_id


class Bart(BartWriter[str]):
    """From text to text."""

    def read(self, sources: Sequence[str]) -> Encoded:
        return self.encode(self.embed(sources))

    def key(self, source: str) -> str:
        return source


def _load(model: str) -> tuple[Any, Tokenizer]:
    from transformers import AutoConfig, AutoTokenizer, BartForConditionalGeneration, GenerationConfig
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    folder = locate(model)
    config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    if config.model_type != "bart":
        raise PerDucerError(
            f"{model} is a {config.model_type} model. Name a BART, such as facebook/bart-base."
        )
    network = BartForConditionalGeneration.from_pretrained(folder, dtype=torch.float32, use_safetensors=True)
    # A checkpoint's own lengths and penalties suit the task that it was last trained on.
    network.generation_config = GenerationConfig(
        decoder_start_token_id=config.decoder_start_token_id,
        bos_token_id=config.bos_token_id,
        forced_bos_token_id=config.bos_token_id,
        eos_token_id=config.eos_token_id,
        pad_token_id=config.pad_token_id,
        no_repeat_ngram_size=3,
    )
    # Texts are cut after they are tokenized, so the tokenizer need not warn of their length.
    tokenizer = AutoTokenizer.from_pretrained(folder, model_max_length=sys.maxsize, trust_remote_code=False)
    return network.to(choose_device()), Tokenizer(tokenizer)
