import json
import math

import pytest

from perducer_core.api import Article, Event, Model
from perducer_core.graph.documents import Document
from perducer_core.inducer.article_features import FREQUENCY, MERIT
from perducer_core.serving.feed import worker
from perducer_core.serving.feed.schema import EXPOSURES

pytestmark = pytest.mark.models

LEAD = "The Harwick paper mill will close in May after 140 years, its owner announced on Monday."
JOBS = "Some 120 workers will lose their jobs, and their union has asked for talks on wages and pensions."
OTTERS = (
    "Wildlife groups fear for the otters, herons and kingfishers that breed beside the Harwick mill pond."
)
MILL = {
    "title": "Harwick paper mill to close",
    "body": "\n\n".join(
        [
            LEAD,
            "Demand for paper from the Harwick mill has halved in ten years, while the price of energy has "
            "doubled, according to accounts that the owner published with its announcement.",
            "Harwick council will meet next week to discuss the mill site, where a builder has proposed 300 "
            "homes, a primary school and a new road bridge across the river.",
            JOBS,
            OTTERS,
        ]
    ),
}
READ = {
    "nature": "Otters and kingfishers are in the wetland, where herons and other wildlife now breed.",
    "labour": "The union called a strike over wages and pensions after the workers' talks failed.",
}


@pytest.fixture
def serve(start, untrained):
    def run(*arguments, **options):
        service = start(*arguments, model=untrained, arm="personal", **options)
        for user_id, body in READ.items():
            service.put(user_id, {"title": "Earlier", "body": body})
            service.click(user_id, user_id)
        service.put("mill", MILL)
        service.finish()
        service.shown = lambda user_id="nature": service.ask(user_id, "mill")[0]
        service.passage = lambda text=OTTERS: next(
            each for each in service.call("GET", "/articles/mill")["highlights"] if text in each["highlight"]
        )
        return service

    return run


def test_each_reader_gets_their_own_passage_until_it_is_blocked(serve, url):
    service = serve(url)
    nature, labour, new = map(service.shown, ("nature", "labour", "new"))
    assert [each["highlight"] for each in (nature, labour, new)] == [OTTERS, JOBS, None]
    assert nature["highlight_cue"] in OTTERS.lower() and new["highlight_cue"] is None
    assert {(each["headline"], each["lead"]) for each in (nature, labour, new)} == {(MILL["title"], LEAD)}
    assert {row.user_id: (row.eligible, row.highlight_id) for row in service.rows(EXPOSURES)}["nature"] == (
        True,
        service.passage()["variant_id"],
    )

    edit = {"status": "approved", "headline": "Otters are doomed"}
    assert service.client.put(f"/variants/{service.passage()['variant_id']}", json=edit).status_code == 422
    service.decide(service.passage(), "blocked")
    assert service.shown()["highlight"] != OTTERS
    service.put("mill", MILL, body=MILL["body"].replace("herons and", "herons, and"))
    service.finish()
    edited = service.passage("the otters")
    assert edited["status"] == "blocked"
    service.decide(edited, "approved")
    assert service.shown()["highlight"] == edited["highlight"] != OTTERS


def test_a_correction_takes_the_old_words_off_the_page_at_once(serve):
    service = serve()
    summary = "A paper mill that has employed 1,200 people is to shut in the spring."
    service.put("mill", MILL, summary=f"<p>{summary}</p>")
    service.finish()
    assert service.shown()["lead"] == summary
    service.put("mill", MILL, body=MILL["body"].replace("otters", "voles"))
    assert (service.shown()["lead"], service.shown()["highlight"]) == (None, None)
    service.finish()
    assert service.shown()["lead"] == LEAD and "voles" in service.shown()["highlight"]
    service.put("mill", MILL, personalize=False)
    service.finish()
    assert (service.shown()["lead"], service.shown()["highlight"]) == (LEAD, None)


def test_in_a_language_that_was_not_read_they_wait_for_an_editor(serve, monkeypatch):
    monkeypatch.setattr(worker, "READ_LANGUAGES", ())
    service = serve()
    assert service.shown()["highlight"] is None and service.passage()["status"] == "pending"
    assert serve(auto_approve=True).shown()["highlight"] == OTTERS
    service.decide(service.passage(), "approved")
    assert service.shown()["highlight"] == OTTERS and service.shown("labour")["highlight"] is None


def test_the_api_and_the_command_give_the_same_highlight(untrained, perducer, tmp_path):
    model, article = Model(untrained), Article(**MILL)
    assert model.reader().highlight(article) == (LEAD, None, None)
    reader = model.reader([Event("click", READ["nature"])] * 3)
    assert (found := reader.highlight(article)).highlight == reader.summarize(article).summary == OTTERS
    (tmp_path / "history.jsonl").write_text(
        "".join(json.dumps({"body": READ["nature"], "time": f"2024-05-0{day}"}) + "\n" for day in (1, 2, 3))
    )
    (tmp_path / "article.json").write_text(json.dumps(MILL))
    options = ["--history", tmp_path / "history.jsonl", "--article", tmp_path / "article.json", "--json"]
    assert (
        json.loads(perducer("summarize", "--model", untrained, *options).stdout).items()
        >= found._asdict().items()
    )


def test_a_correction_does_not_wait_for_its_own_headlines(start, writing, mill, monkeypatch):
    service = start(model=writing)
    service.put("mill", mill, variants=[])
    service.worker.prepare()

    def slow(_):
        service.put("mill", MILL)
        service.worker.prepare()
        assert service.ask("ann", "mill")[0]["lead"] == LEAD
        return []

    monkeypatch.setattr(service.worker, "_variants", slow)
    assert service.worker.write() and service.ask("ann", "mill")[0]["lead"] == LEAD


def test_untrained_cues_weigh_a_words_count_and_its_seeded_rank(untrained):
    article = Model(untrained)._engine.texts({"": Document(**MILL)}).article("")
    features = dict(zip(article.words, article.features, strict=True))
    assert features["mill"][FREQUENCY] == pytest.approx(math.log(4))
    assert features[article.document.phrases[0].split()[-1]][MERIT] == 1 > features["close"][MERIT] == 0
