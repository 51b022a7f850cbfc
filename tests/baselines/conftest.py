from pathlib import Path

import polars as pl
import pytest

from perducer_core.baselines.fold import split_into_folds
from perducer_core.core.settings import DatasetSettings, load_settings
from perducer_core.core.tables import SLATES
from perducer_core.core.task import Task
from perducer_core.datasets.load import read_dataset
from perducer_core.graph.build import build_graph
from perducer_core.graph.documents import by_id

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def fold_data():
    """A few of the sample's readers and queries. Vary it with `dataclasses.replace`."""
    settings = load_settings(ROOT / "params.yaml")
    dataset = DatasetSettings(
        split="document", max_test_queries=8, max_validation_queries=8, max_training_users=6
    )
    corpus = read_dataset(ROOT / "data/raw/sample", dataset)
    graph = build_graph(corpus, dataset, settings)
    [found] = split_into_folds(
        settings,
        Task.of(corpus.format, dataset),
        by_id(graph.documents),
        training=graph.training,
        histories=graph.histories,
        queries=graph.queries,
        slates=graph.slates,
    )
    return found


@pytest.fixture(scope="session")
def slates(fold_data):
    """A test on clicks for two readers. `fold_data` has too few test articles to give one."""
    rows = [
        (0, "test", user_id, doc_id, outcome, None, None, 5)
        for user_id in sorted(fold_data.histories)[:2]
        for doc_id, outcome in zip(sorted(fold_data.held_out), ("click", "unopened"), strict=False)
    ]
    return pl.DataFrame(rows, SLATES, orient="row")
