"""Reading what servers send back, in their several dialects."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from perducer_core.summarizers.base import Fault

_TOO_LONG = re.compile(
    r"context[ _](length|size|window)|maximum model length|(prompt|input) is too long", re.IGNORECASE
)
_FILTERED = re.compile(r"content_filter|content_policy_violation|invalid_prompt")
_UNSUPPORTED = re.compile(
    r"unsupported|not support|unrecognized|unknown (name|param|field)|unexpected|not permitted|cannot both",
    re.IGNORECASE,
)
_DISPENSABLE = ("max_tokens", "top_p", "temperature", "seed")  # The first has another name.
# Not `input`, in which some servers repeat the request.
_EXPLAINING = ("error", "message", "detail", "msg", "loc", "param", "code", "type")
_ENDINGS: dict[str | None, Fault] = {
    "length": "cut_off",
    "model_length": "cut_off",
    "content_filter": "refused",
}


@dataclass(frozen=True)
class Completion:
    """What the server said, before any cleaning, so that a change to the cleaning costs no new request."""

    text: str = ""
    fault: Fault | None = None
    thought_apart: bool = False  # The server took the thinking out of the text.
    prompt_tokens: int | None = None
    seconds: float | None = None


class _Part(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning_content: object = None
    reasoning: object = None


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: str | None = None


class _Details(BaseModel):
    reasoning_tokens: int | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens_details: _Details | None = None


class _Body(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


def read_completion(content: bytes) -> Completion | None:
    """None if it is no chat completion, or one that the server broke off."""
    try:
        body = _Body.model_validate_json(content)
    except ValidationError:
        return None
    message, ending, usage = body.choices[0].message, body.choices[0].finish_reason, body.usage or _Usage()
    if ending in ("abort", "error"):
        return None
    text = message.content or ""
    hidden = (usage.completion_tokens_details or _Details()).reasoning_tokens
    return Completion(
        text if isinstance(text, str) else "".join(part.text for part in text if part.type == "text"),
        fault="refused" if message.refusal else _ENDINGS.get(ending),
        thought_apart=bool(message.reasoning_content or message.reasoning or hidden),
        prompt_tokens=usage.prompt_tokens or None,
    )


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


def retry_after(headers: Mapping[str, str]) -> float:
    """The seconds that the server asks to be left alone for, or 0."""
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    # By the server's clock where it tells the time, since ours may differ.
    until, now = _date(value), _date(headers.get("date", "")) or datetime.now(UTC)
    return max((until - now).total_seconds(), 0) if until else 0


def _date(text: str) -> datetime | None:
    with suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(text)
        return date if date.tzinfo else date.replace(tzinfo=UTC)
    return None
