import math

import pytest

from perducer_core.summarizers.variants.choose import (
    EDITOR,
    LEAD,
    MAIN,
    Variant,
    candidates,
    choose,
    coverage,
    cue_weights,
)

OPENING = "The mill will close."
WRITTEN = [
    Variant("Mill to explode", MAIN, OPENING, "unsupported: why"),
    Variant("Mill to close", MAIN, OPENING),
    Variant("Otters move into mill pond", "otters", "Rare otters moved into its pond."),
    Variant("Mill workers lose jobs", "workers", "Workers lose their jobs."),
    Variant(OPENING, LEAD, OPENING),
]
FAILED = [WRITTEN[0], WRITTEN[-1]]


def shown(cues, written=WRITTEN, *, title="Last days of the mill", own=(), limit=90):
    return choose(
        candidates(written, title=title, own=[Variant(each, EDITOR) for each in own], limit=limit),
        cues,
        language="en",
    )


def test_coverage_worked_by_hand():
    """The first cue is half in the headline and half in the evidence; the third is in the headline."""
    found = coverage(WRITTEN[2], cue_weights(("rare otter", "ferry", "pond"), "en"), language="en")
    assert found == pytest.approx((0.5 + 1) / 2 + 1 / math.log2(4))


def test_without_a_clear_reason_the_title_wins_or_else_the_main_headline():
    assert shown([]) == shown(["mill"]) == ("Last days of the mill", None)
    assert shown([], title="") == shown(["mill"], title="") == ("Mill to close", None)


def test_readers_get_the_angle_of_their_cues():
    assert shown(["otters", "mill", "pond", "jobs"]).headline == "Otters move into mill pond"
    assert shown(["jobs", "mill", "workers", "pond"]).headline == "Mill workers lose jobs"


def test_cues_past_the_tenth_count():
    cues = [*(f"absent{letter}" for letter in "abcdefghij"), "otters", "pond", "rare otters", "mill pond"]
    assert shown(cues[:10]).headline == "Last days of the mill"
    assert shown(cues).headline == "Otters move into mill pond"


def test_a_rejected_variant_is_never_shown():
    assert shown(["explode"]).headline == "Last days of the mill"
    assert shown(["explode"], FAILED) == ("Last days of the mill", "unsupported: why")
    assert shown(["explode"], FAILED, title="") == (OPENING, "unsupported: why")


def test_an_editors_own_variant_is_a_candidate_if_it_fits():
    own = ["Heritage trust mourns waterwheel"]
    assert shown(["waterwheel"], own=own) == ("Heritage trust mourns waterwheel", None)
    assert shown(["waterwheel"], own=own, limit=30).headline == "Last days of the mill"


def test_a_title_that_is_too_long_is_still_the_default_and_is_not_cut():
    assert shown([], limit=15) == ("Last days of the mill", None)
    assert shown([], FAILED, limit=15) == ("Last days of the mill", "unsupported: why")


def test_cues_that_every_reader_has_are_no_reason_to_leave_the_title():
    offered = candidates([Variant("Rare otters swim in pond", "otters")], title="Mill to close", limit=90)
    shown = [
        choose(offered, cues, generic=["mill", "otters"], language="en").headline
        for cues in (["mill", "otters"], ["otters", "mill"])
    ]
    assert shown == ["Mill to close", "Rare otters swim in pond"]


def test_a_side_story_cannot_win_by_lacking_what_this_reader_cares_less_for():
    """Both have "voted". The title also has "double olympic", which only a new reader is given."""
    lead = "Double Olympic champion Ada Holt was voted athlete of the year."
    side = Variant("Jumper Ols voted man of the year", "jumper", "Jumper Ols was voted male athlete.")
    offered = candidates([side, Variant(lead, LEAD, lead)], title="Holt honoured", limit=90)

    def shown(*cues):
        return choose(offered, cues, generic=["double olympic", "holt"], language="en").headline

    assert shown("votes", "holt") == "Holt honoured"
    assert shown("votes", "jumper") == side.headline
