"""What a recommender learns from and is tested on: a click, its negatives and the clicks before it."""

from bisect import bisect
from collections.abc import Sequence, Set
from typing import NamedTuple

import numpy as np
import polars as pl

from perducer_core.baselines.fold import FoldData, opened
from perducer_core.core.hashing import derive_seed
from perducer_core.graph.trajectory import SKIP

_NEAR = 10  # events, within which a click is taken to share an impression with a skip; a judgement
_UNOPENED = 100  # articles drawn for each reader of a log without skips; a judgement


class Click(NamedTuple):
    opened: Sequence[str]  # all that the reader opened, shared by their clicks to save memory
    place: int  # of this click in `opened`
    unclicked: Sequence[str]  # articles to draw its negatives from

    def history(self, most: int) -> Sequence[str]:
        return self.opened[max(0, self.place - most) : self.place]


def training_clicks(fold_data: FoldData) -> list[Click]:
    """Each click that follows another, with the skips around it. Trajectories keep order but not times.

    In a log with skips, a click that is far from all of them is history only, as are those that PENS lists
    from before its impressions. In a log without, random articles that the reader did not open stand in.
    """
    rng = np.random.default_rng(derive_seed(fold_data.settings.seed, "unopened"))
    has_skips, articles = any_skips(fold_data), fold_data.training_articles
    clicks = []
    for trajectory in fold_data.training:
        events, own = trajectory.events, opened(trajectory.events)
        liked = set(own)
        skips = [at for at, event in enumerate(events) if event.doc_id not in liked]
        drawn = () if has_skips else rng.choice(len(articles), min(len(articles), _UNOPENED), replace=False)
        unopened = [articles[index] for index in drawn if articles[index] not in liked]
        openings = (at for at, event in enumerate(events) if event.action != SKIP)
        firsts = {doc_id: place for place, doc_id in reversed(list(enumerate(own)))}
        for place, at in enumerate(openings):
            after = bisect(skips, at)
            around = skips[max(0, after - _NEAR) : after + _NEAR]
            near = any(abs(other - at) <= _NEAR for other in around)
            unclicked = [events[other].doc_id for other in around] if near else unopened
            if place and unclicked and firsts[own[place]] == place:  # A repeat is in its own history.
                clicks.append(Click(own, place, unclicked))
    return clicks


def any_skips(fold_data: FoldData) -> bool:
    return any(event.action == SKIP for event in fold_data.training_events)


def histories_before(
    fold_data: FoldData, held_out: pl.DataFrame, *, without: Set[str] = frozenset()
) -> dict[str, list[str]]:
    """What each reader of a SLATES table had opened before the first of its articles that they met."""
    return {
        user_id: [
            each for each in opened(fold_data.histories.get(user_id, ())[:length]) if each not in without
        ]
        for user_id, length in held_out.select("user_id", "history_length").unique().iter_rows()
    }
