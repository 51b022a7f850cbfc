"""The public Python API: `from perducer_core.api import Article, Event, Model`. See docs/serving.md."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import RLock
from typing import Any

from perducer_core.core.errors import PerDucerError
from perducer_core.core.files import atomic
from perducer_core.graph import trajectory
from perducer_core.graph.documents import Document
from perducer_core.inducer.ranking import ReaderState
from perducer_core.serving.engine import ARTICLES, Engine
from perducer_core.serving.inputs import MAX_WORDS, Asked, as_document, as_plain_text
from perducer_core.serving.manifest import Manifest
from perducer_core.serving.writing import Summary
from perducer_core.summarizers.highlights import Highlight
from perducer_core.summarizers.variants.choose import Variant

__all__ = ["Article", "Event", "Highlight", "Model", "PerDucerError", "Reader", "Summary", "Variant"]

_ACTIONS = (trajectory.CLICK, trajectory.SKIP, trajectory.SUMMARIZE)


@dataclass(frozen=True)
class Article:
    """Text or HTML. Wherever an article is wanted, a string stands for a body without a title."""

    body: str
    title: str = ""
    variants: tuple[str, ...] = ()  # an editor's own headlines, to choose among beside the written ones
    summary: str = ""  # the publisher's own, which becomes the lead


@dataclass(frozen=True)
class Event:
    action: str  # click, skip or summarize
    article: Article | str
    summary: str | None = None  # for summarize: what the reader wrote, or was shown


class Model:
    """The folder that `perducer export` wrote. Threads may share it and its readers; calls take turns."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self._engine = Engine(path := _path(folder, "the model's folder"), Manifest.read(path))
        self._lock = RLock()

    def reader(self, history: Iterable[Event] = ()) -> "Reader":
        """A reader with these events, oldest first. With none, they get the keyphrases that suit anyone."""
        reader = Reader(self, self._engine.new_reader())
        reader._observe(history)
        return reader

    def load_reader(self, saved: str | os.PathLike[str] | bytes) -> "Reader":
        """From the file that `Reader.save` wrote, or from `Reader.to_bytes`."""
        if isinstance(saved, bytes | bytearray | memoryview):
            return Reader(self, self._engine.decode(bytes(saved), source="the bytes given"))
        try:
            stored = _path(saved, "a saved reader").read_bytes()
        except OSError as error:
            raise PerDucerError(f"{saved}: cannot read this saved reader ({error.strerror}).") from error
        return Reader(self, self._engine.decode(stored, source=str(saved)))

    def summarize(
        self,
        pairs: Iterable[tuple["Reader", Article | str]],
        *,
        k: int | None = None,
        max_characters: int | None = None,
    ) -> list[Summary]:
        """A summary for each reader and article, written in batches. One with no body gets its title."""
        listed = _listed(pairs, "the pairs", "(reader, article) pairs")
        if not all(isinstance(each, tuple | list) and len(each) == 2 for each in listed):
            raise PerDucerError("a pair is not a reader and an article. Give a list of (reader, article).")
        if any(not isinstance(reader, Reader) or reader._model is not self for reader, _ in listed):
            raise PerDucerError(
                "a reader belongs to another Model, or to none. Get each from this one's `reader`."
            )
        asked = [(reader._state, _asked(article, may_be_empty=True)) for reader, article in listed]
        with self._lock:
            requests = self._engine.requests(asked, k=k)
            return self._engine.writer.summarize(requests, max_characters=max_characters)

    def variants(self, article: Article | str, *, max_characters: int | None = None) -> list[Variant]:
        """All that any reader could be shown for the article, and the drafts that were rejected."""
        asked = [(self._engine.new_reader(), _asked(article))]
        with self._lock:
            requests = self._engine.requests(asked, k=None)
            return self._engine.writer.variants(requests, max_characters=max_characters)[0]


