"""The structure of a pool of trajectories (table 8)."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import fmean

from perducer_core.graph.documents import Document
from perducer_core.graph.trajectory import SUMMARIZE, Trajectory


def describe(pool: Sequence[Trajectory], documents: Mapping[str, Document]) -> dict[str, float]:
    """Means for a trajectory. A topic shift is a change of category between consecutive documents."""
    lengths = [sum(event.steps for event in trajectory.events) for trajectory in pool]
    topics = [[documents[event.doc_id].category for event in trajectory.events] for trajectory in pool]
    shifts = [fmean(a != b for a, b in pairwise(each)) for each in topics if len(each) > 1]
    figures = {
        "trajectories": len(pool),
        "documents": fmean(map(len, topics)),
        "summaries": fmean(sum(event.action == SUMMARIZE for event in each.events) for each in pool),
        "mean_length": fmean(lengths),
        "min_length": min(lengths),
        "max_length": max(lengths),
        "topic_shift_rate": fmean(shifts or [0]),
        "topics": fmean(len(set(each)) for each in topics),
    }
    return {name: round(value, 3) for name, value in figures.items()}
