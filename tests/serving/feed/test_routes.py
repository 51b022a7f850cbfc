import re
from collections import Counter
from pathlib import Path

import pytest
import sqlalchemy as sa

from benchmarks.abtest import publish_sample, with_own_variants
from perducer_core.api import Article, Event, Model
from perducer_core.core.errors import PerDucerError
from perducer_core.serving.feed import articles, readers
from perducer_core.serving.feed.database import ARTICLES, EVENTS, EXPOSURES, PREPARED, READERS

pytestmark = pytest.mark.models

JOBS, OTTERS = "120 workers lose their jobs", "Otters in the pond"


def rows(service, table):
    with service.database.read() as connection:
        return connection.execute(sa.select(table)).all()


def change(service, statement):
    with service.database.write() as connection:
        connection.execute(statement)


def shown(service, user_id="ann"):
    return service.ask(user_id, "mill")[0]["headline"]


def test_a_variant_is_shown_only_while_it_is_approved(start, url, mill):
    service = start(url, arm="random")
    assert service.put("mill", mill)["ready"] is False
    service.click("ann", "mill")
    service.finish()
    assert service.call("GET", "/articles/mill")["ready"] is True
    assert shown(service) == "Mill to close"
    jobs = service.variants("mill")[JOBS]
    assert (jobs["status"], jobs["angle"], jobs["evidence"]) == ("pending", "(editor)", mill["body"][:35])

    service.decide(jobs, "approved")
    approved = {"doc_id": "mill", "headline": JOBS, "variant_id": jobs["variant_id"], "arm": "random"}
    unknown = {"doc_id": "none", "headline": None, "variant_id": None, "arm": "random"}
    assert service.ask("ann", "mill", "none", "mill") == [approved, unknown, approved]
    assert shown(service, "a new reader") == "Mill to close"

    edited = service.decide(jobs, "approved", headline="Jobs  go at\nthe mill")
    assert shown(service) == edited["headline"] == "Jobs go at the mill"
    service.put("mill", mill)  # A publishing system that sends it again undoes nothing.
    assert [each["status"] for each in service.variants("mill").values()] == [
        "blocked",
        "pending",
        "approved",
    ]
    service.decide(edited, "blocked")
    assert shown(service) == "Mill to close"


def test_a_changed_body_withdraws_the_variants_and_keeps_the_blocks(start, url, mill):
    service = start(url, arm="random", auto_approve=True)
    service.put("mill", mill)
    service.click("ann", "mill")
    service.finish()
    old = service.variants("mill")
    service.decide(old[OTTERS], "blocked")
    service.put("mill", mill, title="Mill closes")
    service.finish()
    assert shown(service) == JOBS

    corrected = {"title": "Mill closes", "body": mill["body"].replace("120", "12")}
    assert service.put("mill", corrected)["variants"] == []
    assert shown(service) == "Mill closes"
    late = service.client.put(f"/variants/{old[JOBS]['variant_id']}", json={"status": "approved"})
    assert late.status_code == 409 and "withdrawn" in late.text
    service.put("mill", corrected, variants=[OTTERS, "A headline that goes on " * 5])
    service.finish()
    assert [each["status"] for each in service.variants("mill").values()] == ["blocked", "rejected"]
    assert shown(service) == "Mill closes"
    assert service.put("mill", corrected, variants=[])["variants"] == []


def test_variants_written_for_an_old_body_are_not_kept(start, mill, exported, monkeypatch):
    service = start(model=exported)
    service.put("mill", mill, variants=[])
    write = (writer := service.worker._engine.writer).variants

    def overtaken(*arguments, **options):
        service.put("mill", {"title": "Mill stays open", "body": "The mill stays open after all."})
        return write(*arguments, **options)

    monkeypatch.setattr(writer, "variants", overtaken)
    service.worker.step()
    found = service.call("GET", "/articles/mill")
    assert (found["ready"], found["variants"]) == (False, [])


def test_a_sensitive_story_stays_so_until_it_is_said_otherwise(start, mill):
    service = start(arm="random", auto_approve=True)
    service.put("mill", mill, personalize=False)
    service.put("mill", mill, body=mill["body"] + " It opened in 1880.")
    service.click("ann", "mill")
    service.finish()
    assert shown(service) == "Mill to close" and not rows(service, ARTICLES)[0].written
    service.put("mill", mill, personalize=True)
    service.finish()
    assert shown(service) in (JOBS, OTTERS)


