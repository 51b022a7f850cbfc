import polars as pl
import pytest

from perducer_core.core import paths, tables
from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import DatasetSettings, VariantSettings
from perducer_core.core.task import Task
from perducer_core.graph.trajectory import Event, Trajectory, write_trajectories
from perducer_core.summarizers.variants.examples import Example, project_examples


@pytest.fixture
def examples(tmp_path, monkeypatch, params):
    """A project in which `asked` is a query's article, though its events are also some fold's training."""
    monkeypatch.chdir(tmp_path)
    titles = {"mill": "Mill shuts", "quay": "Quay costs 40 million", "asked": "Ferry stops"}
    rows = [(key, title, f"The {key} has shut.", "") for key, title in titles.items()]
    tables.write_table(pl.DataFrame(rows, tables.DOCUMENTS, orient="row"), paths.DOCUMENTS, tables.DOCUMENTS)
    query = pl.concat([tables.QUERIES.to_frame(), pl.DataFrame({"doc_id": ["asked"]})], how="diagonal")
    tables.write_table(query, paths.QUERIES, tables.QUERIES)
    events = (
        Event("summarize", "mill", "My mill is gone"),
        Event("summarize", "quay", "A surrogate", surrogate=True),
        Event("summarize", "asked", "A reference"),
    )
    write_trajectories([Trajectory(0, "ann", events)], paths.TRAJECTORIES)
    paths.PROMPTS.mkdir()

    def find(kind):
        settings = params.model_copy(update={"variants": VariantSettings(examples=kind)})
        return project_examples(settings, Task.of("logs", DatasetSettings()))

    return find


def test_a_data_sets_own_hold_no_query_no_surrogate_and_no_invented_number(examples):
    assert examples("titles") == [Example("Mill shuts", "The mill has shut.")]
    assert examples("summaries") == [Example("My mill is gone", "The mill has shut.")]


def test_a_file_is_read_as_any_table_is_and_its_faults_are_named(examples):
    (path := paths.PROMPTS / "ours.csv").write_text("Title;Body\nDam holds;<p>The dam held.</p>\n")
    assert examples("ours.csv") == [Example("Dam holds", "The dam held.")]
    path.write_text("title,body\nDam holds,The dam held.\nQuay shuts,?\n")
    with pytest.raises(PerDucerError, match=r"ours\.csv, line 3: an example needs a title and a body"):
        examples("ours.csv")
    with pytest.raises(PerDucerError, match="takes titles, summaries"):
        examples("title")
