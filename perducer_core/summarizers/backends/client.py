"""Requests to an OpenAI-compatible server. No message here repeats a value that could be a secret."""

import os
import re
import sys
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from time import monotonic
from typing import TYPE_CHECKING, Any, Literal, Self, cast
from urllib.parse import urlsplit

from tqdm import tqdm

from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import derive_seed
from perducer_core.core.settings import SummarizerSettings
from perducer_core.summarizers.base import Decoding, Fault
from perducer_core.summarizers.chat import Completion, Conversation, messages
from perducer_core.summarizers.cleaning import without_thinking

if TYPE_CHECKING:
    from openai import APIStatusError
    from openai.types.chat import ChatCompletion

IN_ENTRY = "in the served entry of `summarizers` in params.yaml"
"""Where a message sends the user to describe a server."""

_EXAMPLE = "such as http://127.0.0.1:8000/v1"
_REVOKE = "If the key was ever committed, revoke it."
# A variable's name. A pasted key fails it by small letters, hyphens, or a long run without an underscore.
_VARIABLE = re.compile(r"(?!\d)(?!.*[A-Z0-9]{20})[A-Z0-9_]+")
_SHORTEST_SECRET = 8  # A shorter key, such as EMPTY, can occur in a text by chance.
_HIDDEN = "[key]"

_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|maximum model length|(prompt|input) is too long", re.IGNORECASE
)
_FILTERED = re.compile(
    r"content_filter|content_policy_violation|invalid_prompt|content exists risk|input was flagged",
    re.IGNORECASE,
)
_OUT_OF_TOKENS = re.compile(r"could not finish|output limit was reached", re.IGNORECASE)
_OF_THE_REQUEST = re.compile(
    r"\b(max_\w*tokens|top_p|temperature|seed|model|key|credit|quota)\b", re.IGNORECASE
)
_UNSUPPORTED = re.compile(
    r"unsupported|not support|unrecognized|unknown (name|param|field)|unexpected|not permitted|cannot both|"
    r"deprecated|must be 1 when",
    re.IGNORECASE,
)
_DISPENSABLE = ("max_tokens", "top_p", "temperature", "seed")  # max_tokens is renamed, not dropped.
# Not `input`, in which some servers repeat the request.
_EXPLAINING = ("error", "message", "detail", "msg", "loc", "param", "code", "type")

_SEEDS = 2**31  # Some servers read the seed as a 32-bit integer.
_STREAK = 20  # unexplained refusals in a row, after which the server must show that it still answers
_HARMLESS = ("Say OK.",)
_THOUGHTS = 8  # replies in a row that were all thinking, after which no more are paid for
_QUOTED = 300  # characters of a server's error


@dataclass(frozen=True)
class Access:
    address: str
    model: str
    key_variable: str
    key: str = field(repr=False)  # empty if there is none

    @classmethod
    def of(cls, entry: SummarizerSettings) -> Self:
        key = _read_key(entry.key_variable)
        address = _checked(entry.address, key=key)
        if not entry.model:
            raise PerDucerError(
                f"the served backend needs `model`: the server's own name for it. Set it {IN_ENTRY}."
            )
        return cls(address, entry.model, entry.key_variable, key)

    @property
    def is_local(self) -> bool:
        return urlsplit(self.address).hostname in ("localhost", "127.0.0.1", "::1")

    def without_key(self, reply: str) -> str:
        return reply.replace(self.key, _HIDDEN) if len(self.key) >= _SHORTEST_SECRET else reply

    def without_key_parts(self, message: str) -> str:
        """Stricter, for errors: servers also echo a key shortened or escaped."""
        if not self.key:
            return message
        parts = {
            self.key[start : start + _SHORTEST_SECRET]
            for start in range(max(len(self.key) - _SHORTEST_SECRET, 0) + 1)
        }
        return " ".join(_HIDDEN if any(part in word for part in parts) else word for word in message.split())


def _read_key(variable: str) -> str:
    if not _VARIABLE.fullmatch(variable):
        raise PerDucerError(
            f"`key_variable`, {IN_ENTRY}, looks like a key. It takes the name of an environment variable, "
            f"in capitals, such as PERDUCER_API_KEY; put the key in that variable. {_REVOKE}"
        )
    key = os.environ.get(variable, "").strip()
    if not re.fullmatch(r"[!-~]*", key):
        raise PerDucerError(
            f"the key in {variable} has a space or a character outside ASCII. Set it to the key alone."
        )
    return key


def _checked(address: str | None, *, key: str) -> str:
    if not address:
        raise PerDucerError(f"the served backend needs `address`, {_EXAMPLE}. Set it {IN_ENTRY}.")
    path = address.split("/")[3:]
    if re.search("[@?#]", address) or (len(key) >= _SHORTEST_SECRET and key in path):
        raise PerDucerError(
            f"`address`, {IN_ENTRY}, has a user, a password, a query or the key in it, which DVC would copy "
            f"to dvc.lock. Remove that, and put the key in the variable that `key_variable` names. {_REVOKE}"
        )
    if not _is_url(address):
        raise PerDucerError(f"`address`, {IN_ENTRY}, is not an http or https URL. Give one, {_EXAMPLE}.")
    return address.rstrip("/")


