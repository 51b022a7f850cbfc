import pytest

from perducer_core.core.settings import DatasetSettings
from perducer_core.core.task import Task
from perducer_core.summarizers.base import Request
from perducer_core.summarizers.highlights import choose_highlight
from perducer_core.summarizers.load import decoding_of, open_summarizer
from perducer_core.text.embedder import make_embedder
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


@pytest.mark.models
def test_as_a_summarizer_it_gives_the_highlight_or_the_lead_and_reads_no_hidden_title(params):
    lead = "The Harwick paper mill will close in May after 140 years, its owner announced on Monday."
    jobs = "Some 120 workers at the Harwick mill will lose their jobs, and their union wants talks on pay."
    requests = [
        Request("Harwick paper mill to close, says union", f"{lead}\n\n{jobs}", cues)
        for cues in (("union",), ())
    ]

    def written(title):
        decoding = decoding_of(params, Task.of("pens", DatasetSettings(), title=title))
        embedder = make_embedder(params, language="en")
        return open_summarizer(params.summarizers["highlights"], decoding, embedder=embedder).summarize(
            requests
        )

    assert (written("hidden"), written("visible")) == ([jobs, lead], [lead, lead])
