"""Surrogate summaries: an article's sentence that stands in for what a reader did not write."""

import random
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import islice

import numpy as np
import polars as pl

from perducer_core.core import tables
from perducer_core.core.hashing import derive_seed
from perducer_core.core.parallel import parallel_map
from perducer_core.core.settings import Settings
from perducer_core.graph.documents import Document
from perducer_core.graph.queries import with_histories
from perducer_core.graph.trajectory import CLICK, SKIP, SUMMARIZE, Event, Trajectory
from perducer_core.text.embedder import make_embedder
from perducer_core.text.sentences import sentences
from perducer_core.text.words import spaced

SUMMARIES_PER_TRAJECTORY = 15  # the paper's mean on PENS (table 8)
# The others are judgements.
MAX_SHARE_OF_CLICKS = 0.5  # so that a short trajectory keeps some clicks as context
MAX_TAUGHT = 8000  # They teach the document decoder only a few thousand weights.
MIN_SENTENCE_WORDS = 5
SHARPNESS = 1.0  # the log odds that a sentence gains for each standard deviation of suitability
_READERS, _SAMPLE = 200, 2000  # readers, and articles of theirs, whose mean is a typical article
_CHUNK = 2000  # summaries whose sentences are held in memory at once


def neutral_summary(document: Document, language: str) -> str:
    """The editor's headline, or the lead sentence if there is none."""
    return document.title or sentences(document.body, language)[0]


def add_surrogates(
    trajectory: Trajectory,
    documents: Mapping[str, Document],
    *,
    exclude: Container[str],
    language: str,
    seed: int,
) -> Trajectory:
    """Turn some clicks into summarize steps with a neutral summary, which perturbation then personalizes."""
    rng = random.Random(derive_seed(seed, "surrogates", trajectory.user_id))
    clicks = sum(event.action == CLICK for event in trajectory.events)
    chance = min(MAX_SHARE_OF_CLICKS, SUMMARIES_PER_TRAJECTORY / max(clicks, 1))
    events, summarized = [], set()
    for event in trajectory.events:
        eligible = event.action == CLICK and event.doc_id not in exclude and event.doc_id not in summarized
        if eligible and rng.random() < chance:
            summary = neutral_summary(documents[event.doc_id], language)
            event = Event(SUMMARIZE, event.doc_id, summary, surrogate=True)
            summarized.add(event.doc_id)
        events.append(event)
    return trajectory.with_events(events)


