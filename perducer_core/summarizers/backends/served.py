"""Chat models behind an OpenAI-compatible server, such as vLLM, llama.cpp, Ollama or a hosted service."""

import asyncio
import json
import math
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, replace

from tqdm import tqdm

from perducer_core.core import cache, ranks
from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import digest
from perducer_core.core.paths import cache_folder
from perducer_core.core.settings import SummarizerSettings
from perducer_core.summarizers.backends.client import IN_ENTRY, Access, Client
from perducer_core.summarizers.base import Decoding
from perducer_core.summarizers.chat import LONGEST_INPUT, Chat, Completion, Conversation
from perducer_core.summarizers.prompts import Templates
from perducer_core.text.words import spaced

_BYTES_PER_TOKEN = 3  # English has over 4, so the estimate errs towards prompts that fit.
_FRAME_TOKENS, _TURN_TOKENS = 64, 8  # for the chat template and its system message, and for each later turn
# The server's tokenizer is unknown, so these are the special tokens of the common chat templates.
_SPECIAL = re.compile(
    r"<(?=[|｜][^\s<>]+[|｜]>|/?(s|think|bos|eos|SYS|start_of_turn|end_of_turn)>)|\[(?=/?(INST|THINK)\])"
)

_FORMAT = 1  # In place of a hash of the code: replies cost money, and an upgrade should not retire them.
_ROUND = 64  # Requests for each slot, between which the waiting processes hear from the first.
_SMALLEST_CONTEXT = 256


class ServedChat(Chat):
    trims = False  # The server's tokens are unknown, so a limit may have cut far more than was meant.

    def __init__(self, entry: SummarizerSettings, decoding: Decoding, templates: Templates) -> None:
        super().__init__(entry, decoding, templates)
        self._store = Completions(entry, decoding)
        if not self.fits("?"):
            raise PerDucerError(
                f"`context_tokens` is {entry.context_tokens}, which leaves no room for a prompt beside a "
                f"reply of {self.max_new_tokens + entry.thinking_tokens} tokens. Raise it {IN_ENTRY}, or "
                "lower `thinking_tokens` or `max_new_tokens`."
            )

    def count_tokens(self, text: str) -> int:
        """An estimate, since the protocol has no way to count."""
        return math.ceil(len(text.encode()) / _BYTES_PER_TOKEN)

    def length(self, conversation: Conversation) -> int:
        return (
            sum(map(self.count_tokens, conversation)) + _FRAME_TOKENS + _TURN_TOKENS * len(conversation[1:])
        )

    def room(self, max_new_tokens: int) -> int:
        context = self.entry.context_tokens
        return context - max_new_tokens - self.entry.thinking_tokens if context else LONGEST_INPUT

    def _complete(self, conversations: Sequence[Conversation], max_new_tokens: int) -> list[Completion]:
        room = self.room(max_new_tokens)
        sent = {each: tuple(map(_defused, each)) for each in conversations if self.length(each) <= room}
        found = self._store.get(list(sent.values()), limit=max_new_tokens + self.entry.thinking_tokens)
        return [found[sent[each]] if each in sent else Completion(fault="too_long") for each in conversations]


def _defused(prompt: str) -> str:
    """With a space in each special token, so that the server reads it as text."""
    return _SPECIAL.sub(r"\g<0> ", prompt)


