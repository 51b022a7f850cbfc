"""Taking up a new export, and pruning what the old one left."""

import time

import psycopg
import pytest

from perducer_core.core.errors import PerDucerError
from perducer_core.serving.feed import pruning, worker
from perducer_core.serving.feed.articles import DAY
from perducer_core.serving.feed.schema import (
    ARTICLES,
    EMBEDDINGS,
    EVENTS,
    EXPOSURES,
    PREPARED,
    READERS,
    VARIANTS,
)

pytestmark = pytest.mark.models


@pytest.fixture
def serving(start, url, mill):
    """A live article, one that nobody has asked for in a month, and one that is only history."""
    service = start(url, first=True, auto_approve=True)
    for doc_id in ("live", "old", "history"):
        service.put(doc_id, mill, personalize=doc_id != "history")
    service.click("ann", "live", "old", "history")
    service.finish()
    service.change(ARTICLES.update().filter_by(doc_id="old").values(wanted=time.time() - 30 * DAY))
    return service


def prepared(service, keys):
    return {row.doc_id for row in service.rows(PREPARED) if row.model == keys.model}


def test_retraining_prepares_only_live_articles_and_cuts_no_history(serving, start, url, retrained):
    embedded, (reader,) = serving.rows(EMBEDDINGS), serving.rows(READERS)
    for factor in (1.1, 1.2):
        new = start(url, model=retrained(factor), first=True, auto_approve=True)
        new.worker.rehearse()
        assert new.feed.personalizer.state("ann").memory.opened.count == 3
        assert prepared(new, new.feed.personalizer.keys) == {"live"} and new.rows(EMBEDDINGS) == embedded
    new.finish()
    assert [row.doc_id for row in new.rows(PREPARED)] == ["live"] * 2  # for this export and the last
    assert [(row.model, row.encoded) for row in new.rows(READERS)] == [
        (new.feed.personalizer.keys.reader, reader.encoded)
    ]

    assert [each["variant_id"] is None for each in new.ask("ann", "live", "old")] == [False, True]
    new.finish()  # Asking for the old one has made it live again.
    assert new.ask("ann", "old")[0]["variant_id"]


def test_the_same_export_again_is_no_work(serving, start, url, monkeypatch):
    monkeypatch.setattr(worker, "for_history", None)
    again = start(url)
    again.worker.rehearse()
    assert again.finish() == []


def test_with_a_new_embedder_no_feed_is_ranked_from_half_a_history(
    serving, start, url, retrained, monkeypatch
):
    new = start(url, model=retrained(1.1, precision="int8"), first=True, auto_approve=True)
    monkeypatch.setattr(worker, "_ARTICLES", 2)
    new.worker.step()
    assert new.call("GET", "/articles/live")["ready"] and new.ask("ann", "live")[0]["variant_id"] is None
    new.worker.rehearse()
    assert (
        new.ask("ann", "live")[0]["variant_id"]
        and new.feed.personalizer.state("ann").memory.opened.count == 3
    )


def test_a_rehearsal_fails_for_bad_weights_or_an_article_and_disturbs_nothing(
    serving, start, url, retrained, monkeypatch
):
    before = serving.rows(ARTICLES)
    with pytest.raises(PerDucerError, match="ranks no phrase"):
        start(url, model=retrained(float("nan"))).worker.rehearse()
    failing = start(url, model=retrained(1.1)).worker
    seed = failing._engine.seed
    monkeypatch.setattr(
        failing._engine, "seed", lambda some: 1 / 0 if any("Otters" in x.body for x in some) else seed(some)
    )
    with pytest.raises(ZeroDivisionError):
        failing.rehearse()
    assert serving.rows(ARTICLES) == before and serving.ask("ann", "live")[0]["variant_id"]


@pytest.mark.slow
@pytest.mark.parametrize("url", ["postgres"], indirect=True)
def test_rebuilding_readers_waits_for_no_lock_and_so_cannot_deadlock(serving, url):
    for user_id in "abc":
        serving.click(user_id, "live")
    serving.finish()
    with psycopg.connect(url) as batch:
        batch.execute("UPDATE readers SET stale = false WHERE user_id = 'b'")
        pruning.prune(serving.database, serving.feed.personalizer.keys._replace(reader="new"), keep_days=None)
    assert {row.user_id for row in serving.rows(READERS) if row.stale} == {"a", "c", "ann"}


def test_users_own_rows_are_deleted_only_when_they_ask(serving, mill):
    service, keys, long_ago = serving, serving.feed.personalizer.keys, time.time() - 400 * DAY
    service.put("unread", mill)
    service.click("gone", "unread", time=long_ago)
    service.click("ann", "unread", time=long_ago)
    service.finish()
    service.ask("gone", "live")
    service.change(ARTICLES.update().where(ARTICLES.c.doc_id != "live").values(wanted=long_ago))
    service.change(EXPOSURES.update().values(time=long_ago))
    service.change(READERS.update().filter_by(user_id="gone").values(encoded=long_ago))

    def own():
        return [service.rows(each) for each in (ARTICLES, VARIANTS, EVENTS, EXPOSURES)]

    before = own()
    pruning.prune(service.database, keys, keep_days=None)
    assert own() == before and prepared(service, keys) == {"live"}
    assert {row.user_id: bool(row.state) for row in service.rows(READERS)} == {"ann": True, "gone": False}

    pruning.prune(service.database, keys, keep_days=365)
    assert [(row.user_id, row.events, row.state) for row in service.rows(READERS)] == [("ann", 3, None)]
    for table in (ARTICLES, EVENTS, EMBEDDINGS, VARIANTS):
        assert {row.doc_id for row in service.rows(table)} == {"live", "old", "history"}
    assert not service.rows(EXPOSURES) and service.ask("ann", "live")[0]["variant_id"]
