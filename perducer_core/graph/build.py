"""From a corpus to the user-interaction graph: training trajectories, histories and held-out queries."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from tqdm import tqdm

from perducer_core.core import tables
from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import derive_seed
from perducer_core.core.settings import DatasetSettings, Settings
from perducer_core.core.tables import SLATES
from perducer_core.datasets.corpus import Corpus
from perducer_core.graph.crowd import past_impressions
from perducer_core.graph.documents import Document, by_id, near_copies
from perducer_core.graph.impressions import click_test, pens_click_test
from perducer_core.graph.splits import (
    Split,
    is_among,
    protocol_of,
    split_as_lamp,
    split_as_pens,
    split_by_document,
)
from perducer_core.graph.surrogates import add_surrogates, neutral_summary
from perducer_core.graph.trajectory import CLICK, SUMMARIZE, Trajectory, from_events
from perducer_core.text.words import stop_words

logger = logging.getLogger(__name__)

_MANY_QUERIES = 50_000  # over three times PENS's
_FITTED = 2000  # impressions, which are plenty for three weights


@dataclass(frozen=True)
class Graph:
    documents: pl.DataFrame  # only those that a trajectory, a query or the test on clicks touches
    training: list[Trajectory]
    histories: list[Trajectory]
    queries: pl.DataFrame
    near_copies: int = 0  # documents that have one
    impressions: pl.DataFrame = field(default_factory=SLATES.to_frame)  # `slates`, in a log of clicks
    slates: pl.DataFrame = field(default_factory=SLATES.to_frame)
    questions: pl.DataFrame = field(default_factory=tables.QUESTIONS.to_frame)
    past: pl.DataFrame = field(default_factory=tables.PAST_IMPRESSIONS.to_frame)  # of the training events


def build_graph(corpus: Corpus, dataset: DatasetSettings, settings: Settings) -> Graph:
    stop_words(dataset.language)  # An unknown language stops the run here, with its message.
    events = permute_readers(corpus.events, seed=settings.seed) if dataset.permute_readers else corpus.events
    protocol = protocol_of(corpus.format, dataset)
    copies = [] if protocol else near_copies(corpus.documents).rows()
    splits = protocol(events, dataset) if protocol else split_by_document(events, dataset, copies=copies)
    documents = by_id(corpus.documents)
    training, histories, asked = [], [], []
    of_clicks = False
    for fold, split in enumerate(splits):
        if dataset.withhold_summaries:
            split = _withhold_summaries(split)
        pool = from_events(split.training, fold=fold)
        if not (split.training["action"] == SUMMARIZE).any():
            of_clicks = True
            exclude = set(split.queries["doc_id"])
            pool = [
                add_surrogates(
                    each, documents, exclude=exclude, language=dataset.language, seed=settings.seed
                )
                for each in tqdm(pool, desc="surrogates", unit="reader", delay=2, mininterval=2)
            ]
        training += pool
        histories += from_events(split.history, fold=fold)
        asked.append(split.queries.with_columns(fold=fold))

    queries = _fill_references(pl.concat(asked).with_row_index("query_id"), documents, dataset.language)
    if queries.height > _MANY_QUERIES:
        logger.warning(
            "%d queries are held out, and later stages work on each. To finish sooner, give this data set "
            "`max_test_queries` under `datasets` in params.yaml.",
            queries.height,
        )
    graph = replace(_graph(corpus.documents, training, histories, queries), near_copies=len(dict(copies)))
    past = [past_impressions(each.training, fold=fold, most=_FITTED) for fold, each in enumerate(splits)]
    graph = replace(graph, past=pl.concat(past))
    if protocol is split_as_pens:
        return replace(graph, slates=pens_click_test(splits[0]))
    if protocol is split_as_lamp:
        return replace(graph, questions=corpus.questions.filter(pl.col("part") != "train"))
    slates = pl.concat(click_test(events, split, fold=fold) for fold, split in enumerate(splits))
    impressions = slates if of_clicks else graph.impressions
    used = corpus.documents.filter(is_among("doc_id", {*graph.documents["doc_id"], *impressions["doc_id"]}))
    return replace(graph, documents=used, impressions=impressions, slates=slates)


def crossed_settings(settings: Settings) -> dict[str, DatasetSettings]:
    """The settings of `dataset`, then of `test_dataset`. One model crosses domains, so neither has folds."""
    names = (settings.dataset, settings.test_dataset)
    crossed = {name: settings.for_dataset(name).model_copy(update={"folds": 1}) for name in names}
    source, target = (each.language for each in crossed.values())
    if source != target:
        raise PerDucerError(
            f"dataset is in {source!r} and test_dataset in {target!r}. Choose two data sets in one language."
        )
    return crossed


def cross_domains(source: Graph, target: Graph, *, prefix: str) -> Graph:
    """Train and validate on the source, and test on the target, each of one fold.

    The target's ids get `prefix`, to keep them apart.
    """
    histories = [
        Trajectory(0, prefix + each.user_id, tuple(e._replace(doc_id=prefix + e.doc_id) for e in each.events))
        for each in target.histories
    ]

    def crossed(own: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
        test = other.filter(split="test").with_columns(
            user_id=prefix + pl.col("user_id"), doc_id=prefix + pl.col("doc_id")
        )
        return pl.concat([own.filter(split="validation"), test])

    documents = pl.concat([source.documents, target.documents.with_columns(doc_id=prefix + pl.col("doc_id"))])
    queries = crossed(source.queries, target.queries).with_columns(query_id=pl.int_range(pl.len()))
    graph = _graph(documents, source.training, source.histories + histories, queries)
    return replace(graph, slates=crossed(source.slates, target.slates), past=source.past)


def count(corpus: Corpus, graph: Graph) -> dict[str, object]:
    """What was read, what was dropped and why, and how the rest was divided."""
    return {
        "format": corpus.format,
        "documents": corpus.documents.height,
        "users": corpus.events.lazy().select(pl.col("user_id").n_unique()).collect().item(),
        "events": dict(sorted(corpus.events.lazy().group_by("action").len().collect().iter_rows())),
        "dropped": corpus.dropped,
        "documents_with_a_near_copy": graph.near_copies,
        "training_trajectories": len(graph.training),
        "training_events": sum(len(trajectory.events) for trajectory in graph.training),
        "training_surrogates": sum(event.surrogate for each in graph.training for event in each.events),
        "queries": dict(sorted(graph.queries["split"].value_counts().iter_rows())),
        "surrogate_references": graph.queries["surrogate"].sum(),
    }


def permute_readers(events: pl.DataFrame, *, seed: int) -> pl.DataFrame:
    """A null control: each document's events go to its readers at random, so no history is personal."""
    draws = pl.Series(np.random.default_rng(derive_seed(seed, "permute")).random(events.height))
    dealt = events.with_columns(draw=draws).with_columns(pl.col("user_id").sort_by("draw").over("doc_id"))
    return dealt.sort("user_id", "time", "draw", nulls_last=True).drop("draw")


