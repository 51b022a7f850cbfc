"""Ranking an article's keyphrases for a reader whose history grows one event at a time."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from perducer_core.graph.trajectory import ACTIONS, SUMMARIZE, Event
from perducer_core.inducer.library import Library
from perducer_core.inducer.memory import Memory
from perducer_core.model.inference import Position, advance, score
from perducer_core.model.network import Network
from perducer_core.phrases.distinct import distinct_first
from perducer_core.phrases.nodes import user_text
from perducer_core.settings import MAX_RANKING

# A phrase makes a clearer cue than its best word alone, and wins if no word's logit is this much lower.
PHRASE_BONUS = 0.4
UNTAGGED_PHRASE_BONUS = 0.1  # Outside English, a phrase is only a run of words between stop words.
DISTINCT_TOP = 15  # places kept free of near-duplicates: the largest `k` that the paper tries


def phrase_logit(of_words: np.ndarray, *, language: str) -> float:
    bonus = PHRASE_BONUS if language == "en" else UNTAGGED_PHRASE_BONUS
    return float(of_words.min()) + bonus * (len(of_words) > 1)


class Ranking(NamedTuple):
    phrases: list[str]  # best first, but for near-duplicates moved down from the top
    scores: list[float]  # probabilities


class Reader:
    """A reader's history, as the encoder's state and the memory's tallies. No event is encoded twice."""

    def __init__(self, network: Network, library: Library) -> None:
        self.network = network
        self.library = library
        self._memory = Memory() if network.config.decoder == "document" else None
        self._position: Position | None = None

    def observe(self, events: Iterable[Event]) -> None:
        events = list(events)
        if not events:
            return
        documents = self.library.documents
        path = [step for event in events for step in event.path(documents[event.doc_id].body)]
        tails = [self.library.nodes.embedding(text) for _, text in path]
        start = self._start(events[0].doc_id)
        self._position = advance(self.network, start, [action for action, _ in path], tails).position
        if self._memory is not None:
            for event in events:
                self._memory.observe(event.action, self.library.article(event.doc_id), event.summary)

    def rank(self, doc_id: str) -> Ranking:
        """The query enters as one more behaviour, (last node, summarize, document), which is not kept."""
        node = self.library.nodes.embedding(self.library.documents[doc_id].body)
        query = advance(self.network, self._start(doc_id), [ACTIONS.index(SUMMARIZE)], [node])
        language = self.library.language
        if self._memory is None:
            phrases, logits = self.library.vocabulary, score(self.network, query, None)
        else:
            article = self.library.article(doc_id)
            of_words = score(self.network, query, self._memory.describe(article))
            phrases = list(article.phrases)
            logits = np.array(
                [phrase_logit(of_words[places], language=language) for places in article.phrases.values()]
            )
        best = np.argsort(-logits, kind="stable")[:MAX_RANKING]
        order = best[distinct_first([phrases[index] for index in best], language=language, top=DISTINCT_TOP)]
        return Ranking([phrases[index] for index in order], np.exp(-np.logaddexp(0, -logits[order])).tolist())

    def _start(self, doc_id: str) -> Position:
        """Where the path ends; for a new reader, the user node that their first document gives."""
        return self._position or Position(
            self.library.nodes.embedding(user_text(self.library.documents[doc_id]))
        )
