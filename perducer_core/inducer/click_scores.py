"""Scoring held-out clicks, and how near a reader's cues are to the articles that they go on to open."""

import random
from collections.abc import Sequence

import numpy as np
import polars as pl
from tqdm import tqdm

from perducer_core.core.device import like_lengths
from perducer_core.core.hashing import derive_seed
from perducer_core.core.tables import CLICK_SCORES
from perducer_core.graph.trajectory import SKIP, Event, Trajectory
from perducer_core.inducer.queries import Inducer
from perducer_core.inducer.ranking import Ranker, observe_together, rank_together
from perducer_core.inducer.texts import FoldTexts
from perducer_core.model.inference import click_scores
from perducer_core.model.network import Network
from perducer_core.text.words import content_words

LEADING_CUES = 3  # a judgement, as is the next
MAX_CUE_READERS = 5000  # in a fold; each needs two rankings
_READERS, _SCORED = 1000, 4096  # readers whose states are held, and articles that are scored, at once


def score_clicks(test: pl.DataFrame, histories: Sequence[Trajectory], inducer: Inducer) -> pl.DataFrame:
    """The CLICK_SCORES table, from a SLATES one. A shuffled ring gives each reader another."""
    events = {(each.fold, each.user_id): each.events for each in histories}
    parts = [CLICK_SCORES.to_frame()]
    for (fold,), rows in test.group_by("fold", maintain_order=True):
        draw = random.Random(derive_seed(0, "exchange"))
        ring = rows.sort("user_id", maintain_order=True).partition_by("user_id")
        draw.shuffle(ring)
        past = [events.get((fold, own["user_id"][0]), ())[: own["history_length"][0]] for own in ring]
        network, texts = inducer.folds[fold]
        with tqdm(total=len(ring), desc="clicks", unit="reader", delay=2, mininterval=2) as progress:
            for first in range(0, len(ring), _READERS):
                block = ring[first : first + _READERS]
                places = range(first - 1, first + len(block))
                readers = [_Reader(network, texts, inducer.visible(past[index])) for index in places]
                observe_together([(each, each.history) for each in readers])
                parts.append(_scored(block, readers, draw if first < MAX_CUE_READERS else None))
                progress.update(len(block))
    return pl.concat(parts).sort("fold", "user_id", maintain_order=True)


class _Reader(Ranker):
    texts: FoldTexts

    def __init__(self, network: Network, texts: FoldTexts, history: Sequence[Event]) -> None:
        super().__init__(network, texts)
        self.history = history

    def mean_offset(self, doc_ids: Sequence[str]) -> np.ndarray:
        """[sentence_dim]: how these articles differ from a typical one, shrunk as if by one more."""
        return self._centred(doc_ids).sum(0) / (len(doc_ids) + 1)

    def similarities(self, doc_ids: Sequence[str]) -> np.ndarray:
        opened = self.mean_offset([event.doc_id for event in self.history if event.action != SKIP])
        skipped = self.mean_offset([event.doc_id for event in self.history if event.action == SKIP])
        return self._centred(doc_ids) @ (opened - skipped)

    def _centred(self, doc_ids: Sequence[str]) -> np.ndarray:
        return self.texts.meanings(doc_ids) - self.state.memory.typical


def _scored(
    block: Sequence[pl.DataFrame], readers: Sequence[_Reader], draw: random.Random | None
) -> pl.DataFrame:
    """Each table's own reader is the next one of `readers`, and its other reader the one before."""
    shown = [rows["doc_id"].to_list() for rows in block]
    scores = [np.concatenate(_scores(each, shown)) for each in (readers[1:], readers[:-1])]
    similarities = np.concatenate(list(map(_Reader.similarities, readers[1:], shown)))
    nearness = np.full((2, len(similarities)), np.nan)
    asked, questions, first = [], [], 0
    for rows, doc_ids, own, other in zip(block, shown, readers[1:], readers, strict=False):
        outcomes = rows["outcome"].to_numpy()
        if draw and (unopened := np.flatnonzero(outcomes == "unopened").tolist()):
            row, clicked = draw.choice(unopened), np.flatnonzero(outcomes == "click")
            later = own.mean_offset([doc_ids[each] for each in clicked])
            asked += [(side, first + row, later) for side in (0, 1)]
            questions += [each.question(doc_ids[row]) for each in (own, other)]
        first += rows.height
    rankings = rank_together(readers[0].network, questions, top=LEADING_CUES)
    for (side, row, later), ranking in zip(asked, rankings, strict=True):
        nearness[side, row] = _nearness(ranking.phrases, later, readers[0].texts)
    values = np.array([*scores, similarities, *nearness], dtype=float)
    columns = dict(zip(CLICK_SCORES.names()[-len(values) :], values, strict=True))
    return pl.concat(block).drop("history_length").hstack(pl.DataFrame(columns, nan_to_null=True))


def _scores(readers: Sequence[_Reader], shown: Sequence[list[str]]) -> list[np.ndarray]:
    """The paper's network does not score articles, so for it the similarities stand in."""
    network, texts = readers[0].network, readers[0].texts
    if network.interest is None:
        return list(map(_Reader.similarities, readers, shown))
    found: dict[int, np.ndarray] = {}
    for batch in like_lengths(list(map(len, shown)), _SCORED):
        positions = [readers[index].state.position for index in batch]
        articles = [[texts.embedding(texts.documents[each].body) for each in shown[index]] for index in batch]
        found.update(zip(batch, click_scores(network, positions, articles), strict=True))
    return [found[index] for index in range(len(shown))]


def _nearness(cues: Sequence[str], later: np.ndarray, texts: FoldTexts) -> float:
    """The cosine between the cues' mean word and `later` [sentence_dim]."""
    words, vectors = content_words(" ".join(cues), texts.language), texts.word_vectors
    mean = vectors([word for word in words if word in vectors.rows]).sum(0)
    return float(mean @ later / (np.linalg.norm(mean) * np.linalg.norm(later) + 1e-9))
