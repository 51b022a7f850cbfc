"""A model that replies to conversations, here or behind a server, and the paper's way of writing with one."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from perducer_core.core.settings import SummarizerSettings
from perducer_core.summarizers.base import Decoding, Fault, Reply, Request, Summarizer
from perducer_core.summarizers.cleaning import clean, is_refusal, without_thinking
from perducer_core.summarizers.prompts import Templates, direct_prompt
from perducer_core.text.words import words

LONGEST_INPUT = 2048
"""Tokens, unless `context_tokens` is given. Longer contexts cost more memory than a small machine has."""

Conversation = tuple[str, ...]
"""Turns, of which the first and the last are the user's."""


@dataclass(frozen=True)
class Completion:
    """What a model said, before any cleaning, so that a change to the cleaning costs no new request."""

    text: str = ""
    fault: Fault | None = None
    thought_apart: bool = False  # A server took the thinking out of the text.
    prompt_tokens: int | None = None
    seconds: float | None = None
    is_guess: bool = False  # A server gave no reason for refusing, and may answer next time.


def messages(conversation: Conversation) -> list[dict[str, str]]:
    return [{"role": ("user", "assistant")[at % 2], "content": turn} for at, turn in enumerate(conversation)]


class Chat(Summarizer):
    """A back end gives `_complete`, and the sizes of its prompts. It keeps what it has written."""

    trims: ClassVar[bool]  # whether a summary that reaches the token limit is trimmed and used

    def __init__(self, entry: SummarizerSettings, decoding: Decoding, templates: Templates) -> None:
        self.entry = entry
        self.decoding = decoding
        self.templates = templates
        self.max_new_tokens = entry.max_new_tokens or decoding.max_new_tokens

    def reply(self, conversations: Sequence[Conversation], *, max_new_tokens: int) -> list[Reply]:
        """Each one's next turn. One that is stopped at the limit keeps its text, with the fault `cut_off`."""
        return list(map(self._spoken, self._complete(conversations, max_new_tokens)))

    def answer(self, prompts: Sequence[str], *, after: Conversation = ()) -> list[Reply]:
        """Each prompt's summary, limited and cleaned. `after` holds turns that come before each."""
        replies = self.reply([(*after, each) for each in prompts], max_new_tokens=self.max_new_tokens)
        return list(map(self._cleaned, replies))

    def write(self, requests: Sequence[Request]) -> list[Reply]:
        """Section 4.3: the cues are in the prompt. Given no article, a model would make something up."""
        prompts = {
            request: prompt
            for request in dict.fromkeys(requests)
            if (prompt := direct_prompt(request, self.decoding, self.templates, fits=self.fits))
        }
        replies = dict(zip(prompts, self.answer(list(prompts.values())), strict=True))
        return [replies.get(request, Reply("", "empty")) for request in requests]

    def fits(self, prompt: str) -> bool:
        """Whether it leaves room for a summary. One that leaves none for its reply gets `too_long`."""
        return self.length((prompt,)) <= self.room(self.max_new_tokens)

    @abstractmethod
    def count_tokens(self, text: str) -> int: ...

    @abstractmethod
    def length(self, conversation: Conversation) -> int:
        """In tokens, with those that frame its turns."""

    @abstractmethod
    def room(self, max_new_tokens: int) -> int:
        """The length that a conversation may have, if its reply may have these."""

    @abstractmethod
    def _complete(self, conversations: Sequence[Conversation], max_new_tokens: int) -> list[Completion]: ...

    def _spoken(self, completion: Completion) -> Reply:
        fault, is_aloud = completion.fault, self.entry.thinking_tokens > 0 and not completion.thought_apart
        text = without_thinking(completion.text, cut_off=fault == "cut_off", reasoning=is_aloud)
        fault = "refused" if is_refusal(text) else fault or (None if text else "empty")
        return Reply(text, fault, completion.prompt_tokens, completion.seconds)

    def _cleaned(self, reply: Reply) -> Reply:
        text = clean(reply.text, self.decoding, cut_off=reply.fault == "cut_off")
        fault = None if reply.fault == "cut_off" and self.trims and words(text) else reply.fault
        if fault or is_refusal(text):  # Quotes or Markdown may have hidden a refusal.
            return replace(reply, text=text, fault=fault or "refused")
        only_preamble = text.endswith(":")  # "Here is a headline:"
        return replace(reply, text=text, fault="empty" if only_preamble or not words(text) else None)
