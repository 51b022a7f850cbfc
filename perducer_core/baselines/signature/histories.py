"""Histories as the selector reads them: real readers', and those of the synthetic users that train it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from perducer_core.baselines.signature.settings import SelectorOptions
from perducer_core.graph.documents import Document
from perducer_core.graph.trajectory import SKIP, Event

_OPENING_WORDS = 20


class User(NamedTuple):
    """A reader whose one interest is known, because their history was chosen for it."""

    phrase: str
    titles: list[str]


def title_of(document: Document) -> str:
    return document.title or " ".join(document.body.split()[:_OPENING_WORDS])


def read_titles(history: Sequence[Event], documents: Mapping[str, Document]) -> list[str]:
    """One for each article that was opened, in the reader's own words if there are any.

    The newest comes first, so that a token limit drops the oldest.
    """
    opened = [event for event in history if event.action != SKIP]
    own = {event.doc_id: event.summary for event in opened if not event.surrogate and event.summary}
    articles = dict.fromkeys(event.doc_id for event in reversed(opened))
    return [own.get(doc_id) or title_of(documents[doc_id]) for doc_id in articles]


def shared_phrases(
    articles: Iterable[tuple[str, Sequence[str]]], *, min_articles: int
) -> dict[str, list[str]]:
    """From each article's (title, phrases), the titles of every phrase that enough articles have."""
    titles = defaultdict(list)
    for title, phrases in articles:
        for phrase in phrases:
            titles[phrase].append(title)
    return {phrase: each for phrase, each in sorted(titles.items()) if len(each) >= min_articles}


def synthetic_users(
    shared: Mapping[str, Sequence[str]], options: SelectorOptions, rng: np.random.Generator, *, count: int
) -> list[User]:
    """Each has a phrase, drawn by the logarithm of its number of articles, and some of their titles."""
    if not shared:
        return []
    phrases, weights = list(shared), np.log([len(titles) for titles in shared.values()])
    users = []
    for index in rng.choice(len(phrases), count, p=weights / weights.sum()):
        titles = shared[phrases[index]]
        length = min(len(titles), int(rng.integers(options.min_titles, options.max_titles + 1)))
        users.append(
            User(phrases[index], [titles[each] for each in rng.choice(len(titles), length, replace=False)])
        )
    return users
