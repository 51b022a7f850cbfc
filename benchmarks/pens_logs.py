"""Invented logs in PENS's layout, at any size. They are for timing only: their readers have no tastes.

The text is the sample's. Each sentence has one word replaced by an invented one, so that sentences rarely
repeat, no cache can flatter a run, and the vocabulary grows with the corpus.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice, product
from pathlib import Path

import numpy as np
import polars as pl

from perducer_core.core.files import atomic
from perducer_core.text.words import ENGLISH_STOP_WORDS

_SAMPLE_NEWS = Path(__file__).parent.parent / "data/raw/sample/news.tsv"
_BATCH = 10_000
_INVENTED_WORDS = 200_000
_HEADLINE = r"^(?:\S+ ?){1,11}"
_TOPICS = 15
_VALID_SHARE = 0.2
_FIRST_DAY = datetime(2019, 5, 23)
_DAY = 86_400
_PERIOD = 21 * _DAY  # of histories, and then again of impressions, from 13 June to 3 July


@dataclass(frozen=True)
class Shape:
    """The defaults are PENS's, from the paper's table 6.

    The paper gives only the total of a reader's events, 123.7 (table 8). How they divide into history,
    clicks and skips is a guess, and so are the spread of lengths and of popularity.
    """

    articles: int = 113_762
    impressions: int = 500_000
    users: int = 445_000
    test_users: int = 103
    test_articles: int = 3_840
    words: int = 549  # of a body, on average
    history: int = 99  # clicks in a history, on average
    clicks: int = 2  # in an impression, on average
    skips: int = 20
    headlines: int = 200  # that each test user writes

    def times(self, size: float) -> "Shape":
        """More or fewer articles and readers, each as long as before."""
        counts = ("articles", "impressions", "users", "test_users", "test_articles")
        return replace(self, **{name: max(round(getattr(self, name) * size), 2) for name in counts})


def write_logs(folder: Path, shape: Shape, *, seed: int = 0) -> None:
    """Write the four files. The same shape and seed give the same bytes."""
    rng = np.random.default_rng(seed)
    prose, logs = _Prose(rng), _Logs(shape, rng)
    starts = range(0, shape.articles, _BATCH)
    _write(folder / "news.tsv", (prose.news(logs.ids.slice(start, _BATCH), shape.words) for start in starts))

    # Every user has an impression, and some have more.
    users = rng.permutation(
        np.r_[: shape.users, rng.integers(shape.users, size=shape.impressions)][: shape.impressions]
    )
    valid, train = np.split(users, [max(round(_VALID_SHARE * len(users)), 1)])
    for name, part in {"train.tsv": train, "valid.tsv": valid}.items():
        _write(folder / name, map(logs.impressions, np.split(part, range(_BATCH, len(part), _BATCH))))

    tested = min(max(shape.test_articles, shape.headlines), shape.articles)
    articles = pl.scan_csv(folder / "news.tsv", separator="\t").head(tested).collect()
    _write(folder / "personalized_test.tsv", [logs.test_users(articles)])


class _Prose:
    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        bodies = pl.read_csv(_SAMPLE_NEWS, separator="\t")["News body"]
        gaps = [
            (sentence[: word.start()], sentence[word.end() :])
            for body in bodies
            for sentence in re.split(r"(?<=\.) ", body)
            for word in re.finditer(r"(?<= )[a-z]+(?= )", sentence)
            if word[0] not in ENGLISH_STOP_WORDS
        ]
        self.before, self.after = map(pl.Series, zip(*gaps, strict=True))
        self.sentence_words = np.mean([len(f"{before}_{after}".split()) for before, after in gaps])
        syllables = ["".join(pair) for pair in product("bdfgklmnprstv", "aeiou")]
        self.words = pl.Series(map("".join, islice(product(syllables, repeat=3), _INVENTED_WORDS)))

    def news(self, ids: pl.Series, words: int) -> pl.DataFrame:
        lengths = _lengths(self.rng, words / self.sentence_words, len(ids))
        gaps = self.rng.integers(len(self.before), size=lengths.sum())
        fillers = self.words[_by_popularity(self.rng, len(self.words), len(gaps))]
        bodies = _joined(self.before[gaps] + fillers + self.after[gaps], lengths, " ")
        topics = "topic" + pl.Series(self.rng.integers(_TOPICS, size=len(ids))).cast(pl.String)
        return pl.DataFrame(
            {
                "News ID": ids,
                "Category": topics,
                "Topic": topics,
                "Headline": bodies.str.extract(_HEADLINE, 0).str.strip_chars(),
                "News body": bodies,
                "Title entity": "{}",
                "Entity content": "{}",
            }
        )


class _Logs:
    def __init__(self, shape: Shape, rng: np.random.Generator) -> None:
        self.shape, self.rng = shape, rng
        self.ids = "N" + pl.Series(rng.permutation(shape.articles) + 10_000).cast(pl.String)
        seconds = pl.Series(np.datetime64(_FIRST_DAY, "ms") + np.arange(_DAY) * np.timedelta64(1, "s"))
        days = pl.Series(np.datetime64(_FIRST_DAY, "D") + np.arange(2 * _PERIOD // _DAY + 1))
        self.clocks, self.days = seconds.dt.strftime("%-I:%M:%S %p"), days.dt.strftime("%-m/%-d/%Y ")
        self.dwells = pl.Series(np.arange(600)).cast(pl.String)
        # Each of a user's rows repeats their history, so all histories are drawn at once.
        self.lengths = _lengths(rng, shape.history, shape.users)
        self.starts = np.cumsum(self.lengths) - self.lengths
        self.history = _by_popularity(rng, shape.articles, self.lengths.sum())
        owners = np.repeat(np.arange(shape.users) * _PERIOD, self.lengths)
        self.exposures = np.sort(owners + rng.integers(_PERIOD, size=len(owners))) - owners

    def impressions(self, users: np.ndarray) -> pl.DataFrame:
        lengths = self.lengths[users]
        past = np.repeat(self.starts[users] - np.cumsum(lengths) + lengths, lengths) + np.arange(
            lengths.sum()
        )
        clicks, skips = (
            _lengths(self.rng, mean, len(users)) for mean in (self.shape.clicks, self.shape.skips)
        )
        start = _PERIOD + self.rng.integers(_PERIOD, size=len(users))
        return pl.DataFrame(
            {
                "UserID": "U" + pl.Series(users).cast(pl.String),
                "ClicknewsID": _joined(self.ids[self.history[past]], lengths, " "),
                "dwelltime": _joined(self.dwells[self.exposures[past] % len(self.dwells)], lengths, " "),
                "exposure_time": _joined(self._stamps(self.exposures[past]), lengths, "#TAB#"),
                "pos": self._articles(clicks, " "),
                "neg": self._articles(skips, " "),
                "start": self._stamps(start),
                "end": self._stamps(start + 600),
                "dwelltime_pos": _joined(
                    self.dwells.sample(clicks.sum(), with_replacement=True, seed=0), clicks, " "
                ),
            }
        )

    def test_users(self, articles: pl.DataFrame) -> pl.DataFrame:
        """A user's headline is the opening of one of the article's sentences."""
        users, each = self.shape.test_users, min(self.shape.headlines, articles.height)
        written = articles[
            np.concatenate([self.rng.permutation(articles.height)[:each] for _ in range(users)])
        ]
        sentences = written["News body"].str.split(". ")
        chosen = sentences.list.get(pl.Series(self.rng.integers(sentences.list.len().to_numpy())))
        return pl.DataFrame(
            {
                "userid": [f"NT{number + 1}" for number in range(users)],
                "clicknewsID": self._articles(_lengths(self.rng, self.shape.history, users), ","),
                "posnewID": _joined(written["News ID"], np.full(users, each), ","),
                "rewrite_titles": _joined(chosen.str.extract(_HEADLINE, 0), np.full(users, each), ";;"),
            }
        )

    def _articles(self, lengths: np.ndarray, separator: str) -> pl.Series:
        return _joined(self.ids[_by_popularity(self.rng, len(self.ids), lengths.sum())], lengths, separator)

    def _stamps(self, seconds: np.ndarray) -> pl.Series:
        return self.days[seconds // _DAY] + self.clocks[seconds % _DAY]


def _lengths(rng: np.random.Generator, mean: float, count: int) -> np.ndarray:
    """Whole numbers from 1 up, with a long tail."""
    return 1 + rng.negative_binomial(3, 3 / (2 + max(mean, 1)), count)


def _by_popularity(rng: np.random.Generator, choices: int, count: int) -> np.ndarray:
    """Indices by Zipf's law, with a flat head: the chance of rank r is proportional to 1 / (r + 100)."""
    return (100 * (1 + choices / 100) ** rng.random(count) - 100).astype(np.uint32)


def _joined(items: pl.Series, lengths: np.ndarray, separator: str) -> pl.Series:
    """Consecutive runs of the given lengths, each as one text."""
    rows = pl.DataFrame({"row": np.repeat(np.arange(len(lengths)), lengths), "item": items}).set_sorted("row")
    return rows.group_by("row", maintain_order=True).agg("item")["item"].list.join(separator)


def _write(path: Path, batches: Iterable[pl.DataFrame]) -> None:
    with atomic(path) as temporary, temporary.open("wb") as file:
        for number, batch in enumerate(batches):
            batch.write_csv(file, separator="\t", include_header=number == 0)
