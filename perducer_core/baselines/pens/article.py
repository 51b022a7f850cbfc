"""An article as the generator reads it: ids for its words, and the way back from ids to text."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import islice, pairwise, takewhile

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from perducer_core.baselines.recommenders.vocabulary import (
    END,
    PAD,
    SPECIALS,
    TOKEN,
    UNKNOWN,
    Vocabulary,
    tokens,
)
from perducer_core.baselines.study import Study
from perducer_core.device import choose_device

_SENTENCE_OPENERS = frozenset('.!?"“')
_NO_SPACE_BEFORE, _NO_SPACE_AFTER = frozenset(".,;:!?%)”'’-"), frozenset("($£€“'’-")


def common_words(study: Study, vocabulary: Vocabulary, *, min_articles: int) -> Vocabulary:
    """Those in `min_articles` training articles or more.

    Were every word of a small training set known, the generator would first meet an unknown one at test time.
    """
    if min_articles == 1:
        return vocabulary
    articles = (study.documents[doc_id] for doc_id in study.training_articles)
    counts = Counter(word for each in articles for word in set(tokens(f"{each.title} {each.body}")))
    words = [word for word in vocabulary.words if word in SPECIALS or counts[word] >= min_articles]
    return Vocabulary(words, vocabulary.embeddings[[vocabulary.index[word] for word in words]], notes=[])


class Article:
    """A body's opening. The words that the vocabulary lacks take the ids that follow its own."""

    def __init__(self, body: str, vocabulary: Vocabulary, *, max_tokens: int) -> None:
        body = unicodedata.normalize("NFC", body)
        beyond = next(islice(TOKEN.finditer(body), max_tokens, None), None)
        self.cut, self.opening = beyond is not None, body[: beyond.start()] if beyond else body
        self._vocabulary, read = vocabulary, tokens(self.opening)
        self._own_words = list(dict.fromkeys(word for word in read if word not in vocabulary.index))
        self._own_ids = {word: number for number, word in enumerate(self._own_words, len(vocabulary.words))}
        self.ids = self._encode(read) or [UNKNOWN]  # Attention needs something to rest on.

    def target(self, summary: str, *, max_tokens: int) -> list[int]:
        """The ids of the words that can be generated or copied, then END."""
        return [*self._encode(tokens(summary))[: max_tokens - 1], END]

    def can_write(self, word: str) -> bool:
        return word in self._vocabulary.index or word in self._own_ids

    def words(self, ids: Sequence[int]) -> list[str]:
        """Up to the first END."""
        known, written = self._vocabulary.words, takewhile(lambda each: each != END, ids)
        return [known[each] if each < len(known) else self._own_words[each - len(known)] for each in written]

    def text(self, words: Sequence[str]) -> str:
        """With the article's capitals, and its spacing wherever it has the same two tokens in a row."""
        spellings, gaps = self._typography
        pieces = [spellings.get(word, word) for word in words]
        for index, (before, word) in enumerate(pairwise(words), 1):
            usual = before not in _NO_SPACE_AFTER and word not in _NO_SPACE_BEFORE
            pieces[index] = " " * gaps.get((before, word), usual) + pieces[index]
        return "".join(pieces)

    def _encode(self, words: Sequence[str]) -> list[int]:
        known = self._vocabulary.index
        return [
            known[word] if word in known else self._own_ids[word] for word in filter(self.can_write, words)
        ]

    @cached_property
    def _typography(self) -> tuple[dict[str, str], dict[tuple[str, str], bool]]:
        """Each token's spelling, and whether a space parts each pair of neighbours."""
        spellings: dict[str, str] = {}
        gaps, before, end = {}, ".", -1
        for match in TOKEN.finditer(self.opening):
            word = match[0].lower()
            gaps[before, word] = match.start() > end
            if before not in _SENTENCE_OPENERS:
                spellings[word] = max(match[0], spellings.get(word, ""))  # Lower case wins.
            elif word in self._own_ids:  # A rare word may be a name.
                spellings.setdefault(word, match[0])
            before, end = word, match.end()
        return spellings, gaps


def padded(rows: Sequence[Sequence[int]], *, fill: int = PAD) -> Tensor:
    """[rows, the longest's length], on the device."""
    tensors = [torch.tensor(row) for row in rows]
    return pad_sequence(tensors, batch_first=True, padding_value=fill).to(choose_device())
