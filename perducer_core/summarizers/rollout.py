"""Rollout: each query's summary joins its reader's history before their next query (section 5.1)."""

from collections.abc import Callable, Mapping, Sequence

from tqdm import tqdm

from perducer_core.graph.queries import Query
from perducer_core.inducer.queries import Inducer, rounds
from perducer_core.phrases.seeding import Seeder

Write = Callable[[Sequence[Query], Mapping[int, list[str]]], list[str]]
"""Gives the summaries that join the histories, for a round of queries and their rankings."""


def roll_out(
    queries: Sequence[Query], inducer: Inducer, seeder: Seeder, write: Write
) -> dict[int, list[str]]:
    """Each query's ranking. All readers move in step, so that a round's summaries are written together."""
    rankings: dict[int, list[str]] = {}
    for turn in tqdm(list(rounds(queries)), desc="rollout", unit="round", delay=2, mininterval=2):
        rankings |= {query.query_id: inducer.rank(query).phrases for query in turn}
        summaries = write(turn, rankings)
        for query, summary, seed in zip(turn, summaries, seeder.seed(summaries), strict=True):
            inducer.record(query, summary, seed.embedding)
    return rankings
