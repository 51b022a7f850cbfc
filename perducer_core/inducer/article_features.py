"""A document as the `document` decoder sees it: candidate phrases, and features that need no reader."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from perducer_core.inducer.lexicon import Lexicon, WordCounts
from perducer_core.inducer.nodes import EmbeddedDocument
from perducer_core.text.phrases.cues import cue_candidates
from perducer_core.text.words import cased_words, content_words, stemmer, words

MAX_CANDIDATES = 300  # a judgement, which bounds the cost of a long article
GENERAL_FEATURES = 31
FREQUENCY, MERIT = 0, 19  # the columns of `features` with a word's log count, and its best seeded rank
_SPEECH = tuple('"“«–-')  # how a quotation opens


class Offered(NamedTuple):
    """The phrases that may become cues."""

    phrases: list[str]
    places: np.ndarray  # of their words among the candidates, end to end
    starts: np.ndarray  # [phrases], in `places`
    compound: np.ndarray  # [phrases], whether it has several words


class ArticleFeatures:
    """The decoder scores content words, and a phrase is as good as its weakest word.

    A click needs only `words` and `centre`, so the rest waits until it is asked for.
    """

    def __init__(
        self,
        doc_id: str,
        document: EmbeddedDocument,
        lexicon: Lexicon,
        *,
        language: str,
        word_vectors: Callable[[Sequence[str]], np.ndarray] | None,
    ) -> None:
        """A network of format 1 or 2 knows words only by their sentences, and takes no `word_vectors`."""
        self._word_vectors = word_vectors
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
    def candidates(self) -> np.ndarray:
        """The indices of the words to score: all of them, or in a long article the most promising."""
        expected = np.array(list(self._frequency.values())) * self.counts.rate
        return np.sort(np.argsort(-expected, kind="stable")[:MAX_CANDIDATES])

    @cached_property
    def offered(self) -> Offered:
        """The phrases whose words are all candidates."""
        place = {row: place for place, row in enumerate(self.candidates.tolist())}
        phrases = cue_candidates(self.document.phrases, self.document.sentences, language=self.language)
        found = {
            phrase: [place[row] for row in rows]
            for phrase in phrases
            if (rows := self._rows(phrase)) and all(row in place for row in rows)
        }
        lengths = np.fromiter(map(len, found.values()), int)
        places = np.fromiter(chain.from_iterable(found.values()), int)
        return Offered(list(found), places, lengths.cumsum() - lengths, lengths > 1)

    @cached_property
    def contexts(self) -> np.ndarray:
        """[candidates, sentence_dim]: how each word, and the sentences that hold it, differ from the rest."""
        contexts = self.spread[self.candidates] @ self.offsets
        if self._word_vectors and self.words:
            own = self._word_vectors([self.words[row] for row in self.candidates])
            contexts += own - own.mean(0)
        return contexts.astype(np.float16)

    @cached_property
    def features(self) -> np.ndarray:
        """[candidates, features]: the evidence for general salience."""
        return self._word_features(self.document.title)

    @cached_property
    def untitled_features(self) -> np.ndarray:
        return self._word_features("") if self.document.title else self.features

    def kept_by(self, summary: str) -> np.ndarray:
        """[words]: 1 for each word that the summary keeps."""
        used = set(words(summary))
        return np.array([word in used for word in self.words], dtype=np.float32)

    def _word_features(self, title: str) -> np.ndarray:
        count = len(self.words)
        used = self.spread > 0
        first, last = used.argmax(1), used.shape[1] - 1 - used[:, ::-1].argmax(1)
        merit = np.zeros(count)
        for rank, phrase in reversed(list(enumerate(self.document.phrases))):
            merit[self._rows(phrase)] = 1 / np.log2(rank + 2)
        frequency = self.traits[:, 0]
        rarity = -np.log(self.counts.documents + 0.02)
        # Summaries copy whole passages, so a word scores with the other words of its sentences.
        weight = (frequency + 1) * rarity
        neighbours = self.spread @ (weight @ used / np.maximum(used.sum(0), 1))
        stems = list(map(stemmer(self.language), self.words))
        of_stem = Counter(map(stemmer(self.language), self._frequency.elements()))
        spoken = [each.startswith(_SPEECH) or each.endswith(("?", "!")) for each in self.document.sentences]
        return np.column_stack(
            [
                self.traits,
                np.log([of_stem[stem] for stem in stems]) - frequency,
                self.spread @ np.array(spoken),
                frequency**2,
                frequency * self.traits[:, 1],
                self.counts.rate,
                log_odds(self.counts.rate),
                np.log(self.counts.usage),
                np.sqrt(self.counts.usage),
                frequency - (self.counts.log_frequency + frequency) / (self.counts.evidence + 1),
                weight,
                neighbours,
                merit,
                merit > 0,
                self.kept_by(title),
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
        )[self.candidates].astype(np.float32)

    def _rows(self, phrase: str) -> list[int]:
        return sorted({self._index[word] for word in words(phrase) if word in self._index})

    @cached_property
    def _index(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}


def log_odds(share: np.ndarray) -> np.ndarray:
    return np.log(share / (1 - share))
