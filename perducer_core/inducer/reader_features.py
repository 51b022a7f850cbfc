"""Running tallies of a reader's history, which describe each candidate for the `document` decoder.

They are cheap, are updated one event at a time, and sit beside the encoder's state.
"""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, compress, repeat

import numpy as np
from pydantic_core import from_json

from perducer_core.graph.trajectory import SKIP
from perducer_core.inducer.article_features import GENERAL_FEATURES, ArticleFeatures, log_odds
from perducer_core.model.batches import Candidates
from perducer_core.text.words import words

# With the decoder's other settings, these were chosen on the validation queries of the sample, PersonalSum
# and SQuALITY.
DECAYS = np.array([1.0, 0.85])  # one mean over the whole history, and one that follows drift
PLACES = np.linspace(0, 1, 8)  # where along an article a reader's attention is tallied
PLACE_WIDTH = 0.12  # about the distance between two places, so that a sentence counts for both
SHARPNESS = 2.0  # of the softmax over sentences, for each standard deviation of their likeness
PRIOR_SUMMARIES = 6  # the weight of all readers' habits with a word, against this reader's

CLICK_FEATURES, SUMMARY_FEATURES = 2 * (2 * len(DECAYS) + 1), 3 * len(DECAYS) + 11
FEATURES = GENERAL_FEATURES, CLICK_FEATURES, SUMMARY_FEATURES


class FadingMean:
    """Means of a vector, one for each of DECAYS, shrunk towards zero by one imagined observation."""

    def __init__(self) -> None:
        self.total: np.ndarray | None = None  # [decays, size]
        self.weight = np.zeros(len(DECAYS))

    def add(self, vector: np.ndarray) -> None:
        rows = np.tile(vector, (len(DECAYS), 1))
        self.total = rows if self.total is None else DECAYS[:, None] * self.total + rows
        self.weight = DECAYS * self.weight + 1

    def value(self, size: int) -> np.ndarray:
        """[decays, size]"""
        total = np.zeros((len(DECAYS), size)) if self.total is None else self.total
        return total / (self.weight[:, None] + 1)


class ArticleTally:
    """The articles that a reader opened, or those that they passed over."""

    def __init__(self) -> None:
        self.count = 0
        self.words: Counter[str] = Counter()
        self.centre = FadingMean()

    def add(self, article: ArticleFeatures, typical: np.ndarray) -> None:
        self.count += 1
        self.words.update(article.words)
        self.centre.add(article.centre - typical)

    def familiarity(self, asked: Sequence[str]) -> np.ndarray:
        """[words]: grows with the share of these articles that hold each word."""
        return np.sqrt(_counts(self.words, asked) / (self.count + 1)) if self.count else np.zeros(len(asked))


class SummaryTally:
    """What a reader's summaries took from their articles, and from where."""

    def __init__(self) -> None:
        self.count = 0
        self.seen: Counter[str] = Counter()
        self.kept: Counter[str] = Counter()
        self.used: Counter[str] = Counter()  # whether or not the article had the word
        self.meaning = FadingMean()
        self.place = FadingMean()
        self.taste = FadingMean()  # the kept words' traits
        self.appetite = FadingMean()  # the log of how many words are kept, over the usual number

    def add(self, article: ArticleFeatures, summary: str) -> None:
        self.count += 1
        kept = article.kept_by(summary)
        self.seen.update(article.words)
        self.kept.update(compress(article.words, kept.tolist()))
        self.used.update(set(words(summary)))
        if not kept.any():
            return
        emphasis = kept / kept.sum() - 1 / len(kept)  # [words], against keeping words at random
        drawn = emphasis @ article.spread  # [sentences]
        self.meaning.add(drawn @ article.offsets)
        self.place.add(drawn @ _near_places(article))
        self.taste.add(emphasis @ article.traits)
        self.appetite.add(np.log([kept.sum() / article.counts.rate.sum()]))

    def likeness(self, article: ArticleFeatures) -> np.ndarray:
        """[words, features]: how much each word resembles what these summaries kept."""
        if not self.count:  # Every term is then zero, and most readers write nothing.
            return np.zeros((len(article.words), SUMMARY_FEATURES), np.float32)
        seen, kept, used = (_counts(tally, article.words) for tally in (self.seen, self.kept, self.used))
        traits = article.traits - article.traits.sum(0) / max(len(article.words), 1)
        return np.column_stack(
            [
                _habit(kept, seen, article.counts.rate),
                _habit(used, self.count, article.counts.usage),
                _affinity([article], self.meaning.value(len(article.centre))),
                article.spread @ (_near_places(article) @ self.place.value(len(PLACES)).T).astype(np.float32),
                traits * self.taste.value(traits.shape[1])[0],
                np.full(len(article.words), self.appetite.value(1)[0, 0]),
            ]
        )


