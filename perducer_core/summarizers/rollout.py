"""Rollout: each query's summary joins its reader's history before their next query (section 5.1)."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from tqdm import tqdm

from perducer_core.graph.queries import Query, rounds
from perducer_core.summarizers.systems import Rankings, System

if TYPE_CHECKING:
    from perducer_core.inducer.queries import Inducer


def roll_out(
    queries: Sequence[Query],
    *,
    answer: Callable[[Sequence[Query]], list[str]],
    record: Callable[[Sequence[Query], list[str]], None],
    gold: Mapping[int, str] | None,
) -> None:
    """All readers move in step, so that a round's summaries are written together.

    `answer` gives a round's summaries, and `record` adds them to the histories. With `gold`, the references
    are recorded in their place.
    """
    for turn in tqdm(list(rounds(queries)), desc="rollout", unit="round", delay=2, mininterval=2):
        written = answer(turn)
        record(turn, written if gold is None else [gold[query.query_id] for query in turn])


def rolled_out_rankings(
    queries: Sequence[Query],
    system: System,
    inducer: "Inducer",
    embed: Callable[[Sequence[str]], np.ndarray],
    *,
    gold: Mapping[int, str] | None,
) -> Rankings:
    """PerDucer's cues, when each summary joins its reader's history."""
    rankings: dict[int, list[str]] = {}

    def answer(turn: Sequence[Query]) -> list[str]:
        for query, ranking in zip(turn, inducer.rank(turn), strict=True):
            rankings[query.query_id] = ranking.phrases
        return system.write(turn, rankings) if gold is None else []

    def record(turn: Sequence[Query], summaries: list[str]) -> None:
        inducer.record(turn, summaries, embed(summaries))

    roll_out(queries, answer=answer, record=record, gold=gold)
    return rankings
