"""Chat models behind an OpenAI-compatible server, such as vLLM, llama.cpp, Ollama or a hosted service."""

import asyncio
import json
import math
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, replace
from pathlib import Path

from tqdm import tqdm

from perducer_core.core import cache, ranks
from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import digest
from perducer_core.core.paths import cache_folder
from perducer_core.core.settings import SummarizerSettings
from perducer_core.summarizers.backends.client import IN_ENTRY, Access, Client, Completion
from perducer_core.summarizers.base import Decoding, Reply, Request, Summarizer
from perducer_core.summarizers.cleaning import clean, is_refusal, without_thinking
from perducer_core.summarizers.prompts import BUILT_IN, CHAT, Templates, draft_prompt, shown
from perducer_core.text.words import spaced, words

_LONGEST_INPUT = 2048  # as for a local chat model, unless `context_tokens` is given
_BYTES_PER_TOKEN = 3  # English has over 4, so the estimate errs towards prompts that fit.
_FRAME_TOKENS = 64  # for the chat template and its system message
# The server's tokenizer is unknown, so these are the special tokens of the common chat templates.
_SPECIAL = re.compile(
    r"<(?=[|｜][^\s<>]+[|｜]>|/?(s|think|bos|eos|SYS|start_of_turn|end_of_turn)>)|\[(?=/?(INST|THINK)\])"
)

_FORMAT = 1  # In place of a hash of the code: replies cost money, and an upgrade should not retire them.
_ROUND = 64  # Requests for each slot, between which the waiting processes hear from the first.
_SMALLEST_CONTEXT = 256


class ServedSummarizer(Summarizer):
    """A Summarizer and a Chat. It cannot be steered, since a server does not hand out its logits."""

    def __init__(self, entry: SummarizerSettings, decoding: Decoding, *, prompts: Path = BUILT_IN) -> None:
        self.templates = Templates(prompts)
        self.entry = entry
        self.decoding = decoding
        self.max_new_tokens = entry.max_new_tokens or decoding.max_new_tokens
        self._completions = Completions(entry, decoding)
        if not self.fits("?"):
            raise PerDucerError(
                f"`context_tokens` is {entry.context_tokens}, which leaves no room for a prompt beside a "
                f"reply of {self.max_new_tokens + entry.thinking_tokens} tokens. Raise it {IN_ENTRY}, or "
                "lower `thinking_tokens` or `max_new_tokens`."
            )

    @property
    def max_input_tokens(self) -> int:
        return self._room(self.max_new_tokens)

    def count_tokens(self, text: str) -> int:
        """An estimate, since the protocol has no way to count."""
        return math.ceil(len(text.encode()) / _BYTES_PER_TOKEN)

    def fits(self, prompt: str) -> bool:
        return self._fits(prompt, self.max_new_tokens)

    def write(self, requests: Sequence[Request]) -> list[Reply]:
        prompts = {
            request: prompt for request in dict.fromkeys(requests) if (prompt := self._prompt(request))
        }
        replies = dict(zip(prompts, self.answer(list(prompts.values())), strict=True))
        return [replies.get(request, Reply("", "empty")) for request in requests]

    def answer(self, prompts: Sequence[str]) -> list[Reply]:
        return [self._cleaned(reply) for reply in self.ask(prompts, max_new_tokens=self.max_new_tokens)]

    def ask(self, prompts: Sequence[str], *, max_new_tokens: int) -> list[Reply]:
        sent = {prompt: _defused(prompt) for prompt in prompts if self._fits(prompt, max_new_tokens)}
        found = self._completions.get(list(sent.values()), limit=max_new_tokens + self.entry.thinking_tokens)
        return [self._reply(found[sent[each]]) if each in sent else Reply("", "too_long") for each in prompts]

    def _room(self, max_new_tokens: int) -> int:
        context = self.entry.context_tokens
        return context - max_new_tokens - self.entry.thinking_tokens if context else _LONGEST_INPUT

    def _fits(self, prompt: str, max_new_tokens: int) -> bool:
        return self.count_tokens(prompt) + _FRAME_TOKENS <= self._room(max_new_tokens)

    def _prompt(self, request: Request) -> str | None:
        """None if there is nothing to summarize, for a model would make something up."""
        request = shown(request, self.decoding)
        if not words(f"{request.title}\n{request.body}"):
            return None
        draft = draft_prompt(request, self.decoding, CHAT, self.templates)
        return draft.prompt(draft.room(self.fits)).text

    def _reply(self, completion: Completion) -> Reply:
        fault, thinks_aloud = (
            completion.fault,
            self.entry.thinking_tokens > 0 and not completion.thought_apart,
        )
        text = without_thinking(completion.text, cut_off=fault == "cut_off", reasoning=thinks_aloud)
        if is_refusal(text):
            fault = "refused"
        elif not (fault or text):
            fault = "empty"
        return Reply(text, fault, completion.prompt_tokens, completion.seconds)

    def _cleaned(self, reply: Reply) -> Reply:
        text = clean(reply.text, self.decoding, cut_off=reply.fault == "cut_off")
        if reply.fault or is_refusal(text):  # Quotes or Markdown may have hidden a refusal.
            return replace(reply, text=text, fault=reply.fault or "refused")
        only_preamble = text.endswith(":")  # "Here is a headline:"
        return replace(reply, text=text, fault="empty" if only_preamble or not words(text) else None)


