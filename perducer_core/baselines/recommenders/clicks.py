"""What a recommender learns from and is tested on: an impression, and the clicks that came before it."""

from bisect import bisect
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from perducer_core.baselines.fold import FoldData
from perducer_core.core.hashing import derive_seed
from perducer_core.graph.trajectory import SKIP, Event
from perducer_core.metrics.clicks import Slate

_NEAR = 10  # A click is taken to share an impression with skips at most this many events away.
_UNOPENED = 100  # articles drawn for each reader of a log without skips


class Click(NamedTuple):
    opened: Sequence[str]  # all that the reader opened, shared by their clicks to save memory
    place: int  # of this click in `opened`
    unclicked: Sequence[str]  # articles to draw its negatives from

    def history(self, most: int) -> Sequence[str]:
        return self.opened[max(0, self.place - most) : self.place]


def opened(events: Iterable[Event]) -> list[str]:
    """The articles that a reader clicked or summarized, oldest first."""
    return [event.doc_id for event in events if event.action != SKIP]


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
    return any(event.action == SKIP for trajectory in fold_data.training for event in trajectory.events)


def held_out_slates(fold_data: FoldData, split: str) -> list[Slate]:
    slates = (
        fold_data.slates.filter(split=split)
        .group_by("slate", "user_id", "history_length", maintain_order=True)
        .agg("doc_id", pl.col("outcome") == "click", "popularity")
    )
    return [
        Slate(
            user_id, opened(fold_data.histories.get(user_id, ())[:length]), doc_ids, *map(np.array, columns)
        )
        for _, user_id, length, doc_ids, *columns in slates.iter_rows()
    ]
