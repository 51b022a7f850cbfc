"""A document as the `document` decoder sees it: candidate phrases, and features that need no reader."""

import re
from collections import Counter
from functools import cached_property

import numpy as np

from perducer_core.inducer.lexicon import Lexicon, WordCounts
from perducer_core.phrases.nodes import SeededDocument
from perducer_core.text.words import cased_words, content_words, words

MAX_CANDIDATES = 400
_TERM = re.compile(
    r"[^\W_]+(?:(?:-|(?<=\d)[.,:](?=\d))[^\W_]+)*"
)  # a word, with "fibre-optic" and "4,200" whole


class Article:
    """Features are worked out for each content word, and a candidate gets the mean over its words.

    A click needs only `words` and `centre`, so the rest waits until it is asked for.
    """

    def __init__(self, doc_id: str, document: SeededDocument, lexicon: Lexicon, *, language: str) -> None:
        self.doc_id = doc_id
        self.document = document
        self.lexicon = lexicon
        self.language = language
        self._sentence_words = [content_words(sentence, language) for sentence in document.sentences]
        self._frequency = Counter(word for sentence in self._sentence_words for word in sentence)
        self.words = list(self._frequency)  # distinct, in order of first use
        self.centre = document.vectors.astype(np.float32).mean(0)  # [sentence_dim]

    @cached_property
    def offsets(self) -> np.ndarray:
        """[sentences, sentence_dim]: what each sentence says beyond the article as a whole."""
        return self.document.vectors.astype(np.float32) - self.centre

    @cached_property
    def positions(self) -> np.ndarray:
        """[sentences]: where each sentence's middle lies, from 0 to 1."""
        count = len(self.document.sentences)
        return (np.arange(count) + 0.5) / count

    @cached_property
    def spread(self) -> np.ndarray:
        """[words, sentences]: how each word's uses are shared among the sentences. Rows sum to 1."""
        spread = np.zeros((len(self.words), len(self._sentence_words)), dtype=np.float32)
        for column, sentence in enumerate(self._sentence_words):
            for word in sentence:
                spread[self._index[word], column] += 1 / self._frequency[word]
        return spread

    @cached_property
    def counts(self) -> WordCounts:
        return self.lexicon.counts(self.words, leaving_out=self.doc_id)

    @cached_property
    def traits(self) -> np.ndarray:
        """[words, traits]: qualities of a word for which readers' tastes may differ."""
        uses = (word for sentence in self.document.sentences for word in cased_words(sentence)[1:])
        capitalized = Counter(word.lower() for word in uses if word[0].isupper())
        frequency = np.array(list(self._frequency.values()), dtype=float)
        return np.column_stack(
            [
                np.log(frequency),
                np.array([capitalized[word] for word in self.words]) / frequency,
                [word[0].isdigit() for word in self.words],
                np.log([len(word) for word in self.words]),
                np.sqrt(self.counts.documents),
                np.log(self.counts.rate),
                self.spread @ self.positions,
                self.spread @ (self.document.vectors @ self.centre) / np.linalg.norm(self.centre),
            ]
        )

    @cached_property
    def phrases(self) -> list[str]:
        """The seeded phrases and every content word; in a long article, the most promising of them."""
        terms = _TERM.findall(" ".join(self.document.sentences).lower())
        found = [phrase for phrase in dict.fromkeys(self.document.phrases + terms) if self._rows(phrase)]
        promise = np.array(list(self._frequency.values())) * self.counts.rate
        return sorted(found, key=lambda phrase: -np.log(promise[self._rows(phrase)]).mean())[:MAX_CANDIDATES]

    @cached_property
    def pooling(self) -> np.ndarray:
        """[candidates, words]: multiplying by it takes the mean over each candidate's words."""
        pooling = np.zeros((len(self.phrases), len(self.words)), dtype=np.float32)
        for row, phrase in enumerate(self.phrases):
            columns = self._rows(phrase)
            pooling[row, columns] = 1 / len(columns)
        return pooling

    @cached_property
    def contexts(self) -> np.ndarray:
        """[candidates, sentence_dim]: the offsets of the sentences in which a candidate's words occur."""
        return (self.pooling @ self.spread @ self.offsets).astype(np.float16)

    @cached_property
    def features(self) -> np.ndarray:
        """[candidates, features]: the evidence for general salience."""
        ranks = {phrase: rank for rank, phrase in enumerate(self.document.phrases)}
        of_phrases = [
            [len(self._rows(phrase)), phrase in ranks, _merit(ranks.get(phrase))] for phrase in self.phrases
        ]
        of_words = self.pooling @ self._word_features()
        return np.column_stack([of_words, np.reshape(of_phrases, (-1, 3))]).astype(np.float32)

    def kept_by(self, summary: str) -> np.ndarray:
        """[words]: 1 for each word that the summary keeps."""
        used = set(words(summary))
        return np.array([word in used for word in self.words], dtype=np.float32)

    def _word_features(self) -> np.ndarray:
        count = len(self.words)
        used = self.spread > 0
        first, last = used.argmax(1), used.shape[1] - 1 - used[:, ::-1].argmax(1)
        merit = np.zeros(count)
        for rank, phrase in reversed(list(enumerate(self.document.phrases))):
            merit[self._rows(phrase)] = _merit(rank)
        frequency = self.traits[:, 0]
        rarity = -np.log(self.counts.documents + 0.02)
        # A word gains from the company that it keeps: summaries take whole passages.
        weight = (frequency + 1) * rarity
        company = self.spread @ (weight @ used / np.maximum(used.sum(0), 1))
        return np.column_stack(
            [
                self.traits,
                weight,
                company,
                merit,
                merit > 0,
                self.kept_by(self.document.title),
                np.log1p(self.counts.evidence),
                np.log(used.sum(1)),
                np.log1p(np.arange(count)),
                np.log1p(first),
                first == 0,
                self.positions[first],
                self.positions[last],
                self.spread @ np.log1p(used.sum(0)),
                np.full(count, np.log1p(count)),
            ]
        )

    def _rows(self, phrase: str) -> list[int]:
        return sorted({self._index[word] for word in words(phrase) if word in self._index})

    @cached_property
    def _index(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}


def _merit(rank: int | None) -> float:
    """From 1 for seeding's best phrase towards 0 for one that it did not propose."""
    return 0.0 if rank is None else 1 / np.log2(rank + 2)
