from pathlib import Path

import pytest

from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import DatasetSettings
from perducer_core.datasets.load import read_dataset, refuse_heavy_losses

SAMPLE = Path(__file__).parents[2] / "data/raw/sample"


@pytest.fixture
def load(folder, write):
    def write_and_load(*, unknown=0, empty=0, **settings):
        write("documents.csv", [["doc_id", "body"], *([n, "Text" * (n < 4)] for n in range(4 + empty))])
        clicks = [[user, doc] for user in "abcd" for doc in (0, 1)] + [["a", "x"]] * unknown
        write("events.csv", [["user_id", "doc_id"], *clicks])
        dataset = DatasetSettings(**settings)
        corpus = read_dataset(folder, dataset)
        refuse_heavy_losses(corpus, dataset, folder)
        return corpus

    return write_and_load


def test_a_run_stops_only_past_the_share(load):
    assert load(unknown=2, empty=1).events.height == 8
    with pytest.raises(PerDucerError, match=r"3 of 11 events \(27.3%\).*event_on_unknown_document: 3"):
        load(unknown=3)
    with pytest.raises(PerDucerError, match=r"2 of 6 documents.*empty_body: 2.*`max_dropped_share`"):
        load(empty=2)
    assert load(unknown=3, max_dropped_share=0.3).events.height == 8
    with pytest.raises(PerDucerError, match="1 of 9 events"):
        load(unknown=1, max_dropped_share=0)


def test_a_cap_keeps_whole_readers_and_is_no_fault(load):
    one, three = (load(max_users=cap, unknown=2) for cap in (1, 3))
    assert (one.events.height, three.events.height) == (2, 6)
    assert set(one.events["user_id"]) < set(three.events["user_id"])
    assert one.dropped == {"event_on_unknown_document": 2, "beyond_max_users": 6}


def test_a_cap_leaves_no_partition_empty():
    whole, capped = (read_dataset(SAMPLE, DatasetSettings(max_users=cap)).events for cap in (None, 1))
    assert set(capped["partition"]) == set(whole["partition"]) == {"train", "valid", "test"}


@pytest.mark.parametrize("name", ["reddit", "personalsum", "squality"])
def test_the_public_data_sets_are_within_the_share(params, reference_data, name):
    folder, dataset = reference_data(f"data/{name}"), params.for_dataset(name)
    refuse_heavy_losses(read_dataset(folder, dataset), dataset, folder)