class ReaderFeatures:
    """`typical` is the centre of a typical article: an interest is a departure from it."""

    def __init__(self, typical: Sequence[float] = ()) -> None:
        self.typical = np.array(typical or [0.0], dtype=np.float32)
        self.opened, self.skipped, self.writing = ArticleTally(), ArticleTally(), SummaryTally()

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Every tally by its attribute's path, such as "opened.centre.total"; word counts as JSON bytes."""
        arrays = {}
        for path, owner, name in _tallies(self):
            if isinstance(value := getattr(owner, name), Counter):
                arrays[path] = np.frombuffer(json.dumps(value).encode(), dtype=np.uint8)
            elif value is not None:
                arrays[path] = np.atleast_1d(value)
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "ReaderFeatures":
        memory = cls()
        for path, owner, name in _tallies(memory):
            match getattr(owner, name):
                case Counter():
                    setattr(owner, name, Counter(from_json(arrays[path].tobytes())))
                case int():
                    setattr(owner, name, int(arrays[path].item()))
                case None:
                    setattr(owner, name, arrays.get(path))
                case _:
                    setattr(owner, name, arrays[path])
        return memory

    def observe(self, action: str, article: ArticleFeatures, summary: str | None = None) -> None:
        (self.skipped if action == SKIP else self.opened).add(article, self.typical)
        if summary is not None:
            self.writing.add(article, summary)

    def interest(self) -> np.ndarray:
        """[sentence_dim]: how the articles that the reader opened differ from those that they skipped."""
        opened, skipped = (each.centre.value(len(self.typical))[0] for each in (self.opened, self.skipped))
        return opened - skipped

    def describe(self, article: ArticleFeatures, *, surrogate: bool = False) -> Candidates[np.ndarray]:
        """A `surrogate` summary is made from the title and the clicks, so for it those are hidden."""
        hidden = np.zeros((len(article.words), CLICK_FEATURES))
        clicks, events = (hidden, 0) if surrogate else (self.from_clicks([article]), self.events)
        return Candidates(
            general=article.untitled_features if surrogate else article.features,
            clicks=clicks[article.candidates].astype(np.float32),
            summaries=self.writing.likeness(article)[article.candidates].astype(np.float32),
            contexts=article.contexts,
            support=np.array([events, self.writing.count], dtype=np.float32),
        )

    @property
    def events(self) -> int:
        return self.opened.count + self.skipped.count

    def from_clicks(self, articles: Sequence[ArticleFeatures]) -> np.ndarray:
        """[words, features]: likeness to the opened articles, then to them rather than the skipped ones.

        The articles' words stand end to end.
        """
        opened, skipped = (each.centre.value(len(articles[0].centre)) for each in (self.opened, self.skipped))
        asked = list(chain.from_iterable(each.words for each in articles))
        familiar, passed_over = self.opened.familiarity(asked), self.skipped.familiarity(asked)
        both = _affinity(articles, np.concatenate([opened, opened - skipped]))
        both = both.reshape(len(both), 2, 2, len(DECAYS))  # [words, plain or contest, interest, decays]
        features = np.zeros((len(both), 2, CLICK_FEATURES // 2), np.float32)
        features[:, :, :-1] = both.swapaxes(1, 2).reshape(len(both), 2, 2 * len(DECAYS))
        features[:, 0, -1], features[:, 1, -1] = familiar, familiar - passed_over
        features[:, 1] *= bool(self.skipped.count)
        return features.reshape(len(both), CLICK_FEATURES)


def _tallies(owner: object, prefix: str = "") -> Iterator[tuple[str, object, str]]:
    """The path, owner and name of each tally. Saved readers hold these paths, so none may be renamed."""
    for name, value in vars(owner).items():
        if isinstance(value, ArticleTally | SummaryTally | FadingMean):
            yield from _tallies(value, f"{prefix}{name}.")
        else:
            yield prefix + name, owner, name


def _counts(tally: Counter[str], asked: Sequence[str]) -> np.ndarray:
    return np.fromiter(map(tally.get, asked, repeat(0)), np.int64, len(asked))


def _habit(times: np.ndarray, chances: np.ndarray | int, usual: np.ndarray) -> np.ndarray:
    """[words]: how far a reader's own record moves the log odds of a word from the usual."""
    return log_odds((times + PRIOR_SUMMARIES * usual) / (chances + PRIOR_SUMMARIES)) - log_odds(usual)


def _affinity(articles: Sequence[ArticleFeatures], interests: np.ndarray) -> np.ndarray:
    """[words, 2 * interests]: how well each word's sentences suit each of `interests` [interests, dim].

    It is given plainly, and as a contest among the sentences, since a short summary follows only the winner.
    """
    directions, sizes = interests.T.astype(np.float32), np.array([len(each.offsets) for each in articles])
    starts = sizes.cumsum() - sizes

    def within(kind: np.ufunc, values: np.ndarray) -> np.ndarray:
        """For each sentence, the sum or the maximum over its article."""
        return kind.reduceat(values, starts).repeat(sizes, axis=0)

    suitability = np.concatenate([each.offsets @ directions for each in articles])  # with mean 0 in each
    shares = 1 / sizes.repeat(sizes)[:, None].astype(np.float32)
    spread = np.sqrt(within(np.add, np.square(suitability)) * shares)
    odds = np.exp(SHARPNESS * (suitability - within(np.maximum, suitability)) / (spread + 1e-6))
    both = np.hstack([suitability, odds / within(np.add, odds) - shares])  # [sentences, 2 * interests]
    parts = zip(articles, starts.tolist(), sizes.tolist(), strict=True)
    return np.concatenate([each.spread @ both[start : start + size] for each, start, size in parts])


def _near_places(article: ArticleFeatures) -> np.ndarray:
    """[sentences, places]: each sentence's nearness to each of PLACES. Rows sum to 1."""
    nearness = np.exp(-0.5 * ((article.positions[:, None] - PLACES) / PLACE_WIDTH) ** 2)
    return nearness / nearness.sum(1, keepdims=True)
