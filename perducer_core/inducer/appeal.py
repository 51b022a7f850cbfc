"""How much each held-out document should appeal to a reader, by their own history and by another's."""

import random
from collections.abc import Mapping, Sequence
from itertools import takewhile

import polars as pl
from tqdm import tqdm

from perducer_core.graph.impressions import APPEAL
from perducer_core.graph.trajectory import Event, Trajectory
from perducer_core.inducer.memory import Memory
from perducer_core.inducer.queries import Inducer
from perducer_core.seeds import derive_seed


def score_impressions(
    impressions: pl.DataFrame, histories: Sequence[Trajectory], inducer: Inducer
) -> pl.DataFrame:
    """The APPEAL table. A history stops before its first event on a held-out document."""
    events = {(each.fold, each.user_id): each.events for each in histories}
    parts = [APPEAL.to_frame()]
    for (fold,), rows in impressions.group_by("fold", maintain_order=True):
        network, library = inducer.folds[fold]
        held_out = set(rows["doc_id"])
        interests = {}
        for user_id in tqdm(
            rows["user_id"].unique().sort(), desc="clicks", unit="reader", delay=2, mininterval=2
        ):
            memory = Memory(network.config.typical_article)
            for event in inducer.visible(_before(events.get((fold, user_id), ()), held_out)):
                memory.observe(event.action, library.article(event.doc_id))
            interests[user_id] = memory.interest()
        centres = {doc_id: library.article(doc_id).centre - memory.typical for doc_id in held_out}
        other = _exchange(list(interests))
        scores = [
            [float((centres[doc_id] * interests[reader]).sum()) for reader in (user_id, other[user_id])]
            for user_id, doc_id in rows.select("user_id", "doc_id").iter_rows()
        ]
        parts.append(rows.hstack(pl.DataFrame(scores, ["own", "swapped"], orient="row")))
    return pl.concat(parts)


def _before(events: Sequence[Event], held_out: set[str]) -> list[Event]:
    return list(takewhile(lambda event: event.doc_id not in held_out, events))


def _exchange(readers: list[str]) -> Mapping[str, str]:
    """Each reader's next in a shuffled ring."""
    ring = random.Random(derive_seed(0, "exchange")).sample(readers, len(readers))
    return dict(zip(ring, ring[1:] + ring[:1], strict=True))
