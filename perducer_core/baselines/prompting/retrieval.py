"""Ordering a reader's past by its likeness to the article."""

from collections.abc import Mapping, Sequence

import numpy as np

from perducer_core.graph.documents import Document
from perducer_core.graph.trajectory import SKIP, Event
from perducer_core.text.embedder import SentenceEmbedder


class Retriever:
    def __init__(self, embedder: SentenceEmbedder, documents: Mapping[str, Document]) -> None:
        self.embedder = embedder
        self.documents = documents
        self.vectors: dict[str, np.ndarray] = {}

    def rank(self, articles: Sequence[str], pasts: Sequence[Sequence[Event]]) -> list[list[Event]]:
        """For each article, what its reader has opened, with the most similar last. Ties go to the latest."""
        opened = [[event for event in events if event.action != SKIP] for events in pasts]
        self._embed({*articles, *(event.doc_id for events in opened for event in events)})
        return [self._by_likeness(doc_id, events) for doc_id, events in zip(articles, opened, strict=True)]

    def _by_likeness(self, doc_id: str, events: Sequence[Event]) -> list[Event]:
        return sorted(events, key=lambda event: float(self.vectors[event.doc_id] @ self.vectors[doc_id]))

    def _embed(self, doc_ids: set[str]) -> None:
        if new := sorted(doc_ids - self.vectors.keys()):
            vectors = self.embedder.embed([self.documents[doc_id].body for doc_id in new])
            self.vectors |= dict(zip(new, vectors, strict=True))
