"""One request after another through the official client, with time-outs and retries."""

import sys
from asyncio import sleep, timeout
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from time import monotonic
from typing import Any

import openai
from tqdm import tqdm

from perducer_core.errors import PerDucerError
from perducer_core.seeds import derive_seed
from perducer_core.settings import SummarizerSettings
from perducer_core.summarizers.base import Decoding
from perducer_core.summarizers.server import responses
from perducer_core.summarizers.server.access import IN_ENTRY, Access
from perducer_core.summarizers.server.responses import Completion

_FIRST_WAIT, _LONGEST_BACKOFF = 1, 60  # seconds
_NOTICEABLE_WAIT, _LONGEST_WAIT = 10, 3600
_SEEDS = 2**31  # Some servers read the seed as a 32-bit integer.
_QUOTED = 300  # characters of a server's error
_KEPT = "Finished replies are kept."


@dataclass(frozen=True)
class _Setback:
    """A failure that may pass."""

    cause: str
    pause: float = 0  # the seconds that the server asked for
    throttled: bool = False


class Client:
    """Its requests share what one of them learns: the server's dialect, and when it may be asked again."""

    def __init__(self, access: Access, entry: SummarizerSettings, decoding: Decoding) -> None:
        self.access = access
        self.entry = entry
        self.decoding = decoding
        self._unsupported: set[str] = set()
        self._paused_until = 0.0
        self._answered = 0

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        # A redirect would send readers' histories to an address that nobody chose.
        http = openai.DefaultAsyncHttpxClient(follow_redirects=False, trust_env=not self.access.is_local)
        # Its own retries give up on a long Retry-After, and its time-out restarts with each byte.
        async with openai.AsyncOpenAI(
            base_url=self.access.address, api_key="unused", max_retries=0, timeout=None, http_client=http
        ) as self._api:
            yield

    async def complete(self, prompt: str, *, limit: int) -> Completion:
        """The server's reply of up to `limit` tokens. Call it while `connected`."""
        failures = 0
        answered = self._answered
        while not isinstance(outcome := await self._attempt(prompt, limit), Completion):
            # Under a rate limit that lets other requests through, this one's turn will come.
            if outcome.throttled and answered < self._answered:
                failures, answered = 0, self._answered
            if failures == self.entry.retries:
                raise self._error(
                    f"{outcome.cause} (attempts: {failures + 1}). Check the server, and `address`, `timeout` "
                    f"and `concurrency` {IN_ENTRY}, then run the stage again. {_KEPT}"
                )
            self._pause(outcome.pause)
            await sleep(min(_FIRST_WAIT * 2**failures, _LONGEST_BACKOFF))
            failures += 1
        self._answered += 1
        return outcome

    def _pause(self, seconds: float) -> None:
        if seconds > _LONGEST_WAIT:
            raise self._error(f"it asks to wait {seconds / 3600:.1f} hours. Run the stage then. {_KEPT}")
        if monotonic() + seconds > max(self._paused_until, monotonic()) + _NOTICEABLE_WAIT:
            self._warn(f"waiting {seconds:.0f} seconds, as it asks")
        self._paused_until = max(self._paused_until, monotonic() + seconds)

    async def _attempt(self, prompt: str, limit: int) -> Completion | _Setback:
        while (left := self._paused_until - monotonic()) > 0:
            await sleep(left)
        create = self._api.chat.completions.with_raw_response.create
        options, started = self._options(prompt, limit), monotonic()
        try:
            async with timeout(self.entry.timeout):
                response = await create(
                    model=self.access.model,
                    messages=[{"role": "user", "content": prompt}],
                    extra_headers=self._headers(),
                    **options,
                )
        except TimeoutError:
            return _Setback(f"no reply in {self.entry.timeout:g} seconds")
        except openai.APIConnectionError as error:
            return _Setback(
                f"the connection failed: {self._quoted(str(error.__cause__ or '') or str(error))}"
            )
        except openai.APIStatusError as error:
            return self._rejected(error, options) or await self._attempt(prompt, limit)
        if not (completion := responses.read_completion(response.content)):
            return _Setback(f"the reply is not a finished chat completion: {self._quoted(response.text)}")
        return replace(
            completion, text=self.access.without_key(completion.text), seconds=monotonic() - started
        )

    def _options(self, prompt: str, limit: int) -> dict[str, Any]:
        # The older name comes first, because a server that does not know the newer may ignore it.
        length = "max_completion_tokens" if "max_tokens" in self._unsupported else "max_tokens"
        options = {
            length: limit,
            "top_p": self.decoding.top_p,
            "temperature": self.decoding.temperature,
            "seed": derive_seed(self.decoding.seed, prompt) % _SEEDS,
        }
        return {name: value for name, value in options.items() if name not in self._unsupported}

    def _headers(self) -> dict[str, str | openai.Omit]:
        """These alone: the client makes others from OPENAI_* variables, which are meant for OpenAI."""
        return {name.title(): openai.omit for name in self._api.default_headers} | {
            "Accept": "application/json",
            "Content-Type": "application/json",
            "User-Agent": self._api.user_agent,
            "Authorization": f"Bearer {self.access.key}" if self.access.key else openai.omit,
        }

    def _rejected(self, error: openai.APIStatusError, sent: dict[str, Any]) -> Completion | _Setback | None:
        """None if the request is to be made again at once, without an option that the server lacks."""
        status, said = error.status_code, responses.explanation(error.body)
        if status in (401, 403):  # Their texts tend to quote the key.
            name = self.access.key_variable
            cause = (
                f"it refuses the key in {name}" if self.access.key else f"it wants a key, and {name} is unset"
            )
            raise self._error(
                f"{cause} (HTTP {status}). Set that variable to a key for this model."
            ) from None
        if status == 413:
            return Completion(fault="too_long")
        if status in (400, 422):
            if fault := responses.prompt_fault(said):
                return Completion(fault=fault)
            if option := responses.unsupported_option(said, sent):
                self._go_without(option)
                return None
        cause = f"HTTP {status} {self._quoted(said)}".strip()
        if status >= 500 or (status in (408, 409, 429) and "insufficient_quota" not in said):
            return _Setback(cause, responses.retry_after(error.response.headers), throttled=status == 429)
        fix = "Check the account" if status in (402, 429) else f"Check `model` and `address` {IN_ENTRY}"
        raise self._error(f"{cause}. {fix}. {_KEPT}") from None

    def _go_without(self, option: str) -> None:
        if option not in {"max_tokens", *self._unsupported}:
            self._warn(f"it does not take `{option}`, so its own default applies")
        self._unsupported.add(option)

    def _quoted(self, said: str) -> str:
        return " ".join(self.access.without_key_parts(said).split())[:_QUOTED].rstrip(".")

    def _error(self, message: str) -> PerDucerError:
        return PerDucerError(f"{self.access.address}: {message}")

    def _warn(self, news: str) -> None:
        tqdm.write(f"warning: {self.access.address}: {news}.", file=sys.stderr)