class Completions:
    """The server's replies, each asked for once."""

    def __init__(self, entry: SummarizerSettings, decoding: Decoding) -> None:
        self.access = Access.of(entry)
        self.entry = entry
        self.decoding = decoding
        self._client = Client(self.access, entry, decoding)
        self._model: str | None = None  # the one that really answers, once the server has been asked
        _adopt_earlier_replies()

    def get(self, conversations: Sequence[Conversation], *, limit: int) -> dict[Conversation, Completion]:
        """Each one's completion of up to `limit` tokens.

        Where several processes work together, all must make the same call. Only the first asks, so that
        `concurrency` stays the bound and no other machine needs the key.
        """
        asked = list(dict.fromkeys(conversations))
        if ranks.world_size() == 1:
            return self._get(asked, limit)
        ranks.agree("what to ask the served model", asked, limit)
        shared: dict[Conversation, Completion] = {}
        size = _ROUND * self.entry.concurrency
        for start in range(0, len(asked), size):
            own = self._get(asked[start : start + size], limit) if ranks.rank() == 0 else {}
            entries = ranks.gather_entries({json.dumps(key): _pack(each, limit) for key, each in own.items()})
            shared |= {tuple(json.loads(key)): _unpack(entry)[0] for key, entry in entries.items()}
        return shared

    def _get(self, asked: list[Conversation], limit: int) -> dict[Conversation, Completion]:
        found = self._stored(asked, limit)
        if missing := [each for each in asked if each not in found]:
            try:
                found |= asyncio.run(self._ask(missing, limit))
            except ExceptionGroup as failures:
                raise failures.exceptions[0] from None
        return found

    async def _ask(self, asked: list[Conversation], limit: int) -> dict[Conversation, Completion]:
        async def work(waiting: Iterator[Conversation], progress: tqdm) -> None:
            for each in waiting:
                completion = await self._client.complete(each, limit=limit)
                if self._was_shortened(" ".join(each), completion):
                    completion = replace(completion, text="", fault="too_long")
                found[each] = replace(completion, seconds=completion.seconds and completion.seconds / slots)
                self._keep(each, found[each], limit)
                progress.update()

        async with self._client.connected():
            self._model = self._model or await self._client.answering_model()
            found = self._stored(asked, limit)
            waiting = iter(missing := [each for each in asked if each not in found])
            slots = min(self.entry.concurrency, len(missing))
            with tqdm(total=len(missing), desc="served", delay=2, mininterval=2, leave=None) as progress:
                async with asyncio.TaskGroup() as group:
                    for _ in range(slots):
                        group.create_task(work(waiting, progress))
        return found

    def _was_shortened(self, prompt: str, completion: Completion) -> bool:
        """Ollama cuts a prompt to its context without a word. Only the count of what it read can tell."""
        read, context = completion.prompt_tokens or 0, self.entry.context_tokens
        written = len(prompt.split())  # One token can hold two of ICU's words, but seldom does.
        fewest = written + 0.8 * (len(spaced(prompt).split()) - written)
        return _SMALLEST_CONTEXT <= read < fewest or (context is not None and read >= context)

    def _keep(self, asked: Conversation, completion: Completion, limit: int) -> None:
        if completion.is_guess or completion.fault in ("too_long", "unfinished"):  # The server may change.
            return
        # A reply that ended of its own accord is also the reply under any higher limit.
        ended = completion.fault != "cut_off" and completion.text.strip()
        keys = [self._key(asked, limit), self._key(asked, None)] if ended else [self._key(asked, limit)]
        cache.write(cache.PAID, dict.fromkeys(keys, _pack(completion, limit)))

    def _stored(self, asked: list[Conversation], limit: int) -> dict[Conversation, Completion]:
        found = {}
        for under in (None, limit):
            by_key = {self._key(each, under): each for each in asked}
            for key, entry in cache.read(cache.PAID, by_key).items():
                completion, allowed = _unpack(entry)
                if allowed <= limit:
                    found[by_key[key]] = completion
        return found

    def _key(self, asked: Conversation, limit: int | None) -> str:
        model, decoding = self._model or self.access.model, self.decoding
        options = decoding.temperature, decoding.top_p, decoding.seed, *filter(None, [self.entry.request])
        return digest(digest(_FORMAT, self.access.address, model, *options), *asked, limit)


def _pack(completion: Completion, limit: int) -> bytes:
    return json.dumps([asdict(completion), limit]).encode()


def _unpack(entry: bytes) -> tuple[Completion, int]:
    fields, limit = json.loads(entry)
    return Completion(**fields), limit


def _adopt_earlier_replies() -> None:
    """Releases up to 0.3.0 kept them in a file of their own, under the same keys."""
    if (path := cache_folder() / "served.sqlite").is_file():
        with suppress(sqlite3.Error, FileNotFoundError):  # It is damaged, or another process came first.
            with closing(sqlite3.connect(path)) as earlier:
                cache.write(cache.PAID, dict(earlier.execute("SELECT key, value FROM entries")))
            path.replace(path.with_suffix(".adopted"))
