import pytest

from benchmarks.inspec import by_length, f1, read_abstracts
from perducer_core.core.errors import PerDucerError


def test_f1_worked_by_hand():
    rankings = [["solar panels", "roof", "ferry"], ["fog"]]
    golds = [["solar panel", "ferry", "grant"], ["fog", "harbour"]]
    precision, recall = 2 / 3, 2 / 5
    assert f1(rankings, golds, k=2) == pytest.approx(100 * 2 * precision * recall / (precision + recall))


@pytest.mark.parametrize("line", ["{", "[]", '{"body": "x"}', '{"body": "x", "keyphrases": "y"}'])
def test_a_bad_line_is_named(tmp_path, line):
    path = tmp_path / "abstracts.jsonl"
    path.write_text('{"body": "x", "keyphrases": ["y"]}\n\n' + line)
    with pytest.raises(PerDucerError, match="line 3"):
        read_abstracts(path)


@pytest.mark.models
def test_the_candidates_are_those_that_indexers_choose(reference_data):
    bodies, golds = zip(*read_abstracts(reference_data("data/inspec/test.jsonl"))[:100], strict=True)
    assert f1(by_length(bodies), golds, k=10) > 38
