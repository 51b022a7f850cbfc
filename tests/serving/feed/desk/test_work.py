"""What lies behind the desk's pages. None of it needs a model."""

import random
import time
from collections import Counter
from contextlib import suppress

import pytest
import sqlalchemy as sa

from perducer_core.core.errors import PerDucerError
from perducer_core.serving.feed import analysis, decisions, journal
from perducer_core.serving.feed.articles import (
    DAY,
    Refusal,
    add_variants,
    put_article,
    set_highlights,
)
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.desk import queue
from perducer_core.serving.feed.desk.results import Results, chart
from perducer_core.serving.feed.desk.stories import marked
from perducer_core.serving.feed.order import SHOWN, tally
from perducer_core.serving.feed.schema import ARTICLES, EVENTS, EXPOSURES, IS_CURRENT, JOURNAL, SLOT, VARIANTS
from perducer_core.summarizers.variants.choose import Variant
from perducer_core.summarizers.variants.examples import read_examples
from tests.processes import ROOT

BODY = "The mill will close. Some 120 workers lose their jobs."


@pytest.fixture
def database(url):
    yield (opened := Database(url, create=True))
    opened.close()


def put(database, doc_id="mill", title="Mill to close", body=BODY, **more):
    put_article(database, doc_id, title=title, body=body, **more)


def rows(database, doc_id="mill"):
    """The desk's, by headline."""
    found = sa.select(VARIANTS, SLOT).filter_by(doc_id=doc_id).where(IS_CURRENT).order_by(SLOT)
    return {row.headline: row for row in database.rows(found)}


def seen(database, row):
    return decisions.state(row, database.scalar(sa.select(ARTICLES.c.revision).filter_by(doc_id=row.doc_id)))


def decide(database, row, status="approved", editor="Ann", **more):
    return decisions.decide(database, row.variant_id, status, editor=editor, seen=seen(database, row), **more)


def undo(database, row, editor="Ann"):
    decisions.undo(database, row.variant_id, editor=editor, seen=seen(database, row))


def listed(database, **view):
    with database.read() as connection:
        return queue.listed(connection, count=3, **view)


@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
def test_whatever_happens_a_decision_changes_one_row_and_undoing_it_puts_all_back(database):
    chance, texts, done = random.Random(0), [f"Text {number}" for number in range(7)], Counter()

    def desk():
        found = rows(database)
        assert len(found) == len(database.rows(sa.select(SLOT).where(IS_CURRENT).distinct()))
        live = sa.select(VARIANTS.c.headline).filter_by(status="approved", withdrawn=False)
        assert {row.headline for row in database.rows(live)} <= found.keys()
        return {row.place: (row.headline, row.status, row.withdrawn) for row in found.values()}

    for step in range(150):
        if step % 10 == 0:
            own = chance.sample(texts[:4], 2)
            put(database, title=chance.choice("AB"), body=BODY + chance.choice("  !"), variants=own)
        before, row = desk(), chance.choice([*rows(database).values()])
        status, text = chance.choice(
            [("approved", None), ("blocked", None), ("approved", chance.choice(texts))]
        )
        with suppress(Refusal):
            made = decide(database, row, status, headline=text)
            after = desk()
            assert after[row.place][:2] == (text or row.headline, status)
            # Typing the words of a row that a correction withdrew takes that row over.
            assert all(
                after.get(x) == before[x] or before[x][::2] == (text, True) for x in before if x != row.place
            )
            if after != before and chance.random() < 0.5:
                undo(database, rows(database)[made.headline])
                assert desk() == before
                done[row.withdrawn, bool(text)] += 1
    assert len(done) == 4


def test_only_ones_own_last_decision_on_this_revision_can_be_undone(database):
    put(database, variants=["One"])
    decide(database, rows(database)["One"])
    with pytest.raises(Refusal, match="not yours"):
        undo(database, rows(database)["One"], "Bob")
    put(database, title="Mill stays")
    with pytest.raises(Refusal, match="not yours"):
        undo(database, rows(database)["One"])
    entries = database.rows(sa.select(JOURNAL).order_by("number"))
    assert [(each.action, each.editor) for each in entries] == [("approved", "Ann"), ("corrected", None)]
    assert entries[0].time == pytest.approx(time.time(), abs=600)


def test_a_caller_can_send_an_edit_again_and_never_gets_both_texts_live(database):
    put(database, variants=["One"])
    first = rows(database)["One"].variant_id
    assert len({decisions.decide(database, first, "approved", headline="Two") for _ in range(2)}) == 1
    for status in ("approved", "blocked"):
        with pytest.raises(Refusal, match="Decide on variant 2"):
            decisions.decide(database, first, status)
    assert [(row.headline, row.status) for row in rows(database).values()] == [("Two", "approved")]


