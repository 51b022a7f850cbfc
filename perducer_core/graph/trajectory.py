"""A reader's path through the user-interaction graph, and its behaviour triples (section 3)."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import polars as pl

from perducer_core import tables
from perducer_core.seeds import digest

CLICK, SKIP, SUMMARIZE, SUMM_GEN = ACTIONS = ("click", "skip", "summarize", "summGen")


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
    rows = events.select("user_id", "action", "doc_id", "summary").iter_rows()
    return [
        Trajectory(fold, user_id, tuple(Event(*row[1:]) for row in group))
        for user_id, group in groupby(rows, key=lambda row: row[0])
    ]


def write_trajectories(trajectories: Sequence[Trajectory], path: Path) -> None:
    parts = [
        pl.DataFrame(list(_triples(number, trajectory)), schema=tables.TRIPLES, orient="row")
        for number, trajectory in enumerate(trajectories)
    ]
    tables.write_table(pl.concat([tables.TRIPLES.to_frame(), *parts]), path, tables.TRIPLES)


def read_trajectories(path: Path) -> list[Trajectory]:
    # A summGen triple holds all of its event: its head is the document.
    steps = tables.read_table(path, tables.TRIPLES).filter(pl.col("action") != SUMMARIZE)
    document = pl.when(pl.col("action") == SUMM_GEN).then("head").otherwise("tail").str.strip_prefix("doc:")
    action = pl.col("action").replace(SUMM_GEN, SUMMARIZE)
    rows = steps.select("trajectory", "fold", "user_id", action, document, "summary", "surrogate", "spliced")
    return [
        Trajectory(fold, user_id, tuple(Event(*row[3:]) for row in group))
        for (_, fold, user_id), group in groupby(rows.iter_rows(), key=lambda row: row[:3])
    ]


def _triples(number: int, trajectory: Trajectory) -> Iterator[tuple[object, ...]]:
    owner = (trajectory.fold, number, trajectory.user_id)
    head = f"user:{trajectory.user_id}"
    for event in trajectory.events:
        steps: list[tuple[str, str, str | None]] = [(event.action, f"doc:{event.doc_id}", None)]
        if event.action == SUMMARIZE:
            steps.append((SUMM_GEN, f"summary:{digest(event.summary)[:16]}", event.summary))
        for action, tail, summary in steps:
            yield (*owner, head, action, tail, summary, event.surrogate, event.spliced)
            head = tail