def _defused(prompt: str) -> str:
    """With a space in each special token, so that the server reads it as text."""
    return _SPECIAL.sub(r"\g<0> ", prompt)


class Completions:
    def __init__(self, entry: SummarizerSettings, decoding: Decoding) -> None:
        self.access = Access.of(entry)
        self.entry = entry
        self.decoding = decoding
        self._client = Client(self.access, entry, decoding)
        _adopt_earlier_replies()
        self._identity = digest(
            _FORMAT,
            self.access.address,
            self.access.model,
            decoding.temperature,
            decoding.top_p,
            decoding.seed,
            *([entry.request] if entry.request else []),
        )

    def get(self, prompts: Sequence[str], *, limit: int) -> dict[str, Completion]:
        """Each prompt's completion of up to `limit` tokens.

        Where several processes work together, all must make the same call. Only the first asks, so that
        `concurrency` stays the bound and no other machine needs the key.
        """
        prompts = list(dict.fromkeys(prompts))
        if ranks.world_size() == 1:
            return self._get(prompts, limit)
        ranks.agree("what to ask the served model", prompts, limit)
        shared: dict[str, Completion] = {}
        size = _ROUND * self.entry.concurrency
        for start in range(0, len(prompts), size):
            own = self._get(prompts[start : start + size], limit) if ranks.rank() == 0 else {}
            entries = ranks.gather_entries({prompt: _pack(each, limit) for prompt, each in own.items()})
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

    def _was_shortened(self, prompt: str, completion: Completion) -> bool:
        """Ollama cuts a prompt to its context without a word. Only the count of what it read can tell."""
        read, context = completion.prompt_tokens or 0, self.entry.context_tokens
        written = len(prompt.split())  # One token can hold two of ICU's words, but seldom does.
        fewest = written + 0.8 * (len(spaced(prompt).split()) - written)
        return _SMALLEST_CONTEXT <= read < fewest or (context is not None and read >= context)

    def _keep(self, prompt: str, completion: Completion, limit: int) -> None:
        if completion.is_guess or completion.fault in ("too_long", "unfinished"):  # The server may change.
            return
        # A reply that ended of its own accord is also the reply under any higher limit.
        ended = completion.fault != "cut_off" and completion.text.strip()
        keys = [self._key(prompt, limit), self._key(prompt, None)] if ended else [self._key(prompt, limit)]
        cache.write(cache.PAID, dict.fromkeys(keys, _pack(completion, limit)))

    def _stored(self, prompts: list[str], limit: int) -> dict[str, Completion]:
        found = {}
        for under in (None, limit):
            by_key = {self._key(prompt, under): prompt for prompt in prompts}
            for key, entry in cache.read(cache.PAID, by_key).items():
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


def _adopt_earlier_replies() -> None:
    """Releases up to 0.3.0 kept them in a file of their own, under the same keys."""
    if (path := cache_folder() / "served.sqlite").is_file():
        with suppress(sqlite3.Error, FileNotFoundError):  # It is damaged, or another process came first.
            with closing(sqlite3.connect(path)) as earlier:
                cache.write(cache.PAID, dict(earlier.execute("SELECT key, value FROM entries")))
            path.replace(path.with_suffix(".adopted"))
