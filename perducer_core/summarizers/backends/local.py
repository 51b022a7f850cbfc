"""Instruction-tuned models that run here: chat models, and encoder-decoders such as FLAN-T5."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from datetime import date
from functools import cached_property, partial
from time import perf_counter
from typing import TYPE_CHECKING, Any

from perducer_core.core import ranks
from perducer_core.core.cache import Cache
from perducer_core.core.code import code_digest
from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import derive_seed
from perducer_core.core.pretrained import locate, model_key
from perducer_core.core.settings import Precision, SummarizerSettings
from perducer_core.core.tokens import Tokenizer
from perducer_core.summarizers.base import Decoding
from perducer_core.summarizers.chat import LONGEST_INPUT, Chat, Completion, Conversation, messages
from perducer_core.summarizers.prompts import Templates

if TYPE_CHECKING:
    from perducer_core.core.generation import Generator

_LONGEST_SOURCE = 1024  # for an encoder whose tokenizer states no limit
_BATCH_TOKENS = 1024  # for each of `batch_size`. Longer prompts share a batch with fewer others.
# Some chat templates state the date, and a reply must not change from day to day.
_NOW, _TODAY = re.compile(r"""strftime_now\((['"])(.*?)\1\)"""), date(2025, 7, 1)


class FrozenModel:
    def __init__(self, model: str, *, precision: Precision, encoder_decoder: bool) -> None:
        self.model = model
        self.encoder_decoder = encoder_decoder
        self.precision = precision

    @cached_property
    def config(self) -> Any:
        from transformers import AutoConfig

        config = AutoConfig.from_pretrained(locate(self.model), trust_remote_code=False)
        if config.is_encoder_decoder != self.encoder_decoder:
            backend = "seq2seq" if config.is_encoder_decoder else "causal"
            raise PerDucerError(f"{self.model}: the wrong kind of model for its backend. Use `{backend}`.")
        return config

    @cached_property
    def vocabulary(self) -> Tokenizer:
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(
            locate(self.model), config=self.config, trust_remote_code=False
        )
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        return Tokenizer(tokenizer)

    @cached_property
    def network(self) -> Any:
        import torch
        from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, GenerationConfig
        from transformers.utils.logging import disable_progress_bar

        from perducer_core.core.device import choose_device, frozen_dtype
        from perducer_core.core.quantize import HAS_INT8, quantize

        disable_progress_bar()
        device = choose_device()
        on_gpu, dtype = device.type == "cuda", frozen_dtype(device, self.precision)
        if on_gpu and dtype == torch.float32 and not self.encoder_decoder:
            dtype = torch.float16
        # Weights on their way to 8 bits stay as they are stored, as float32 would double the memory.
        is_small = self.precision == "int8" and not on_gpu
        loader = AutoModelForSeq2SeqLM if self.encoder_decoder else AutoModelForCausalLM
        network = loader.from_pretrained(
            locate(self.model),
            dtype="auto" if is_small else dtype,
            # A lone process spreads a model over the GPUs that it needs.
            device_map="auto" if on_gpu and ranks.world_size() == 1 else device,
            use_safetensors=True,
            trust_remote_code=False,
        )
        # Only the special tokens are kept: a model's own beams or sampling would override ours.
        own = network.generation_config
        network.generation_config = GenerationConfig(
            decoder_start_token_id=own.decoder_start_token_id,
            bos_token_id=own.bos_token_id,
            eos_token_id=own.eos_token_id if isinstance(own.eos_token_id, list) else [own.eos_token_id],
            pad_token_id=self.vocabulary.tokenizer.pad_token_id,
        )
        if is_small and HAS_INT8:
            quantize(network)
        return network.eval().requires_grad_(False)


class LocalChat(Chat):
    """Its weights are read only if some reply is not in the cache."""

    trims = True

    def __init__(self, entry: SummarizerSettings, decoding: Decoding, templates: Templates) -> None:
        super().__init__(entry, decoding, templates)
        is_seq2seq = entry.backend == "seq2seq"
        self.frozen = FrozenModel(str(entry.model), precision=entry.precision, encoder_decoder=is_seq2seq)

    def count_tokens(self, text: str) -> int:
        return len(self.frozen.vocabulary.encode(text))

    def length(self, conversation: Conversation) -> int:
        return len(self.encode(conversation))

    def room(self, max_new_tokens: int) -> int:
        given, thinking = self.entry.context_tokens, self.entry.thinking_tokens
        own = self.frozen.vocabulary.tokenizer.model_max_length
        if self.frozen.encoder_decoder:
            return given - max_new_tokens if given else min(own, _LONGEST_SOURCE)
        context = getattr(self.frozen.config, "max_position_embeddings", own)
        context = min(context, given or context)
        if (room := context - thinking - max_new_tokens) < 1:
            raise PerDucerError(
                f"{self.entry.model}: a context of {context} tokens leaves no room for a prompt, beside "
                f"{thinking} to think and {max_new_tokens} to reply. "
                "Raise `context_tokens` or lower `thinking_tokens` in its entry of `summarizers`."
            )
        return room if given else min(room, LONGEST_INPUT)

    def encode(self, conversation: Conversation) -> list[int]:
        vocabulary = self.frozen.vocabulary
        turns = tuple(map(vocabulary.defuse, conversation))
        if self.frozen.encoder_decoder:
            return vocabulary.tokenizer.encode("\n\n".join(turns))
        if not vocabulary.tokenizer.chat_template:
            raise PerDucerError(
                f"{self.entry.model}: it has no chat template. Choose its instruction-tuned version."
            )
        template = vocabulary.tokenizer.get_chat_template()
        return vocabulary.tokenizer.apply_chat_template(
            messages(turns),
            add_generation_prompt=True,
            return_dict=False,
            enable_thinking=self.entry.thinking_tokens > 0,
            chat_template=_NOW.sub(lambda call: repr(_TODAY.strftime(call[2])), template),
        )

    def _complete(self, conversations: Sequence[Conversation], max_new_tokens: int) -> list[Completion]:
        entry, decoding = self.entry, self.decoding
        limits = max_new_tokens, entry.thinking_tokens, entry.context_tokens
        sampling = decoding.temperature and (decoding.temperature, decoding.top_p, decoding.seed)
        model = model_key(self.frozen.model), entry.backend, entry.precision
        stored = Cache("replies", model, limits, sampling, code_digest(__name__)).map(
            list(map(json.dumps, conversations)),
            partial(self._write, max_new_tokens=max_new_tokens),
            chunk=entry.batch_size,
            # An encoder pads its prompts. A decoder shares their beginnings.
            order=len if self.frozen.encoder_decoder else str,
        )
        return [Completion(**json.loads(each)) for each in stored]

    def _write(self, keys: list[str], *, max_new_tokens: int) -> list[bytes]:
        from perducer_core.core.generation import sampler

        generator, decoding = self._generator, self.decoding  # loaded before the clock starts
        prompts = [self.encode(tuple(json.loads(key))) for key in keys]
        replies = [Completion(fault="too_long", prompt_tokens=len(prompt)) for prompt in prompts]
        fitting = [row for row, prompt in enumerate(prompts) if len(prompt) <= self.room(max_new_tokens)]
        for batch in _batches(fitting, prompts, _BATCH_TOKENS * self.entry.batch_size):
            began = perf_counter()
            seeds = [derive_seed(decoding.seed, keys[row]) for row in batch]
            draw = sampler(seeds, temperature=decoding.temperature, top_p=decoding.top_p)
            written = generator.generate(
                [prompts[row] for row in batch],
                max_new_tokens=max_new_tokens + self.entry.thinking_tokens,
                draw=draw if decoding.temperature else None,
            )
            seconds = (perf_counter() - began) / len(batch)
            for row, tokens in zip(batch, written, strict=True):
                # DeepSeek-R1's template opens the thought itself.
                opened = self.frozen.vocabulary.text(prompts[row][-4:]).rstrip().endswith("<think>")
                text = "<think>" * opened + self.frozen.vocabulary.text(tokens)
                has_ended = tokens[-1] in generator.network.generation_config.eos_token_id
                replies[row] = Completion(
                    text, None if has_ended else "cut_off", prompt_tokens=len(prompts[row]), seconds=seconds
                )
        return [json.dumps(asdict(reply)).encode() for reply in replies]

    @cached_property
    def _generator(self) -> "Generator":
        from perducer_core.core.generation import Generator

        return Generator(self.frozen.network)


def _batches(rows: Sequence[int], prompts: Sequence[list[int]], tokens: int) -> list[list[int]]:
    """Runs that are within `tokens` when padded. They keep their order, in which neighbours begin alike."""
    found: list[list[int]] = [[]]
    for row in rows:
        wider = [*found[-1], row]
        if len(wider) * max(len(prompts[each]) for each in wider) > tokens:
            found.append([])
        found[-1].append(row)
    return list(filter(None, found))
