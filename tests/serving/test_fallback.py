from dataclasses import replace

import pytest

from perducer_core.serving.fallback import vet
from perducer_core.summarizers.base import Decoding, Request

HEADLINE = Decoding("headline", 6, 25, 0.0, 1.0, 0.0, 0, "en")
OTTERS = "Rare otters swim in the pond."
REQUEST = Request("Harwick mill\nto close", f"The mill will close with 120 jobs lost. {OTTERS}", ("otters",))


def test_a_summary_that_the_title_and_body_vouch_for_stands():
    assert vet("120 jobs go in Harwick", REQUEST, HEADLINE) == (["otters"], "120 jobs go in Harwick", None)


@pytest.mark.parametrize(
    ("written", "reason"),
    [("130 jobs go in Oslo", "unfaithful: the article lacks Oslo, 130"), ("", "empty"), (" ... ", "empty")],
)
def test_a_failed_summary_gives_way_to_the_title_or_else_to_the_cued_sentence(written, reason):
    assert vet(written, REQUEST, HEADLINE) == (["otters"], "Harwick mill to close", reason)
    assert vet(written, replace(REQUEST, title=""), HEADLINE) == (["otters"], OTTERS, reason)
    assert vet(written, REQUEST, replace(HEADLINE, style="paragraph")) == (["otters"], OTTERS, reason)
