"""Stand-in summaries for logs that hold only clicks and skips."""

import random
from collections.abc import Container, Mapping

from perducer_core.graph.documents import Document
from perducer_core.graph.trajectory import CLICK, SUMMARIZE, Event, Trajectory
from perducer_core.seeds import derive_seed
from perducer_core.text.sentences import sentences

SUMMARIES_PER_TRAJECTORY = 15  # the paper's mean on PENS (table 8)
MAX_SHARE_OF_CLICKS = 0.5  # so that a short trajectory keeps some clicks as context


def neutral_summary(document: Document, language: str) -> str:
    """The editor's headline, or the lead sentence if there is none."""
    return document.title or sentences(document.body, language)[0]


def add_surrogates(
    trajectory: Trajectory,
    documents: Mapping[str, Document],
    *,
    exclude: Container[str],
    language: str,
    seed: int,
) -> Trajectory:
    """Turn some clicks into summarize steps with a neutral summary, which perturbation then personalizes."""
    rng = random.Random(derive_seed(seed, "surrogates", trajectory.user_id))
    clicks = sum(event.action == CLICK for event in trajectory.events)
    chance = min(MAX_SHARE_OF_CLICKS, SUMMARIES_PER_TRAJECTORY / max(clicks, 1))
    events, summarized = [], set()
    for event in trajectory.events:
        eligible = event.action == CLICK and event.doc_id not in exclude and event.doc_id not in summarized
        if eligible and rng.random() < chance:
            summary = neutral_summary(documents[event.doc_id], language)
            event = Event(SUMMARIZE, event.doc_id, summary, surrogate=True)
            summarized.add(event.doc_id)
        events.append(event)
    return trajectory.with_events(events)
