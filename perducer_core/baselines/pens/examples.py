"""The (article, reader) pairs of the two training stages, and their way into tensors."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import torch
from torch import Tensor

from perducer_core.baselines.pens.article import Article, padded
from perducer_core.baselines.pens.settings import PensOptions
from perducer_core.baselines.recommenders.clicks import opened
from perducer_core.baselines.recommenders.recommender import Recommender
from perducer_core.baselines.recommenders.vocabulary import Vocabulary
from perducer_core.baselines.study import Study
from perducer_core.device import choose_device
from perducer_core.graph.trajectory import SKIP, Event
from perducer_core.seeds import digest

_REMEMBERED_ARTICLES = 4096


class Example(NamedTuple):
    doc_id: str
    summary: str | None = None
    events: tuple[Event, ...] | None = None  # the reader's; None stands for the average reader
    position: int | None = None  # how many of them came before, if not all


def visits(study: Study) -> Iterator[Example]:
    """Each time that a reader opened a training article, with the summary if they wrote one themselves."""
    for trajectory in study.training:
        for position, event in enumerate(trajectory.events):
            if event.action != SKIP:
                summary = None if event.surrogate else event.summary
                yield Example(event.doc_id, summary, trajectory.events, position)


def pretraining_examples(study: Study, *, own_summaries: bool) -> tuple[list[Example], list[Example]]:
    """For training and for validation: editors' headlines for the average reader, and readers' own."""
    own = [each for each in visits(study) if each.summary] if own_summaries else []
    held_out = [
        # These choose the epoch, so the test articles must leave the histories.
        Example(
            query.doc_id,
            study.validation_references[query.query_id],
            tuple(event for event in query.history if event.doc_id not in study.held_out),
        )
        for query in (study.validation if own else [])
    ]
    return _joined(study.general_targets(), own), _joined(study.general_targets(validation=True), held_out)


def _joined(general: Sequence[tuple[str, str]], own: list[Example]) -> list[Example]:
    """Without editors' headlines the general targets are the readers' own, which must not count twice."""
    written = {(each.doc_id, each.summary) for each in own}
    return [Example(*target) for target in general if target not in written] + own


class Corpus:
    """A study's articles and readers, as the network takes them."""

    def __init__(
        self, study: Study, options: PensOptions, vocabulary: Vocabulary, recommender: Recommender
    ) -> None:
        self.study, self.vocabulary, self.recommender = study, vocabulary, recommender
        self.max_tokens = (
            options.headline_tokens if study.task.style == "headline" else study.task.max_new_tokens
        )
        self.identity = digest(vocabulary.words, recommender.digest, options.body_tokens, self.max_tokens)
        self.article = lru_cache(_REMEMBERED_ARTICLES)(
            lambda doc_id: Article(study.source(doc_id), vocabulary, max_tokens=options.body_tokens)
        )

    def inputs(self, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
        """The bodies' ids, [batch, tokens], and the user vectors, [batch, user_width]."""
        users = self.recommender.user_vectors([_history(each) for each in examples])
        if any(average := [each.events is None for each in examples]):
            users = torch.where(torch.tensor(average)[:, None], self.readers.mean(0), users)
        return padded([self.article(each.doc_id).ids for each in examples]), users.to(choose_device())

    @cached_property
    def readers(self) -> Tensor:
        """The training readers' vectors, from all that they opened: [readers, user_width]."""
        return self.recommender.user_vectors([opened(each.events) for each in self.study.training])


def _history(example: Example) -> list[str]:
    """The click that led to a summary would show the article's title, which no query's history does."""
    earlier = opened((example.events or ())[: example.position])
    return [doc_id for doc_id in earlier if doc_id != example.doc_id]
