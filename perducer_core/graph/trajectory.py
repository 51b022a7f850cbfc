"""A reader's path through the user-interaction graph, and its behaviour triples (section 3)."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from perducer_core.core import tables
from perducer_core.core.hashing import digest

CLICK, SKIP, SUMMARIZE, SUMM_GEN = ACTIONS = ("click", "skip", "summarize", "summGen")

_OWNER = ["trajectory", "fold", "user_id"]
_EVENT = pl.Schema({"action": str, "doc_id": str, "summary": str, "surrogate": bool, "spliced": bool})
_ROWS = 100_000  # read at once
_TRAJECTORIES = 1_000  # written at once


class Event(NamedTuple):
    """A click, a skip, or a summarize step together with its summGen step, so that nothing can part them."""

    action: str
    doc_id: str
    summary: str | None = None
    surrogate: bool = False
    spliced: bool = False

    @property
    def steps(self) -> int:
        return 2 if self.action == SUMMARIZE else 1

    def path(self, body: str) -> list[tuple[int, str]]:
        """Each step's action, as its index in ACTIONS, and the text of its tail node."""
        steps = [(ACTIONS.index(self.action), body)]
        return steps if self.summary is None else [*steps, (ACTIONS.index(SUMM_GEN), self.summary)]

    @property
    def is_target(self) -> bool:
        """Whether training predicts its summary. Another reader's step is context only."""
        return self.action == SUMMARIZE and not self.spliced


@dataclass(frozen=True)
class Trajectory:
    fold: int
    user_id: str
    events: tuple[Event, ...]

    def with_events(self, events: Iterable[Event]) -> "Trajectory":
        return replace(self, events=tuple(events))

    def spans(self, max_steps: int) -> Iterator[tuple[int, int]]:
        """Consecutive (start, stop) ranges of at most `max_steps` steps, which together hold every event."""
        start = steps = 0
        for index, event in enumerate(self.events):
            if steps + event.steps > max_steps:
                yield start, index
                start, steps = index, 0
            steps += event.steps
        yield start, len(self.events)


def only_clicks(events: Iterable[Event]) -> list[Event]:
    """The events as a log of clicks would hold them: a reader opened whatever they summarized."""
    return [Event(CLICK, event.doc_id) for event in events if event.action != SKIP]


def from_events(events: pl.DataFrame, *, fold: int) -> list[Trajectory]:
    """One trajectory for each reader of an events table that is sorted by reader."""
    absent = {"trajectory": 0, "fold": fold, "surrogate": False, "spliced": False}
    return _gather(part.with_columns(**absent) for part in events.iter_slices(_ROWS))


def write_trajectories(trajectories: Sequence[Trajectory], path: Path) -> None:
    with tables.table_writer(path, tables.TRIPLES, rows_per_group=_ROWS) as append:
        for start in range(0, len(trajectories), _TRAJECTORIES):
            append(_triples(trajectories[start : start + _TRAJECTORIES], first=start))


def read_trajectories(path: Path) -> list[Trajectory]:
    # A summGen triple holds all of its event: its head is the document.
    document = pl.when(pl.col("action") == SUMM_GEN).then("head").otherwise("tail").str.strip_prefix("doc:")
    action = pl.col("action").replace(SUMM_GEN, SUMMARIZE)
    return _gather(
        steps.filter(pl.col("action") != SUMMARIZE).with_columns(action, doc_id=document)
        for steps in tables.read_batches(path, tables.TRIPLES, rows=_ROWS)
    )


def _gather(parts: Iterable[pl.DataFrame]) -> list[Trajectory]:
    """Trajectories from consecutive tables of events, which may cut one in two."""
    shared = cache(Event)  # Equal events are one object, so most take only a pointer's memory.
    paths: defaultdict[tuple[int, int, str], list[Event]] = defaultdict(list)
    for part in parts:
        events = map(shared, *(part[name].to_list() for name in Event._fields))
        for *owner, length in part.group_by(_OWNER, maintain_order=True).len().iter_rows():
            paths[tuple(owner)] += islice(events, length)
    return [Trajectory(fold, user_id, tuple(path)) for (_, fold, user_id), path in paths.items()]


def _triples(trajectories: Sequence[Trajectory], *, first: int) -> pl.DataFrame:
    """The rows of tables.TRIPLES, for trajectories numbered from `first`."""
    owners = pl.DataFrame(
        [(number, each.fold, each.user_id) for number, each in enumerate(trajectories, first)],
        _OWNER,
        orient="row",
    )
    events = [event for each in trajectories for event in each.events]
    columns = {name: list(map(attrgetter(name), events)) for name in Event._fields}
    steps = (
        owners[np.repeat(np.arange(owners.height), [len(each.events) for each in trajectories])]
        .hstack(pl.DataFrame(columns, _EVENT))
        .with_row_index("event")
    )
    written = steps.filter(action=SUMMARIZE)
    tails = pl.Series([f"summary:{digest(summary)[:16]}" for summary in written["summary"]], dtype=pl.String)
    steps = pl.concat(
        [
            steps.with_columns(summary=pl.lit(None, pl.String), tail="doc:" + pl.col("doc_id")),
            written.with_columns(action=pl.lit(SUMM_GEN), tail=tails),
        ]
    ).sort("event", maintain_order=True)
    goes_on = pl.col("trajectory") == pl.col("trajectory").shift()
    return steps.with_columns(
        head=pl.when(goes_on).then(pl.col("tail").shift()).otherwise("user:" + pl.col("user_id"))
    )
