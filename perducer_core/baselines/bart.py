"""A pretrained BART to fine-tune: its text-to-text loss, and writing that resumes where it stopped."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import torch
from torch import Tensor, nn

from perducer_core.baselines.fitting import Curve, cached, fit, padded, weights_digest
from perducer_core.baselines.fold import FoldData
from perducer_core.baselines.pretrained import load_config, load_network, load_tokenizer
from perducer_core.core.cache import Cache
from perducer_core.core.code import code_digest
from perducer_core.core.device import choose_device
from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import digest
from perducer_core.core.pretrained import model_key
from perducer_core.core.settings import TrainConfig
from perducer_core.core.tokens import Tokenizer
from perducer_core.model.training.learner import Loss
from perducer_core.summarizers.base import Decoding, Reply
from perducer_core.summarizers.cleaning import clean

_Source = TypeVar("_Source")
_BEAMS_PER_BATCH = {"cpu": 32, "cuda": 128}  # a judgement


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
        self.network = _load(model)
        # Texts are cut after they are tokenized, so the tokenizer need not warn of their length.
        self.vocabulary = Tokenizer(load_tokenizer(model, model_max_length=sys.maxsize))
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

    def digest_of(self, *parts: Sequence[tuple[_Source, str]]) -> str:
        """Of lists of (source, target) pairs."""
        return digest([[digest(self.key(source), target) for source, target in part] for part in parts])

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

    def fit(
        self,
        fold_data: FoldData,
        name: str,
        training: Sequence[tuple[_Source, str]],
        validation: Sequence[tuple[_Source, str]],
        config: TrainConfig,
        *,
        loss: Loss[tuple[_Source, str]] | None = None,
        keep: bool = True,
    ) -> Curve:
        """Whichever `loss` is trained on, the text's alone chooses the epoch."""
        loss = loss or self.loss
        return fit(
            fold_data,
            name,
            self,
            loss,
            training,
            validation,
            config,
            depends_on=[self.identity, loss.__name__, self.digest_of(training, validation)],
            validation_loss=self.loss,
            keep=keep,
        )

    def write(self, sources: Sequence[_Source], decoding: Decoding, *, beams: int) -> list[Reply]:
        """Each source's summary, limited and cleaned as any other is. Nothing is sampled."""
        stored = cached(
            Cache("bart", self.identity, weights_digest(self), decoding.max_new_tokens, beams),
            lambda missing: self._generate(missing, decoding.max_new_tokens, beams),
            sources,
            key=self.key,
            chunk=max(1, _BEAMS_PER_BATCH[choose_device().type] // beams),
        )
        replies = []
        for (row, prompt_tokens), seconds in stored:
            text = self.vocabulary.tokenizer.decode(row, skip_special_tokens=True).strip()
            text = clean(text, decoding, cut_off=self.network.config.eos_token_id not in row[1:])
            replies.append(Reply(text, None if text else "empty", prompt_tokens, seconds))
        return replies

    @torch.no_grad()
    def _generate(self, sources: list[_Source], limit: int, beams: int) -> list[tuple[list[int], int]]:
        """The tokens written for each source, and the number that were read."""
        from transformers.modeling_outputs import BaseModelOutput

        states, mask = self.eval().read(sources)
        rows = self.network.generate(
            encoder_outputs=BaseModelOutput(last_hidden_state=states),
            attention_mask=mask,
            max_new_tokens=min(limit + 1, self.network.config.max_position_embeddings - 1),  # <s> comes first
            num_beams=beams,
            **({"early_stopping": True} if beams > 1 else {}),
        )
        return list(zip(rows.tolist(), mask.sum(dim=1).tolist(), strict=True))

    def _tokens(self, texts: Sequence[str], limit: int) -> tuple[Tensor, Tensor]:
        """Ids and their mask, both [batch, tokens]."""
        config, encoded = self.network.config, map(self.vocabulary.encode, texts)
        rows = [[config.bos_token_id, *ids[: limit - 2], config.eos_token_id] for ids in encoded]
        return padded(rows, fill=config.pad_token_id)


class Bart(BartWriter[str]):
    """From text to text."""

    def read(self, sources: Sequence[str]) -> Encoded:
        return self.encode(self.embed(sources))

    def key(self, source: str) -> str:
        return source


def _load(model: str) -> Any:
    from transformers import GenerationConfig

    config = load_config(model)
    if config.model_type != "bart":
        raise PerDucerError(
            f"{model} is a {config.model_type} model. Name a BART, such as facebook/bart-base."
        )
    network = load_network(model, "BartForConditionalGeneration")
    # A checkpoint's own lengths and penalties suit the task that it was last trained on.
    network.generation_config = GenerationConfig(
        decoder_start_token_id=config.decoder_start_token_id,
        bos_token_id=config.bos_token_id,
        forced_bos_token_id=config.bos_token_id,
        eos_token_id=config.eos_token_id,
        pad_token_id=config.pad_token_id,
        no_repeat_ngram_size=3,
    )
    return network
