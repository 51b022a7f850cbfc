"""An encoder-decoder's logits for the beams of a batch of prompts, one token at a time.

`generate` gives each beam its own copy of the prompt's cross-attention keys, and copies them all again at
every step. Here a prompt has one set, and its beams attend to it as if they were positions of one text.
"""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import groupby
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers.modeling_outputs import BaseModelOutput

from perducer_core.summarizers.beams import Prefix
from perducer_core.summarizers.steps import padded

_CROSS_ATTENTION = ("encoder_attn", "EncDecAttention")  # its names in BART's and T5's families


class BeamSteps:
    def __init__(self, network: Any, prompts: Sequence[list[int]]) -> None:
        self.network = network
        self.states = pad_sequence([_encode(network, prompt) for prompt in prompts], batch_first=True)
        self.mask = padded(prompts, network, side="right")["attention_mask"]  # [prompts, longest]
        self.attentions = [
            module
            for name, module in network.named_modules()
            if name.endswith(_CROSS_ATTENTION)
            and {"hidden_states", "key_value_states"} <= inspect.signature(module.forward).parameters.keys()
        ]
        self.cache: Any = None
        self.rows: dict[Prefix, int] = {}  # of the cache

    def advance(self, prefixes: Sequence[Prefix], tokens: Tensor) -> Tensor:
        """The logits that follow each prefix, whose last token is in `tokens`: [rows, 1] -> [rows, tokens].

        They are sorted, and each is one token longer than one of the previous call's.
        """
        device = self.network.device
        if self.cache is not None:
            parents = [self.rows[prompt, written[:-1]] for prompt, written in prefixes]
            if parents != list(range(len(self.rows))):
                moving = self.cache.self_attention_cache if self.attentions else self.cache
                moving.reorder_cache(torch.tensor(parents, device=device))
        self.rows = {prefix: row for row, prefix in enumerate(prefixes)}
        owners = torch.tensor([prompt for prompt, _ in prefixes], device=device)
        # Where the keys are shared, the network uses only the shape of these.
        states = self.states[:1].expand(len(owners), -1, -1) if self.attentions else self.states[owners]
        with self._sharing_keys(owners):
            output = self.network(
                encoder_outputs=BaseModelOutput(states),
                attention_mask=self.mask[owners],
                decoder_input_ids=tokens,
                cache=self.cache,
                use_cache=True,
            )
        self.cache = output.cache
        return output.logits[:, -1]

    @contextmanager
    def _sharing_keys(self, owners: Tensor) -> Iterator[None]:
        """Fold each cross-attention's [rows, 1, dim] into [prompts, beams, dim], and unfold its output."""
        places = [place for _, beams in groupby(owners.tolist()) for place, _ in enumerate(beams)]
        slots = owners, torch.tensor(places, device=owners.device)
        rows = owners.new_zeros(len(self.states), max(places) + 1)  # A spare slot repeats row 0, unread.
        rows[slots] = torch.arange(len(owners), device=owners.device)

        def fold(module: nn.Module, args: Any, kwargs: Any) -> tuple[Any, Any]:
            call = inspect.signature(module.forward).bind(*args, **kwargs)
            given = call.arguments
            given["hidden_states"], given["key_value_states"] = given["hidden_states"][rows, 0], self.states
            for name in ("attention_mask", "mask"):
                if given.get(name) is not None:  # [rows, 1, 1, longest]
                    given[name] = given[name][rows[:, 0]].expand(-1, -1, rows.shape[1], -1)
            return call.args, call.kwargs

        def unfold(_: nn.Module, __: Any, output: tuple[Any, ...]) -> tuple[Any, ...]:
            return output[0][slots][:, None], *output[1:]

        with ExitStack() as hooks:
            for attention in self.attentions:
                hooks.enter_context(attention.register_forward_pre_hook(fold, with_kwargs=True))
                hooks.enter_context(attention.register_forward_hook(unfold))
            yield


def _encode(network: Any, prompt: list[int]) -> Tensor:
    """[tokens, dim]. Each prompt is read alone, since padding would move BigBird's blocks."""
    encoder, config = network.get_encoder(), network.config
    if getattr(config, "attention_type", None) == "block_sparse":
        # Left to itself, BigBird turns to full attention at its first short prompt, and never turns back.
        short = len(prompt) <= (5 + 2 * config.num_random_blocks) * config.block_size
        encoder.set_attention_type("original_full" if short else "block_sparse")
    return encoder(**padded([prompt], network, side="right")).last_hidden_state[0]