def _is_url(address: str) -> bool:
    try:
        parts = urlsplit(address)
        located = bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return located and parts.scheme in ("http", "https") and not re.search(r"\s", address)


# Any other ending is `unfinished`.
_ENDINGS: dict[str, Fault | None] = {
    **dict.fromkeys(["stop", "eos", "eos_token", "end_turn", "stop_sequence"]),
    **dict.fromkeys(["length", "model_length", "max_tokens"], "cut_off"),
    **dict.fromkeys(["content_filter", "refusal", "safety", "recitation", "sensitive"], "refused"),
}


class _Unexplained(PerDucerError):
    """A 400 or a 403 that may be the prompt's fault, or every request's."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


def explanation(body: object) -> str:
    """The words of an error's body."""
    if isinstance(body, dict):
        body = [body.get(key) for key in _EXPLAINING]
    if isinstance(body, list):
        return " ".join(filter(None, map(explanation, body)))
    return body if isinstance(body, str) else ""


def prompt_fault(said: str) -> Literal["too_long", "refused"] | None:
    """What was wrong with the prompt of a bad request, if that is where the error lay."""
    if _TOO_LONG.search(said):
        return "too_long"
    return "refused" if _FILTERED.search(said) else None


def unsupported_option(said: str, sent: Collection[str]) -> str | None:
    """The first of the options that a bad request's error names as one that the server does not take."""
    if not _UNSUPPORTED.search(said):
        return None
    return next((name for name in _DISPENSABLE if name in sent and re.search(rf"\b{name}\b", said)), None)


