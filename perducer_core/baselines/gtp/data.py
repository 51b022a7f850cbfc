"""What the customizer learns from: self-boosted drafts, PENS-SH (section 4.3), and readers' own summaries.

The paper's few-shot protocols (section 5.1) split its test users' headlines anew. Here the queries are the
project's own, so the examples are readers' summaries of articles that the model is not tested on.
"""

import math
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self, TypeVar

import numpy as np

from perducer_core.baselines.fitting import sample_of
from perducer_core.baselines.fold import FoldData, opened
from perducer_core.baselines.gtp.settings import Sampling
from perducer_core.core.hashing import derive_seed
from perducer_core.graph.queries import Query
from perducer_core.graph.trajectory import Event
from perducer_core.text.sentences import sentences
from perducer_core.text.words import cased_words

_Item = TypeVar("_Item")
_SENTENCES = 3  # that support a draft, in self-boosting
_COMMON, _LESS_COMMON = 0.05, 0.025  # shares of an article's readers, in PENS-SH
_TRAINING_SUMMARIES, _TRAINING_READERS = 80 / 100, 40 / 53  # as the few-shot protocols split them


class Example(NamedTuple):
    doc_id: str
    history: Sequence[str]  # articles, oldest first
    target: str = ""  # none for a query

    @classmethod
    def of(cls, query: Query) -> Self:
        return cls(query.doc_id, opened(query.history))


def boosted(draft: str, body: str, *, language: str) -> str:
    """Each sentence scores its share of the draft's words plus its share of the draft's word pairs.

    As in the authors' code, sentences are scored one by one and case matters. Unlike there, letters
    outside ASCII are kept. The earlier sentence wins a tie.
    """
    wanted, found = _ngrams(draft), sentences(body, language)
    scores = [
        sum(
            len(own & of_draft) / len(of_draft)
            for own, of_draft in zip(each, wanted, strict=True)
            if of_draft
        )
        for each in map(_ngrams, found)
    ]
    best = sorted(range(len(found)), key=lambda index: -scores[index])[:_SENTENCES]
    return " ".join([draft, *(found[index] for index in sorted(best))]).strip()


def _ngrams(text: str) -> tuple[set[object], set[object]]:
    words = cased_words(text)
    return set(words), set(pairwise(words))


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
    fold_data: FoldData, *, shared: bool, most: int | None, validation: bool = False
) -> list[Example]:
    """At most `most` general targets of opened articles, with what their readers had opened before.

    With `shared` that is one pseudo history for a target. Otherwise there is an example for each reader.
    """
    readers = _readers(fold_data, validation=validation)
    targets = [each for each in fold_data.general_targets(validation=validation) if each[0] in readers]

    def before(doc_id: str, clicks: list[str]) -> list[str]:
        return clicks[: clicks.index(doc_id)]

    if shared:
        return [
            Example(doc_id, pseudo_history([before(doc_id, each) for each in readers[doc_id]]), target)
            for doc_id, target in some(targets, most, seed=fold_data.settings.seed)
        ]
    # A large log has too many rows to list, so they are drawn by number.
    starts = np.cumsum([0, *(len(readers[doc_id]) for doc_id, _ in targets)])
    examples = []
    for row in some(range(starts[-1]), most, seed=fold_data.settings.seed):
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


def some(items: Sequence[_Item], most: int | None, *, seed: int) -> Sequence[_Item]:
    """`fit` would take a sample too, but only after every item had been drafted."""
    return sample_of(items, most, np.random.default_rng(derive_seed(seed, "gtp/sample")))


def _readers(fold_data: FoldData, *, validation: bool) -> Mapping[str, list[list[str]]]:
    """For each article, the clicks of each reader who opened it."""

    def clicks_of(events: Iterable[Event]) -> list[str]:
        return opened([event for event in events if event.doc_id not in fold_data.held_out])

    readers = defaultdict(list)
    if validation:
        for query in fold_data.validation:
            readers[query.doc_id].append([*clicks_of(query.history), query.doc_id])
    else:
        for clicks in (clicks_of(each.events) for each in fold_data.training):
            for doc_id in dict.fromkeys(clicks):
                readers[doc_id].append(clicks)
    return readers


