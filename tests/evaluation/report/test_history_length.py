import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from perducer_core.evaluation.report.rows import by_history


def scores(lengths, gains=None):
    """PerDucer's ROUGE-L is a sixteenth of the length; generic's is 1/4, and its rows come in reverse."""
    gain = pl.Series(gains or [None] * len(lengths), dtype=pl.Float64)
    base = pl.DataFrame({"query_id": range(len(lengths)), "history_length": lengths, "gain": gain})
    return pl.concat(
        [
            base.with_columns(system=pl.lit("perducer"), rouge_l=pl.col("history_length") / 16),
            base.reverse().with_columns(system=pl.lit("generic"), rouge_l=0.25, gain=pl.col("gain") * 0),
            base.with_columns(system=pl.lit("oracle"), rouge_l=1.0),
        ]
    )


def test_means_by_hand():
    table = by_history(scores([0, 0, 0, 0, 0, 0, 2, 6, 8, 16], [None] * 6 + [0.5, None, 0.25, 0.75]))
    assert table.rows() == [
        (0, 0, 0, 6, 0, 0.25, 0, None, None),
        (4, 2, 6, 2, 0.25, 0.25, 1, 0.5, 0),
        (12, 8, 16, 2, 0.75, 0.25, 2, 0.5, 0),
    ]


def test_distinct_lengths_fill_five_equal_bins():
    assert by_history(scores(list(range(15))))["queries"].to_list() == [3] * 5


@pytest.mark.slow
@given(st.lists(st.integers(0, 12), min_size=1, max_size=40))
def test_bins_hold_every_query_and_never_overlap(lengths):
    table = by_history(scores(lengths))
    assert table.height <= 5 and table["queries"].sum() == len(lengths)
    assert (table["shortest"][1:] > table["longest"][:-1]).all()
