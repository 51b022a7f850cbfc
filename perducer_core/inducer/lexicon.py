"""How often training summaries keep each word, whoever wrote them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

_PRIOR_DOCUMENTS = 2  # the weight of the overall rate in a word's own


class WordCounts(NamedTuple):
    documents: np.ndarray  # [words], the share of training documents that hold the word
    rate: np.ndarray  # [words], the smoothed share of their summaries that keep it
    evidence: np.ndarray  # [words], the number of those documents


class Lexicon:
    def __init__(self, kept_words: pl.DataFrame) -> None:
        self._by_document = {
            doc_id: dict(zip(words, kept, strict=True))
            for doc_id, words, kept in kept_words.select("doc_id", "words", "kept").iter_rows()
        }
        self._seen: Counter[str] = Counter()
        self._kept: defaultdict[str, float] = defaultdict(float)
        for shares in self._by_document.values():
            self._seen.update(shares.keys())
            for word, share in shares.items():
                self._kept[word] += share
        self._overall = (sum(self._kept.values()) + 1) / (self._seen.total() + 2)

    def counts(self, words: Sequence[str], *, leaving_out: str) -> WordCounts:
        """Figures from the other documents, or a training document's features would hold its own labels."""
        own = self._by_document.get(leaving_out, {})
        seen = np.array([self._seen[word] - (word in own) for word in words], dtype=float)
        kept = np.array([self._kept.get(word, 0) - own.get(word, 0) for word in words], dtype=float)
        rate = (kept + _PRIOR_DOCUMENTS * self._overall) / (seen + _PRIOR_DOCUMENTS)
        return WordCounts(seen / max(len(self._by_document) - bool(own), 1), rate, seen)
