"""Instruction-tuned models that run here: encoder-decoders such as FLAN-T5, and chat models."""

import json
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass, replace
from functools import cached_property
from pathlib import Path
from time import perf_counter
from typing import Any, ClassVar

from perducer_core.core import ranks
from perducer_core.core.cache import Cache
from perducer_core.core.code import code_digest
from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import derive_seed, digest
from perducer_core.core.settings import Precision, SummarizerSettings
from perducer_core.runtime.pretrained import locate, model_key
from perducer_core.summarizers.base import Decoding, Reply, Request, Summarizer
from perducer_core.summarizers.cleaning import clean
from perducer_core.summarizers.decoding.sampling import DecodeState, Sampler
from perducer_core.summarizers.decoding.steering import CueBias
from perducer_core.summarizers.decoding.tokens import Tokenizer
from perducer_core.summarizers.prompts import (
    BUILT_IN,
    CHAT,
    SEQ2SEQ,
    Prompt,
    PromptStyle,
    Templates,
    draft_prompt,
    shown,
)
from perducer_core.text.words import words

_DRAFTS_PER_CHUNK = 1000

_LONGEST_SOURCE = 1024  # for a tokenizer that states no limit

_LONGEST_CHAT = 2048  # Longer contexts cost a batch more memory than a small machine has.