def test_the_random_arm_is_even_and_each_reader_keeps_their_variant(start, mill):
    service = start(arm="random", auto_approve=True)
    service.put("mill", mill)
    users = [f"u{number}" for number in range(100)]
    service.call("POST", "/events", [{"user_id": each, "doc_id": "mill", "action": "skip"} for each in users])
    service.finish()
    first = [shown(service, each) for each in users]
    assert 35 <= Counter(first)[JOBS] <= 65 and set(first) == {JOBS, OTTERS}  # 3 standard deviations
    assert [shown(service, each) for each in users[:20]] == first[:20]
    assert len(rows(service, EXPOSURES)) == 100


def test_a_retried_event_counts_once(start, url):
    service = start(url)
    assert service.click("ann", "a", "a", event_id=1) == {"stored": 1, "repeated": 1}
    assert service.click("ann", "a", event_id="1") == {"stored": 0, "repeated": 1}
    assert service.click("bob", "a", event_id="1")["stored"] == 1
    assert service.click("ann", "a", "a")["stored"] == 2
    assert service.call("POST", "/events", []) == {"stored": 0, "repeated": 0}
    for time in ("2024-01-01T01:00:00+01:00", "2024-01-01 00:00", 1704067200, 1704067200000):
        service.click("cy", "a", time=time)
    assert {row.time for row in rows(service, EVENTS) if row.user_id == "cy"} == {1704067200}


@pytest.mark.parametrize("which", ["released", "today's"])
def test_the_personal_arm_gives_what_the_python_api_does(start, url, which, released, exported, documents):
    folder = released.model if which == "released" else exported
    service, model = start(url, model=folder, arm="personal", auto_approve=True), Model(folder)
    stored = {str(number): with_own_variants(each) for number, each in enumerate(documents[::20][:4])}
    given = {
        key: Article(each["body"], each["title"], tuple(each["variants"])) for key, each in stored.items()
    }
    histories = {"ann": "0001", "bob": "2", "cy": "33132"}
    for user_id, history in histories.items():  # Events may come before their articles.
        service.click(user_id, *history[:-1])
    for doc_id, article in stored.items():
        service.put(doc_id, article)
    service.finish()
    cues, personalizer = [], service.feed.personalizer
    best = personalizer._best
    personalizer._best = lambda article, own, generic: cues.append(own) or best(article, own, generic)
    for user_id, history in histories.items():
        service.click(user_id, history[-1])
        reader = model.reader(Event("click", given[doc_id]) for doc_id in history)
        feed = service.ask(user_id, *stored)
        assert cues[-len(stored) :] == [reader.keyphrases(each) for each in given.values()]
        if which == "today's":
            expected = model.summarize((reader, each) for each in given.values())
            assert [each["headline"] for each in feed] == [each.summary for each in expected]
    assert cues[:4] != cues[-4:]


def test_a_state_is_rebuilt_after_a_late_event_damage_or_a_new_model(start, exported, monkeypatch):
    service = start(arm="personal")
    a, b, c = publish_sample(service.client, service.worker, 3)

    def state(user_id):
        return service.feed.personalizer.state(user_id).memory.opened.centre.total.tolist()

    service.click("ann", a, b, c)
    service.click("bob", b, c)
    assert state("bob") != state("ann")
    service.click("bob", a, time="2020-01-01T00:00:00Z")
    assert state("bob") == (before := state("ann"))
    change(service, READERS.update().values(state=b"damaged"))
    assert state("ann") == before

    service = start(model=exported, arm="personal")
    service.finish()
    assert {(row.model, row.length) for row in rows(service, READERS)} == {
        (service.feed.personalizer.model, 3)
    }
    monkeypatch.setattr(readers, "HISTORY_STEP", 2)
    service.click("ann", a, b)
    assert service.feed.personalizer.state("ann").memory.opened.count == 3  # of 5


def test_a_fault_in_ranking_gives_the_title_and_is_counted(start, mill):
    service = start(arm="personal", auto_approve=True)
    service.put("mill", mill)
    service.click("ann", "mill")
    service.finish()
    change(service, PREPARED.update().values(for_ranking=b"damaged"))
    assert shown(service) == "Mill to close"
    figures = service.client.get("/metrics").text
    assert 'perducer_headlines_total{arm="personal",reason="fault"} 1.0' in figures
    assert 'perducer_request_seconds_count{route="PUT /articles/{doc_id}",status="202"} 1.0' in figures
    assert "perducer_variants_pending 2.0" in figures and "perducer_articles_waiting 0.0" in figures


