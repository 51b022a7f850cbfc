"""What a history prompt may show of a query, and filling a template within its budget."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from perducer_core.baselines.fold import is_copy
from perducer_core.graph.documents import Document
from perducer_core.graph.trajectory import CLICK, SKIP, SUMMARIZE, Event
from perducer_core.summarizers.chat import Chat
from perducer_core.summarizers.coverage import by_coverage
from perducer_core.summarizers.prompts import Templates, excerpt
from perducer_core.text.sentences import sentences
from perducer_core.text.words import words

EXAMPLES = 2
_TITLE_CHARACTERS = 120
_STRENGTH = {SKIP: 0, CLICK: 1, SUMMARIZE: 2}

_SHORTEST_EXAMPLE = 100  # characters; with less, it would no longer be an example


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


def example_of(event: Event, document: Document, *, titled: bool, language: str) -> Demonstration:
    """What the summary drew on is cut last: without it, the example would teach making things up."""
    summary = " ".join((event.summary or "").split())
    found = sentences(article_text(document, titled=titled), language)
    order = by_coverage(found, [summary], language=language)
    return Demonstration(tuple((place, found[place]) for place in order), summary)


@dataclass(frozen=True)
class Material:
    """All that a prompt might hold."""

    article: str = ""
    history: Sequence[Item] = ()  # the first is dropped first
    examples: Sequence[Demonstration] = ()
    profile: str = ""
    points: str = ""


@dataclass(frozen=True)
class Composed:
    text: str
    items: int  # how many of the history's it holds
    examples_cut: bool = False
    article_cut: bool = False


class Composer:
    def __init__(self, chat: Chat, templates: Templates) -> None:
        self.chat = chat
        self.templates = templates

    def render(self, name: str, material: Material, example_sizes: Sequence[int] = ()) -> str:
        examples = [
            {"article": excerpt(example.sentences, size), "summary": example.summary}
            for example, size in zip(material.examples, example_sizes, strict=True)
        ]
        return self.templates.render(name, **vars(material) | {"examples": examples})

    def compose(
        self,
        name: str,
        material: Material,
        *,
        history_tokens: int = 0,
        example_tokens: int = 0,
        spare: int = 0,
    ) -> Composed:
        """History gives way first, then the examples' articles, and the article last.

        `spare` is how many tokens more than a summary's the reply may have.
        """
        sizes = [self._example_size(example, example_tokens) for example in material.examples]

        def with_latest(count: int) -> str:
            return self.render(name, replace(material, history=_latest(material.history, count)), sizes)

        allowed = self.items_within(name, material.history, history_tokens)
        items = most(allowed, lambda count: self.fits(with_latest(count), spare))
        material = replace(material, history=_latest(material.history, items))

        def capped(cap: int) -> list[int]:
            return [min(size, max(cap, _SHORTEST_EXAMPLE)) for size in sizes]

        if sizes:
            sizes = capped(
                most(max(sizes), lambda cap: self.fits(self.render(name, material, capped(cap)), spare))
            )

        def with_article(length: int) -> str:
            return self.render(name, replace(material, article=shortened(material.article, length)), sizes)

        # If none of it fits, it stays whole, and the model reports the prompt as too long.
        whole = len(material.article)
        length = most(whole, lambda length: self.fits(with_article(length), spare)) or whole
        examples_cut = any(size < each.length for size, each in zip(sizes, material.examples, strict=True))
        return Composed(with_article(length), items, examples_cut, article_cut=length < whole)

    def items_within(self, name: str, history: Sequence[Item], tokens: int) -> int:
        """How many of the last items lengthen the template's text by no more than `tokens`."""

        def length(count: int) -> int:
            return self.chat.count_tokens(self.render(name, Material(history=_latest(history, count))))

        if not history:
            return 0
        limit = length(0) + tokens
        return most(min(len(history), tokens), lambda count: length(count) <= limit)

    def fits(self, prompt: str, spare: int) -> bool:
        return self.chat.fits(prompt + " word" * spare)

    def _example_size(self, example: Demonstration, tokens: int) -> int:
        return most(
            example.length, lambda size: self.chat.count_tokens(excerpt(example.sentences, size)) <= tokens
        )


def _latest(history: Sequence[Item], count: int) -> Sequence[Item]:
    return history[len(history) - count :]
