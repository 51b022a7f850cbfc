"""A data set's articles and events, put into the service's database."""

from collections import Counter
from typing import NamedTuple

import polars as pl
import sqlalchemy as sa
from pydantic import ValidationError
from tqdm import tqdm

from perducer_core.core.errors import PerDucerError
from perducer_core.core.hashing import digest
from perducer_core.datasets.corpus import PAIR, Corpus, keep
from perducer_core.datasets.ids import id_fault
from perducer_core.graph.trajectory import CLICK, SKIP
from perducer_core.serving.feed.articles import put_article
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.readers import NewEvent, add_events
from perducer_core.serving.feed.requests import MAX_EVENTS, MAX_ID, ArticleRequest, article_text
from perducer_core.serving.feed.schema import ARTICLES


class Loaded(NamedTuple):
    articles: int
    events: int
    personalized: list[str]  # the articles that get variants, newest first
    left_out: Counter[str]  # rows, by reason


def load(database: Database, corpus: Corpus, *, newest: int) -> Loaded:
    """Only the `newest` articles get variants, which are slow to write. The others serve as history.

    What is stored already stays as it is, however it came, so a call adds only what is new.
    """
    with database.read() as connection:
        stored = set(connection.scalars(sa.select(ARTICLES.c.doc_id)))
    ids = {each for column in (corpus.documents["doc_id"], *corpus.events[PAIR]) for each in column.unique()}
    refused = {each for each in ids if id_fault(each) or len(each) > MAX_ID or "\0" in each}
    left_out, usable = Counter(corpus.dropped), {}
    seconds = pl.col("time").dt.epoch("us") / 1e6
    dated = _oldest_first(corpus).select("doc_id", "title", "body", seconds.fill_null(0))
    for doc_id, title, body, published in dated.iter_rows():
        if doc_id in refused:
            left_out["article_with_refused_id"] += 1
            continue
        try:
            usable[doc_id] = ArticleRequest(title=title, body=body).title, article_text(body), published
        except (ValidationError, PerDucerError):
            left_out["article_past_a_limit" if title else "article_without_title"] += 1

    latest = set([*reversed(usable)][:newest])
    new = [doc_id for doc_id in usable if doc_id not in stored]
    for doc_id in tqdm(new, desc="articles", delay=2, leave=False):
        title, body, published = usable[doc_id]
        put_article(
            database, doc_id, title=title, body=body, published=published, personalize=doc_id in latest
        )

    added = 0
    rows = corpus.events.select(pl.col("user_id", "doc_id", "action").cast(pl.String), seconds)
    rows = keep(
        rows, ~pl.any_horizontal(pl.col(PAIR).is_in(refused)), left_out, reason="event_with_refused_id"
    )
    with tqdm(total=rows.height, desc="events", delay=2, leave=False) as progress:
        for part in rows.iter_slices(MAX_EVENTS):
            added += add_events(database, [_event(*row) for row in part.iter_rows()], from_log=True)
            progress.update(part.height)
    left_out["already_stored"] = len(usable) - len(new) + rows.height - added
    return Loaded(len(new), added, [each for each in reversed(new) if each in latest], +left_out)


def _oldest_first(corpus: Corpus) -> pl.DataFrame:
    """An article is as old as its first event. Those with no timed event come first, in order of id."""
    firsts = corpus.events.group_by(pl.col("doc_id").cast(pl.String)).agg(pl.col("time").min())
    return corpus.documents.join(firsts, "doc_id", "left").sort("time", "doc_id")


def _event(user_id: str, doc_id: str, action: str, time: float | None) -> NewEvent:
    """The service keeps no summaries, so one counts as a click."""
    return NewEvent(user_id, doc_id, SKIP if action == SKIP else CLICK, time, digest(doc_id, action, time))
