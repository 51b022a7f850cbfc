"""Ranking an article's keyphrases for a reader whose history grows one event at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from perducer_core.core.settings import MAX_RANKING
from perducer_core.graph.trajectory import Event
from perducer_core.inducer.article_features import Offered
from perducer_core.inducer.nodes import user_text
from perducer_core.inducer.reader_features import ReaderFeatures
from perducer_core.inducer.texts import Texts
from perducer_core.model.batches import Candidates
from perducer_core.model.inference import Position, Walk, advance, score
from perducer_core.model.network import Network
from perducer_core.text.phrases.cues import distinct_first
from perducer_core.text.words import words

# A phrase makes a clearer cue than its best word alone, and wins if no word's logit is this much lower.
PHRASE_BONUS = 0.4  # a judgement, as is the next
UNTAGGED_PHRASE_BONUS = 0.1  # Outside English, a phrase is only a run of words between stop words.
DISTINCT_TOP = 15  # places kept free of near-duplicates: the largest `k` that the paper tries
_SEARCHED = 2000  # of the vocabulary's likeliest phrases, for those that the article holds
_BATCH = 64  # queries


def phrase_logits(of_words: np.ndarray, offered: Offered, *, language: str) -> np.ndarray:
    """[phrases]: each is as good as its weakest word."""
    bonus = PHRASE_BONUS if language == "en" else UNTAGGED_PHRASE_BONUS
    return np.minimum.reduceat(of_words[offered.places], offered.starts) + bonus * offered.compound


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


class Question(NamedTuple):
    """An article as one reader sees it at one moment. Their later events do not change it."""

    texts: Texts
    doc_id: str
    position: Position
    candidates: Candidates[np.ndarray] | None  # None under the vocabulary decoder


class Ranker:
    """A reader's history, as the encoder's state and the memory's tallies. No event is encoded twice."""

    def __init__(self, network: Network, texts: Texts, state: ReaderState | None = None) -> None:
        self.network = network
        self.texts = texts
        self.state = state or ReaderState.new(network)

    def observe(self, events: Iterable[Event]) -> None:
        observe_together([(self, list(events))])

    def question(self, doc_id: str) -> Question:
        by_document = self.network.config.decoder == "document"
        candidates = self.state.memory.describe(self.texts.article(doc_id)) if by_document else None
        return Question(self.texts, doc_id, self._start(doc_id), candidates)

    def _walk(self, events: Sequence[Event]) -> Walk:
        texts = self.texts
        path = [step for event in events for step in event.path(texts.documents[event.doc_id].body)]
        actions, tails = [action for action, _ in path], [texts.embedding(text) for _, text in path]
        return Walk(self._start(events[0].doc_id), actions, tails)

    def _start(self, doc_id: str) -> Position:
        """Where the path ends; for a new reader, the user node that their first document gives."""
        return self.state.position or Position(self.texts.embedding(user_text(self.texts.documents[doc_id])))


def observe_together(histories: Sequence[tuple[Ranker, Sequence[Event]]]) -> None:
    """Add events for several readers, who share a network."""
    if not (histories := [each for each in histories if each[1]]):
        return
    network = histories[0][0].network
    ends = advance(network, [reader._walk(events) for reader, events in histories])
    for (reader, events), end in zip(histories, ends, strict=True):
        reader.state.position = end
        for event in events if network.config.decoder == "document" else ():
            reader.state.memory.observe(event.action, reader.texts.article(event.doc_id), event.summary)


def rank_together(
    network: Network, questions: Sequence[Question], *, top: int = MAX_RANKING
) -> list[Ranking]:
    """The first `top` places of each ranking."""
    rankings: list[Ranking] = []
    for first in range(0, len(questions), _BATCH):
        batch = questions[first : first + _BATCH]
        logits = score(
            network,
            [each.position for each in batch],
            [each.texts.embedding(each.texts.documents[each.doc_id].body) for each in batch],
            [each.candidates for each in batch if each.candidates],
        )
        rankings += (_ranking(network, *each, top) for each in zip(batch, logits, strict=True))
    return rankings


def _ranking(network: Network, question: Question, logits: np.ndarray, top: int) -> Ranking:
    texts, doc_id, *_ = question
    if question.candidates:
        offered = texts.article(doc_id).offered
        phrases, logits = offered.phrases, phrase_logits(logits, offered, language=texts.language)
    elif network.config.article_phrases:
        present, likeliest = set(words(texts.documents[doc_id].body)), _highest(logits, _SEARCHED).tolist()
        found = [index for index in likeliest if present.issuperset(words(texts.vocabulary[index]))]
        phrases, logits = [texts.vocabulary[index] for index in found], logits[found]
    else:
        phrases = texts.vocabulary
    best = _highest(logits, MAX_RANKING)
    ranked = list(map(phrases.__getitem__, best.tolist()))
    order = distinct_first(ranked, language=texts.language, top=min(top, DISTINCT_TOP))[:top]
    probabilities = np.exp(-np.logaddexp(0, -logits[best[order]]))
    return Ranking([ranked[index] for index in order], probabilities.tolist())


def _highest(logits: np.ndarray, count: int) -> np.ndarray:
    """The first `count` indices of a stable sort, without sorting the whole of a large vocabulary."""
    floor = np.partition(logits, -count)[-count] if len(logits) > count else -np.inf
    contenders = np.flatnonzero(logits >= floor)
    return contenders[np.argsort(-logits[contenders], kind="stable")[:count]]
