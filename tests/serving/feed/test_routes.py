import re

import pytest
import torch

from benchmarks.serve import with_own_variants
from perducer_core.api import Article, Event, Model
from perducer_core.core.errors import PerDucerError
from perducer_core.graph import trajectory
from perducer_core.inducer.page_cues import PageRanker
from perducer_core.inducer.ranking import Ranker, rank_together
from perducer_core.model.network import Network
from perducer_core.serving.feed import articles, readers
from perducer_core.serving.feed.prepared import PreparedTexts, decode, for_history, for_ranking
from perducer_core.serving.feed.requests import article_text
from perducer_core.serving.feed.schema import ARTICLES, EVENTS, PREPARED, READERS
from perducer_core.serving.manifest import NETWORK

pytestmark = pytest.mark.models

JOBS, OTTERS = "120 workers lose their jobs", "Otters in the pond"


def shown(service, user_id="ann"):
    return service.ask(user_id, "mill")[0]["headline"]


def test_a_variant_is_shown_only_while_it_is_approved(start, url, mill):
    service = start(url, first=True)
    assert service.put("mill", mill)["ready"] is False
    service.click("ann", "mill")
    service.finish()
    assert service.call("GET", "/articles/mill")["ready"] is True
    assert shown(service) == "Mill to close"
    jobs = service.variants("mill")[JOBS]
    assert (jobs["status"], jobs["angle"]) == ("pending", "(editor)")

    service.decide(jobs, "approved")
    approved = {"doc_id": "mill", "headline": JOBS, "variant_id": jobs["variant_id"], "arm": "personal"}
    unknown = {"doc_id": "none", "headline": None, "variant_id": None, "arm": "personal"}
    feed = [{key: each[key] for key in unknown} for each in service.ask("ann", "mill", "none", "mill")]
    assert feed == [approved, unknown, approved]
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


def test_an_editors_own_words_get_a_doubt_and_their_evidence_and_are_still_shown(start, url, mill):
    service, wrong = start(url, first=True), "Mill closure costs 130 jobs"
    service.put("mill", mill, variants=[wrong])
    service.click("ann", "mill")
    service.finish()
    own = service.variants("mill")[wrong]
    assert (own["status"], own["doubt"]) == ("pending", "The article does not say 130.")
    assert "120" in own["evidence"] and own["evidence"] in mill["body"]
    service.decide(own, "approved")
    assert shown(service) == wrong

    right = service.decide(own, "approved", headline="Mill closure costs 120 jobs")
    assert right["unchecked"] and not service.call("GET", "/articles/mill")["ready"]
    assert shown(service) == right["headline"]  # Readers do not wait for the check.
    service.finish()
    assert service.variants("mill")[right["headline"]]["doubt"] is None
    assert service.call("GET", "/articles/mill")["ready"]


def test_a_check_that_cannot_run_keeps_no_approved_variant_from_readers(start, mill, monkeypatch):
    service = start(first=True, auto_approve=True)
    monkeypatch.setitem(vars(service.worker._engine.writer), "editors", lambda _: 1 / 0)
    service.put("mill", mill)
    service.click("ann", "mill")
    service.finish()
    assert shown(service) == JOBS and service.call("GET", "/articles/mill")["error"]


def test_a_changed_body_withdraws_the_variants_and_keeps_the_blocks(start, url, mill):
    service = start(url, first=True, auto_approve=True)
    service.put("mill", mill)
    service.click("ann", "mill")
    service.finish()
    old = service.variants("mill")
    service.decide(old[OTTERS], "blocked")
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


@pytest.mark.parametrize("auto_approve", [False, True])
@pytest.mark.parametrize("correction", [{"title": "Mill to shrink"}, {"body": "The mill will shed 12 jobs."}])
def test_any_correction_returns_the_variants_to_an_editor(start, url, mill, auto_approve, correction):
    service = start(url, first=True, auto_approve=auto_approve)
    service.decide(service.put("mill", mill)["variants"][0], "approved")
    service.click("ann", "mill")
    service.finish()
    assert shown(service) == JOBS
    for _ in range(2):  # A publishing system sends the old variants with each update.
        service.put("mill", mill | correction)
        assert shown(service) == (mill | correction)["title"]
        service.finish()
        assert shown(service) == (mill | correction)["title"]
    assert {(each["status"], each["held"]) for each in service.variants("mill").values()} == {
        ("pending", True)
    }
    service.put("mill", mill | correction, variants=[JOBS, OTTERS, "Twelve jobs to go"])
    assert (shown(service) == "Twelve jobs to go") == auto_approve
    service.decide(service.variants("mill")[OTTERS], "approved")
    assert shown(service) == OTTERS


