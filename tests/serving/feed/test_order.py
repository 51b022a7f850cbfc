"""Pages with `top`, from the untrained model that the service starts with."""

import time
from collections import Counter

import numpy as np
import polars as pl
import pytest

from perducer_core.graph.crowd import past_impressions
from perducer_core.serving.feed import abtest, order
from perducer_core.serving.feed.datasets import collect
from perducer_core.serving.feed.order import Candidates, Subjects, arrange
from perducer_core.serving.feed.schema import EXPOSURES, READERS, TALLIES

DAY = 86_400


def ids(items):
    return [each["doc_id"] for each in items]


def candidates(meanings, shown=100):
    count = len(meanings)
    names = {str(row): row for row in range(count)}
    return Candidates(
        names, np.arange(count) * 1.0, np.full(count, shown), np.zeros(count), Subjects(meanings)
    )


def test_one_story_comes_once_and_one_subject_leaves_room():
    random = np.random.default_rng(0)
    subjects = np.arange(200) // 40
    meanings = random.normal(size=(5, 99))[subjects] + 1.5 * random.normal(size=(200, 99))
    meanings[1:4] = meanings[0] + 0.1 * random.normal(size=(3, 99))
    scores = (subjects == 0) + 0.1 * random.normal(size=200) + (np.arange(200) < 4)
    page = np.array(arrange(candidates(meanings), scores, offered=np.ones(200, bool), top=20), int)
    assert page[0] == scores.argmax() and (page < 4).sum() == 1
    assert 8 <= (subjects[page] == 0).sum() <= 16
    copies = np.arange(200) < 4
    assert len(arrange(candidates(meanings), scores, offered=copies, top=20)) == 4


def test_the_newest_untried_article_gets_the_fifth_place():
    scores, everything = -np.arange(30.0), np.ones(30, bool)
    tried, untried = (candidates(np.eye(30), shown) for shown in (30, 29))
    assert arrange(tried, scores, offered=everything, top=6) == [*"012345"]
    assert arrange(untried, scores, offered=everything, top=6) == [*"0123", "29", "4"]
    assert arrange(untried, scores, offered=everything, top=30) == [*map(str, range(30))]


@pytest.mark.models
def test_a_new_reader_gets_the_crowds_order_of_what_is_live(start, url, untrained, documents):
    service, now = start(url, model=untrained, arm="personal"), time.time()
    for number, days in enumerate([0.1, 1, 2, 2.5, 4]):
        title, body, _ = documents[number]
        service.put(f"d{number}", {"title": title, "body": body}, published=now - days * DAY)
    assert service.top("ann") == []
    service.finish()
    assert ids(service.top("ann")) == ["d0", "d1", "d2", "d3"]
    service.click("robot", *["d2"] * 50)
    for number in range(12):
        service.top(f"reader {number}")
        service.click(f"reader {number}", "d3")
        service.top(f"reader {number}")  # They count once.
    assert ids(service.top("bob", 2)) == ["d3", "d0"]
    counts = {row.doc_id: (row.shown, row.clicked) for row in service.rows(TALLIES)}
    assert (counts["d2"], counts["d3"]) == ((13, 1), (14, 12))

    service.put("fresh", {"title": "Not yet read", "body": "The worker has not seen this."})
    page = ids(service.top("cy", doc_ids=["d4", "none", "d3", "fresh", "d3"]))
    assert (sorted(page[:2]), page[2:]) == (["d3", "fresh"], ["d4"])
    assert service.top("cy", doc_ids=[]) == []
    assert "d3" not in ids(service.top("reader 0"))


@pytest.mark.models
def test_two_tastes_get_two_pages_and_the_title_arm_one(news):
    personal, plain, parts = (
        news(arm="personal"),
        news(arm="title"),
        news(arm="personal", parts=["highlight"]),
    )
    for taste in ("sports", "food"):
        personal.click(taste, *(f"{taste} {number}" for number in range(4)))
    for taste, other in (("sports", "food"), ("food", "sports")):
        page = personal.top(taste, 6)
        subjects = Counter(each.split()[0] for each in ids(page))
        assert page[0]["doc_id"].startswith(taste) and subjects[taste] >= 3 > subjects[other]
        assert not {f"{taste} {number}" for number in range(4)} & set(ids(page))
    others = [f"{subject} {number}" for subject in ("sports", "food", "autos") for number in range(4, 10)]
    first, second = (plain.top(taste, 18, doc_ids=others) for taste in ("sports", "food"))
    assert first == second and all(each["lead"] and not each["highlight"] for each in first)
    highlighted = parts.top("food", 18, doc_ids=others)
    assert ids(highlighted) == ids(first) and any(each["highlight"] for each in highlighted)


