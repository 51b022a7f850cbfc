"""What the routes accept, and their limits."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictBool, StringConstraints

from perducer_core.serving.inputs import MAX_WORDS, as_plain_text

MAX_BYTES = 1_000_000  # in a request's body
MAX_CHARACTERS = 200_000  # in an article, with its markup
MAX_EVENTS, MAX_FEED, MAX_VARIANTS = 1000, 100, 20


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("it holds a NUL character. Remove that")
    return text


def _line(text: str) -> str:
    if not (line := " ".join(text.split())):
        raise ValueError("it is empty. Give its text")
    return line


def _body(text: str) -> str:
    body = as_plain_text(text, source="the body")
    if not 0 < (words := len(body.split())) <= MAX_WORDS:
        raise ValueError(f"it has {words:,} words. Give 1 to {MAX_WORDS:,}")
    return body


def _in_utc(time: datetime) -> datetime:
    return time if time.tzinfo else time.replace(tzinfo=UTC)


_STORABLE = AfterValidator(_storable)
Id = Annotated[str, StringConstraints(min_length=1, max_length=200), _STORABLE]
Search = Annotated[str, StringConstraints(max_length=200), _STORABLE]
Line = Annotated[str, StringConstraints(max_length=500), _STORABLE, AfterValidator(_line)]
VariantId = Annotated[int, Field(ge=1, lt=2**63)]


class _Strict(BaseModel):
    """An unknown key is refused: a misspelt `personalize` must not pass unnoticed."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class ArticleRequest(_Strict):
    title: Line
    body: Annotated[str, StringConstraints(max_length=MAX_CHARACTERS), _STORABLE, AfterValidator(_body)]
    variants: Annotated[list[Line], Field(max_length=MAX_VARIANTS)] | None = None
    personalize: StrictBool | None = None


class EventRequest(_Strict):
    user_id: Id
    doc_id: Id
    action: Literal["click", "skip"]
    time: Annotated[datetime, AfterValidator(_in_utc)] | None = None
    event_id: Id | None = None


class FeedRequest(_Strict):
    user_id: Id
    doc_ids: Annotated[list[Id], Field(max_length=MAX_FEED)]


class DecisionRequest(_Strict):
    status: Literal["approved", "blocked"]
    headline: Line | None = None
