"""What a prompt may show of a query: the article, the reader's past, and their own summaries as examples."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from perducer_core.baselines.prompting.cutting import shortened
from perducer_core.baselines.study import is_copy
from perducer_core.graph.documents import Document
from perducer_core.graph.trajectory import CLICK, SKIP, SUMMARIZE, Event
from perducer_core.summarizers.coverage import by_coverage
from perducer_core.text.sentences import sentences
from perducer_core.text.words import words

EXAMPLES = 2
_TITLE_CHARACTERS = 120
_STRENGTH = {SKIP: 0, CLICK: 1, SUMMARIZE: 2}


@dataclass(frozen=True)
class Item:
    """A line of the history, as the templates see it."""

    action: str  # click, skip or summarize
    title: str  # or the article's first words, if it has none
    summary: str  # empty unless the action is summarize


@dataclass(frozen=True)
class Example:
    """An article, as sentences with their places in it, and what the reader wrote for it."""

    sentences: tuple[tuple[int, str], ...]  # the last is cut first
    summary: str

    @property
    def length(self) -> int:
        return sum(len(sentence) for _, sentence in self.sentences)


def article_text(document: Document, *, titled: bool) -> str:
    title = document.title if titled else ""
    return " ".join(f"{title} {document.body}".split())


def past(events: Sequence[Event], documents: Mapping[str, Document], *, query: str) -> list[Event]:
    """One event for each other article, the most telling, oldest first. A surrogate counts as a click."""
    kept: dict[str, Event] = {}
    for event in events:
        if is_copy(documents[event.doc_id], documents[query]):  # It would show the query's title.
            continue
        if event.surrogate or (event.action == SUMMARIZE and not event.summary):
            event = Event(CLICK, event.doc_id)
        earlier = kept.pop(event.doc_id, event)
        kept[event.doc_id] = max(event, earlier, key=lambda each: _STRENGTH[each.action])
    return list(kept.values())


def item_of(event: Event, document: Document, *, characters: int) -> Item:
    """Its summary is cut to `characters`."""
    title = shortened(document.title or document.body, _TITLE_CHARACTERS)
    return Item(event.action, title, shortened(event.summary or "", characters))


def example_events(events: Sequence[Event], documents: Mapping[str, Document]) -> list[Event]:
    """The latest summaries, among the events that `past` gives."""
    return [event for event in events if event.summary and words(documents[event.doc_id].body)][-EXAMPLES:]


def example_of(event: Event, document: Document, *, titled: bool, language: str) -> Example:
    """What the summary drew on is cut last: without it, the example would teach making things up."""
    summary = " ".join((event.summary or "").split())
    found = sentences(article_text(document, titled=titled), language)
    order = by_coverage(found, [summary], language=language)
    return Example(tuple((place, found[place]) for place in order), summary)
