"""Double shuffling and stochastic Markovian perturbation (algorithms 2 and 3)."""

import random
from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import fmean

from perducer_core.core.hashing import derive_seed
from perducer_core.core.settings import AugmentSettings
from perducer_core.graph.documents import Document
from perducer_core.graph.surrogates import Picker
from perducer_core.graph.trajectory import SUMMARIZE, Event, Trajectory


def augment(
    trajectories: Sequence[Trajectory], picker: Picker, settings: AugmentSettings, *, seed: int
) -> list[Trajectory]:
    """Each fold's originals, then their shuffled copies. A reader's own summaries stay as written."""
    augmented = []
    for fold in sorted({trajectory.fold for trajectory in trajectories}):
        pool = [trajectory for trajectory in trajectories if trajectory.fold == fold]
        if settings.shuffle:
            pool += shuffled_copies(pool, settings, seed=seed)
        if settings.perturb:
            pool = perturb(pool, picker, probability=settings.probability, seed=seed)
        augmented += pool
    return augmented


def shuffled_copies(pool: Sequence[Trajectory], settings: AugmentSettings, *, seed: int) -> list[Trajectory]:
    """Algorithm 2: each trajectory with windows of others' events written over its own."""
    copies = []
    for index, target in enumerate(pool):
        rng = random.Random(derive_seed(seed, "shuffle", target.user_id))
        drawn = rng.sample(range(len(pool) - 1), min(settings.sources, len(pool) - 1))
        sources = [pool[other + (other >= index)] for other in drawn]
        # Another reader's summary of a document must not precede the target's own as context.
        summarized = {event.doc_id for event in target.events if event.action == SUMMARIZE}
        windows = [
            _window([event for event in source.events if event.doc_id not in summarized], settings, rng)
            for source in sources
        ]
        if any(windows):
            offset = rng.randrange(len(target.events))
            copies.append(target.with_events(splice(target.events, windows, offset=offset, gap=settings.gap)))
    return copies


def splice(
    target: Sequence[Event], windows: Sequence[Sequence[Event]], *, offset: int, gap: int
) -> list[Event]:
    """Overwrite the target with each window in turn, from `offset` on, keeping `gap` events between them."""
    events = list(target)
    for window in filter(None, windows):
        if offset >= len(target):
            break
        events[offset : offset + len(window)] = [event._replace(spliced=True) for event in window]
        offset += len(window) + gap
    return events


def _window(source: Sequence[Event], settings: AugmentSettings, rng: random.Random) -> Sequence[Event]:
    """Consecutive events that include a summary, or none if the source has no summary."""
    length = min(rng.randint(settings.min_window, settings.max_window), len(source))
    summaries = [index for index, event in enumerate(source) if event.action == SUMMARIZE]
    starts = {
        start
        for index in summaries
        for start in range(max(0, index - length + 1), min(index, len(source) - length) + 1)
    }
    if not starts:
        return []
    start = rng.choice(sorted(starts))
    return source[start : start + length]


def perturb(pool: Sequence[Trajectory], picker: Picker, *, probability: float, seed: int) -> list[Trajectory]:
    """Algorithm 3: replace spliced and surrogate summaries by a sentence that suits the earlier clicks."""
    rng = random.Random(derive_seed(seed, "perturb"))
    events = [list(trajectory.events) for trajectory in pool]
    places = [
        (path, index)
        for path in events
        for index, event in enumerate(path)
        if event.action == SUMMARIZE and (event.spliced or event.surrogate) and rng.random() < probability
    ]
    places.sort(key=lambda place: place[0][place[1]].doc_id)  # so that each article is looked up once
    picked = picker.pick((path[index].doc_id, path[:index]) for path, index in places)
    for (path, index), sentence in zip(places, picked, strict=True):
        if sentence is not None:
            path[index] = path[index]._replace(summary=sentence, surrogate=True)
    return [trajectory.with_events(path) for trajectory, path in zip(pool, events, strict=True)]


def describe(pool: Sequence[Trajectory], documents: Mapping[str, Document]) -> dict[str, float]:
    """Means for a trajectory. A topic shift is a change of category between consecutive documents."""
    lengths = [sum(event.steps for event in trajectory.events) for trajectory in pool]
    topics = [[documents[event.doc_id].category for event in trajectory.events] for trajectory in pool]
    shifts = [fmean(a != b for a, b in pairwise(each)) for each in topics if len(each) > 1]
    figures = {
        "trajectories": len(pool),
        "documents": fmean(map(len, topics)),
        "summaries": fmean(sum(event.action == SUMMARIZE for event in each.events) for each in pool),
        "mean_length": fmean(lengths),
        "min_length": min(lengths),
        "max_length": max(lengths),
        "topic_shift_rate": fmean(shifts or [0]),
        "topics": fmean(len(set(each)) for each in topics),
    }
    return {name: round(value, 3) for name, value in figures.items()}
