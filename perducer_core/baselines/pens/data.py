"""Articles and (article, reader) pairs as the generator reads them, and the way back from ids to text."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import islice, pairwise, takewhile
from typing import NamedTuple

import torch
from torch import Tensor

from perducer_core.baselines.fitting import padded
from perducer_core.baselines.fold import FoldData, opened
from perducer_core.baselines.pens.settings import PensOptions
from perducer_core.baselines.recommenders.vocabulary import END, SPECIALS, TOKEN, UNKNOWN, Vocabulary, tokens
from perducer_core.baselines.recommenders.words import WordRecommender
from perducer_core.core.hashing import digest
from perducer_core.graph.trajectory import SKIP, Event

_SENTENCE_OPENERS = frozenset('.!?"“')
_NO_SPACE_BEFORE, _NO_SPACE_AFTER = frozenset(".,;:!?%)”'’-"), frozenset("($£€“'’-")
_REMEMBERED_ARTICLES = 4096  # to bound memory


def common_words(fold_data: FoldData, vocabulary: Vocabulary, *, min_articles: int) -> Vocabulary:
    """Those in `min_articles` training articles or more.

    Were every word of a small training set known, the generator would first meet an unknown one at test time.
    """
    if min_articles == 1:
        return vocabulary
    articles = (fold_data.documents[doc_id] for doc_id in fold_data.training_articles)
    counts = Counter(word for each in articles for word in set(tokens(f"{each.title} {each.body}")))
    words = [word for word in vocabulary.words if word in SPECIALS or counts[word] >= min_articles]
    return Vocabulary(words, vocabulary.embeddings[[vocabulary.index[word] for word in words]], notes=[])


class EncodedArticle:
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


class Example(NamedTuple):
    doc_id: str
    summary: str | None = None
    events: tuple[Event, ...] | None = None  # the reader's; None stands for the average reader
    position: int | None = None  # how many of them came before, if not all


def visits(fold_data: FoldData) -> Iterator[Example]:
    """Each time that a reader opened a training article, with the summary if they wrote one themselves."""
    for trajectory in fold_data.training:
        for position, event in enumerate(trajectory.events):
            if event.action != SKIP:
                summary = None if event.surrogate else event.summary
                yield Example(event.doc_id, summary, trajectory.events, position)


def pretraining_examples(fold_data: FoldData, *, own_summaries: bool) -> tuple[list[Example], list[Example]]:
    """For training and for validation: editors' headlines for the average reader, and readers' own."""
    own = [each for each in visits(fold_data) if each.summary] if own_summaries else []
    held_out = [
        # These choose the epoch, so the test articles must leave the histories.
        Example(
            query.doc_id,
            fold_data.validation_references[query.query_id],
            tuple(event for event in query.history if event.doc_id not in fold_data.held_out),
        )
        for query in (fold_data.validation if own else [])
    ]
    training = _joined(fold_data.general_targets(), own)
    return training, _joined(fold_data.general_targets(validation=True), held_out)


def _joined(general: Sequence[tuple[str, str]], own: list[Example]) -> list[Example]:
    """Without editors' headlines the general targets are the readers' own, which must not count twice."""
    written = {(each.doc_id, each.summary) for each in own}
    return [Example(*target) for target in general if target not in written] + own


class Batcher:
    """A fold's articles and readers, as the network takes them."""

    def __init__(
        self, fold_data: FoldData, options: PensOptions, vocabulary: Vocabulary, recommender: WordRecommender
    ) -> None:
        self.fold_data, self.vocabulary, self.recommender = fold_data, vocabulary, recommender
        self.max_tokens = (
            options.headline_tokens if fold_data.task.style == "headline" else fold_data.task.max_new_tokens
        )
        self.identity = digest(vocabulary.words, recommender.digest, options.body_tokens, self.max_tokens)
        self.article = lru_cache(_REMEMBERED_ARTICLES)(
            lambda doc_id: EncodedArticle(
                fold_data.source(doc_id), vocabulary, max_tokens=options.body_tokens
            )
        )

    def inputs(self, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
        """The bodies' ids, [batch, tokens], and the user vectors, [batch, user_width]."""
        users = self.recommender.user_vectors([_history(each) for each in examples])
        if any(average := [each.events is None for each in examples]):
            users = torch.where(torch.tensor(average)[:, None], self.readers.mean(0), users)
        ids, _ = padded([self.article(each.doc_id).ids for each in examples])
        return ids, users.to(ids.device)

    def targets(self, examples: Sequence[Example]) -> Tensor:
        """The summaries' ids, [batch, steps], filled out with END."""
        rows = [
            self.article(each.doc_id).target(each.summary or "", max_tokens=self.max_tokens)
            for each in examples
        ]
        return padded(rows, fill=END)[0]

    @cached_property
    def readers(self) -> Tensor:
        """The training readers' vectors, from all that they opened: [readers, user_width]."""
        return self.recommender.user_vectors([opened(each.events) for each in self.fold_data.training])


def _history(example: Example) -> list[str]:
    """The click that led to a summary would show the article's title, which no query's history does."""
    earlier = opened((example.events or ())[: example.position])
    return [doc_id for doc_id in earlier if doc_id != example.doc_id]