def test_an_article_that_fails_is_tried_again_and_holds_up_no_other(start, mill, monkeypatch):
    service = start()
    seed = service.worker._engine.seed

    def refuse(documents):
        if any("poison" in each.body for each in documents):
            raise PerDucerError("the model is away.")
        seed(documents)

    monkeypatch.setattr(service.worker._engine, "seed", refuse)
    service.put("mill", mill)
    service.put("bad", mill, body="The poison was found in the pond.")
    for _ in range(2):
        service.finish()
        change(service, ARTICLES.update().values(due=0))
    found = [service.call("GET", f"/articles/{doc_id}") for doc_id in ("mill", "bad")]
    assert [(each["ready"], each["error"]) for each in found] == [(True, None), (False, "the model is away.")]
    monkeypatch.setattr(service.worker._engine, "seed", seed)
    service.finish()
    assert service.call("GET", "/articles/bad")["ready"]


def test_erasing_a_reader_leaves_nothing_of_them(start, url, mill):
    service = start(url, arm="personal", auto_approve=True)
    service.put("news/2026/mill", mill)
    service.finish()
    for user_id in ("forget/me", "keep me"):
        service.click(user_id, "news/2026/mill", "other")
        service.ask(user_id, "news/2026/mill")
    assert service.call("DELETE", "/readers/forget%2Fme") == {"readers": 1, "events": 2, "exposures": 1}
    assert service.call("DELETE", "/readers/forget%2Fme") == {"readers": 0, "events": 0, "exposures": 0}
    assert {row.user_id for table in (READERS, EVENTS, EXPOSURES) for row in rows(service, table)} == {
        "keep me"
    }
    assert "forget" not in service.client.get("/metrics").text
    if url.endswith(".db"):
        on_disk = b"".join(path.read_bytes() for path in Path(url).parent.glob("feed.db*"))
        assert b"keep me" in on_disk and b"forget/me" not in on_disk


def test_bad_requests_get_a_short_4xx_and_store_nothing(start, url, mill, monkeypatch):
    service, event = start(url), {"user_id": "ann", "doc_id": "a", "action": "click"}
    for request, body, status, message in [
        ("PUT /articles/a", {"title": "A"}, 422, "'body': Field required"),
        ("PUT /articles/a", mill | {"personalise": False}, 422, "'personalise': Extra"),
        ("PUT /articles/a", mill | {"personalize": "no"}, 422, "boolean"),
        ("PUT /articles/a", mill | {"title": " "}, 422, "'title': it is empty"),
        ("PUT /articles/a", mill | {"title": "a\0"}, 422, "NUL"),
        ("PUT /articles/a", mill | {"body": "<p> </p>"}, 422, "it has 0 words"),
        ("PUT /articles/a", mill | {"body": "a " * 10_001}, 422, "10,001 words. Give 1 to 10,000"),
        ("PUT /articles/a", mill | {"body": "a" * 1_000_000}, 413, "Too Large"),
        ("PUT /articles/a", mill | {"variants": ["a"] * 21}, 422, "at most 20"),
        ("PUT /articles/%00", mill, 422, "NUL"),
        ("PUT /articles/", mill, 422, "at least 1"),
        ("GET /articles/a", None, 404, "no article"),
        ("PUT /variants/7", {"status": "approved"}, 404, "no variant"),
        (f"PUT /variants/{2**40}", {"status": "approved"}, 404, "no variant"),
        (f"PUT /variants/{2**64}", {"status": "approved"}, 422, "less than"),
        ("POST /events", event, 422, "valid list"),
        ("POST /events", [event, event | {"action": "view"}], 422, "'1.action': .* 'click' or 'skip'"),
        ("POST /events", [event | {"time": "yesterday"}], 422, "'0.time'"),
        ("POST /events", [event] * 1001, 422, "at most 1000"),
        ("POST /feed", {"user_id": "a" * 201, "doc_ids": []}, 422, "at most 200"),
        ("POST /feed", {"user_id": "ann", "doc_ids": ["a"] * 101}, 422, "at most 100"),
    ]:
        answer = service.client.request(*request.split(), json=body)
        assert answer.status_code == status and re.search(message, answer.text), (request, answer.text)
        assert len(answer.text) < 300
    for content in (
        b"{",
        b"\xff",
        b'{"user_id": "\\ud83d", "doc_ids": []}',
        b"[" * 100_000,
        iter([b" " * 600_000] * 2),
    ):
        answer = service.client.post("/feed", content=content, headers={"Content-Type": "application/json"})
        assert 400 <= answer.status_code < 500 and len(answer.text) < 300
    assert rows(service, ARTICLES) == rows(service, EVENTS) == []

    monkeypatch.setattr(articles, "MAX_WAITING", 1)
    service.put("a", mill)
    assert service.client.put("/articles/b", json=mill).status_code == 429
    service.put("a", mill, body="A correction is taken even when the queue is full.")
    assert len(rows(service, ARTICLES)) == 1