def _withhold_summaries(split: Split) -> Split:
    """The split as a log of clicks would give it, but for the test references."""
    action = pl.col("action").cast(pl.String).replace(SUMMARIZE, CLICK)
    as_clicks = {"action": action, "summary": pl.lit(None, pl.String)}
    return replace(
        split,
        training=split.training.with_columns(**as_clicks),
        history=split.history.with_columns(**as_clicks),
        queries=split.queries.with_columns(reference=pl.when(split="test").then("reference")),
    )


def _fill_references(queries: pl.DataFrame, documents: Mapping[str, Document], language: str) -> pl.DataFrame:
    """Give a neutral surrogate, marked as one, to each query that has no written reference.

    `surrogate_references` later replaces it, since that takes a model and this step needs none.
    """
    lacking = pl.col("reference").is_null()
    neutral = {
        doc_id: neutral_summary(documents[doc_id], language)
        for doc_id in queries.filter(lacking)["doc_id"].unique()
    }
    stand_in = pl.col("doc_id").replace_strict(neutral, default=None, return_dtype=pl.String)
    filled = queries.with_columns(pl.col("reference").fill_null(stand_in), surrogate=lacking)
    return filled.select(tables.QUERIES.names()).cast(tables.QUERIES)


def _graph(
    documents: pl.DataFrame, training: list[Trajectory], histories: list[Trajectory], queries: pl.DataFrame
) -> Graph:
    used = {event.doc_id for each in training + histories for event in each.events} | set(queries["doc_id"])
    return Graph(documents.filter(is_among("doc_id", used)), training, histories, queries)
