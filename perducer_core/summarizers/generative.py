"""What the model back ends share: the cache, batching, steering and sampling."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, astuple
from functools import cached_property
from itertools import takewhile
from typing import Any, ClassVar

from perducer_core.cache import Cache, code_digest
from perducer_core.errors import PerDucerError
from perducer_core.pretrained import locate, revision
from perducer_core.seeds import derive_seed
from perducer_core.summarizers.base import Decoding, Request
from perducer_core.summarizers.cleaning import clean
from perducer_core.summarizers.prompts import Prompt, Wording, write_prompt
from perducer_core.summarizers.vocabulary import Vocabulary
from perducer_core.text.words import words

_CODE = (
    "seeds.py",
    "text/sentences.py",
    "text/words.py",
    "summarizers/causal.py",
    "summarizers/cleaning.py",
    "summarizers/coverage.py",
    "summarizers/generative.py",
    "summarizers/grounding.py",
    "summarizers/prompts.py",
    "summarizers/sampling.py",
    "summarizers/seq2seq.py",
    "summarizers/steering.py",
    "summarizers/vocabulary.py",
)
_BATCHES_PER_CHUNK = 4  # Prompts are sorted by length within a chunk, and an interruption loses one chunk.


class GenerativeSummarizer(ABC):
    """A frozen language model, which is loaded only if some summary is not in the cache."""

    encoder_decoder: ClassVar[bool]
    wordings: ClassVar[Mapping[str, Wording]]  # by style

    def __init__(self, model: str, *, batch_size: int, decoding: Decoding) -> None:
        self.model = model
        self.batch_size = batch_size
        self.decoding = decoding

    @abstractmethod
    def _frame(self, text: str) -> list[int]:
        """The text's tokens among the special ones that the model expects."""

    @property
    @abstractmethod
    def max_input_tokens(self) -> int: ...

    def summarize(self, requests: Sequence[Request]) -> list[str]:
        requests = [self._shown(request) for request in requests]
        # The key is what the prompt is made from, since making it takes the tokenizer.
        keys = [json.dumps(astuple(request)) for request in requests]
        by_key = dict(zip(keys, requests, strict=True))

        def compute(missing: list[str]) -> list[bytes]:
            return [summary.encode() for summary in self._write([by_key[key] for key in missing])]

        identity = (revision(self.model), self.encoder_decoder, asdict(self.decoding), code_digest(*_CODE))
        stored = Cache("summaries", *identity).map(keys, compute, chunk=_BATCHES_PER_CHUNK * self.batch_size)
        return [summary.decode() for summary in stored]

    def prompt(self, request: Request) -> Prompt:
        return write_prompt(
            self._shown(request),
            self.decoding,
            self.wordings[self.decoding.style],
            fits=lambda text: len(self.encode(text)) <= self.max_input_tokens,
        )

    def encode(self, text: str) -> list[int]:
        """The model's input for a prompt's text."""
        return self._frame(self.vocabulary.defuse(text))

    def _shown(self, request: Request) -> Request:
        """What the model may see. For a headline, the editor's title would give the answer away."""
        title = "" if self.decoding.style == "headline" else request.title
        return Request(title, request.body, tuple(cue for cue in request.cues if words(cue)))

    def _write(self, requests: list[Request]) -> list[str]:
        # Given nothing to summarize, a model would make something up.
        prompts = {each: self.prompt(each) for each in requests if words(f"{each.title} {each.body}")}
        queue = sorted(prompts, key=lambda request: len(prompts[request].text))
        summaries: dict[Request, str] = {}
        for start in range(0, len(queue), self.batch_size):
            batch = {request: prompts[request] for request in queue[start : start + self.batch_size]}
            summaries.update(zip(batch, self._generate(batch), strict=True))
        return [summaries.get(request, "") for request in requests]

    def _generate(self, batch: Mapping[Request, Prompt]) -> list[str]:
        from transformers import LogitsProcessorList

        from perducer_core.summarizers.sampling import RowSampler
        from perducer_core.summarizers.steering import Guide, Steering

        decoding, tokenizer = self.decoding, self.vocabulary.tokenizer
        ends = self.network.generation_config.eos_token_id
        processors = LogitsProcessorList()
        if decoding.steering:
            guides = [Guide(request, prompt, decoding, self.vocabulary) for request, prompt in batch.items()]
            processors.append(Steering(guides, strength=decoding.steering, ends=ends))
        if decoding.temperature:
            seeds = [derive_seed(decoding.seed, prompt.text) for prompt in batch.values()]
            processors.append(RowSampler(seeds, temperature=decoding.temperature, top_p=decoding.top_p))

        rows = [self.encode(prompt.text) for prompt in batch.values()]
        inputs = tokenizer.pad({"input_ids": rows}, return_tensors="pt").to(self.network.device)
        outputs = self.network.generate(
            **inputs, max_new_tokens=decoding.max_new_tokens, logits_processor=processors
        )
        # An output opens with the decoder's start token, or with the whole prompt.
        start = 1 if self.encoder_decoder else inputs["input_ids"].shape[1]
        summaries = []
        for row in outputs[:, start:].tolist():
            written = list(takewhile(lambda token: token not in ends, row))
            text = tokenizer.decode(written, skip_special_tokens=True)
            summaries.append(clean(text, decoding, cut_off=written == row))
        return summaries

    @cached_property
    def config(self) -> Any:
        from transformers import AutoConfig

        config = AutoConfig.from_pretrained(locate(self.model), trust_remote_code=False)
        if config.is_encoder_decoder != self.encoder_decoder:
            backend = "seq2seq" if config.is_encoder_decoder else "causal"
            raise PerDucerError(f"{self.model}: the wrong kind of model for its backend. Use `{backend}`.")
        return config

    @cached_property
    def vocabulary(self) -> Vocabulary:
        from transformers import AutoTokenizer

        tokenizer = AutoTokenizer.from_pretrained(
            locate(self.model),
            config=self.config,
            trust_remote_code=False,
            padding_side="right" if self.encoder_decoder else "left",
        )
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        return Vocabulary(tokenizer)

    @cached_property
    def network(self) -> Any:
        from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM, GenerationConfig
        from transformers.utils.logging import disable_progress_bar

        from perducer_core.device import choose_device, frozen_dtype

        disable_progress_bar()
        device = choose_device()
        loader = AutoModelForSeq2SeqLM if self.encoder_decoder else AutoModelForCausalLM
        network = loader.from_pretrained(
            locate(self.model), dtype=frozen_dtype(device), use_safetensors=True, trust_remote_code=False
        )
        # Only the special tokens are kept: a model's own beams or sampling would override ours.
        own = network.generation_config
        network.generation_config = GenerationConfig(
            decoder_start_token_id=own.decoder_start_token_id,
            bos_token_id=own.bos_token_id,
            eos_token_id=own.eos_token_id if isinstance(own.eos_token_id, list) else [own.eos_token_id],
            pad_token_id=self.vocabulary.tokenizer.pad_token_id,
        )
        return network.to(device).eval().requires_grad_(False)