class Reader:
    """One person's history, already encoded. Get one from `Model.reader` or `Model.load_reader`."""

    def __init__(self, model: Model, state: ReaderState) -> None:
        self._model = model
        self._state = state

    def record(self, action: str, article: Article | str, summary: str | None = None) -> None:
        """Add the newest event. The earlier ones are not encoded again."""
        self._observe([Event(action, article, summary)])

    def keyphrases(self, article: Article | str, *, k: int | None = None) -> list[str]:
        """The article's `k` best phrases for this reader, best first. Asking does not change the history."""
        document = _document(article)
        with self._model._lock:
            return self._model._engine.keyphrases([(self._state, document)], k=k)[0]

    def summarize(
        self, article: Article | str, *, k: int | None = None, max_characters: int | None = None
    ) -> Summary:
        _document(article)  # Outside a batch, an empty article is an error.
        return self._model.summarize([(self, article)], k=k, max_characters=max_characters)[0]

    def highlight(self, article: Article | str, *, k: int | None = None) -> Highlight:
        """The article's lead, and the passage that this reader's cues choose, both word for word."""
        asked, engine = [(self._state, _asked(article))], self._model._engine
        with self._model._lock:
            return engine.writer.highlight(engine.requests(asked, k=k)[0])

    def to_bytes(self) -> bytes:
        with self._model._lock:
            return self._model._engine.encode(self._state)

    def save(self, path: str | os.PathLike[str]) -> None:
        if _path(path, "the file to save to").is_dir():
            raise PerDucerError(f"{path} is a folder. Give the path of a file.")
        with atomic(Path(path)) as temporary:
            temporary.write_bytes(self.to_bytes())

    def _observe(self, history: Iterable[Event]) -> None:
        given = {str(number): event for number, event in enumerate(_listed(history, "a history", "Events"))}
        events = [_event(event, doc_id) for doc_id, event in given.items()]
        documents = {doc_id: _document(event.article) for doc_id, event in given.items()}
        with self._model._lock:
            self._model._engine.observe(self._state, events, documents)


def _path(given: object, what: str) -> Path:
    text = os.fspath(given) if isinstance(given, os.PathLike) else given
    if not isinstance(text, str) or "\0" in text:
        raise PerDucerError(f"{what} was given as {given!r:.60}. Give a path.")
    return Path(text)


def _listed(given: object, what: str, items: str) -> list[Any]:
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise PerDucerError(f"{what} was given as {type(given).__name__}. Give a list of {items}.")
    return list(given)


def _document(article: Article | str, *, may_be_empty: bool = False) -> Document:
    article = article if isinstance(article, Article) else Article(article)
    title = "" if article.title is None else article.title
    document = _cleaned(_text(title, "an article"), _text(article.body, "an article"))
    if not (document.body or may_be_empty):
        raise PerDucerError("an article's body is empty. Give its text, or leave the article out.")
    return document


@lru_cache(ARTICLES)
def _cleaned(title: str, body: str) -> Document:
    document = as_document(title, body, source="an article")
    if (words := len(document.body.split())) > MAX_WORDS:
        raise PerDucerError(
            f"an article has {words:,} words, and the limit is {MAX_WORDS:,}. Give its opening."
        )
    return document


def _asked(article: Article | str, *, may_be_empty: bool = False) -> Asked:
    article = article if isinstance(article, Article) else Article(article)
    if not isinstance(own := article.variants, list | tuple):
        raise PerDucerError(
            f"an article's variants were given as {type(own).__name__}. Give a tuple of strings."
        )
    variants = tuple(as_plain_text(_text(each, "a variant"), source="a variant") for each in own)
    return Asked("", "", _document(article, may_be_empty=may_be_empty), variants, _summary(article.summary))


def _event(event: Event, doc_id: str) -> trajectory.Event:
    if not isinstance(event, Event):
        raise PerDucerError(f"a history holds a {type(event).__name__}. Give each as Event(action, article).")
    if not isinstance(event.action, str) or event.action not in _ACTIONS:
        raise PerDucerError(f"the action {event.action!r:.60} is unknown. Use {', '.join(_ACTIONS)}.")
    summary = _summary(event.summary)
    if bool(summary) != (event.action == trajectory.SUMMARIZE):
        raise PerDucerError("a summarize event needs its summary's text, and a click or a skip takes none.")
    return trajectory.Event(event.action, doc_id, summary or None)


def _summary(text: str | None) -> str:
    return "" if text is None else as_plain_text(_text(text, "a summary"), source="a summary")


def _text(text: object, what: str) -> str:
    if not isinstance(text, str):
        raise PerDucerError(f"{what} was given as {type(text).__name__}. Give its text as a string.")
    return text.encode(errors="replace").decode()  # JSON can hold half an emoji, which tokenizers refuse.
