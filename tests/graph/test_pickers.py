from collections import Counter

import pytest

from perducer_core.graph.documents import Document
from perducer_core.graph.surrogates import Picker
from perducer_core.graph.trajectory import CLICK, SKIP, Event, Trajectory

pytestmark = pytest.mark.models

FOOTBALL = "The home team scored a late goal to win the cup final."
WEATHER = "Heavy rain and strong winds flooded the streets of the town."
BODIES = {
    "match": "The striker scored twice and the football team won the league match.",
    "storm": "A violent storm brought rain, wind and floods to the coast.",
    "both": f"{FOOTBALL} {WEATHER} Oh.",
    "short": "Too short. So is this.",
}
DOCUMENTS = {doc_id: Document("", body) for doc_id, body in BODIES.items()}
MATCH, STORM = Event(CLICK, "match"), Event(CLICK, "storm")
TRAINING = [Trajectory(0, "a", (MATCH, STORM))]


def picker(params, *, contrast):
    augment = params.augment.model_copy(update={"contrast": contrast, "decay": 2.0})
    settings = params.model_copy(update={"augment": augment})
    return Picker(DOCUMENTS, TRAINING, settings, language="en")


def test_equation_11_follows_the_most_recent_clicks(params):
    occasions = [("both", [MATCH, STORM]), ("both", [STORM, MATCH]), ("both", [MATCH, Event(SKIP, "storm")])]
    assert picker(params, contrast=False).pick(occasions) == [WEATHER, FOOTBALL, FOOTBALL]


@pytest.mark.parametrize(
    ("history", "favourite"),
    [([MATCH], FOOTBALL), ([STORM], WEATHER), ([MATCH, STORM, Event(SKIP, "storm")], FOOTBALL)],
)
def test_a_contrast_mostly_draws_what_sets_the_reader_apart(params, history, favourite):
    # Two sentences lie two standard deviations apart, so the odds are e squared, or 88 in 100.
    drawn = Counter(picker(params, contrast=True).pick(("both", history * times) for times in range(1, 101)))
    assert 78 <= drawn[favourite] <= 97


@pytest.mark.parametrize("contrast", [True, False])
def test_there_is_no_pick_without_a_click_or_a_long_enough_sentence(params, contrast):
    occasions = [("both", []), ("both", [Event(SKIP, "match")]), ("short", [MATCH]), ("storm", [MATCH])]
    assert picker(params, contrast=contrast).pick(occasions) == [None, None, None, BODIES["storm"]]
