import pytest

from perducer_core.summarizers.highlights import choose_highlight
from perducer_core.text.passages import Picked

LEAD = "The Harwick mill will close in May."
JOBS, OTTERS = (
    "Some 120 workers at the mill lose their jobs.",
    "Otters have lived in the mill pond for years.",
)
OTHERS = ["one", "two", "three", "four", "five"]


@pytest.mark.parametrize(
    ("cues", "generic", "expected"),
    [
        (["otter", "jobs"], [], (OTTERS, "otter")),
        (["otter", "jobs", "workers"], [], (JOBS, "jobs")),  # 0.63 + 0.5 against 1
        (["workers", "mill pond"], ["workers"], (OTTERS, "mill pond")),
        (["otters", "jobs"], ["otters", "jobs"], (None, None)),  # a new reader
        (["jobs", "otters"], ["otters", "jobs"], (None, None)),  # 1 - 0.63 is not clear
        ([*OTHERS, "otters"], [], (None, None)),
        (["mill", "harwick"], [], (None, None)),  # The lead has told of those.
        (["sea otters"], [], (None, None)),
        ([], [], (None, None)),
    ],
)
def test_a_passage_needs_a_high_cue_of_this_readers_own(cues, generic, expected):
    picked = Picked(LEAD, [JOBS, OTTERS])
    found = choose_highlight(picked, cues, title="Mill to close", generic=generic, language="en")
    assert found == (LEAD, *expected)