def opened_sample(pool: Sequence[Trajectory]) -> list[str]:
    """The documents of an even sample of clicks and summaries, so a popular one comes up more often."""
    opened = [
        event.doc_id
        for trajectory in pool[:: 1 + len(pool) // _READERS]
        for event in trajectory.events
        if event.action != SKIP and not event.spliced
    ]
    return opened[:: 1 + len(opened) // _SAMPLE]


def taught(pool: Sequence[Trajectory], *, max_surrogates: int | None) -> list[list[int]]:
    """Each trajectory's events whose summaries are predicted: all written ones, and a share of surrogates."""
    surrogates = sum(event.is_target and event.surrogate for each in pool for event in each.events)
    stride = 1 + surrogates // max_surrogates if max_surrogates else 1
    return [
        [
            index
            for index, event in enumerate(each.events)
            if event.is_target and not (event.surrogate and number % stride)
        ]
        for number, each in enumerate(pool)
    ]


Occasion = tuple[str, Sequence[Event]]
"""A document's id, and what its reader did before meeting it."""


class Picker:
    """Picks the sentence of an article that suits a reader's earlier clicks."""

    def __init__(
        self,
        documents: Mapping[str, Document],
        training: Sequence[Trajectory],
        settings: Settings,
        *,
        language: str,
    ) -> None:
        self.documents, self.language, self.settings = documents, language, settings
        self._training = training
        self._embedder = make_embedder(settings, language=language)
        self._centres: dict[str, np.ndarray] = {}  # the mean of each article's sentence embeddings

    def pick(self, occasions: Iterable[Occasion]) -> list[str | None]:
        """A sentence for each; None without an earlier click or a long enough sentence."""
        choose = self._by_contrast if self.settings.augment.contrast else self._nearest
        picked: list[str | None] = []
        waiting = iter(occasions)
        while chunk := list(islice(waiting, _CHUNK)):
            usable = {
                place: (doc_id, history)
                for place, (doc_id, history) in enumerate(chunk)
                if any(event.action == CLICK for event in history) and self._candidates(doc_id)
            }
            offered = {doc_id: self._candidates(doc_id) for doc_id, _ in usable.values()}
            chosen = dict(zip(usable, choose([*usable.values()], offered), strict=True)) if usable else {}
            picked += map(chosen.get, range(len(chunk)))
        return picked

    def _nearest(self, occasions: Sequence[Occasion], offered: Mapping[str, list[str]]) -> Iterator[str]:
        """The sentence closest to the reader's recent clicks (equation 11)."""
        context, decay = self.settings.augment.context, self.settings.augment.decay
        recent = [
            [event.doc_id for event in reversed(history) if event.action == CLICK][:context]
            for _, history in occasions
        ]
        vectors = self._embed(offered)
        bodies = self._embed({click: [self.documents[click].body] for clicks in recent for click in clicks})
        for (doc_id, _), clicks in zip(occasions, recent, strict=True):
            gaps = vectors[doc_id][:, None] - np.vstack([bodies[click] for click in clicks])
            distances = np.sqrt(np.mean(gaps**2, axis=-1))  # [sentences, clicks]
            yield offered[doc_id][np.argmin(distances @ np.exp(-decay * np.arange(len(clicks))))]

    def _by_contrast(self, occasions: Sequence[Occasion], offered: Mapping[str, list[str]]) -> Iterator[str]:
        """A sentence drawn by its likeness to what the reader opened rather than skipped.

        Nearness alone favours the sentence that is most like any article, which is the same for every reader.
        It is a draw because a decoder that could foresee every surrogate would trust clicks far too much.
        """
        self._find_centres(event.doc_id for _, history in occasions for event in history)
        vectors = self._embed(offered)
        for doc_id, history in occasions:
            opened = self._mean_offset([event.doc_id for event in history if event.action != SKIP])
            skipped = self._mean_offset([event.doc_id for event in history if event.action == SKIP])
            suitability = vectors[doc_id] @ (opened - skipped)  # [sentences]
            seed = derive_seed(self.settings.seed, "pick", doc_id, [event.doc_id for event in history])
            noise = np.random.default_rng(seed).gumbel(size=len(suitability))
            yield offered[doc_id][np.argmax(SHARPNESS * suitability / (suitability.std() + 1e-9) + noise)]

    def _candidates(self, doc_id: str) -> list[str]:
        found = sentences(self.documents[doc_id].body, self.language)
        return [each for each in found if len(spaced(each).split()) >= MIN_SENTENCE_WORDS]

    def _embed(self, groups: Mapping[str, Sequence[str]]) -> dict[str, np.ndarray]:
        """[texts, sentence_dim] for each group of texts."""
        vectors = self._embedder.embed([text for group in groups.values() for text in group])
        stops = np.cumsum([len(group) for group in groups.values()])
        return dict(zip(groups, np.split(vectors, stops[:-1]), strict=True))

    def _mean_offset(self, doc_ids: Sequence[str]) -> np.ndarray:
        """[sentence_dim]: how these articles differ from a typical one, shrunk as if by one more."""
        total = np.sum([self._centres[doc_id] for doc_id in doc_ids], axis=0)
        return (total - len(doc_ids) * self._typical) / (len(doc_ids) + 1)

    @cached_property
    def _typical(self) -> np.ndarray:
        sample = opened_sample(self._training) or list(self._centres)
        self._find_centres(sample)
        return np.mean([self._centres[doc_id] for doc_id in sample], axis=0)

    def _find_centres(self, doc_ids: Iterable[str]) -> None:
        new = sorted(set(doc_ids) - self._centres.keys())
        for start in range(0, len(new), _CHUNK):
            block = new[start : start + _CHUNK]
            bodies = [self.documents[doc_id].body for doc_id in block]
            split = parallel_map(partial(sentences, language=self.language), bodies, minimum=_CHUNK // 2)
            vectors = self._embed(dict(zip(block, split, strict=True)))
            self._centres |= {doc_id: each.mean(0) for doc_id, each in vectors.items()}


def surrogate_references(
    queries: pl.DataFrame, histories: Sequence[Trajectory], picker: Picker
) -> pl.DataFrame:
    """The sentence that suits the reader's earlier clicks. Without one, the neutral summary stands."""
    lacking = with_histories(queries.filter("surrogate"), histories)
    picked = picker.pick((query.doc_id, query.history) for query in lacking)
    rows = [(query.query_id, sentence) for query, sentence in zip(lacking, picked, strict=True) if sentence]
    return pl.DataFrame(rows, tables.REFERENCES, orient="row")
