"""How training summaries treat each word, whoever wrote them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

_PRIOR_DOCUMENTS = 2  # the weight of the overall rate in a word's own; this and the next are judgements
_PRIOR_USES = 0.1  # added to every word's, so that an unused word's share has a logarithm
_DOCUMENTS_AT_ONCE = 2000


class WordCounts(NamedTuple):
    """Each is [words]."""

    evidence: np.ndarray  # the number of training documents that hold the word
    documents: np.ndarray  # that number as a share
    rate: np.ndarray  # the smoothed share of their summaries that keep it
    log_frequency: np.ndarray  # the sum, over them, of the log of its count
    usage: np.ndarray  # the smoothed share of all summaries that use it, whether their document does or not


class Totals(NamedTuple):
    rows: dict[str, int]  # by word
    sums: np.ndarray  # [words, 4] of `contributions`, over the training documents


class Lexicon:
    """Holds totals for each word. A document's own share is worked out again when it is to be left out."""

    def __init__(self, kept_words: pl.DataFrame, totals: Totals | None = None) -> None:
        self._kept_words = kept_words
        self._places = {doc_id: place for place, doc_id in enumerate(kept_words["doc_id"])}
        self._rows, sums = totals or add_up(kept_words)
        self._sums = np.pad(sums, [(0, 1), (0, 0)])  # The last row, of zeros, is any unknown word's.
        seen, kept, *_ = sums.sum(0)
        self._overall = (kept + 1) / (seen + 2)

    def counts(self, words: Sequence[str], *, leaving_out: str) -> WordCounts:
        """Figures from the other documents, or a training document's features would hold its own labels."""
        sums, others = self._sums[[self._rows.get(word, -1) for word in words]], self._kept_words.height
        if leaving_out in self._places and words:
            own = self._kept_words.row(self._places[leaving_out], named=True)
            added = contributions(np.array(own["frequency"]), np.array(own["kept"]))
            rows = {word: row for row, word in enumerate(self._own_words(own, words))}
            sums, others = sums - added[[rows[word] for word in words]], others - 1
        seen, kept, log_frequency, used = sums.clip(min=0).T
        return WordCounts(
            evidence=seen,
            documents=seen / max(others, 1),
            rate=(kept + _PRIOR_DOCUMENTS * self._overall) / (seen + _PRIOR_DOCUMENTS),
            log_frequency=log_frequency,
            usage=(used + _PRIOR_USES) / (others + 1),
        )

    def _own_words(self, own: dict[str, Any], asked: Sequence[str]) -> Sequence[str]:
        """The words that a document's `frequency` and `kept` are of."""
        return own["words"]


def add_up(kept_words: pl.DataFrame) -> Totals:
    index: dict[str, int] = {}
    sums = np.zeros((0, 4))
    for part in kept_words.iter_slices(_DOCUMENTS_AT_ONCE):
        pairs = part.explode("words", "frequency", "kept").drop_nulls("words")
        rows = np.array([index.setdefault(word, len(index)) for word in pairs["words"].to_list()], dtype=int)
        sums = np.pad(sums, [(0, len(index) - len(sums)), (0, 0)])
        added = contributions(pairs["frequency"].to_numpy(), pairs["kept"].to_numpy())
        for total, column in zip(sums.T, added.T, strict=True):
            np.add.at(total, rows, column)
    return Totals(index, sums)


def contributions(frequency: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """[words, 4]: what a document adds to each word's seen, kept, log frequency and used."""
    present = frequency > 0
    return np.column_stack([present, present * kept, np.log(frequency.clip(min=1)), kept]).astype(float)
