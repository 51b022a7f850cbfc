"""An article's lead, and the passages that are clear after its title and that lead."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from perducer_core.text.sentences import sentences
from perducer_core.text.story import story
from perducer_core.text.words import words

_MOST = 6
_WORDS = range(12, 76)
_SAME_SUBJECT = 0.7


class Picked(NamedTuple):
    lead: str | None  # None only if nothing can be shown safely
    passages: list[str]  # in the article's order


def pick(
    title: str, body: str, *, summary: str = "", language: str, embed: Callable[[Sequence[str]], np.ndarray]
) -> Picked:
    """The lead and the passages, word for word. All three texts are plain, and only `body` is needed."""
    found = sentences(story(body), language)
    if not found:
        return Picked(summary or None, [])
    vectors, source, chosen = embed(found), " ".join(body.split()), [0]
    for place, sentence in enumerate(found):
        fits = len(words(sentence)) in _WORDS and sentence in source
        if fits and len(chosen) <= _MOST and max(vectors[chosen] @ vectors[place]) < _SAME_SUBJECT:
            chosen.append(place)
    return Picked(summary or found[0], [found[place] for place in chosen[1:]])
