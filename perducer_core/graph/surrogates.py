"""Stand-in summaries for logs that hold only clicks and skips."""

import random
from collections.abc import Container, Mapping, Sequence

import numpy as np

from perducer_core.graph.documents import Document
from perducer_core.graph.trajectory import CLICK, SUMMARIZE, Event, Trajectory
from perducer_core.seeds import derive_seed
from perducer_core.settings import Settings
from perducer_core.text.embedder import SentenceEmbedder
from perducer_core.text.sentences import sentences

SUMMARIES_PER_TRAJECTORY = 15  # the paper's mean on PENS (table 8)
MAX_SHARE_OF_CLICKS = 0.5  # so that a short trajectory keeps some clicks as context
MIN_SENTENCE_WORDS = 5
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


class SentencePicker:
    """Picks the sentence of a document that is closest to the reader's recent clicks (equation 11)."""

    def __init__(self, documents: Mapping[str, Document], settings: Settings, *, language: str) -> None:
        self.documents = documents
        self.embedder = SentenceEmbedder(settings.embedders.for_language(language))
        self.language = language
        self.context = settings.augment.context
        self.decay = settings.augment.decay

    def recent_clicks(self, history: Sequence[Event]) -> list[str]:
        """The ids of the last clicked documents, the most recent first."""
        return [event.doc_id for event in reversed(history) if event.action == CLICK][: self.context]

    def pick(self, requests: Sequence[tuple[str, list[str]]]) -> list[str | None]:
        """A sentence for each (document, recent clicks); None without clicks or a long enough sentence."""
        chunks = (requests[start : start + _CHUNK] for start in range(0, len(requests), _CHUNK))
        return [sentence for chunk in chunks for sentence in self._pick(chunk)]

    def _pick(self, requests: Sequence[tuple[str, list[str]]]) -> list[str | None]:
        choices = [
            (self._candidates(doc_id), [self.documents[click].body for click in clicks])
            if clicks
            else ([], [])
            for doc_id, clicks in requests
        ]
        texts = sorted({text for candidates, bodies in choices for text in candidates + bodies})
        vector = dict(zip(texts, self.embedder.embed(texts), strict=True)) if texts else {}

        def closest(candidates: list[str], bodies: list[str]) -> str:
            left, right = (np.stack([vector[text] for text in side]) for side in (candidates, bodies))
            distances = np.sqrt(np.mean((left[:, None] - right[None]) ** 2, axis=-1))  # [sentences, clicks]
            return candidates[int(np.argmin(distances @ np.exp(-self.decay * np.arange(len(bodies)))))]

        return [closest(candidates, bodies) if candidates else None for candidates, bodies in choices]

    def _candidates(self, doc_id: str) -> list[str]:
        found = sentences(self.documents[doc_id].body, self.language)
        return [sentence for sentence in found if len(sentence.split()) >= MIN_SENTENCE_WORDS]