def test_written_variants_wait_for_an_editor_once_a_title_is_corrected(start, writing):
    service, first = start(model=writing), "Harwick mill to close"
    body = (
        "The Harwick mill will close in May after two centuries of grinding flour, its owner said today.\n\n"
        "Rare otters have moved into the Harwick mill pond, where volunteers counted nine of them in April."
    )
    for doc_id, title in (("same", first), ("retitled", "Another title")):
        service.put(doc_id, {"title": first, "body": "More will follow soon."})
        service.put(doc_id, {"title": title, "body": body})
        service.finish()
        assert {each["held"] for each in service.variants(doc_id).values()} == {doc_id == "retitled"}


def test_a_long_title_is_kept_as_often_as_a_short_one(start, documents):
    service = start(arm="personal", auto_approve=True)
    doc_ids = service.publish(8)
    for doc_id, row in zip(doc_ids, service.rows(ARTICLES), strict=True):
        service.put(
            f"long {doc_id}",
            {"title": row.title + " the" * 30, "body": row.body},
            variants=[*service.variants(doc_id)],
        )
    service.click("ann", "0")
    service.finish(check=False)
    short, long = (service.ask("ann", *(f"{prefix}{each}" for each in doc_ids)) for prefix in ("", "long "))
    kept = [each["variant_id"] is None for each in short]
    assert any(kept) and kept == [each["variant_id"] is None for each in long]


def test_variants_written_for_an_old_body_are_not_kept(start, mill, writing, monkeypatch):
    service = start(model=writing)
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
    service = start(first=True, auto_approve=True)
    service.put("mill", mill, personalize=False)
    service.put("mill", mill, body=mill["body"] + " It opened in 1880.")
    service.click("ann", "mill")
    service.finish()
    assert shown(service) == "Mill to close" and not service.rows(ARTICLES)[0].written
    service.put("mill", mill, personalize=True)
    service.finish()
    assert service.call("GET", "/articles/mill")["ready"] and service.rows(ARTICLES)[0].written


def test_a_retried_event_counts_once(start, url):
    service = start(url)
    assert service.click("ann", "a", "a", event_id=1) == {"stored": 1, "repeated": 1}
    assert service.click("ann", "a", event_id="1") == {"stored": 0, "repeated": 1}
    assert service.click("bob", "a", event_id="1")["stored"] == 1
    assert service.click("ann", "a", "a")["stored"] == 2
    assert service.call("POST", "/events", []) == {"stored": 0, "repeated": 0}
    for time in ("2024-01-01T01:00:00+01:00", "2024-01-01 00:00", 1704067200, 1704067200000):
        service.click("cy", "a", time=time)
    assert [row.time for row in service.rows(EVENTS) if row.user_id == "cy"] == [1704067200]
    assert [service.click("di", "a", time="2999-01-01T00:00:00Z")["stored"] for _ in range(2)] == [1, 0]
    assert {row.user_id: row.events for row in service.rows(READERS)} == {
        "ann": 3,
        "bob": 1,
        "cy": 1,
        "di": 1,
    }


@pytest.mark.parametrize(
    ("url", "is_old"),
    [("sqlite", False), pytest.param("postgres", False, marks=pytest.mark.slow), ("sqlite", True)],
    indirect=["url"],
)
def test_the_personal_arm_gives_what_the_python_api_does(start, url, is_old, writing, documents, request):
    """The old export is that of release 0.1.0."""
    folder = request.getfixturevalue("released").model if is_old else writing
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
        for served, article in zip(cues[-len(stored) :], given.values(), strict=True):
            exact = reader.keyphrases(article)  # Stored vectors are rounded, so near ties may swap.
            assert served[0] == exact[0] and len(set(served) - set(exact)) <= 1
        if not is_old:
            expected = model.summarize((reader, each) for each in given.values())
            assert [each["headline"] for each in feed] == [each.summary for each in expected]
    assert cues[:4] != cues[-4:]