def test_an_undo_never_brings_back_words_that_another_editor_has_blocked(database):
    put(database, variants=["One", "Two"])
    decide(database, rows(database)["One"], headline="Three")
    decide(database, rows(database)["Two"], headline="One", editor="Bob")
    decide(database, rows(database)["One"], "blocked", editor="Bob")
    with pytest.raises(Refusal, match="another row"):
        undo(database, rows(database)["Three"])


def test_what_an_editor_approved_outlasts_several_corrections_and_the_rest_does_not(database):
    put(database, variants=["Approved", "Unread", "Blocked"])
    decide(database, rows(database)["Approved"])
    decide(database, rows(database)["Blocked"], "blocked")
    for change in ({"title": "Mill to shut"}, *({"body": f"{BODY} Update {number}."} for number in range(8))):
        put(database, **change)
    assert [(x.headline, x.status, x.withdrawn) for x in rows(database).values()] == [
        ("Approved", "pending", True)
    ]
    assert len(database.rows(sa.select(JOURNAL).filter_by(action="corrected"))) == 5
    assert listed(database, search="approved") == ["mill"] and not listed(database, search="unread")


def test_a_block_that_a_correction_overtook_finds_the_highlight_in_its_row(database):
    for body in (BODY, f"{BODY} More."):
        put(database, body=body)
        with database.write() as connection:
            set_highlights(connection, "mill", ["A passage."], status="approved")
    (row,) = rows(database).values()
    assert (row.place, row.variant_id) == (1, 2)


def test_no_put_switches_on_a_story_that_an_editor_switched_off(database):
    put(database)
    for personalize in (False, True):
        decisions.switch(database, "mill", personalize=personalize, editor="Ann")
        put(database, body=f"{BODY} {personalize}", personalize=True)
        assert database.scalar(sa.select(ARTICLES.c.personalize)) == personalize


def test_the_queue_puts_the_most_sent_first_and_its_next_page_skips_none(database):
    now = time.time()
    for number in range(6):
        put(
            database,
            str(number),
            variants=["One", "Two"],
            published=now - 100 + number,
            personalize=number != 4,
        )
    with database.write() as connection:
        tally(
            database,
            connection,
            [(now, "1", SHOWN)] * 2 + [(now, "2", SHOWN)] + [(now - 4 * DAY, "0", SHOWN)] * 9,
        )
        assert queue.waiting(connection) == (10, 5, now - 100)
    assert listed(database, since=now) == ["1", "2", "5"]
    for row in rows(database, "1").values():
        decide(database, row)
    assert listed(database, since=now, skip=3) == ["3", "0"]
    assert listed(database, since=time.time()) == ["2", "5", "3"] and listed(database) == ["5", "4", "3"]


def test_search_finds_words_as_people_type_them(database):
    put(database, "a", "Mayor’s plan for Émile Zola station in Corvale", variants=["U.S. firm pays £1,200"])
    put(database, "x/9", "東京の天気は晴れ, says Bjørn Strauß")
    decide(database, rows(database, "a")["U.S. firm pays £1,200"], headline="U.S. builder pays £1,200")
    found = {
        "a": ("mayor's", "MAYORS", "émile", "emile zo", "Corvale station", "builder corv", "1200", "us pays"),
        "x/9": ("天気", "bjorn strauss", "x/9"),
        None: ("%", "_", "vale", "mayor bjorn", "'; --"),
    }
    for doc_id, queries in found.items():
        assert {each: listed(database, search=each) for each in queries} == dict.fromkeys(
            queries, [doc_id] if doc_id else []
        )


@pytest.mark.parametrize(
    ("old", "new", "runs"),
    [
        ("Same. 12 dead.", "Same. 2 dead.", [("removed", "12"), ("added", "2"), ("same", "dead.")]),
        ("One.", "One.\nTwo more.", [("added", "Two more.")]),
        ("One. Two.", "Two. One.", [("note", "Only its order or spacing has changed.")]),
        ("One.", "One.", []),
    ],
)
def test_a_correction_is_told_by_its_words(old, new, runs):
    assert journal.changes(old, new) == runs


def test_a_rewritten_article_says_that_not_all_is_shown():
    *runs, last = journal.changes("old " * 10_000, "new " * 10_000)
    assert [len(text.split()) for _, text in runs] == [150, 150] and last[0] == "note"


def test_a_source_is_marked_although_cleaning_changed_it():
    body = "LONDON (AP) - The  mill closes.\n\n\nIt cost 212 million, the owner said."
    assert marked(body, "The mill closes. It cost") == (
        "LONDON (AP) - ",
        "The mill closes.\nIt cost",
        " 212 million, the owner said.",
    )
    assert marked(body, "It cost 312 million, the owner said.")[1] == "It cost 212 million, the owner said."
    assert marked(body, "Nothing of the kind is there.")[1] == marked(body, "")[1] == ""


