import json
import re
from collections import Counter
from contextlib import suppress
from threading import Event

import httpx2
import numpy as np
import pytest
from scipy import stats

from benchmarks.abtest import World, claims, reworded_shares
from perducer_core.core.errors import PerDucerError
from perducer_core.serving.feed.abtest import POOL, assign
from perducer_core.serving.feed.analysis import report
from perducer_core.serving.feed.options import Options
from perducer_core.serving.feed.pages import Item
from perducer_core.serving.feed.schema import EVENTS, EXPOSURES, READERS

pytestmark = pytest.mark.models


def click_all(service, histories):
    events = [
        {"user_id": user, "doc_id": x, "action": "click"} for user, own in histories.items() for x in own
    ]
    for start in range(0, len(events), 1000):
        service.call("POST", "/events", events[start : start + 1000])


def arm(user_id, **options):
    return assign(Options("", **options), user_id).arm


def stand_ins(service):
    rows = service.rows(READERS)
    by_ticket = {row.ticket: row.user_id for row in rows}
    return {row.user_id: by_ticket.get(row.stand_in) for row in rows}


def test_arms_are_stable_even_and_dealt_anew_for_another_experiment():
    # SHA-256 of '[0, "default", "ann"]' and so on: the first 15 hex digits, modulo 3.
    assert [arm(each) for each in ("ann", "bob", "cy")] == ["personal", "title", "random"]
    pairs = Counter((arm(str(each)), arm(str(each), experiment="next")) for each in range(9000))
    assert len(pairs) == 9 and stats.chisquare(list(pairs.values())).pvalue > 0.01


def test_random_is_the_personal_choice_for_a_stable_stand_in(start, url):
    own, borrowed = (start(url, arm=arm, auto_approve=True) for arm in ("personal", "random"))
    doc_ids = own.publish(8)

    def variants(service, user_id):
        return [each["variant_id"] for each in service.ask(user_id, *doc_ids)]

    click_all(own, {f"keen {number}": doc_ids[number % 8] * 6 for number in range(POOL)})
    own.click("guest", *doc_ids[:6])
    assert any(variants(own, "keen 0")) and not any(variants(borrowed, "keen 0"))  # Too few could stand in.
    assert 'arm="random",reason="small_pool"} 8.0' in borrowed.client.get("/metrics").text
    click_all(own, {"one more": doc_ids[:6]} | {f"idle {number}": doc_ids[0] for number in range(100)})

    users = [f"keen {number}" for number in range(12)]
    first = {user_id: variants(borrowed, user_id) for user_id in users}
    drawn = stand_ins(own)
    assert all(first[each] == variants(own, drawn[each]) and drawn[each] != each for each in users)
    assert len({drawn[each] for each in users}) > 3 and len(set(map(tuple, first.values()))) > 1
    assert not any(drawn[each].startswith(("idle", "guest")) for each in users)

    click_all(own, {f"later {number}": doc_ids[:7] for number in range(60)} | {"keen 0": doc_ids[7]})
    assert variants(borrowed, "keen 0") == first["keen 0"] and stand_ins(own)["keen 0"] == drawn["keen 0"]
    own.call("DELETE", f"/readers/{drawn['keen 0']}")
    assert variants(borrowed, "keen 0") == variants(own, stand_ins(own)["keen 0"])
    assert {*borrowed.ask("keen 0", "0")[0]} == {*Item._fields} - {"reason"}


@pytest.mark.slow
def test_variants_that_are_worse_for_everyone_are_not_taken_for_personalization(start, exported, sqlite):
    """Most readers come once. The rest are given stand-ins on their first day, and then go on reading."""
    service, random = start(arm="random", auto_approve=True), np.random.default_rng(0)
    doc_ids, users = service.publish(12), [f"reader {number}" for number in range(200)]
    click_all(service, {user_id: [random.choice(doc_ids)] for user_id in users})
    for user_id in users[:60]:
        service.ask(user_id, "0")
    click_all(service, {user_id: random.choice(doc_ids, 20) for user_id in users[:60]})
    shares = reworded_shares(exported, sqlite)[[sorted(users).index(each) for each in users[:60]]]
    assert set(map(stand_ins(service).get, users[:60])) <= set(users[:60])
    assert claims(World(variants=0.9, reworded=shares), 20, among=[1]) <= 1
    always = np.array([[1.0, 0.2]])  # as in a control that always rewords
    assert claims(World(readers=20_000, variants=0.9, reworded=always), 5, among=[1]) >= 3