def test_a_page_gets_the_cues_that_its_articles_get_one_by_one(start, exported, documents):
    documents = [*documents[:5], documents[0]._replace(body="It is what it is.")]
    engine = start().worker._engine
    stored = {
        str(number): decode(for_history(engine, each), for_ranking(engine, each))
        for number, each in enumerate(documents)
    }
    network, texts, found = Network.load(exported / NETWORK), PreparedTexts(stored, "en", []), []
    for weights in (network.interest.scalars["attention"], network.interest.from_prediction):
        torch.nn.init.constant_(weights, 0.5)
    events = map(trajectory.Event, ("click", "skip", "click"), "012")
    (reader := Ranker(network, texts)).observe(list(events))
    for reads_tallies in (True, False):
        ranker = PageRanker(network, top=10)
        singly = [rank_together(network, [reader.question(each)], top=10)[0].phrases for each in stored]
        assert (ranker.reads_tallies, ranker.cues(reader.state, texts, [*stored])) == (reads_tallies, singly)
        found.append(singly)
        for weights in network.decoder.from_clicks.parameters():
            torch.nn.init.zeros_(weights)
    assert found[0] != found[1]


def test_a_state_is_rebuilt_after_a_late_event_damage_or_a_new_model(start, retrained, monkeypatch):
    service = start(arm="personal")
    a, b, c = service.publish(3)

    def state(user_id):
        return service.feed.personalizer.state(user_id).memory.opened.centre.total.tolist()

    service.click("ann", a, b, c)
    service.click("bob", b, c)
    assert state("bob") != state("ann")
    service.click("bob", a, time="2020-01-01T00:00:00Z")
    assert state("bob") == (before := state("ann"))
    service.change(READERS.update().values(state=b"damaged"))
    assert state("ann") == before

    service = start(model=retrained(1.1), arm="personal")
    service.finish()
    assert {(row.model, row.length) for row in service.rows(READERS)} == {
        (service.feed.personalizer.keys.reader, 3)
    }
    monkeypatch.setattr(readers, "HISTORY_STEP", 2)
    service.click("ann", a, b)
    assert service.feed.personalizer.state("ann").memory.opened.count == 3  # of 5


def test_a_fault_in_ranking_gives_the_title_and_is_counted(start, mill):
    service = start(arm="personal", auto_approve=True)
    service.put("mill", mill)
    service.click("ann", "mill")
    service.finish()
    service.change(PREPARED.update().values(for_ranking=b"damaged"))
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
        service.change(ARTICLES.update().values(due=0))
    found = [service.call("GET", f"/articles/{doc_id}") for doc_id in ("mill", "bad")]
    assert [(each["ready"], each["error"]) for each in found] == [(True, None), (False, "the model is away.")]
    monkeypatch.setattr(service.worker._engine, "seed", seed)
    service.finish()
    assert service.call("GET", "/articles/bad")["ready"]


