"""Trajectories as training examples."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from perducer_core.graph.queries import Query
from perducer_core.graph.trajectory import SUMMARIZE, Event, Trajectory
from perducer_core.inducer.library import Library
from perducer_core.inducer.memory import Memory
from perducer_core.model.batches import Candidates, Example, Target
from perducer_core.phrases.nodes import user_text

_EXAMPLES_IN_MEMORY = 1024
_Labelled = tuple[Candidates | None, np.ndarray]


class Excerpt(NamedTuple):
    """Events that the encoder reads from `start` on. The memory of the earlier ones is kept."""

    events: Sequence[Event]
    start: int
    targets: Sequence[int]


def training_excerpts(pool: Sequence[Trajectory], *, max_steps: int) -> list[Excerpt]:
    excerpts = [
        Excerpt(each.events[:stop], start, [i for i in range(start, stop) if each.events[i].is_target])
        for each in pool
        for start, stop in each.spans(max_steps)
    ]
    return [excerpt for excerpt in excerpts if excerpt.targets]


def validation_excerpts(queries: Sequence[Query], references: Mapping[int, str]) -> list[Excerpt]:
    return [
        Excerpt(
            (*each.history, Event(SUMMARIZE, each.doc_id, references[each.query_id])), 0, [len(each.history)]
        )
        for each in queries
    ]


class Examples(Sequence[Example]):
    """Built when they are asked for, as a large pool's candidate features would not fit in memory.

    With `gold`, each summary's phrases, the labels are the vocabulary decoder's; without, the document's.
    """

    def __init__(
        self, excerpts: Sequence[Excerpt], library: Library, gold: Mapping[str, list[str]] | None
    ) -> None:
        self._excerpts = excerpts
        self._library = library
        self._gold = gold
        self._phrase_index = {phrase: index for index, phrase in enumerate(library.vocabulary)}
        self._example = cache(self._build) if len(excerpts) <= _EXAMPLES_IN_MEMORY else self._build

    def __len__(self) -> int:
        return len(self._excerpts)

    def __getitem__(self, index: int) -> Example:  # type: ignore[override]
        return self._example(index)

    def _build(self, index: int) -> Example:
        events, start, targets = excerpt = self._excerpts[index]
        documents = self._library.documents
        path: list[tuple[int, str]] = []
        steps = []
        for number in range(start, targets[-1] + 1):
            if number in targets:
                steps.append(len(path))
            path += events[number].path(documents[events[number].doc_id].body)
        # The last summary is a label only, so a held-out reference never needs an embedding.
        actions, tails = zip(*path[:-1], strict=True)
        texts = [user_text(documents[events[0].doc_id]), *tails]
        labelled = (
            self._by_document(excerpt) if self._gold is None else self._by_vocabulary(excerpt, self._gold)
        )
        return Example(
            nodes=np.array([self._library.nodes.row(text) for text in texts]),
            actions=np.array(actions),
            targets=[Target(step, *labels) for step, labels in zip(steps, labelled, strict=True)],
        )

    def _by_document(self, excerpt: Excerpt) -> list[_Labelled]:
        memory = Memory()
        targets: list[_Labelled] = []
        for number, event in enumerate(excerpt.events):
            article = self._library.article(event.doc_id)
            if number in excerpt.targets:
                kept = article.kept_by(event.summary or "")[article.candidates]
                targets.append((memory.describe(article), kept))
            if not event.spliced:  # It makes the encoder robust, but would only blur the tallies.
                memory.observe(event.action, article, event.summary)
        return targets

    def _by_vocabulary(self, excerpt: Excerpt, gold: Mapping[str, list[str]]) -> list[_Labelled]:
        phrases = (gold[excerpt.events[number].summary or ""] for number in excerpt.targets)
        known = (
            [self._phrase_index[each] for each in found if each in self._phrase_index] for found in phrases
        )
        return [(None, np.array(indices, dtype=np.int64)) for indices in known]
