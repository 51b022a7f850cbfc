"""Trajectories as training examples."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from perducer_core.graph.queries import Query
from perducer_core.graph.surrogates import opened_sample
from perducer_core.graph.trajectory import SKIP, SUMMARIZE, Event, Trajectory
from perducer_core.inducer.reader_features import ReaderFeatures
from perducer_core.inducer.texts import FoldTexts
from perducer_core.model.batches import Candidates, Example, Target
from perducer_core.phrases.nodes import user_text

MANY_EXAMPLES = 1024  # Up to this many are built once and kept, which beats building them in parallel.
SHORT_TRAJECTORY = 64  # events; leaving one out costs their square
REMEMBERED = 2000  # events before an excerpt that its tallies hold, which bounds the cost of a long history
_Labelled = tuple[Candidates | None, np.ndarray]


class Excerpt(NamedTuple):
    """Events that the encoder reads from `start` on. The tallies hold earlier ones too."""

    events: Sequence[Event]
    start: int
    targets: Sequence[int]
    leave_one_out: bool = False
    hide_skips: bool = False  # from the tallies


def typical_article(pool: Sequence[Trajectory], fold_texts: FoldTexts) -> tuple[float, ...]:
    """The mean centre of the articles that these readers opened."""
    centres = [fold_texts.article(doc_id).centre for doc_id in opened_sample(pool)]
    return tuple(np.mean(centres, axis=0, dtype=float).round(6).tolist()) if centres else ()


def training_excerpts(pool: Sequence[Trajectory], *, max_steps: int, timed: bool = True) -> list[Excerpt]:
    """Without times, a query's history is all of its reader's training events.

    A short trajectory's prefixes are far thinner than that, and would teach the decoder to distrust history.
    So there the tallies of each target hold every other document, earlier or later.

    Half of the trajectories hide their skips, or the decoder would ignore a history that has only clicks.
    """
    excerpts = [
        Excerpt(
            each.events[:stop],
            start,
            [index for index in range(start, stop) if each.events[index].is_target],
            leave_one_out=not timed and len(each.events) <= SHORT_TRAJECTORY,
            hide_skips=number % 2 == 1,
        )
        for number, each in enumerate(pool)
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
        self,
        excerpts: Sequence[Excerpt],
        fold_texts: FoldTexts,
        gold: Mapping[str, list[str]] | None,
        *,
        typical: Sequence[float] = (),
    ) -> None:
        self._typical = typical
        self._excerpts = excerpts
        self._library = fold_texts
        self._gold = gold
        self._phrase_index = {phrase: index for index, phrase in enumerate(fold_texts.vocabulary)}
        self._example = cache(self._build) if len(excerpts) <= MANY_EXAMPLES else self._build

    def __len__(self) -> int:
        return len(self._excerpts)

    def __getitem__(self, index: int) -> Example:  # type: ignore[override]
        return self._example(index)

    def _build(self, index: int) -> Example:
        events, start, targets, *_ = excerpt = self._excerpts[index]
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
        events = excerpt.events
        labelled: list[_Labelled] = []
        memory, observed = ReaderFeatures(self._typical), max(0, excerpt.start - REMEMBERED)
        for number in excerpt.targets:
            target = events[number]
            if excerpt.leave_one_out:
                memory = ReaderFeatures(self._typical)
                others = [event for event in events if event.doc_id != target.doc_id]
                self._observe(memory, others, skips=not excerpt.hide_skips)
            else:
                self._observe(memory, events[observed:number], skips=not excerpt.hide_skips)
                observed = number
            article = self._library.article(target.doc_id)
            kept = article.kept_by(target.summary or "")[article.candidates]
            labelled.append((memory.describe(article), kept))
        return labelled

    def _observe(self, memory: ReaderFeatures, events: Sequence[Event], *, skips: bool) -> None:
        for event in events:
            # A spliced event makes the encoder robust, but would only blur the tallies.
            if not event.spliced and (skips or event.action != SKIP):
                memory.observe(event.action, self._library.article(event.doc_id), event.summary)

    def _by_vocabulary(self, excerpt: Excerpt, gold: Mapping[str, list[str]]) -> list[_Labelled]:
        phrases = (gold[excerpt.events[number].summary or ""] for number in excerpt.targets)
        known = (
            [self._phrase_index[each] for each in found if each in self._phrase_index] for found in phrases
        )
        return [(None, np.array(indices, dtype=np.int64)) for indices in known]