def test_bad_requests_get_a_short_4xx_and_store_nothing(start, url, mill, monkeypatch):
    service, event = start(url), {"user_id": "ann", "doc_id": "a", "action": "click"}
    for request, body, status, message in [
        ("PUT /articles/a", {"title": "A"}, 422, "'body': Field required"),
        ("PUT /articles/a", mill | {"personalise": False}, 422, "'personalise': Extra"),
        ("PUT /articles/a", mill | {"personalize": "no"}, 422, "boolean"),
        ("PUT /articles/a", mill | {"title": " "}, 422, "'title': it is empty"),
        ("PUT /articles/a", mill | {"title": "a\0"}, 422, "NUL"),
        ("PUT /articles/a", mill | {"body": "<p> </p>"}, 422, "has 0 words"),
        ("PUT /articles/a", mill | {"body": "a " * 10_001}, 422, "10,001 words. Give 1 to 10,000"),
        ("PUT /articles/a", mill | {"body": "<div>" * 39_000 + "Mill</div>"}, 422, "over 5,000 HTML tags"),
        ("PUT /articles/a", mill | {"body": "<div>" * 4000 + "Mill</div>"}, 422, "over 512 deep"),
        ("PUT /articles/a", mill | {"body": "&lt;b&gt;" * 20_000 + "&lt;/b&gt;"}, 422, "over 512 deep"),
        (
            "PUT /articles/a",
            mill | {"body": "".join(map("<p><font color={}>M</p>".format, range(1500)))},
            422,
            "never closed",
        ),
        ("PUT /articles/a", mill | {"body": "工厂关闭了" * 40_000}, 422, "0 words. Give 1 to 10,000"),
        ("PUT /articles/a", mill | {"body": "m" * 200_000}, 422, "not in words and sentences"),
        ("PUT /articles/a", mill | {"body": "mill" * 10_000}, 422, "not in words and sentences"),
        ("PUT /articles/a", mill | {"body": "mill " * 10_000}, 422, "not in words and sentences"),
        ("PUT /articles/a", mill | {"body": "a,b,c,d " * 10_000}, 422, "not in words and sentences"),
        ("PUT /articles/a", mill | {"body": "qwertzuiopasdfghjkly. " * 9000}, 422, "not in words and"),
        ("PUT /articles/a", mill | {"body": "<b>Mill</b>" + "</x>" * 40_000}, 422, "over 5,000 HTML tags"),
        ("PUT /articles/a", mill | {"body": f"<p {'a=1 ' * 201}>Mill</p>"}, 422, "over 200 attributes"),
        (
            "PUT /articles/a",
            mill | {"body": f"<p><b id={'x' * 9999}></p>{'<p>M' * 200}"},
            422,
            "never closed",
        ),
        ("PUT /articles/a%20", mill, 422, "doc_id 'a ' .* white space"),
        ("PUT /articles/a%0A", mill, 422, "white space"),
        ("POST /events", [event, event | {"user_id": "ann\n"}], 422, "user_id .* white space"),
        ("POST /events", [event | {"user_id": "1.23457E+17"}], 422, "a spreadsheet has rounded"),
        ("POST /events", [event | {"doc_id": "e\u0301"}], 422, "NFC"),
        ("POST /feed", {"user_id": "ann\n", "doc_ids": []}, 422, "white space"),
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
        ("POST /feed", {"user_id": "ann"}, 422, "neither `doc_ids` nor `top`"),
        ("POST /feed", {"user_id": "ann", "top": 0}, 422, "greater than or equal to 1"),
        ("POST /feed", {"user_id": "ann", "top": 101}, 422, "less than or equal to 100"),
        ("PUT /articles/a", mill | {"url": "javascript:alert(1)"}, 422, "'url': it is not a web address"),
        ("PUT /articles/a", mill | {"url": "//news.example/a"}, 422, "not a web address"),
        (
            "PUT /articles/a",
            mill | {"url": "http://news.example/\r\nSet-Cookie: a"},
            422,
            "not a web address",
        ),
        ("PUT /articles/a", mill | {"published": "yesterday"}, 422, "'published'"),
        ("GET /articles?page=0", None, 422, "'page'"),
        ("DELETE /articles/a", None, 404, "no article"),
        ("PUT /links/anonymous", None, 422, "stands for nobody"),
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
    assert service.rows(ARTICLES) == service.rows(EVENTS) == []

    monkeypatch.setattr(articles, "MAX_WAITING", 1)
    service.put("a", mill)
    assert service.client.put("/articles/b", json=mill).status_code == 429
    service.put("a", mill, body="A correction is taken even when the queue is full.")
    assert len(service.rows(ARTICLES)) == 1


def test_long_prose_is_taken_in_any_script_and_stored_in_linear_space(start, documents):
    service, words = start(), " ".join(each.body for each in documents).split()
    for body in (" ".join(words[:10_000]), "工厂关闭了。" * 2000, f"The mill closes. {'A1b2' * 40_000}"):
        assert article_text(body) == body
    for count in (600, 2400):
        service.put(str(count), {"title": "Long", "body": " ".join(words[:count])})
    service.finish()
    sizes = {row.doc_id: len(row.for_ranking) for row in service.rows(PREPARED)}
    assert sizes["600"] < min(sizes["2400"], 75_000) and sizes["2400"] < 3 * sizes["600"]
