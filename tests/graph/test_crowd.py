from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from perducer_core.graph.crowd import past_impressions, popularity


def log(*rows):
    """Each row is a reader, an article, an action, and minutes since midnight."""
    timed = [(*row[:3], datetime(2024, 5, 6) + timedelta(minutes=row[3])) for row in rows]
    return pl.DataFrame(timed, ["user_id", "doc_id", "action", "time"], orient="row")


def test_an_impression_knows_only_what_came_before_it():
    events = log(
        ("ann", "a", "click", 0),  # a visit with no skip: it is history, and gives the article its age
        ("bob", "a", "skip", 60),
        ("bob", "b", "click", 62),
        ("cy", "a", "skip", 400),  # in the next period
        ("ann", "a", "skip", 420),
        ("ann", "b", "skip", 420),
        ("ann", "b", "click", 425),  # She went back to it.
        ("di", "b", "click", 420),  # At the same moment, so it is not yet known.
        ("di", "c", "skip", 420),
        ("ann", "c", "click", 900),
    )
    bob, ann, di = past_impressions(events).iter_rows(named=True)
    assert (bob["shown"], bob["clicked"], bob["history"], bob["age"]) == ([0, 0], [0, 0], [], [3600, -120])
    fading = 0.5**0.25
    assert (ann["doc_id"], ann["opened"], ann["history"]) == (["a", "b"], [False, True], ["a"])
    assert ann["shown"] == pytest.approx([1 + fading, fading]) and ann["clicked"] == pytest.approx(
        [0, fading]
    )
    assert di["clicked"] == pytest.approx([fading, 0])
    assert past_impressions(events, most=1)["doc_id"].to_list() == [["b", "c"]]


def test_a_click_on_a_return_visit_is_not_set_against_newer_articles():
    events = log(("ann", "old", "skip", 0), ("ann", "old", "click", 600), ("ann", "new", "skip", 600))
    assert [past_impressions(events, repeats=each).height for each in (False, True)] == [0, 1]


def test_a_log_with_no_skips_or_no_times_has_no_impressions():
    events = log(("ann", "a", "click", 0), ("ann", "b", "skip", 0))
    assert past_impressions(events).height == 1
    for each in (events.head(1), events.tail(1), events.with_columns(time=pl.lit(None, pl.Datetime))):
        assert past_impressions(each).is_empty()


def test_a_rate_counts_for_more_with_more_readers():
    few, many, unseen, poor = popularity(np.array([2, 200, 0, 378]), np.array([1, 50, 0, 8]))
    assert many > few > unseen == 0 > poor
    assert not popularity(np.array([0, 1, 10]), np.zeros(3)).any()
    assert many == pytest.approx(np.log((50 + 1) / 200 / 0.1))  # The usual rate is (59 + 1) / (580 + 20).
    assert (np.diff(popularity(clicks := np.array([0, 3, 300, 3000]), clicks)) > 0).all()
