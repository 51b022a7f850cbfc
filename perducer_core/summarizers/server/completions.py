"""Many prompts' completions: a few requests at a time, each stored the moment that it is answered."""

import asyncio
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from typing import TYPE_CHECKING

from tqdm import tqdm

from perducer_core import distributed
from perducer_core.cache import cache_folder
from perducer_core.seeds import digest
from perducer_core.settings import SummarizerSettings
from perducer_core.store import Store
from perducer_core.summarizers.base import Decoding
from perducer_core.summarizers.server.access import Access
from perducer_core.summarizers.server.responses import Completion

if TYPE_CHECKING:
    from perducer_core.summarizers.server.client import Client

_FORMAT = 1  # In place of a hash of the code: replies cost money, and an upgrade should not retire them.
_ROUND = 64  # Requests for each slot, between which the waiting processes hear from the first.
_SMALLEST_CONTEXT = 256


class Completions:
    def __init__(self, entry: SummarizerSettings, decoding: Decoding) -> None:
        self.access = Access.of(entry)
        self.entry = entry
        self.decoding = decoding
        self._store = Store(cache_folder() / "served.sqlite")
        self._identity = digest(
            _FORMAT,
            self.access.address,
            self.access.model,
            decoding.temperature,
            decoding.top_p,
            decoding.seed,
        )

    def get(self, prompts: Sequence[str], *, limit: int) -> dict[str, Completion]:
        """Each prompt's completion of up to `limit` tokens.

        Where several processes work together, all must make the same call. Only the first asks, so that
        `concurrency` stays the bound and no other machine needs the key.
        """
        prompts = list(dict.fromkeys(prompts))
        if distributed.world_size() == 1:
            return self._get(prompts, limit)
        distributed.agree("what to ask the served model", prompts, limit)
        shared: dict[str, Completion] = {}
        size = _ROUND * self.entry.concurrency
        for start in range(0, len(prompts), size):
            own = self._get(prompts[start : start + size], limit) if distributed.rank() == 0 else {}
            entries = distributed.gather_entries({prompt: _pack(each, limit) for prompt, each in own.items()})
            shared |= {prompt: _unpack(entry)[0] for prompt, entry in entries.items()}
        return shared

    def _get(self, prompts: list[str], limit: int) -> dict[str, Completion]:
        found = self._stored(prompts, limit)
        if missing := [prompt for prompt in prompts if prompt not in found]:
            try:
                found |= asyncio.run(self._ask(missing, limit))
            except ExceptionGroup as failures:
                raise failures.exceptions[0] from None
        return found

    async def _ask(self, prompts: list[str], limit: int) -> dict[str, Completion]:
        found: dict[str, Completion] = {}
        slots = min(self.entry.concurrency, len(prompts))

        async def work(waiting: Iterator[str], progress: tqdm) -> None:
            for prompt in waiting:
                completion = await self._client.complete(prompt, limit=limit)
                if self._was_shortened(prompt, completion):
                    completion = replace(completion, text="", fault="too_long")
                found[prompt] = replace(completion, seconds=completion.seconds and completion.seconds / slots)
                self._keep(prompt, found[prompt], limit)
                progress.update()

        waiting = iter(prompts)
        with tqdm(total=len(prompts), desc="served", delay=2, mininterval=2, leave=None) as progress:
            async with self._client.connected(), asyncio.TaskGroup() as group:
                for _ in range(slots):
                    group.create_task(work(waiting, progress))
        return found

    @cached_property
    def _client(self) -> "Client":
        from perducer_core.summarizers.server.client import Client

        return Client(self.access, self.entry, self.decoding)

    def _was_shortened(self, prompt: str, completion: Completion) -> bool:
        """Ollama cuts a prompt to its context without a word. Only the count of what it read can tell."""
        read, context = completion.prompt_tokens or 0, self.entry.context_tokens
        return _SMALLEST_CONTEXT <= read < len(prompt.split()) or (context is not None and read >= context)

    def _keep(self, prompt: str, completion: Completion, limit: int) -> None:
        if completion.fault == "too_long":  # That depends on how the server was started.
            return
        # A reply that ended of its own accord is also the reply under any higher limit.
        ended = completion.fault != "cut_off" and completion.text.strip()
        keys = [self._key(prompt, limit), self._key(prompt, None)] if ended else [self._key(prompt, limit)]
        self._store.write(dict.fromkeys(keys, _pack(completion, limit)))

    def _stored(self, prompts: list[str], limit: int) -> dict[str, Completion]:
        found = {}
        for under in (None, limit):
            by_key = {self._key(prompt, under): prompt for prompt in prompts}
            for key, entry in self._store.read(by_key):
                completion, allowed = _unpack(entry)
                if allowed <= limit:
                    found[by_key[key]] = completion
        return found

    def _key(self, prompt: str, limit: int | None) -> str:
        return digest(self._identity, prompt, limit)


def _pack(completion: Completion, limit: int) -> bytes:
    return json.dumps([asdict(completion), limit]).encode()


def _unpack(entry: bytes) -> tuple[Completion, int]:
    fields, limit = json.loads(entry)
    return Completion(**fields), limit
