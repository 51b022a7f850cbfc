"""Trajectories as training examples."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from perducer_core.graph.queries import Query
from perducer_core.graph.surrogates import opened_sample, taught
from perducer_core.graph.trajectory import CLICK, SKIP, SUMMARIZE, Event, Trajectory
from perducer_core.inducer.nodes import user_text
from perducer_core.inducer.reader_features import ReaderFeatures
from perducer_core.inducer.texts import FoldTexts
from perducer_core.model.batches import Candidates, Clicks, Example, Target

# All three are judgements.
SHORT_TRAJECTORY = 64  # events; leaving one out costs their square
REMEMBERED = 2000  # events before an excerpt that its tallies hold, which bounds the cost of a long history
POPULARITY_POWER = 0.5  # An article's clicks together weigh this power of their number, or it is memorized.
_Labelled = tuple[Candidates[np.ndarray] | None, np.ndarray]


class Excerpt(NamedTuple):
    """Events that the encoder reads from `start` on. The tallies hold earlier ones too."""

    events: Sequence[Event]
    start: int
    targets: Sequence[int]  # the events whose summaries are predicted
    clicks: Sequence[int] = ()  # the events whose articles are predicted
    leave_one_out: bool = False
    hide_skips: bool = False  # from the tallies
    held_out: bool = False  # whether all of `clicks` are predicted from the events before the first


def typical_article(pool: Sequence[Trajectory], fold_texts: FoldTexts) -> tuple[float, ...]:
    """The mean centre of the articles that these readers opened."""
    centres = fold_texts.meanings(opened_sample(pool))
    return tuple(centres.mean(0, dtype=float).round(6).tolist()) if len(centres) else ()


def training_excerpts(
    pool: Sequence[Trajectory],
    *,
    max_steps: int,
    timed: bool = True,
    clicks: bool = False,
    max_surrogates: int | None = None,
) -> list[Excerpt]:
    """Without times, a query's history is all of its reader's training events.

    A short trajectory's prefixes are far thinner than that, and would teach the decoder to distrust history.
    So there the tallies of each target hold every other document, earlier or later.

    Half of the trajectories hide their skips, or the decoder would ignore a history that has only clicks.
    """
    excerpts = []
    predicted = taught(pool, max_surrogates=max_surrogates)
    for number, each in enumerate(pool):
        wanted = set(predicted[number]), set(_first_openings(each.events) if clicks else ())
        leave_one_out, hide_skips = not timed and len(each.events) <= SHORT_TRAJECTORY, number % 2 == 1
        for start, stop in each.spans(max_steps):
            targets, opened = ([index for index in range(start, stop) if index in own] for own in wanted)
            if targets or opened:
                excerpts.append(
                    Excerpt(each.events[:stop], start, targets, opened, leave_one_out, hide_skips)
                )
    return excerpts


def _first_openings(events: Sequence[Event]) -> list[int]:
    """Where the reader opens an article that they had not met. Any other would be found in the history."""
    first = {event.doc_id: index for index, event in reversed(list(enumerate(events)))}
    return [index for index in first.values() if events[index].action != SKIP and not events[index].spliced]


def validation_excerpts(
    queries: Sequence[Query], references: Mapping[int, str], *, max_steps: int, surrogate: bool = False
) -> list[Excerpt]:
    return [
        Excerpt(
            (*each.history, Event(SUMMARIZE, each.doc_id, references[each.query_id], surrogate)),
            max(0, len(each.history) + 1 - max_steps),
            [len(each.history)],
        )
        for each in queries
    ]


def click_excerpts(clicks: Sequence[Query], *, max_steps: int) -> list[Excerpt]:
    """Clicks that follow the same history share one pass over it."""
    later = defaultdict(list)
    for each in clicks:
        later[each.user_id, len(each.history)].append(each)
    return [
        Excerpt(
            (*own[0].history, *(Event(CLICK, each.doc_id) for each in own)),
            max(0, length + 1 - max_steps),
            targets=(),
            clicks=range(length, length + len(own)),
            held_out=True,
        )
        for (_, length), own in later.items()
    ]


class ExampleBuilder:
    """With `gold`, each summary's phrases, the labels are for the vocabulary decoder."""

    def __init__(
        self, fold_texts: FoldTexts, gold: Mapping[str, list[str]] | None, *, typical: Sequence[float] = ()
    ) -> None:
        self._typical = typical
        self._texts = fold_texts
        self._gold = gold
        self._phrase_index = {phrase: index for index, phrase in enumerate(fold_texts.vocabulary)}

    def build(self, excerpts: Sequence[Excerpt]) -> list[Example]:
        popularity = Counter(each.events[index].doc_id for each in excerpts for index in each.clicks)
        progress = tqdm(excerpts, desc="examples", unit="trajectory", delay=2, mininterval=2)
        return [self._example(each, popularity) for each in progress]

    def _example(self, excerpt: Excerpt, popularity: Mapping[str, int]) -> Example:
        events, start, targets, clicks, *_ = excerpt
        documents, last = self._texts.documents, max([*targets, *clicks])
        path: list[tuple[int, str]] = []
        steps, since, unskipped = {}, {}, 0
        for number, event in enumerate(events[start : last + 1], start):
            steps[number], since[number] = len(path), unskipped
            path += event.path(documents[event.doc_id].body)
            if event.action != SKIP and not (excerpt.held_out and number >= clicks[0]):
                unskipped = len(path)
        # The last summary is a label only, so a held-out reference never needs an embedding.
        actions, tails = zip(*path[: steps[last] + 1], strict=True)
        texts = [user_text(documents[events[0].doc_id]), *tails]
        labelled = self._by_document(excerpt) if self._gold is None else self._by_vocabulary(excerpt)
        clicks = [number for number in clicks if since[number]]  # Nothing foretells a first click.
        counts = np.array([popularity[events[number].doc_id] for number in clicks], dtype=np.float32)
        return Example(
            nodes=np.array([self._texts.nodes.row(text) for text in texts]),
            actions=np.array(actions),
            targets=[Target(steps[number], *own) for number, own in zip(targets, labelled, strict=True)],
            clicks=Clicks(
                np.array([steps[number] for number in clicks], dtype=np.int64),
                np.array([since[number] for number in clicks], dtype=np.int64),
                counts ** (POPULARITY_POWER - 1),
            ),
        )

    def _by_document(self, excerpt: Excerpt) -> Iterator[_Labelled]:
        memory, observed = ReaderFeatures(self._typical), max(0, excerpt.start - REMEMBERED)
        for number in excerpt.targets:
            target, new, observed = excerpt.events[number], excerpt.events[observed:number], number
            if excerpt.leave_one_out:
                memory = ReaderFeatures(self._typical)
                new = [event for event in excerpt.events if event.doc_id != target.doc_id]
            for event in new:
                # A spliced event makes the encoder robust, but would only blur the tallies.
                if not (event.spliced or (excerpt.hide_skips and event.action == SKIP)):
                    memory.observe(event.action, self._texts.article(event.doc_id), event.summary)
            article = self._texts.article(target.doc_id)
            kept = article.kept_by(target.summary or "")[article.candidates]
            yield memory.describe(article, surrogate=target.surrogate), kept

    def _by_vocabulary(self, excerpt: Excerpt) -> Iterator[_Labelled]:
        assert self._gold is not None
        for number in excerpt.targets:
            phrases = self._gold[excerpt.events[number].summary or ""]
            known = [self._phrase_index[each] for each in phrases if each in self._phrase_index]
            yield None, np.array(known, dtype=np.int64)