class Client:
    """The official client, which retries. Its requests share what one learns of the server's dialect."""

    def __init__(self, access: Access, entry: SummarizerSettings, decoding: Decoding) -> None:
        self.access = access
        self.entry = entry
        self.decoding = decoding
        self._unsupported: set[str] = set()
        self._doubts = _STREAK  # unexplained refusals since the last reply
        self._thoughts = 0  # the latest replies that were all thinking
        self._warned: set[str] = set()

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        import openai

        # A redirect would send readers' histories to an address that nobody chose.
        http = openai.DefaultAsyncHttpxClient(follow_redirects=False, trust_env=not self.access.is_local)
        async with openai.AsyncOpenAI(
            base_url=self.access.address,
            api_key="unused",
            max_retries=self.entry.retries,
            timeout=self.entry.timeout,
            http_client=http,
        ) as self._api:
            yield

    async def answering_model(self) -> str:
        """llama.cpp answers with its one model, whichever is asked for. Call it while `connected`."""
        import openai

        asked, listed = self.access.model, []
        with suppress(openai.APIError, ValueError, TypeError, AttributeError):  # A server need have no list.
            found = await self._api.with_options(max_retries=0).models.list(extra_headers=self._headers())
            listed = [str(each.id) for each in found.data]
        if not listed or {asked, f"{asked}:latest", f"models/{asked}"}.intersection(listed):
            return asked
        self._warn(f"it does not list the model {asked!r}, but {self._quoted(', '.join(listed))}")
        return listed[0] if len(listed) == 1 else asked

    async def complete(self, prompt: Conversation, *, limit: int) -> Completion:
        """The server's reply of up to `limit` tokens. Call it while `connected`."""
        try:
            return self._counted(await self._complete(prompt, limit))
        except _Unexplained as error:
            self._doubts += 1
            if self._doubts > _STREAK:
                await self._complete(_HARMLESS, limit)
            self._warn(f"it answers some prompts and refuses others (HTTP {error.status})")
            return Completion(fault="refused", is_guess=True)

    def _counted(self, completion: Completion) -> Completion:
        """A reasoning model often spends all of its tokens on thinking, and its server calls that success."""
        is_cut, budget = completion.fault == "cut_off", self.entry.thinking_tokens
        is_aloud = bool(budget) and not completion.thought_apart
        if not is_cut or without_thinking(completion.text, cut_off=True, reasoning=is_aloud):
            self._thoughts = 0
            return completion
        advice = f"Raise `thinking_tokens` from {budget} {IN_ENTRY}, or turn thinking off in `request`"
        self._thoughts += 1
        if self._thoughts >= _THOUGHTS:
            raise PerDucerError(
                f"{self.access.address}: {_THOUGHTS} replies in a row held only thinking. {advice}."
            )
        self._warn(f"it ran out of tokens while it thought. {advice}")
        return completion

    async def _complete(self, prompt: Conversation, limit: int) -> Completion:
        import openai

        options, started = self._options(prompt, limit), monotonic()
        try:
            response = await self._api.chat.completions.create(
                model=self.access.model,
                messages=cast(Any, messages(prompt)),
                extra_headers=self._headers(),
                extra_body=options,
            )
        except openai.APIStatusError as error:
            return self._rejected(error, options) or await self._complete(prompt, limit)
        except (openai.APIError, ValueError) as error:  # The second is a reply that is not JSON.
            raise self._failure(self._quoted(f"{error} {error.__cause__ or ''}")) from None
        if not getattr(response, "choices", None) or response.choices[0].finish_reason in ("abort", "error"):
            raise self._failure(f"the reply is not a finished chat completion: {self._quoted(str(response))}")
        completion, self._doubts = _read(response), 0
        if completion.fault == "unfinished":
            ending = self._quoted(str(response.choices[0].finish_reason))
            self._warn(f"a reply that ended with {ending!r} is not used")
        return replace(
            completion, text=self.access.without_key(completion.text), seconds=monotonic() - started
        )

    def _options(self, prompt: Conversation, limit: int) -> dict[str, Any]:
        # The older name comes first, because a server that does not know the newer may ignore it.
        length = "max_completion_tokens" if "max_tokens" in self._unsupported else "max_tokens"
        options = {
            length: limit,
            "top_p": self.decoding.top_p,
            "temperature": self.decoding.temperature,
            "seed": derive_seed(self.decoding.seed, *prompt) % _SEEDS,
        }
        options = {name: value for name, value in options.items() if name not in self._unsupported}
        return {name: value for name, value in (options | self.entry.request).items() if value is not None}

    def _headers(self) -> dict[str, Any]:
        """These alone: the client makes others from OPENAI_* variables, which are meant for OpenAI."""
        from openai import omit

        return {name.title(): omit for name in self._api.default_headers} | {
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": self._api.user_agent,
            "Authorization": f"Bearer {self.access.key}" if self.access.key else omit,
        }

    def _rejected(self, error: "APIStatusError", sent: dict[str, Any]) -> Completion | None:
        """None if the request is to be made again at once, without an option that the server lacks."""
        status, said, name = error.status_code, explanation(error.body), self.access.key_variable
        if status == 413:
            return Completion(fault="too_long")
        if status in (400, 403, 422) and (fault := prompt_fault(said)):
            return Completion(fault=fault)
        if status == 400 and _OUT_OF_TOKENS.search(said):
            return Completion(fault="cut_off")
        if status in (400, 422) and (
            option := unsupported_option(said, sent.keys() - self.entry.request.keys())
        ):
            if option != "max_tokens":
                self._warn(f"it does not take `{option}`, so its own default applies")
            self._unsupported.add(option)
            return None
        message = str(self._failure(f"HTTP {status} {self._quoted(said)}".strip()))
        if status in (401, 403):  # Their texts tend to quote the key.
            cause = (
                f"it refuses the key in {name}" if self.access.key else f"it wants a key, and {name} is unset"
            )
            message = (
                f"{self.access.address}: {cause} (HTTP {status}). Set that variable to a key for this model."
            )
        doubtful = status in (400, 403) and (self._doubts < _STREAK or not _OF_THE_REQUEST.search(said))
        raise (_Unexplained(message, status) if doubtful else PerDucerError(message)) from None

    def _warn(self, news: str) -> None:
        if news not in self._warned:
            self._warned.add(news)
            tqdm.write(f"warning: {self.access.address}: {news}.", file=sys.stderr)

    def _quoted(self, said: str) -> str:
        return " ".join(self.access.without_key_parts(said).split())[:_QUOTED].rstrip(".")

    def _failure(self, cause: str) -> PerDucerError:
        return PerDucerError(
            f"{self.access.address}: {cause}. Check the server and its account, and `address`, `model`, "
            f"`request`, `timeout` and `concurrency` {IN_ENTRY}. Finished replies are kept."
        )


def _read(response: "ChatCompletion") -> Completion:
    """Servers add fields for a model's reasoning, and some give the content as a list of parts."""
    choice, usage = response.choices[0], response.usage
    message: Any = choice.message
    content = getattr(message, "content", None) or ""
    if not isinstance(content, str):
        content = "".join(part.get("text", "") for part in content if part.get("type") == "text")
    hidden = usage and usage.completion_tokens_details and usage.completion_tokens_details.reasoning_tokens
    ending = str(choice.finish_reason).partition(":")[0].lower()  # Gemini has "content_filter: RECITATION".
    return Completion(
        content,
        fault="refused" if getattr(message, "refusal", None) else _ENDINGS.get(ending, "unfinished"),
        thought_apart=bool(
            hidden or any(getattr(message, name, None) for name in ("reasoning_content", "reasoning"))
        ),
        prompt_tokens=(usage and usage.prompt_tokens) or None,
    )
