"""Rollout (section 5.1): each query's summary joins the history that this system keeps of its reader."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from tqdm import tqdm

from perducer_core.graph.queries import Query
from perducer_core.graph.trajectory import SUMMARIZE, Event, only_clicks
from perducer_core.inducer.queries import rounds
from perducer_core.summarizers.base import Reply

Write = Callable[[Sequence[Query], Mapping[int, Sequence[Event]]], dict[int, Reply]]
"""Gives the replies to some queries, from their histories by query id."""


def roll_out(
    queries: Sequence[Query], write: Write, *, gold: Mapping[int, str] | None, clicks_only: bool
) -> dict[int, Reply]:
    """With `gold`, the references join the histories in place of the replies."""
    kept: defaultdict[str, list[Event]] = defaultdict(list)
    observed: defaultdict[str, set[Event]] = defaultdict(set)
    replies: dict[int, Reply] = {}
    for turn in tqdm(list(rounds(queries)), desc="rollout", unit="round", delay=2, mininterval=2):
        for query in turn:
            # Not by position, as each history lacks the events on its own query's article.
            kept[query.user_id] += [event for event in query.history if event not in observed[query.user_id]]
            observed[query.user_id].update(query.history)
        replies |= write(turn, {query.query_id: tuple(kept[query.user_id]) for query in turn})
        for query in turn:
            reply = replies[query.query_id]
            summary = gold[query.query_id] if gold is not None else "" if reply.fault else reply.text
            events = [Event(SUMMARIZE, query.doc_id, summary)]
            kept[query.user_id] += only_clicks(events) if clicks_only else events
    return replies
