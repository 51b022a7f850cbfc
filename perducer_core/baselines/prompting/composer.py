"""Filling a template with as much as its budget and the model's context allow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from perducer_core.baselines.prompting.cutting import most, shortened
from perducer_core.baselines.prompting.history import Example, Item
from perducer_core.summarizers.base import Chat
from perducer_core.summarizers.prompts import excerpt
from perducer_core.summarizers.templates import Templates

_SHORTEST_EXAMPLE = 100  # characters; with less, it would no longer be an example


@dataclass(frozen=True)
class Material:
    """All that a prompt might hold."""

    article: str = ""
    history: Sequence[Item] = ()  # the first is dropped first
    examples: Sequence[Example] = ()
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

    def _example_size(self, example: Example, tokens: int) -> int:
        return most(
            example.length, lambda size: self.chat.count_tokens(excerpt(example.sentences, size)) <= tokens
        )


def _latest(history: Sequence[Item], count: int) -> Sequence[Item]:
    return history[len(history) - count :]
