"""What the routes accept, and their limits."""

import re
from collections.abc import Collection
from datetime import UTC, datetime
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

import regex
import sqlalchemy as sa
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StrictBool,
    StrictInt,
    StringConstraints,
    model_validator,
)

from perducer_core.core.errors import PerDucerError
from perducer_core.datasets.ids import id_fault, known_time
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.schema import ARTICLES, READERS
from perducer_core.serving.inputs import MAX_WORDS, as_plain_text
from perducer_core.text.story import story
from perducer_core.text.words import spaced

MAX_BYTES = 1_000_000  # in a request's body
MAX_CHARACTERS = 200_000  # in an article, with its markup
MAX_TAGS = 5000  # Of 181 saved news pages, none had 3,300.
MAX_EVENTS, MAX_FEED, MAX_VARIANTS = 1000, 100, 20
MAX_RANKED = 1000  # articles that a caller may name beside `top`
MAX_ID, MAX_LINE, MAX_URL, MAX_SUMMARY = 200, 500, 2000, 5000  # characters

# A model's work grows with its tokens. Prose has about 1.3 of these pieces to a word. A run of letters that
# is longer than most words falls into pairs, much as a tokenizer would cut it.
_PIECE = regex.compile(r"\b\w{1,12}\b|\w{1,2}|\S")
MAX_PIECES = 16_000
MAX_RUN = 2000  # words with no punctuation or line end among them


def article_text(body: str) -> str:
    """The body as plain text, if reading it costs no more than the longest prose. This can take a second."""
    if len(re.findall("<[a-zA-Z/]", body)) > MAX_TAGS:
        raise PerDucerError(f"The body has over {MAX_TAGS:,} HTML tags. Give the article's text alone.")
    text = as_plain_text(body, source="The body")
    if not 0 < (words := len(spaced(text).split())) <= MAX_WORDS:
        raise PerDucerError(f"The body has {words:,} words. Give 1 to {MAX_WORDS:,}.")
    read = spaced(story(text))
    runs = regex.split(r"[\p{P}\n]", read)
    if len(_PIECE.findall(read)) > MAX_PIECES or max(len(each.split()) for each in runs) > MAX_RUN:
        raise PerDucerError(
            "The body is long, and is not in words and sentences. Give the article's text alone."
        )
    return text


def refuse_new_faulty_ids(
    database: Database, *, user_ids: Collection[str] = (), doc_ids: Collection[str] = ()
) -> None:
    """An id must come back from a log as it is. One that was stored before this rule still works."""
    for column, ids in ((READERS.c.user_id, user_ids), (ARTICLES.c.doc_id, doc_ids)):
        if faulty := set(filter(id_fault, ids)):
            faulty -= {id for (id,) in database.rows(sa.select(column).where(column.in_(faulty)))}
            for id in sorted(faulty)[:1]:
                raise PerDucerError(f"The {column.name} {id!a:.60} {id_fault(id)}. Nothing was stored.")


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("it holds a NUL character. Remove that")
    return text


def _line(text: str) -> str:
    if not (line := " ".join(text.split())):
        raise ValueError("it is empty. Give its text")
    return line


def _web_address(text: str) -> str:
    """As it was given, since readers are sent there."""
    parts = urlsplit(url := text.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or regex.search(r"[\p{Cc}\\]", url):
        raise ValueError("it is not a web address. Give one that starts with https:// or http://")
    return url


def _seconds(moment: datetime | None) -> float | None:
    return known_time(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()) if moment else None


_STORABLE = AfterValidator(_storable)
StoredId = Annotated[str, StringConstraints(min_length=1), _STORABLE]
Id = Annotated[str, StringConstraints(min_length=1, max_length=MAX_ID), _STORABLE]
Text = Annotated[str, _STORABLE]
Line = Annotated[str, StringConstraints(max_length=MAX_LINE), _STORABLE, AfterValidator(_line)]
Time = Annotated[datetime, AfterValidator(_seconds)]  # It becomes seconds since 1970, or None if unknown.
VariantId = Annotated[int, Field(ge=1, lt=2**63)]


class _Strict(BaseModel):
    """An unknown key is refused: a misspelt `personalize` must not pass unnoticed."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class ArticleRequest(_Strict):
    title: Line
    body: Annotated[str, StringConstraints(max_length=MAX_CHARACTERS), _STORABLE]
    variants: Annotated[list[Line], Field(max_length=MAX_VARIANTS)] | None = None
    personalize: StrictBool | None = None
    url: Annotated[str, StringConstraints(max_length=MAX_URL), AfterValidator(_web_address)] | None = None
    published: Time | None = None
    summary: Annotated[str, StringConstraints(max_length=MAX_SUMMARY), _STORABLE] | None = None


class EventRequest(_Strict):
    user_id: Id
    doc_id: Id
    action: Literal["click", "skip"]
    time: Time | None = None
    event_id: Id | None = None


class FeedRequest(_Strict):
    user_id: Id
    doc_ids: Annotated[list[Id], Field(max_length=MAX_RANKED)] | None = None
    top: Annotated[StrictInt, Field(ge=1, le=MAX_FEED)] | None = None

    @model_validator(mode="after")
    def _is_a_page(self) -> Self:
        if not self.top and self.doc_ids is None:
            raise ValueError("it has neither `doc_ids` nor `top`. Give one, or both")
        if not self.top and len(self.doc_ids or ()) > MAX_FEED:
            raise ValueError(f"without `top`, `doc_ids` takes at most {MAX_FEED}. Give fewer")
        return self


class DecisionRequest(_Strict):
    status: Literal["approved", "blocked"]
    headline: Line | None = None
