"""Ranking an article's keyphrases for a reader whose history grows one event at a time."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, Self

import numpy as np

from perducer_core.core.settings import MAX_RANKING
from perducer_core.graph.trajectory import Event
from perducer_core.inducer.reader_features import ReaderFeatures
from perducer_core.inducer.texts import Texts
from perducer_core.model.network import Network, Position, advance, click_scores, score
from perducer_core.phrases.cues import distinct_first
from perducer_core.phrases.nodes import user_text
from perducer_core.text.words import words

# A phrase makes a clearer cue than its best word alone, and wins if no word's logit is this much lower.
PHRASE_BONUS = 0.4
UNTAGGED_PHRASE_BONUS = 0.1  # Outside English, a phrase is only a run of words between stop words.
DISTINCT_TOP = 15  # places kept free of near-duplicates: the largest `k` that the paper tries
_SEARCHED = 2000  # of the vocabulary's likeliest phrases, for those that the article holds


def phrase_logits(of_words: np.ndarray, phrases: Collection[list[int]], *, language: str) -> np.ndarray:
    """[phrases]: each is as good as its weakest word. A phrase is its words' places in `of_words`."""
    bonus = PHRASE_BONUS if language == "en" else UNTAGGED_PHRASE_BONUS
    lengths = np.fromiter(map(len, phrases), int)
    places = np.fromiter(chain.from_iterable(phrases), int)
    return np.minimum.reduceat(of_words[places], lengths.cumsum() - lengths) + bonus * (lengths > 1)


class Ranking(NamedTuple):
    phrases: list[str]  # best first, but for near-duplicates moved down from the top
    scores: list[float]  # probabilities


@dataclass
class ReaderState:
    """All that is kept of a history."""

    position: Position | None  # None until the first event
    memory: ReaderFeatures  # stays empty under the vocabulary decoder

    @classmethod
    def new(cls, network: Network) -> Self:
        return cls(None, ReaderFeatures(network.config.typical_article))


class Ranker:
    """A reader's history, as the encoder's state and the memory's tallies. No event is encoded twice."""

    def __init__(self, network: Network, fold_texts: Texts, state: ReaderState | None = None) -> None:
        self.network = network
        self.fold_texts = fold_texts
        self.state = state or ReaderState.new(network)

    def observe(self, events: Iterable[Event]) -> None:
        events = list(events)
        if not events:
            return
        documents = self.fold_texts.documents
        path = [step for event in events for step in event.path(documents[event.doc_id].body)]
        actions, tails = [action for action, _ in path], [self.fold_texts.embedding(text) for _, text in path]
        self.state.position = advance(self.network, self._start(events[0].doc_id), actions, tails)
        if self.network.config.decoder == "document":
            for event in events:
                self.state.memory.observe(event.action, self.fold_texts.article(event.doc_id), event.summary)

    def rank(self, doc_id: str) -> Ranking:
        start, query = self._start(doc_id), self._embedding(doc_id)
        language = self.fold_texts.language
        if self.network.config.decoder == "document":
            article = self.fold_texts.article(doc_id)
            of_words = score(self.network, start, query, self.state.memory.describe(article))
            phrases = list(article.phrases)
            logits = phrase_logits(of_words, article.phrases.values(), language=language)
        else:
            phrases, logits = self.fold_texts.vocabulary, score(self.network, start, query, None)
            if self.network.config.article_phrases:
                present = set(words(self.fold_texts.documents[doc_id].body))
                likeliest = _highest(logits, _SEARCHED).tolist()
                found = [index for index in likeliest if present.issuperset(words(phrases[index]))]
                phrases, logits = [phrases[index] for index in found], logits[found]
        best = _highest(logits, MAX_RANKING)
        ranked = [phrases[index] for index in best.tolist()]
        order = distinct_first(ranked, language=language, top=DISTINCT_TOP)
        probabilities = np.exp(-np.logaddexp(0, -logits[best[order]]))
        return Ranking([ranked[index] for index in order], probabilities.tolist())

    def click_scores(self, doc_ids: Iterable[str]) -> np.ndarray:
        return click_scores(self.network, self.state.position, list(map(self._embedding, doc_ids)))

    def _embedding(self, doc_id: str) -> np.ndarray:
        return self.fold_texts.embedding(self.fold_texts.documents[doc_id].body)

    def _start(self, doc_id: str) -> Position:
        """Where the path ends; for a new reader, the user node that their first document gives."""
        return self.state.position or Position(
            self.fold_texts.embedding(user_text(self.fold_texts.documents[doc_id]))
        )


def _highest(logits: np.ndarray, count: int) -> np.ndarray:
    """The first `count` indices of a stable sort, without sorting the whole of a large vocabulary."""
    floor = np.partition(logits, -count)[-count] if len(logits) > count else -np.inf
    contenders = np.flatnonzero(logits >= floor)
    return contenders[np.argsort(-logits[contenders], kind="stable")[:count]]