class FrozenModel:
    encoder_decoder: ClassVar[bool]

    def __init__(self, model: str, *, precision: Precision) -> None:
        self.model = model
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

        from perducer_core.runtime.device import choose_device, frozen_dtype
        from perducer_core.runtime.quantize import quantize

        disable_progress_bar()
        device = choose_device()
        on_gpu, dtype = device.type == "cuda", frozen_dtype(device, self.precision)
        if on_gpu and dtype == torch.float32 and not self.encoder_decoder:
            dtype = torch.float16
        loader = AutoModelForSeq2SeqLM if self.encoder_decoder else AutoModelForCausalLM
        network = loader.from_pretrained(
            locate(self.model),
            dtype=dtype,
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
        if self.precision == "int8" and device.type == "cpu":
            quantize(network)
        return network.eval().requires_grad_(False)


@dataclass(frozen=True)
class Job:
    """All that a reply depends on, besides the model and the decoding."""

    prompt: Prompt
    steered: bool = False
    article: str = ""  # what steering holds the summary to


class LocalSummarizer(FrozenModel, Summarizer):
    """A `Summarizer` and a `Chat`. Its model is loaded only if some reply is not in the cache."""

    wording: ClassVar[PromptStyle]
    batches_per_chunk: ClassVar[int]  # An interruption loses one chunk.

    def __init__(self, entry: SummarizerSettings, decoding: Decoding, *, prompts: Path = BUILT_IN) -> None:
        super().__init__(str(entry.model), precision=entry.precision)
        self.batch_size = entry.batch_size
        self.thinking_tokens = entry.thinking_tokens
        self.context_tokens = entry.context_tokens
        self.decoding = decoding
        self.templates = Templates(prompts)

    @property
    def max_input_tokens(self) -> int:
        return self._room(self.decoding.max_new_tokens)

    def count_tokens(self, text: str) -> int:
        return len(self.vocabulary.encode(text))

    def fits(self, prompt: str) -> bool:
        return len(self.encode(prompt)) <= self.max_input_tokens

    def answer(self, prompts: Sequence[str]) -> list[Reply]:
        return self._complete([Job(Prompt(text)) for text in prompts])

    def ask(self, prompts: Sequence[str], *, max_new_tokens: int) -> list[Reply]:
        return self._complete([Job(Prompt(text)) for text in prompts], free_tokens=max_new_tokens)

    def write(self, requests: Sequence[Request]) -> list[Reply]:
        requests = [shown(request, self.decoding) for request in requests]
        # Given nothing to summarize, a model would make something up.
        asked = [request for request in dict.fromkeys(requests) if words(_article(request))]
        jobs = list(map(self._job, asked, self.prompts(asked)))
        replies = dict(zip(asked, self._complete(jobs), strict=True))
        return [replies.get(request, Reply("")) for request in requests]

    def prompts(self, requests: Sequence[Request]) -> list[Prompt]:
        """Where each is cut is cached, so that finding a stored summary does not load the tokenizer."""
        drafts = [
            draft_prompt(shown(request, self.decoding), self.decoding, self.wording, self.templates)
            for request in requests
        ]
        keys = [draft.key for draft in drafts]
        by_key = dict(zip(keys, drafts, strict=True))
        rooms = self._cache("prompts", self.decoding.max_new_tokens).map(
            keys,
            lambda missing: [b"%d" % by_key[key].room(self.fits) for key in missing],
            chunk=_DRAFTS_PER_CHUNK,
        )
        return [draft.prompt(int(room)) for draft, room in zip(drafts, rooms, strict=True)]

    def _job(self, request: Request, prompt: Prompt) -> Job:
        if not self.decoding.steering:
            return Job(Prompt(prompt.text))
        return Job(prompt, steered=True, article=_article(request))

    @abstractmethod
    def _frame(self, text: str) -> list[int]:
        """The text's tokens among the special ones that the model expects."""

    @abstractmethod
    def _room(self, max_new_tokens: int) -> int:
        """How many tokens a prompt may have, if its reply may have these."""

    @abstractmethod
    def _place(self, text: str) -> int | str:
        """A sort key that brings together the prompts which are cheapest to write together."""

    def encode(self, text: str) -> list[int]:
        """The model's input for a prompt's text."""
        return self._frame(self.vocabulary.defuse(text))

    def _cache(self, name: str, *settings: object) -> Cache:
        limits = self.thinking_tokens, self.context_tokens
        return Cache(
            name, model_key(self.model), self.encoder_decoder, code_digest(__name__), limits, *settings
        )

    def _complete(self, jobs: Sequence[Job], *, free_tokens: int | None = None) -> list[Reply]:
        """Each job's summary; or, with `free_tokens`, its text as written, up to that length."""
        keys = [digest(astuple(job)) for job in jobs]
        by_key = dict(zip(keys, jobs, strict=True))

        def compute(missing: list[str]) -> list[bytes]:
            replies = self._write([by_key[key] for key in missing], free_tokens)
            return [json.dumps(asdict(reply)).encode() for reply in replies]

        stored = self._cache("summaries", self.precision, asdict(self.decoding), free_tokens).map(
            keys,
            compute,
            chunk=self.batches_per_chunk * self.batch_size,
            order=lambda key: self._place(by_key[key].prompt.text),
        )
        return [Reply(**json.loads(each)) for each in stored]

    def _write(self, jobs: Sequence[Job], free_tokens: int | None) -> list[Reply]:
        from perducer_core.summarizers.decoding.loop import Row, decode

        limit = free_tokens or self.decoding.max_new_tokens
        network, room = self.network, self._room(limit)  # loaded before the clock starts
        began = perf_counter()
        prompts = [self.encode(job.prompt.text) for job in jobs]
        turns = {
            index: self._turn(job, limit) for index, job in enumerate(jobs) if len(prompts[index]) <= room
        }
        rows = {index: Row(prompts[index], turn.pick, turn.is_full) for index, turn in turns.items()}
        longest = self.thinking_tokens + limit
        decode(network, list(rows.values()), batch_size=self.batch_size, max_new_tokens=longest)
        seconds = perf_counter() - began

        replies = [Reply("", "too_long", len(prompt)) for prompt in prompts]
        for index, row in rows.items():
            answer = turns[index].answer(row.prompt, row.written, ended=row.ended)
            reply = self._reply(*answer, free=bool(free_tokens)) if answer else Reply("", "cut_off")
            replies[index] = replace(reply, prompt_tokens=len(row.prompt), seconds=seconds / len(rows))
        return replies

    def _reply(self, text: str, cut_off: bool, *, free: bool) -> Reply:
        if not free:
            return Reply(clean(text, self.decoding, cut_off=cut_off))
        return Reply(text, "cut_off" if cut_off else None if text else "empty")

    def _turn(self, job: Job, max_new_tokens: int) -> DecodeState:
        seed = derive_seed(self.decoding.seed, job.prompt.text)
        return DecodeState(
            self.vocabulary,
            Sampler(seed, temperature=self.decoding.temperature, top_p=self.decoding.top_p),
            CueBias(job.article, job.prompt, self.decoding, self.vocabulary) if job.steered else None,
            ends=self.network.generation_config.eos_token_id,
            thinking_tokens=self.thinking_tokens,
            max_new_tokens=max_new_tokens,
        )


def _article(request: Request) -> str:
    return f"{request.title}\n{request.body}"


class Seq2SeqSummarizer(LocalSummarizer):
    encoder_decoder = True
    wording = SEQ2SEQ
    batches_per_chunk = 1

    def _place(self, text: str) -> int:
        return len(text)

    def _frame(self, text: str) -> list[int]:
        return self.vocabulary.tokenizer.encode(text)

    def _room(self, max_new_tokens: int) -> int:
        if self.context_tokens:
            return self.context_tokens - max_new_tokens
        return min(self.vocabulary.tokenizer.model_max_length, _LONGEST_SOURCE)


class CausalSummarizer(LocalSummarizer):
    encoder_decoder = False
    wording = CHAT
    batches_per_chunk = 4  # An article is read once in each chunk that holds any of its readers.

    def _place(self, text: str) -> str:
        return text  # The article comes first.

    def _frame(self, text: str) -> list[int]:
        tokenizer = self.vocabulary.tokenizer
        if not tokenizer.chat_template:
            raise PerDucerError(
                f"{self.model}: it has no chat template. Choose its instruction-tuned version."
            )
        chat = [{"role": "user", "content": text}]
        return tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_dict=False)

    def _room(self, max_new_tokens: int) -> int:
        context = getattr(self.config, "max_position_embeddings", self.vocabulary.tokenizer.model_max_length)
        context = min(context, self.context_tokens or context)
        room = context - self.thinking_tokens - max_new_tokens
        if room < 1:
            raise PerDucerError(
                f"{self.model}: a context of {context} tokens leaves no room for a prompt, beside "
                f"{self.thinking_tokens} to think and {max_new_tokens} to reply. "
                "Raise `context_tokens` or lower `thinking_tokens` in its entry of `summarizers`."
            )
        return room if self.context_tokens else min(room, _LONGEST_CHAT)
