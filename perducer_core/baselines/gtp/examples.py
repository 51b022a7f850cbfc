"""What the customizer learns from: editors' headlines under PENS-SH (section 4.3), and readers' own."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import NamedTuple, TypeVar

import numpy as np

from perducer_core.baselines.recommenders.clicks import opened
from perducer_core.baselines.study import Study
from perducer_core.graph.trajectory import Event
from perducer_core.seeds import derive_seed

_Item = TypeVar("_Item")
_COMMON, _LESS_COMMON = 0.05, 0.025  # shares of an article's readers


class Example(NamedTuple):
    doc_id: str
    history: Sequence[str]  # articles, oldest first
    target: str = ""  # none for a query


def pseudo_history(histories: Sequence[Sequence[str]]) -> list[str]:
    """The articles that are common among the histories of one article's readers.

    The most common come last, since a recommender reads only the end of a long history.
    """
    readers = len(histories)
    counts = Counter(doc_id for history in histories for doc_id in dict.fromkeys(history))
    common = [doc_id for doc_id, count in counts.items() if count > _COMMON * readers]
    if len(common) < readers:
        common = [doc_id for doc_id, count in counts.items() if count > _LESS_COMMON * readers]
    return sorted(common, key=counts.__getitem__)


def general_examples(
    study: Study, *, shared: bool, most: int | None, validation: bool = False
) -> list[Example]:
    """At most `most` general targets of opened articles, with what their readers had opened before.

    With `shared` that is one pseudo history for a target. Otherwise there is an example for each reader.
    """
    readers = _readers(study, validation=validation)
    targets = [each for each in study.general_targets(validation=validation) if each[0] in readers]

    def before(doc_id: str, clicks: list[str]) -> list[str]:
        return clicks[: clicks.index(doc_id)]

    if shared:
        return [
            Example(doc_id, pseudo_history([before(doc_id, each) for each in readers[doc_id]]), target)
            for doc_id, target in some(targets, most, seed=study.settings.seed)
        ]
    # A large log has too many rows to list, so they are drawn by number.
    starts = np.cumsum([0, *(len(readers[doc_id]) for doc_id, _ in targets)])
    examples = []
    for row in some(range(starts[-1]), most, seed=study.settings.seed):
        index = starts.searchsorted(row, side="right") - 1
        doc_id, target = targets[index]
        examples.append(Example(doc_id, before(doc_id, readers[doc_id][row - starts[index]]), target))
    return examples


def written_examples(events: Sequence[Event], held_out: Set[str]) -> list[Example]:
    """A reader's own summaries, each with the other articles that they had opened by then."""
    known = [event for event in events if event.doc_id not in held_out]
    return [
        Example(event.doc_id, [each for each in opened(known[:index]) if each != event.doc_id], event.summary)
        for index, event in enumerate(known)
        if event.is_target and event.summary and not event.surrogate
    ]


def some(items: Sequence[_Item], most: int | None, *, seed: int) -> list[_Item]:
    """A seeded sample, in order. `fit` would take one too, but only after every item had been drafted."""
    if most is None or len(items) <= most:
        return list(items)
    chosen = np.random.default_rng(derive_seed(seed, "gtp/sample")).choice(len(items), most, replace=False)
    return [items[index] for index in sorted(chosen.tolist())]


def _readers(study: Study, *, validation: bool) -> Mapping[str, list[list[str]]]:
    """For each article, the clicks of each reader who opened it."""

    def clicks_of(events: Iterable[Event]) -> list[str]:
        return opened([event for event in events if event.doc_id not in study.held_out])

    readers = defaultdict(list)
    if validation:
        for query in study.validation:
            readers[query.doc_id].append([*clicks_of(query.history), query.doc_id])
    else:
        for clicks in (clicks_of(each.events) for each in study.training):
            for doc_id in dict.fromkeys(clicks):
                readers[doc_id].append(clicks)
    return readers