@pytest.mark.slow
def test_a_planted_effect_is_found_through_http(start, perducer, sqlite):
    service, random = start(auto_approve=True), np.random.default_rng(0)
    doc_ids, users, clicks = service.publish(12), [f"reader {number}" for number in range(360)], {}
    click_all(service, {user_id: [random.choice(doc_ids[:4])] for user_id in users})
    for user_id in users:
        rate, feed = random.beta(3, 9), service.ask(user_id, *doc_ids[4 : random.integers(8, 13)])
        clicks[user_id] = [
            x["doc_id"] for x in feed if random.random() < rate * (1 + 1.5 * (x["arm"] == "personal"))
        ]
    click_all(service, clicks)
    found = json.loads(perducer("abtest", "--database", sqlite, "--json").stdout)
    assert [each["verdict"] for each in found["differences"]] == ["higher", "higher", "undecided"]
    title, borrowed, own = (arm["reworded"] for arm in found["arms"].values())
    assert title == 0 < own < 1 and borrowed == pytest.approx(own, abs=0.1)
    assert "Do personal pages help?\n  Yes" in perducer("abtest", "--database", sqlite).stdout
    its = (EXPOSURES.c.user_id == EVENTS.c.user_id) & (EXPOSURES.c.doc_id == EVENTS.c.doc_id)
    service.change(EVENTS.update().where(its).values(received=EXPOSURES.c.time))  # as if each came at once
    page = service.client.get("/results").text
    assert re.findall('"verdict">(.*?)<', page) == ["Yes.", "Yes.", "It is too early to say."]
    assert f"made {100 * found['differences'][0]['difference']:.1f} more clicks in 100 articles" in page
    assert page.count("<polygon") == 3 and "reader 1" not in page


def test_only_clicks_that_follow_a_comparable_exposure_count(start, url, mill):
    service = start(url, auto_approve=True)
    for doc_id in "abcde":
        service.put(doc_id, mill)
    service.put("sensitive", mill, personalize=False)
    service.finish()

    def counted():
        found = report(service.database, "default", lift=0.05)
        own = found["arms"][arm("ann")]
        return own["readers"], own["shown"], own["clicked"], found["placeholders"]

    service.ask("ann", "a")  # A new reader gets the title in any arm, and so does an id that many share.
    service.click("anonymous", "a")
    assert service.ask("anonymous", "b")[0]["variant_id"] is None and not service.rows(EXPOSURES)
    with pytest.raises(PerDucerError, match="no exposure counts"):
        counted()
    service.click("ann", "a")
    for _ in range(2):
        service.ask("ann", "a", "b", "c", "d", "sensitive")
    service.click("ann", "b", "b", "sensitive", "never shown")
    service.click("ann", "c", time="2020-01-01T00:00:00Z")
    service.click("ann", "d", action="skip")
    assert counted() == (1, 4, 1, 0)

    click_all(service, {str(number): "a" for number in range(POOL)})
    service.ask("ann", "a", "e")  # What was first shown while `random` had no pool is now left out.
    (logged,) = (row._asdict() for row in service.rows(EXPOSURES) if row.doc_id == "e")
    service.change(EXPOSURES.insert().values(logged | {"user_id": "NULL"}))
    assert counted() == (1, 1, 0, 1)


def test_a_feed_that_its_caller_gave_up_on_is_no_exposure(start, url, mill):
    service, left, ranked = start(url, first=True, auto_approve=True), Event(), Event()
    service.put("mill", mill)
    service.click("ann", "mill")
    service.finish()
    service.feed.personalizer._best = lambda *_: left.wait(60) and ranked.set()
    with suppress(httpx2.ReadTimeout):
        service.client.post("/feed", json={"user_id": "ann", "doc_ids": ["mill"]}, timeout=0.5)
    figures = (service.client.get("/metrics").text for _ in range(1000))
    assert any('perducer_feeds_abandoned_total{arm="personal"} 1.0' in each for each in figures)
    left.set()
    assert ranked.wait(60) and service.ask("ann") == [] and not service.rows(EXPOSURES)
    assert service.ask("ann", "mill") and len(service.rows(EXPOSURES)) == 1
    assert 'perducer_feed_seconds_count{arm="personal"} 3.0' in service.client.get("/metrics").text
