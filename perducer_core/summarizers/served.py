"""Chat models behind an OpenAI-compatible server, such as vLLM, llama.cpp, Ollama or a hosted service."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from perducer_core.errors import PerDucerError
from perducer_core.settings import SummarizerSettings
from perducer_core.summarizers.base import Decoding, Reply, Request, Summarizer
from perducer_core.summarizers.cleaning import clean
from perducer_core.summarizers.prompts import CHAT, draft_prompt, shown
from perducer_core.summarizers.server.access import IN_ENTRY
from perducer_core.summarizers.server.completions import Completions
from perducer_core.summarizers.server.refusals import is_refusal
from perducer_core.summarizers.server.responses import Completion
from perducer_core.summarizers.templates import BUILT_IN, Templates
from perducer_core.summarizers.thinking import without_thinking
from perducer_core.text.words import words

_LONGEST_INPUT = 2048  # as for a local chat model, unless `context_tokens` is given
_BYTES_PER_TOKEN = 3  # English has over 4, so the estimate errs towards prompts that fit.
_FRAME_TOKENS = 64  # for the chat template and its system message
# The server's tokenizer is unknown, so these are the special tokens of the common chat templates.
_SPECIAL = re.compile(
    r"<(?=[|｜][^\s<>]+[|｜]>|/?(s|think|bos|eos|SYS|start_of_turn|end_of_turn)>)|\[(?=/?(INST|THINK)\])"
)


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
