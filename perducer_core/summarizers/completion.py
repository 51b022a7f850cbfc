"""From prompts to replies with a local model: the cache, batching, steering and sampling."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass, replace
from pathlib import Path
from time import perf_counter
from typing import ClassVar

from perducer_core.cache import Cache, code_digest
from perducer_core.pretrained import revision
from perducer_core.seeds import derive_seed, digest
from perducer_core.settings import Precision
from perducer_core.summarizers.base import Decoding, Reply
from perducer_core.summarizers.cleaning import clean
from perducer_core.summarizers.frozen import FrozenModel
from perducer_core.summarizers.prompts import Prompt
from perducer_core.summarizers.sampling import Sampler
from perducer_core.summarizers.steering import Guide
from perducer_core.summarizers.templates import BUILT_IN, Templates
from perducer_core.summarizers.turn import Turn

_CODE = (
    "device.py",
    "quantize.py",
    "seeds.py",
    "text/sentences.py",
    "text/words.py",
    "summarizers/causal.py",
    "summarizers/cleaning.py",
    "summarizers/completion.py",
    "summarizers/coverage.py",
    "summarizers/frozen.py",
    "summarizers/generative.py",
    "summarizers/grounding.py",
    "summarizers/loop.py",
    "summarizers/prompts.py",
    "summarizers/sampling.py",
    "summarizers/seq2seq.py",
    "summarizers/spelling.py",
    "summarizers/steering.py",
    "summarizers/steps.py",
    "summarizers/thinking.py",
    "summarizers/turn.py",
    "summarizers/vocabulary.py",
)


@dataclass(frozen=True)
class Job:
    """All that a reply depends on, besides the model and the decoding."""

    prompt: Prompt
    steered: bool = False
    article: str = ""  # what steering holds the summary to


class Completer(FrozenModel, ABC):
    """A frozen language model, which is loaded only if some reply is not in the cache."""

    batches_per_chunk: ClassVar[int]  # An interruption loses one chunk.

    def __init__(
        self,
        model: str,
        *,
        batch_size: int,
        decoding: Decoding,
        precision: Precision = "auto",
        thinking_tokens: int = 0,
        context_tokens: int | None = None,
        prompts: Path = BUILT_IN,
    ) -> None:
        super().__init__(model, precision=precision)
        self.batch_size = batch_size
        self.decoding = decoding
        self.thinking_tokens = thinking_tokens
        self.context_tokens = context_tokens
        self.templates = Templates(prompts)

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
        return Cache(name, revision(self.model), self.encoder_decoder, code_digest(*_CODE), limits, *settings)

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
        from perducer_core.summarizers.loop import Row, decode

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

    def _turn(self, job: Job, max_new_tokens: int) -> Turn:
        seed = derive_seed(self.decoding.seed, job.prompt.text)
        return Turn(
            self.vocabulary,
            Sampler(seed, temperature=self.decoding.temperature, top_p=self.decoding.top_p),
            Guide(job.article, job.prompt, self.decoding, self.vocabulary) if job.steered else None,
            ends=self.network.generation_config.eos_token_id,
            thinking_tokens=self.thinking_tokens,
            max_new_tokens=max_new_tokens,
        )
