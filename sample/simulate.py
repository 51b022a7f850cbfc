"""Simulate readers of the model-written articles, and write data/raw/sample in PENS's layout.

    python -m sample.simulate

Each reader has hidden weights over eight interests, which drift. The weights decide what the reader clicks
and which angle's headline they write. They are never written out, so no model can see them.
"""

import csv
import io
import math
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import zip_longest
from pathlib import Path

import yaml

from perducer_core.core.files import write_text

HERE = Path(__file__).parent
INTERESTS = ("money", "jobs", "environment", "health", "technology", "families", "law", "heritage")
READERS = 48
ARTICLES_A_DAY = 5
FIRST_DAY = datetime(2024, 3, 1)
VALIDATION_DAYS = 6  # the last days' impressions go to valid.tsv
VISIT_CHANCE = 0.8
HEADLINE_CHANCE = 0.3  # of writing a headline for a clicked article
DRIFT = 0.15  # the daily random step of each weight
PULL = 0.02  # the daily pull of the weights towards the reader's current favourites
SWITCH_CHANCE = 0.02  # of a favourite interest being replaced, on any day


@dataclass(frozen=True)
class Article:
    news_id: str
    category: str
    topic: str
    title: str
    body: str
    angles: dict[str, str]  # interest -> headline


@dataclass(frozen=True)
class Impression:
    time: datetime
    clicked: list[Article]
    skipped: list[Article]
    headlines: dict[str, str]  # news id -> the reader's own headline


class Reader:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.favourites = rng.sample(INTERESTS, 2)
        self.weights = {interest: self._resting(interest) + rng.gauss(0, 0.5) for interest in INTERESTS}

    def drift(self) -> None:
        if self.rng.random() < SWITCH_CHANCE:
            self.favourites = [self.rng.choice(INTERESTS), self.favourites[0]]
        for interest, weight in self.weights.items():
            self.weights[interest] += PULL * (self._resting(interest) - weight) + self.rng.gauss(0, DRIFT)

    def clicks(self, article: Article) -> bool:
        click_scores = max(self.weights[interest] for interest in article.angles)
        return self.rng.random() < 1 / (1 + math.exp(-1.5 * (click_scores - 2)))

    def headline(self, article: Article) -> str:
        odds = [math.exp(1.5 * self.weights[interest]) for interest in article.angles]
        return self.rng.choices(list(article.angles.values()), odds)[0]

    def _resting(self, interest: str) -> float:
        return dict(zip(self.favourites, (3.0, 2.0), strict=True)).get(interest, 0.0)


def load_articles() -> list[Article]:
    """The articles in order of publication, which takes one from each category in turn."""
    files = sorted((HERE / "articles").glob("*.yaml"))
    sections = [[(file.stem, item) for item in yaml.safe_load(file.read_bytes())] for file in files]
    items = [entry for turn in zip_longest(*sections) for entry in turn if entry]
    return [Article(f"N{1001 + index}", category, **item) for index, (category, item) in enumerate(items)]


def browse(reader: Reader, articles: Sequence[Article]) -> Iterator[Impression]:
    """At most one visit a day, on which the reader sees that day's articles."""
    rng = reader.rng
    for day, start in enumerate(range(0, len(articles), ARTICLES_A_DAY)):
        reader.drift()
        if rng.random() < VISIT_CHANCE:
            shown = articles[start : start + ARTICLES_A_DAY]
            clicked = [article for article in shown if reader.clicks(article)]
            yield Impression(
                FIRST_DAY + timedelta(days=day, seconds=rng.randrange(6 * 3600, 23 * 3600)),
                clicked,
                [article for article in shown if article not in clicked],
                {each.news_id: reader.headline(each) for each in clicked if rng.random() < HEADLINE_CHANCE},
            )


def simulate(folder: Path, *, seed: int = 0) -> None:
    articles = load_articles()
    validation_from = FIRST_DAY + timedelta(days=math.ceil(len(articles) / ARTICLES_A_DAY) - VALIDATION_DAYS)
    impressions: dict[str, list[list[str]]] = {"train": [], "valid": []}
    written = []
    for number in range(1, READERS + 1):
        user_id, rng = f"U{number:02}", random.Random(f"{seed}/{number}")
        visits = list(browse(Reader(rng), articles))
        for visit in visits:
            part = "train" if visit.time < validation_from else "valid"
            impressions[part].append(_impression_row(user_id, visit, rng))
        headlines = {news_id: text for visit in visits for news_id, text in visit.headlines.items()}
        clicks = ",".join(article.news_id for article in visits[0].clicked)
        written.append([user_id, clicks, ",".join(headlines), ";;".join(headlines.values())])

    _write_tsv(
        folder / "news.tsv",
        "News ID,Category,Topic,Headline,News body,Title entity,Entity content",
        ([each.news_id, each.category, each.topic, each.title, each.body, "{}", "{}"] for each in articles),
    )
    for part, rows in impressions.items():
        header = "UserID,ClicknewsID,dwelltime,exposure_time,pos,neg,start,end,dwelltime_pos"
        _write_tsv(folder / f"{part}.tsv", header, rows)
    _write_tsv(folder / "personalized_test.tsv", "userid,clicknewsID,posnewID,rewrite_titles", written)


def _impression_row(user_id: str, visit: Impression, rng: random.Random) -> list[str]:
    """The columns for clicks from before the log began are empty: these readers have none."""
    dwell = [rng.randint(10, 120) for _ in visit.clicked]
    ids = [" ".join(article.news_id for article in group) for group in (visit.clicked, visit.skipped)]
    span = [_pens_time(visit.time + timedelta(seconds=seconds)) for seconds in (0, sum(dwell))]
    return [user_id, "", "", "", *ids, *span, " ".join(map(str, dwell))]


def _pens_time(time: datetime) -> str:
    half = "AM" if time.hour < 12 else "PM"
    return f"{time.month}/{time.day}/{time.year} {time.hour % 12 or 12}:{time:%M:%S} {half}"


def _write_tsv(path: Path, header: str, rows: Iterable[list[str]]) -> None:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows([header.split(","), *rows])
    write_text(path, text.getvalue())


if __name__ == "__main__":
    simulate(HERE.parent / "data" / "raw" / "sample")
