"""Exported models that write variants, with the smallest real model of each kind, and with a server."""

import json
import re
import shutil
import threading
from pathlib import Path

import pytest
from typer.testing import CliRunner

from perducer_core.api import Article, Event, Model, PerDucerError
from perducer_core.cli import app
from perducer_core.runtime import pretrained
from perducer_core.summarizers.variants.article import Angle, ParsedArticle
from perducer_core.summarizers.variants.beam_search import BeamSearch
from tests.summarizers.served.stub import Stub, completion

pytestmark = pytest.mark.models

HERE = Path(__file__).parent
T5 = "google/flan-t5-small"
CASES = {row["doc_id"]: row for row in map(json.loads, (HERE / "cases.jsonl").read_bytes().splitlines())}
# For each case, what no headline may match.
FORBIDDEN = {
    "son": r"^(?!.*\bson\b).*Orrel",
    "abbr_no1": r"No\.?$|^1 ",
    "minus": r"(?<!−)18",
    "minus_growth": r"(?<!−)0\.4",
    "less_than": r"(?<!<)1%",
    "rupee": r"(?<!₹)60",
    "unk_money": r"(?<!¥)40|(?<!₹)900|(?<!−)12|(?<![<1])2%",
    "enye_lower": r"jalape(?!ño)",
    "enye_name": r"In(?!és)e?s|Mu(?!ñoz)n?oz",
    "unk_names": r"(?<!Ł)ukasz|Gy(?!őr)",
    "lt": r"(?<!<)5%",
    "approx": r"(?<!~)3,000|106",
    "name": r"(?<!Ł)ucja|W(?!ędzała)e?dza",
    "minus_2": r"(?<!−)12",
    "attrib_end": r"^(?!.*(alleg|accus|says|den[iy]|sue)).*(stole|steal)",
    "attrib_police": r"^(?!.*(alleg|accus|say)).*(sets? fire|fle[de])",
    "rep": r"^(?!.*Critics).*accus",
    "cond": r"^(?!.*\b[Ii]f\b).*close",
    "unless": r"^(?!.*unless).*(close|lose)",
    "shortcode2": r"caption|Frome",
    "escaped_html": r"[<&]|example",
    "hidden": r"subscription|video",
    "aside_main": r"cookie",
    "figcaption": r"FILE|2019|Perrin",
    "dateline_state": r"HARLOW|\bAP\b",
    "byline": r"Quill|Updated",
}
MILL = Article(
    "The Harwick mill will close in May. Some 120 workers lose their jobs. "
    "Rare otters swim in the mill pond.",
    "Last days at Harwick",
)


@pytest.fixture(scope="module")
def shared_cache(tmp_path_factory):
    return str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def empty_cache(shared_cache, monkeypatch):
    monkeypatch.setenv("PERDUCER_CACHE", shared_cache)


def export(folder, *, style="headline", **writing):
    """The kept export of format 1, with another summarizer."""
    path = (
        shutil.copytree(HERE.parents[1] / "serving/export_v1/model", folder / "model") / "perducer-model.json"
    )
    manifest = json.loads(path.read_bytes())
    if name := writing.pop("name", None):
        writing["model"] = {"name": name, "revision": pretrained.revision(name)}
    manifest["writing"] |= writing
    manifest["task"]["style"] = style
    path.write_text(json.dumps(manifest))
    return path.parent


@pytest.fixture(scope="module")
def t5(tmp_path_factory):
    return export(tmp_path_factory.mktemp("t5"), backend="seq2seq", name=T5)


@pytest.fixture
def server():
    with Stub() as stub:
        threading.Thread(target=stub.serve_forever, args=[0.01], daemon=True).start()
        yield stub
        stub.shutdown()


@pytest.fixture
def served(server, tmp_path):
    options = {"address": server.address, "model": "small"}
    return lambda **writing: Model(export(tmp_path, backend="served", options=options, **writing))


