"""The few-shot protocols (section 5.1): which summaries each model is tuned on, and whom it writes for.

The paper splits its test users' headlines anew. Here the queries are the project's own, so the examples are
readers' summaries of articles that the model is not tested on.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from perducer_core.baselines.gtp.examples import Example, written_examples
from perducer_core.baselines.gtp.sampling import Sampler
from perducer_core.baselines.study import Study
from perducer_core.graph.queries import Query
from perducer_core.graph.trajectory import Event
from perducer_core.seeds import derive_seed

_TRAINING_SUMMARIES = 80 / 100  # of a reader's
_TRAINING_READERS = 40 / 53


class Lesson(NamedTuple):
    """One fine-tuning of the pre-trained customizer. Without training examples it writes as it is."""

    training: list[Example]
    validation: list[Example]
    queries: list[Query]


Written = dict[str, list[Example]]
"""By reader, for those who have written any."""


def own_summaries(study: Study) -> Written:
    """What each reader had written before the first of their queries.

    Under PENS's protocol nearly all of that is on some other reader's query. It may be learnt all the same,
    as a reader's model answers for nobody else. A document split leaves no such summary in a history.
    """
    written = {}
    for reader, queries in _by_reader(study.queries).items():
        history = min((query.history for query in queries), key=len)
        summarized = {event.doc_id for event in history if event.summary}
        barred = (study.held_out - summarized) | {query.doc_id for query in queries}
        if examples := written_examples(history, barred):
            written[reader] = examples
    return written


def pooled_summaries(study: Study) -> Written:
    """The training readers'. Under PENS's protocol those only click, and summaries are in test histories."""
    training = _written(study, ((each.user_id, each.events) for each in study.training))
    return training or _written(study, study.histories.items())


def intra_user(study: Study, written: Written, sampler: Sampler, *, shots: int) -> list[Lesson]:
    """A model for each reader. The summaries that are not chosen validate it."""
    readers = _by_reader(study.queries)
    lessons = [
        Lesson(*_split(study, reader, examples, sampler, shots, _TRAINING_SUMMARIES), readers.pop(reader))
        for reader, examples in written.items()
    ]
    untaught = [query for queries in readers.values() for query in queries]
    return [*lessons, Lesson([], [], untaught)] if untaught else lessons


def inter_user(study: Study, written: Written, sampler: Sampler, *, shots: int, groups: int) -> list[Lesson]:
    """A model for each group of readers, trained on some readers outside it and validated on the rest."""
    readers = sorted(written, key=lambda reader: derive_seed(study.settings.seed, "gtp/group", reader))
    group_of = {reader: index % groups for index, reader in enumerate(readers)}
    lessons = []
    for group in range(groups):
        # No model has seen a reader who wrote nothing, so the first serves them.
        if queries := [query for query in study.queries if group_of.get(query.user_id, 0) == group]:
            others = [reader for reader in readers if group_of[reader] != group]
            count = round(_TRAINING_READERS * len(others))
            chosen = (_split(study, each, written[each], sampler, shots, 1.0)[0] for each in others[:count])
            validation = [example for reader in others[count:] for example in written[reader]]
            lessons.append(Lesson([example for each in chosen for example in each], validation, queries))
    return lessons


def _split(
    study: Study, reader: str, examples: Sequence[Example], sampler: Sampler, shots: int, share: float
) -> tuple[list[Example], list[Example]]:
    count = min(shots, math.ceil(share * len(examples)))
    return sampler.split(examples, count, seed=derive_seed(study.settings.seed, "gtp/shots", reader))


def _by_reader(queries: Iterable[Query]) -> dict[str, list[Query]]:
    readers = defaultdict(list)
    for query in queries:
        readers[query.user_id].append(query)
    return dict(readers)


def _written(study: Study, readers: Iterable[tuple[str, Sequence[Event]]]) -> Written:
    found = ((reader, written_examples(events, study.held_out)) for reader, events in readers)
    return {reader: examples for reader, examples in found if examples}
