"""Searches over tables of log probabilities, worked by hand."""

import pytest

from perducer_core.summarizers.beams import Search, beam_search

END, A, B, C = range(4)


def search(table, *, asked=None, **options):
    """A prefix that the table lacks can only end."""

    def offer(prefixes, count):
        if asked is not None:
            asked.extend(written for _, written in prefixes)
        rows = (table.get(written, {END: 0.0}) for _, written in prefixes)
        return [dict(sorted(row.items(), key=lambda item: -item[1])[:count]) for row in rows]

    [found] = beam_search(offer, 1, Search(**{"ends": [END], "max_tokens": 5, "beams": 1} | options))
    return found


@pytest.mark.parametrize(("beams", "expected"), [(1, (A, C, END)), (2, (B, C, END))])
def test_a_second_beam_finds_what_greed_misses(beams, expected):
    table = {(): {A: -0.5, B: -1.0}, (A,): {C: -2.0}, (B,): {C: -0.1}}
    assert search(table, beams=beams) == [expected]


@pytest.mark.parametrize(("penalty", "expected"), [(0, (A, END)), (1, (A, END)), (2, (B, C, END))])
def test_the_length_penalty_favours_long_texts(penalty, expected):
    """-1 / 2^p against -2 / 3^p."""
    table = {(): {A: -1.0, B: -2.0}, (B,): {C: 0.0}}
    assert search(table, beams=2, length_penalty=penalty) == [expected]


@pytest.mark.parametrize(
    ("diversity", "firsts"), [(0, [A, A, A, A]), (0.4, [A, A, B, A]), (1, [A, B, A, C]), (9, [A, B, C, A])]
)
def test_a_token_loses_the_penalty_for_each_earlier_group_that_took_it(diversity, firsts):
    """At 1, the groups see (-.2, -.8, -1.5), (-1.2, -.8, -1.5), (-1.2, -1.8, -1.5) and (-2.2, -1.8, -1.5)."""
    found = search({(): {A: -0.2, B: -0.8, C: -1.5}}, groups=4, diversity=diversity)
    assert [tokens[0] for tokens in found] == firsts


def test_only_the_same_step_counts_against_a_token():
    table = {(): {A: -0.1, B: -0.2}, (A,): {C: 0.0}, (B,): {A: -0.1, END: -0.2}}
    assert search(table, groups=2, diversity=1) == [(A, C, END), (B, A, END)]


def test_groups_that_agree_share_their_offers():
    asked = []
    search({(): {A: -0.1, B: -5.0}}, asked=asked, groups=3, diversity=1)
    assert asked == [(), (A,)]


def test_a_text_is_cut_off_at_the_limit():
    assert search({(): {A: 0.0}, (A,): {B: 0.0}}, max_tokens=2) == [(A, B)]