def exposure(user_id, moment, *, arm="personal", doc_id="mill", variant_id=0, experiment="default"):
    return {**locals(), "time": moment, "eligible": True}


def click(user_id, moment, doc_id="mill"):
    return {**locals(), "action": "click", "time": moment, "received": moment}


def store(database, exposures, clicks):
    with database.write() as connection:
        connection.execute(EXPOSURES.insert(), exposures)
        connection.execute(EVENTS.insert(), clicks)


def test_a_click_counts_once_and_for_the_text_that_was_last_sent(database):
    put(database, variants=["One", "Two"])
    one = decide(database, rows(database)["One"]).variant_id
    shown = [("ann", 1, 0), ("ann", 2, one), ("bob", 1, 0), ("bob", 5, one), ("cy", 9, one)]
    store(
        database,
        [exposure(who, at, variant_id=key) for who, at, key in shown]
        + [exposure("di", 1, variant_id=one, experiment="")],
        [click("ann", 3), click("ann", 4), click("bob", 3), click("cy", 3), click("di", 2)],
    )
    assert Results(database, "default").figures().headlines == [("mill", "Mill to close", "One", 4, 2, 2, 1)]


def test_the_chart_has_the_report_as_it_stood_at_each_time(database):
    chance, exposures, clicks = random.Random(0), [], []
    for reader in range(900):
        arm = analysis.ARMS[reader % 3]
        for doc_id in "abcd":
            exposures.append(
                exposure(str(reader), moment := chance.uniform(0, 8 * DAY), arm=arm, doc_id=doc_id)
            )
            if chance.random() < (0.5 if arm == "personal" else 0.2):
                clicks.append(click(str(reader), moment + 9000, doc_id))
    store(database, exposures, clicks)

    def figures(differences):
        return [each[key] for each in differences for key in ("difference", "low", "high")]

    course, found = analysis.course(database, "default", lift=0.05), Results(database, "default").figures()
    assert figures(course[max(course)]) == pytest.approx(figures(found.test["differences"]))
    helps = found.comparisons[0]
    assert helps.figures[0] == pytest.approx(30, abs=4) and helps.chart.first > min(course)
    middle = sorted(course)[8]
    database.change(EXPOSURES.delete().where(EXPOSURES.c.time > middle))
    database.change(EVENTS.delete().where(EVENTS.c.time > middle))
    assert figures(course[middle]) == pytest.approx(
        figures(analysis.report(database, "default", lift=0.05)["differences"])
    )


def test_a_chart_is_drawn_to_scale():
    drawn = chart({10: (1, -1, 3), 20: (2, 1, 3)})
    assert drawn[:3] == (
        "52.0,80.0 350.0,45.0",
        "52.0,10.0 350.0,10.0 350.0,80.0 52.0,150.0",
        {"0": 115, "-1.0": 150, "+3.0": 10},
    )


def test_approved_headlines_become_the_house_style(sqlite, perducer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "prompts/examples.jsonl").parent.mkdir()
    for name in ("params.yaml", "prompts/examples.jsonl"):
        (tmp_path / name).write_bytes((ROOT / name).read_bytes())
    database, ours, source = (
        Database(sqlite, create=True),
        read_examples(path),
        "Some 120 workers lose their jobs.",
    )
    with pytest.raises(PerDucerError, match="no approved headline"):
        perducer("examples", "--database", sqlite)
    texts = {
        "edited": "Old",
        "plain": "Jobs go at mill",
        "doubted": "Mill burns",
        "new": "Mill sheds 130 jobs",
    }
    for doc_id, text in (texts | {"sensitive": "Workers lose out"}).items():
        put(database, doc_id, personalize=doc_id != "sensitive")
        with database.write() as connection:
            add_variants(
                connection, doc_id, [Variant(text, "jobs", source), Variant("Unread", "jobs", source)]
            )
        decide(
            database,
            rows(database, doc_id)[text],
            headline="120 mill jobs to go" if doc_id == "edited" else None,
        )
    database.change(VARIANTS.update().values(unchecked=False))
    database.change(VARIANTS.update().filter_by(doc_id="doubted").values(doubt="It does not say so."))
    for _ in range(2):
        said = perducer("examples", "--database", sqlite)
        assert read_examples(path) == [
            *((text, source, "Mill to close") for text in ("120 mill jobs to go", "Jobs go at mill")),
            *ours,
        ]
    assert "1 that the check doubts" in said.stderr and "1 with a name or a number" in said.stderr