def summarize(model, *options):
    result = CliRunner().invoke(
        app, ["summarize", "--model", str(model), *map(str, options)], catch_exceptions=False
    )
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_no_case_gets_a_misleading_headline_with_its_title_or_without(t5, tmp_path):
    rows = [*CASES.values(), *({"doc_id": f"{key}!", "body": row["body"]} for key, row in CASES.items())]
    (tmp_path / "cases.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    answers = summarize(t5, "--article", tmp_path / "cases.jsonl", "--variants", "--explain")
    written = 0
    for row, answer in zip(rows, answers, strict=True):
        key = row["doc_id"].rstrip("!")
        passed = [each for each in answer["variants"] if not each["rejected"] and each["angle"] != "(title)"]
        written += len(passed) > 1  # The lead is always there.
        if row.get("title"):
            assert answer["summary"] == row["title"]
        else:
            assert answer["summary"] in [each["headline"] for each in passed]
        if answer["choice"]:  # A new reader gets the default, and no other variant competes.
            assert answer["choice"][0]["headline"] == answer["summary"]
            assert all(each["score"] is None for each in answer["choice"][1:])
        if key in FORBIDDEN:
            assert [each for each in passed if re.search(FORBIDDEN[key], each["headline"])] == []
        else:
            assert answer["fallback"].startswith("language" if key == "de" else "no_cues")
    assert written > len(rows) / 3  # It is not safe by always falling back.


def test_one_bad_article_stops_no_batch(t5, tmp_path):
    bodies = [
        f"{MILL.body} The gene is {'GATTACA' * 300}.",
        "<p> </p>",
        "</s> <extra_id_0> {{ 1 }} mill",
        "a" * 900,
    ]
    rows = [{"title": "A title", "body": body} for body in (*bodies, MILL.body)]
    (tmp_path / "articles.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    answers = summarize(t5, "--article", tmp_path / "articles.jsonl")
    assert [each["summary"] for each in answers] == ["A title"] * 5
    assert answers[1]["fallback"] == "empty" and answers[0]["cues"] and answers[4]["cues"]


def test_a_saved_page_has_its_own_title_and_an_editor_may_add_variants(t5, tmp_path):
    (page := tmp_path / "page.html").write_text(
        "<html><head><title>Tram line opens in Corwen | Corwen Post</title></head><body>"
        "<div class='meta'>Updated Nov 19, 2024</div><article><p>A tram line opened in Corwen on Monday.</p>"
        "</article></body></html>"
    )
    assert summarize(t5, "--article", page, "--json")[0]["summary"] == "Tram line opens in Corwen"
    options = "--json", "--max-characters", 15, "--variant", "Trams are back"
    assert summarize(t5, "--article", page, *options)[0]["summary"] == "Tram line opens in Corwen"
    (untitled := tmp_path / "story.txt").write_text("A tram line opened in Corwen on Monday.")
    (answer,) = summarize(t5, "--article", untitled, *options)
    assert (answer["summary"], answer["fallback"]) == ("Trams are back", None)


def test_words_that_the_vocabulary_lacks_come_back_as_the_article_has_them():
    search, prompt = BeamSearch(T5), "Inés Muñoz paid ₹60 at −18 degrees, and <1% of Łąkowo's people saw it."
    read = search._spellable(prompt)
    assert not set(read) & set("ñ₹−<Łą")
    assert search._respelt(read, prompt) == prompt
    assert search._tokens("a </s> b", framed=True).count("</s>") == 1


def test_a_served_model_writes_once_for_all_readers_and_is_checked(served, server):
    replies = {
        "workers": "Harwick mill workers lose 130 jobs",
        "otters": '"Rare otters swim in Harwick mill pond"',
    }
    server.respond = lambda request: completion(
        next(
            (text for cue, text in replies.items() if f'{cue}"' in request.prompt),
            "Harwick mill to close in May",
        )
    )
    model = served()
    assert [(each.headline, each.rejected) for each in model.variants(MILL)] == [
        ("Last days at Harwick", None),
        ("Harwick mill to close in May", None),
        ("Harwick mill workers lose 130 jobs", "unfaithful: the article lacks 130"),
        ("Rare otters swim in Harwick mill pond", None),
        ("The Harwick mill will close in May.", None),
    ]
    asked = len(server.requests)
    fan = model.reader(
        [Event("summarize", "A quay reopens. Rare otters swim in a pond.", "Rare otters swim")]
    )
    new, known = model.summarize([(model.reader(), MILL), (fan, MILL)])
    assert (new.summary, known.summary) == ("Last days at Harwick", "Rare otters swim in Harwick mill pond")
    assert len(server.requests) == asked and not any("Last days" in prompt for prompt in server.prompts)
    with pytest.raises(PerDucerError, match="max_characters is 0"):
        fan.summarize(MILL, max_characters=0)


def test_direct_writing_gets_the_same_check(served, server):
    model = served(method="direct")
    server.play(completion("Harwick mill to close in May"), completion("Harwick mill to close in June"))
    assert model.reader().summarize(MILL, k=2)[1:] == ("Harwick mill to close in May", None)
    assert model.reader().summarize(MILL, k=3)[1:] == (
        "Last days at Harwick",
        "unfaithful: the article lacks June",
    )
    with pytest.raises(PerDucerError, match="has no variants"):
        model.variants(MILL)


def test_a_failed_paragraph_gives_way_to_the_articles_own_sentences(served, server):
    server.play(completion("The mill will close. Some 130 workers lose their jobs in Oslo."))
    _, summary, fallback = served(style="paragraph").reader().summarize(MILL)
    assert fallback == "unfaithful: the article lacks Oslo, Some 130"
    assert summary and set(summary.split()) <= set(MILL.body.split())


def test_a_local_chat_model_drafts_for_each_angle(tmp_path):
    model = Model(export(tmp_path, backend="causal", name="HuggingFaceTB/SmolLM2-135M-Instruct", angles=1))
    drafted = {each.angle for each in model.variants(MILL.body) if each.headline}
    assert len(drafted - {"(lead)"}) == 2 and "(main)" in drafted


def test_the_storys_name_is_put_only_before_a_subject_that_has_none():
    article = ParsedArticle("An injury stopped Greg Holt on Monday. It was won by third seed Ada Lind.")
    openings = [article.anchored(Angle("cue", 1, each)).opening for each in ("Fans", "Third seed Ada Lind")]
    assert openings == ["Greg Holt fans", "Third seed Ada Lind"]
