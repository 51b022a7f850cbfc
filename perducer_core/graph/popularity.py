"""What readers open, whoever they are."""

from collections.abc import Sequence

from perducer_core.graph.trajectory import SKIP, Trajectory

_READERS = 200
_SAMPLE = 2000


def opened_sample(pool: Sequence[Trajectory]) -> list[str]:
    """The documents of an even sample of clicks and summaries, so a popular one comes up more often."""
    opened = [
        event.doc_id
        for trajectory in pool[:: 1 + len(pool) // _READERS]
        for event in trajectory.events
        if event.action != SKIP and not event.spliced
    ]
    return opened[:: 1 + len(opened) // _SAMPLE]
