"""GTP's customizer (section 4.2): the BART that rewrites a general headline for a reader's control code."""

from collections.abc import Sequence
from hashlib import sha256
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from perducer_core.baselines.bart import BartWriter, Encoded

CODE_TOKENS = 5  # that the control code is projected to


class Source(NamedTuple):
    text: str
    code: Tensor | None = None  # [code_width], of length 1, or 0 for an unknown reader


class Customizer(BartWriter[Source]):
    """Without a `code_width`, it reads the text alone."""

    def __init__(self, model: str, *, code_width: int | None, **sizes: Any) -> None:
        super().__init__(model, **sizes)
        self.reads_code = code_width is not None
        if code_width is None:
            return
        config, embeddings = self.network.config, self.network.model.shared.weight.detach()
        self.source_tokens = min(self.source_tokens, config.max_position_embeddings - CODE_TOKENS)
        # The user's tokens start out as large as words, so that they disturb the pretrained layers little.
        self.projection = nn.Linear(code_width, CODE_TOKENS * config.d_model)
        nn.init.normal_(self.projection.weight, std=float(embeddings.std()))
        nn.init.zeros_(self.projection.bias)
        self.mask_token = nn.Parameter(torch.randn(config.d_model) * float(embeddings.std()))
        # A random head's error, summed over the width, would swamp the text's loss in the first updates.
        self.head = nn.Linear(config.d_model, config.d_model)
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)
        self.to(embeddings.device)

    def key(self, source: Source) -> str:
        code = b"" if source.code is None else source.code.numpy().tobytes()
        return sha256(code).hexdigest() + source.text

    def read(self, sources: Sequence[Source]) -> Encoded:
        if not self.reads_code:
            return self.encode(self.embed([source.text for source in sources]))
        return self._read_after(self.user_tokens(sources), sources)

    def user_tokens(self, sources: Sequence[Source]) -> Tensor:
        """[batch, CODE_TOKENS, width]"""
        codes = torch.stack([source.code for source in sources if source.code is not None])
        return self.projection(codes.to(self.network.device)).view(len(sources), CODE_TOKENS, -1)

    def masked_user_loss(self, sources: Sequence[Source]) -> Tensor:
        """Masked user modelling: the squared error in recovering one hidden user token from the rest."""
        tokens = self.user_tokens(sources)
        hidden = nn.functional.one_hot(torch.randint(CODE_TOKENS, (len(sources),)), CODE_TOKENS)
        hidden = hidden.to(tokens.device, torch.bool)  # [batch, CODE_TOKENS]
        states = self._read_after(torch.where(hidden[..., None], self.mask_token, tokens), sources).states
        recovered = self.head(states[:, :CODE_TOKENS][hidden])  # [batch, width]
        # With a gradient through the target, the projection would learn to shrink it to nothing.
        return (recovered.float() - tokens[hidden].detach().float()).square().sum(dim=1).mean()

    def pretraining_loss(self, pairs: Sequence[tuple[Source, str]]) -> Tensor:
        return self.loss(pairs) + self.masked_user_loss([source for source, _ in pairs])

    def _read_after(self, tokens: Tensor, sources: Sequence[Source]) -> Encoded:
        words, mask = self.embed([source.text for source in sources])
        mask = nn.functional.pad(mask, (CODE_TOKENS, 0), value=True)
        return self.encode(Encoded(torch.cat([tokens.to(words.dtype), words], dim=1), mask))