@pytest.mark.models
def test_the_random_arm_is_ordered_for_a_stand_in_and_hides_what_they_opened(news):
    service = news(arm="random")
    theirs = [f"sports {number}" for number in range(3)]
    for number in range(50):
        service.click(f"fan {number}", *theirs, time="2020-01-01T00:00:00Z")
    service.click("cook", "food 0", "food 1", "food 2")
    page = ids(service.top("cook", 3))
    assert page[0].startswith("sports") and page[0] not in theirs
    assert {(row.arm, row.eligible) for row in service.rows(EXPOSURES)} == {("random", True)}


@pytest.mark.models
def test_a_withdrawn_article_leaves_every_page_at_once(news, monkeypatch):
    monkeypatch.setattr(order, "_SMALL", 0)
    monkeypatch.setattr(order, "_FRESH_SECONDS", 999)
    one, another = news(arm="personal"), news(arm="personal")
    gone = another.top("ann", 5)[0]
    one.call("DELETE", f"/articles/{gone['doc_id']}")
    assert len(page := ids(another.top("ann", 5))) == 5 and gone["doc_id"] not in page
    assert another.top("ann", doc_ids=[gone["doc_id"]]) == []
    assert {another.ask("ann", gone["doc_id"])[0][key] for key in ("headline", "lead", "url")} == {None}
    assert gone["doc_id"] not in ids(another.call("GET", "/articles"))
    assert one.client.get(f"/articles/{gone['doc_id']}").status_code == 404
    assert one.put(gone["doc_id"], {"title": "Back", "body": "It is corrected."})["url"] == gone["url"]


@pytest.mark.models
def test_articles_are_listed_newest_first_in_pages(start, url, mill):
    service = start(url)
    for doc_id, published in {"b": "2024-05-06T12:00:00+02:00", "c": 1e9, "a": "2999-01-01 00:00"}.items():
        service.put(doc_id, mill, published=published, url=f"https://news.example/{doc_id}")
    service.put("c", mill, title="A correction keeps the date and the address")
    first, second = (service.call("GET", f"/articles?limit=2&page={page}") for page in (1, 2))
    assert (ids(first), ids(second)) == (["a", "b"], ["c"])
    assert first[0]["published"] < "2100" and first[1]["published"] == "2024-05-06T10:00:00Z"
    assert (second[0]["published"], second[0]["url"]) == ("2001-09-09T01:46:40Z", "https://news.example/c")


@pytest.mark.models
def test_what_was_shown_and_not_opened_is_collected_as_a_skip(news, tmp_path):
    service = news()
    opened, skipped, *rest = ids(service.top("ann", 4))  # her first visit
    service.top("ann", 4)
    service.top("anonymous", 4)
    service.click("ann", opened)
    service.call("POST", "/events", [{"user_id": "ann", "doc_id": skipped, "action": "skip"}])
    collect(service.database, tmp_path / "live")
    events = pl.read_parquet(tmp_path / "live/events.parquet")
    expected = [("ann", opened, "click"), *(("ann", each, "skip") for each in (skipped, *rest))]
    assert sorted(events.drop("time").rows()) == sorted(expected)
    assert past_impressions(events)["opened"].list.sum().to_list() == [1]


@pytest.mark.models
def test_a_first_page_in_flight_does_not_outlast_an_erasure(start, url, mill, monkeypatch):
    service = start(url)
    service.put("mill", mill)
    service.finish()
    add = abtest.add_exposures

    def overtaken(*arguments, **options):
        service.call("DELETE", "/readers/ann")
        add(*arguments, **options)

    monkeypatch.setattr(abtest, "add_exposures", overtaken)
    assert ids(service.top("ann")) == ["mill"]
    assert service.rows(READERS) == service.rows(EXPOSURES) == []
