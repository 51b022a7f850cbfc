"""What a baseline may know of one fold, and what it gives back."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import polars as pl

from perducer_core.core import paths, tables
from perducer_core.core.hashing import digest
from perducer_core.core.settings import Settings
from perducer_core.core.task import Task
from perducer_core.graph.documents import Document, read_documents
from perducer_core.graph.queries import (
    Query,
    read_queries,
    references,
    with_histories,
    with_swapped_histories,
)
from perducer_core.graph.trajectory import SKIP, Event, Trajectory, only_clicks, read_trajectories
from perducer_core.summarizers.base import Reply


@dataclass(frozen=True)
class FoldData:
    """No test reference is in reach, and no training event is on a held-out article."""

    settings: Settings
    task: Task
    documents: Mapping[str, Document]  # A writer's input comes from `source`, which knows about the title.
    training: list[Trajectory]  # as logged, without augmentation
    held_out: frozenset[str]  # the articles of the validation and test queries
    validation: list[Query]
    validation_references: dict[int, str]
    queries: list[Query]  # those to write for
    histories: dict[str, tuple[Event, ...]]  # each reader's whole history, which `slates` index into
    slates: pl.DataFrame  # the clicks on held-out articles, and what they are ranked against
    swapped: Sequence[Query] = ()  # those whose article has no other reader, with another reader's history

    @property
    def training_events(self) -> Iterator[Event]:
        return (event for trajectory in self.training for event in trajectory.events)

    @cached_property
    def training_articles(self) -> list[str]:
        return sorted({event.doc_id for event in self.training_events})

    @property
    def own_summaries(self) -> set[tuple[str, str]]:
        """(doc_id, text) for what the training readers wrote themselves."""
        return {
            (each.doc_id, each.summary)
            for each in self.training_events
            if each.summary and not each.surrogate
        }

    @property
    def sentence_model(self) -> str:
        return self.settings.embedders.for_language(self.task.language)

    def source(self, doc_id: str) -> str:
        """The article as a writer may see it."""
        title, body, _ = self.documents[doc_id]
        return f"{title}\n{body}".strip() if self.task.sees_title else body

    def general_targets(self, *, validation: bool = False) -> list[tuple[str, str]]:
        """(doc_id, text) for a model that knows no reader: editors' titles, or else readers' summaries."""
        if validation:
            written = [(each.doc_id, self.validation_references[each.query_id]) for each in self.validation]
            articles = sorted(dict(written))
        else:
            written = [(event.doc_id, event.summary) for event in self.training_events if event.summary]
            articles = self.training_articles
        titled = [(doc_id, title) for doc_id in articles if (title := self.documents[doc_id].title)]
        titled = [(doc_id, title) for doc_id, title in titled if title != self.documents[doc_id].body]
        return titled if self.task.style == "headline" and titled else sorted(set(written))

    @cached_property
    def fingerprint(self) -> str:
        """Of all that may be trained or tuned on."""
        validation = [(each.doc_id, self.validation_references[each.query_id]) for each in self.validation]
        return digest(
            self.task.model_dump(),
            [digest(*each) for each in self.documents.items()],
            [digest(each.user_id, each.events) for each in self.training],
            [digest(each.user_id, each.history) for each in self.validation],
            validation,
            sorted(self.held_out),
        )


@dataclass(frozen=True)
class Predictions:
    """A baseline's replies, by query id."""

    replies: Mapping[int, Reply]
    cues: Mapping[int, Sequence[str]] = field(default_factory=dict)
    variants: Mapping[str, Mapping[int, Reply]] = field(default_factory=dict)  # rows named SYSTEM_VARIANT
    # `generic` has no history, `plain` no cues, and `swapped` answers `FoldData.swapped`.
    controls: Mapping[str, Mapping[int, Reply]] = field(default_factory=dict)
    figures: Mapping[str, float] = field(default_factory=dict)  # for metrics.json, such as a recommender's
    notes: Sequence[str] = ()  # what a reader of the results must know, each a sentence


def split_into_folds(
    settings: Settings,
    task: Task,
    documents: Mapping[str, Document],
    *,
    training: Sequence[Trajectory],
    histories: Sequence[Trajectory],
    queries: pl.DataFrame,
    slates: pl.DataFrame,
) -> Iterator[FoldData]:
    """One for each fold that has queries to write for. `queries` holds both splits."""
    clicks_only = settings.history == "clicks_only"
    for fold in sorted(queries.filter(split=settings.evaluate_on)["fold"].unique()):
        asked = queries.filter(fold=fold)
        held_out, validation = frozenset(asked["doc_id"]), asked.filter(split="validation")
        own = [each for each in histories if each.fold == fold]
        tested = asked.filter(split=settings.evaluate_on)
        blind = partial(without_own_article, documents=documents, clicks_only=clicks_only)
        yield FoldData(
            settings,
            task,
            documents,
            training=[
                each.with_events(event for event in each.events if event.doc_id not in held_out)
                for each in training
                if each.fold == fold
            ],
            held_out=held_out,
            validation=[without_own_article(query, documents) for query in with_histories(validation, own)],
            validation_references=references(validation),
            queries=list(map(blind, with_histories(tested, own))),
            histories={each.user_id: each.events for each in own},
            slates=slates.filter(fold=fold),
            swapped=list(map(blind, with_swapped_histories(tested, own))),
        )


def without_own_article(
    query: Query, documents: Mapping[str, Document], *, clicks_only: bool = False
) -> Query:
    """An earlier click on the query's own article, under any id, would show its title."""
    events = [
        event for event in query.history if not is_copy(documents[event.doc_id], documents[query.doc_id])
    ]
    return replace(query, history=tuple(only_clicks(events) if clicks_only else events))


def opened(events: Iterable[Event]) -> list[str]:
    """The articles that a reader clicked or summarized, oldest first."""
    return [event.doc_id for event in events if event.action != SKIP]


def is_copy(one: Document, other: Document) -> bool:
    return one.body == other.body or "" != one.title == other.title


def read_folds(settings: Settings) -> Iterator[FoldData]:
    return split_into_folds(
        settings,
        Task.read(paths.TASK),
        read_documents(),
        training=read_trajectories(paths.TRAJECTORIES),
        histories=read_trajectories(paths.HISTORIES),
        queries=pl.concat([read_queries("validation"), read_queries("test")]),
        slates=tables.read_table(paths.SLATES, tables.SLATES),
    )