@dataclass(frozen=True)
class Sampler:
    sampling: Sampling
    embed: Callable[[Sequence[str]], np.ndarray]  # unit vectors
    drafts: Callable[[Sequence[str]], list[str]]  # by doc_id

    def split(
        self, examples: Sequence[Example], count: int, *, seed: int
    ) -> tuple[list[Example], list[Example]]:
        """`count` of the examples, and the rest."""
        if count >= len(examples):
            return list(examples), []
        chosen = set(self._choose(examples, count, seed).tolist())
        return (
            [each for index, each in enumerate(examples) if index in chosen],
            [each for index, each in enumerate(examples) if index not in chosen],
        )

    def _choose(self, examples: Sequence[Example], count: int, seed: int) -> np.ndarray:
        if self.sampling == "random":
            return np.random.default_rng(seed).choice(len(examples), count, replace=False)
        written = self.embed([each.target for each in examples])
        if self.sampling == "diversity":
            return _nearest_to_centres(written, count, seed)
        drafts = self.embed(self.drafts([each.doc_id for each in examples]))
        return np.argsort(-(written * drafts).sum(axis=1), kind="stable")[:count]


def _nearest_to_centres(vectors: np.ndarray, count: int, seed: int) -> np.ndarray:
    """A different vector for each centre that k-means++ finds."""
    from scipy.optimize import linear_sum_assignment
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Repeated summaries make centres coincide.
        distances = KMeans(count, n_init=1, random_state=seed % 2**32).fit_transform(vectors)
    return linear_sum_assignment(distances)[0]


class Lesson(NamedTuple):
    """One fine-tuning of the pre-trained customizer. Without training examples it writes as it is."""

    training: list[Example]
    validation: list[Example]
    queries: list[Query]


Written = dict[str, list[Example]]
"""By reader, for those who have written any."""


def own_summaries(fold_data: FoldData) -> Written:
    """What each reader had written before the first of their queries.

    Under PENS's protocol nearly all of that is on some other reader's query. It may be learnt all the same,
    as a reader's model answers for nobody else. A document split leaves no such summary in a history.
    """
    written = {}
    for reader, queries in _by_reader(fold_data.queries).items():
        history = min((query.history for query in queries), key=len)
        summarized = {event.doc_id for event in history if event.summary}
        barred = (fold_data.held_out - summarized) | {query.doc_id for query in queries}
        if examples := written_examples(history, barred):
            written[reader] = examples
    return written


def pooled_summaries(fold_data: FoldData) -> Written:
    """The training readers'. Under PENS's protocol those only click, and summaries are in test histories."""
    training = _written(fold_data, ((each.user_id, each.events) for each in fold_data.training))
    return training or _written(fold_data, fold_data.histories.items())


def intra_user(fold_data: FoldData, written: Written, sampler: Sampler, *, shots: int) -> list[Lesson]:
    """A model for each reader. The summaries that are not chosen validate it."""
    readers = _by_reader(fold_data.queries)
    lessons = [
        Lesson(*_split(fold_data, reader, examples, sampler, shots, _TRAINING_SUMMARIES), readers.pop(reader))
        for reader, examples in written.items()
    ]
    untaught = [query for queries in readers.values() for query in queries]
    return [*lessons, Lesson([], [], untaught)] if untaught else lessons


def inter_user(
    fold_data: FoldData, written: Written, sampler: Sampler, *, shots: int, groups: int
) -> list[Lesson]:
    """A model for each group of readers, trained on some readers outside it and validated on the rest."""
    readers = sorted(written, key=lambda reader: derive_seed(fold_data.settings.seed, "gtp/group", reader))
    group_of = {reader: index % groups for index, reader in enumerate(readers)}
    lessons = []
    for group in range(groups):
        # No model has seen a reader who wrote nothing, so the first serves them.
        if queries := [query for query in fold_data.queries if group_of.get(query.user_id, 0) == group]:
            others = [reader for reader in readers if group_of[reader] != group]
            count = round(_TRAINING_READERS * len(others))
            chosen = (
                _split(fold_data, each, written[each], sampler, shots, 1.0)[0] for each in others[:count]
            )
            validation = [example for reader in others[count:] for example in written[reader]]
            lessons.append(Lesson([example for each in chosen for example in each], validation, queries))
    return lessons


def _split(
    fold_data: FoldData, reader: str, examples: Sequence[Example], sampler: Sampler, shots: int, share: float
) -> tuple[list[Example], list[Example]]:
    count = min(shots, math.ceil(share * len(examples)))
    return sampler.split(examples, count, seed=derive_seed(fold_data.settings.seed, "gtp/shots", reader))


def _by_reader(queries: Iterable[Query]) -> dict[str, list[Query]]:
    readers = defaultdict(list)
    for query in queries:
        readers[query.user_id].append(query)
    return dict(readers)


def _written(fold_data: FoldData, readers: Iterable[tuple[str, Sequence[Event]]]) -> Written:
    found = ((reader, written_examples(events, fold_data.held_out)) for reader, events in readers)
    return {reader: examples for reader, examples in found if examples}
