"""What a prompt may show of a query, and filling a template within a budget."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from perducer_core.baselines.fold import is_copy
from perducer_core.graph.documents import Document
from perducer_core.graph.trajectory import CLICK, SKIP, SUMMARIZE, Event
from perducer_core.summarizers.base import Reply
from perducer_core.summarizers.chat import Chat
from perducer_core.summarizers.coverage import by_coverage
from perducer_core.summarizers.prompts import DIRECT, Templates, excerpt
from perducer_core.summarizers.variants.examples import Example
from perducer_core.text.sentences import sentences
from perducer_core.text.words import words

EXAMPLES = 2
_TITLE_CHARACTERS = 120
_STRENGTH = {SKIP: 0, CLICK: 1, SUMMARIZE: 2}


def most(limit: int, fits: Callable[[int], bool]) -> int:
    """The largest size up to `limit` that fits, or 0 if none does."""
    if fits(limit):
        return limit
    return bisect_left(range(1, limit), True, key=lambda size: not fits(size))


def shortened(text: str, characters: int) -> str:
    """The start of the text, on one line. It ends with a whole word, in a script that has spaces."""
    text = " ".join(text.split())
    if len(text) <= characters:
        return text
    return text[: characters + 1].rpartition(" ")[0] or text[:characters]


@dataclass(frozen=True)
class Item:
    """A line of the history, as the templates see it."""

    action: str  # click, skip or summarize
    title: str  # or the article's first words, if it has none
    summary: str  # empty unless the action is summarize


@dataclass(frozen=True)
class Demonstration:
    """An article, and what the reader wrote for it."""

    article: str
    summary: str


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


@dataclass(frozen=True)
class Material:
    """All that a prompt might hold."""

    article: str = ""
    cues: Sequence[str] = ()
    history: Sequence[Item] = ()  # the first is dropped first
    examples: Sequence[Demonstration] = ()
    profile: str = ""
    points: str = ""


class Composer:
    """Makes conversations that all open with the same worked examples of the house style."""

    def __init__(self, chat: Chat, templates: Templates, worked: Sequence[Example]) -> None:
        self.chat = chat
        self.templates = templates
        self.turns = tuple(
            turn for each in worked for turn in (self.render(DIRECT, Material(each.opening)), each.title)
        )

    def render(self, name: str, material: Material) -> str:
        return self.templates.render(name, **vars(material))

    def room(self) -> int:
        """The tokens that are left for the article and the history together."""
        frame = self.chat.length((*self.turns, self.render(DIRECT, Material())))
        return self.chat.room(self.chat.max_new_tokens) - frame

    def answer(self, name: str, materials: Sequence[Material]) -> list[Reply]:
        return self.chat.answer([self.render(name, each) for each in materials], after=self.turns)

    def beginning(self, text: str, tokens: int) -> str:
        return shortened(text, most(len(text), lambda size: self._fits(shortened(text, size), tokens)))

    def demonstration(self, article: str, summary: str, *, tokens: int, language: str) -> Demonstration:
        """What the summary drew on is cut last: without it, the example would teach making things up."""
        found = sentences(article, language)
        ranked = [(place, found[place]) for place in by_coverage(found, [summary], language=language)]
        size = most(len(article), lambda size: self._fits(excerpt(ranked, size), tokens))
        return Demonstration(excerpt(ranked, size), " ".join(summary.split()))

    def latest(self, name: str, material: Material, tokens: int) -> Sequence[Item]:
        """The last items that, with the examples, lengthen the template's text by no more than `tokens`.

        The article plays no part, so a reader's prompts begin alike, and a model reads that only once.
        """
        history, limit = material.history, self.chat.count_tokens(self.render(name, Material())) + tokens

        def fits(count: int) -> bool:
            shown = Material(history=history[len(history) - count :], examples=material.examples)
            return self._fits(self.render(name, shown), limit)

        return history[len(history) - most(min(len(history), tokens), fits) :]

    def _fits(self, text: str, tokens: int) -> bool:
        return self.chat.count_tokens(text) <= tokens
