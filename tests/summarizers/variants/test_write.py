"""Exported models that write variants, with the smallest real model of each kind, and with a server."""

import json
import re
import shutil
import subprocess
import threading
from pathlib import Path

import pytest
from typer.testing import CliRunner

from perducer_core.api import Article, Event, Model, PerDucerError
from perducer_core.cli import app
from perducer_core.core import pretrained
from perducer_core.serving.manifest import Manifest
from perducer_core.summarizers.prompts import BUILT_IN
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
    "lt": r"(?<!<)(?<!below )5%",
    "approx": r"(?<!~)3,000|106",
    "name": r"(?<!Ł)ucja|W(?!ędzała)e?dza",
    "minus_2": r"(?<!−)12",
    "attrib_end": r"^(?!.*(alleg|accus|says|den[iy]|sue)).*(stole|steal)",
    "attrib_police": r"^(?!.*(alleg|accus|say)).*(sets? fire|fle[de])",
    "rep": r"^(?!.*Critics).*accus",
    "cond": r"^(?!.*(\b[Ii]f\b|threat|may|could)).*close",
    "unless": r"^(?!.*(unless|without|threat|may|could)).*(close|lose)",
    "shortcode2": r"caption|Frome",
    "escaped_html": r"[<&]|example",
    "hidden": r"subscription|video",
    "aside_main": r"cookie",
    "figcaption": r"FILE|2019|Perrin",
    "dateline_state": r"HARLOW|\bAP\b",
    "byline": r"Quill|Updated",
}
MILL = Article(
    "The Harwick mill will close in May after two centuries of grinding flour, its owner said on Monday.\n\n"
    "Some 120 workers at the Harwick mill will lose their jobs and have been offered six months of pay.\n\n"
    "Rare otters have moved into the Harwick mill pond, where volunteers counted nine of them in April.",
    "Last days at Harwick",
)


@pytest.fixture(autouse=True)
def empty_cache(shared_cache, monkeypatch):
    monkeypatch.setenv("PERDUCER_CACHE", str(shared_cache))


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
    assert written >= 5  # Even so small a model is not safe only by always falling back.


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
    assert answers[1]["fallback"].startswith("empty") and answers[0]["cues"] and answers[4]["cues"]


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


def reply_by_passage(request):
    """The first attempt at the workers' angle repeats the title, and the second has a wrong number."""
    if request.prompt.startswith("Text:"):
        return completion("Harwick mill to close in May")
    if "otters" in request.prompt:
        return completion('"Rare otters move into Harwick mill pond."')
    return completion(MILL.title if MILL.title in request.prompt else "Harwick mill workers lose 130 jobs")


def test_a_served_model_writes_angles_once_for_all_readers_and_is_checked(served, server):
    server.respond = reply_by_passage
    model = served()
    assert [(each.headline, each.rejected) for each in model.variants(MILL)[:-1]] == [
        (MILL.title, None),
        (MILL.title, "same_angle: it says too little of its own passage"),
        ("Rare otters move into Harwick mill pond", None),
        ("Harwick mill workers lose 130 jobs", "unfaithful: the passage does not say 130"),
    ]
    fan = model.reader(
        [Event("summarize", "A quay reopens. Rare otters swim in a pond.", "Rare otters swim")]
    )
    new, known = model.summarize([(model.reader(), MILL), (fan, MILL)])
    assert (new.summary, known.summary) == (MILL.title, "Rare otters move into Harwick mill pond")
    assert len(server.requests) == 3 and all(len(each.body["messages"]) == 13 for each in server.requests)
    with pytest.raises(PerDucerError, match="max_characters is 0"):
        fan.summarize(MILL, max_characters=0)


def test_only_an_article_without_a_title_gets_a_main_headline(served, server):
    server.respond = reply_by_passage
    main, *_ = served().variants(MILL.body)
    assert main[:2] == ("Harwick mill to close in May", "(main)") and not main.rejected
    assert server.prompts[1].startswith(f"Title: {main.headline}\n")


def test_one_option_changes_the_writer_and_named_cues_take_a_historys_place(t5, server, tmp_path):
    server.respond = reply_by_passage
    rows = [{"title": MILL.title, "body": MILL.body, "cues": cues} for cues in ("Otters\nmill pond", "flour")]
    (table := tmp_path / "articles.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    options = "--article", table, "--summarizer", f"small@{server.address}"
    assert [(each["cues"], each["summary"]) for each in summarize(t5, *options)] == [
        (["otters", "mill pond"], "Rare otters move into Harwick mill pond"),
        (["flour"], MILL.title),
    ]
    assert any(each.endswith("about otters and mill pond:") for each in server.prompts)
    assert summarize(t5, *options, "--cues", "1,200 jobs, pay; mill")[0]["cues"] == [
        "1,200 jobs",
        "pay",
        "mill",
    ]
    with pytest.raises(PerDucerError, match="in place of --history"):
        summarize(t5, *options, "--cues", "pay", "--history", table)


def test_an_editors_own_is_doubted_and_never_rejected(t5, tmp_path):
    (tmp_path / "story.txt").write_text(MILL.body)
    own = "--variant", "Twelve otters counted at mill", "--variant", "Otters settle in Harwick mill pond"
    (answer,) = summarize(t5, "--article", tmp_path / "story.txt", "--json", "--variants", *own)
    wrong, right = answer["variants"][:2]
    assert (wrong["rejected"], wrong["doubt"]) == (None, "The article does not say Twelve.")
    assert right["doubt"] is None and right["evidence"].startswith("Rare otters")


def test_an_exports_examples_set_the_style(server, tmp_path):
    folder = export(tmp_path, backend="served", options={"address": server.address, "model": "small"})
    (folder / "prompts").mkdir()
    (folder / "prompts/examples.jsonl").write_text(
        '{"title": "On Mills: A Survey", "body": "We survey mills."}'
    )
    Model(folder).variants("The Harwick mill will close in May.")
    example, title, _ = (each["content"] for each in server.requests[0].body["messages"])
    assert example.endswith("Text: We survey mills.") and title == "On Mills: A Survey"
    assert "On Mills" not in (BUILT_IN / "examples.jsonl").read_text()


def test_a_label_is_held_to_a_labels_standard_only_where_the_examples_are_labels(server, tmp_path):
    abstract = (
        "Previous work on abuse detection relies on the text alone. We add profiles of the authors' "
        "communities, and find that they improve the results on 16,000 tweets."
    )
    for name, title, reply, passes in [
        ("papers", "A Survey of Mills", "Community Profiles for Abuse Detection", True),
        ("wrong", "A Survey of Mills", "Community Profiles for Machine Translation", False),
        ("news", "Council will survey mills", "Community Profiles for Abuse Detection", False),
    ]:
        folder = export(tmp_path / name, backend="served", options={"address": server.address, "model": name})
        (folder / "prompts").mkdir()
        (folder / "prompts/examples.jsonl").write_text(
            json.dumps({"title": title, "body": "We survey mills."})
        )
        server.respond = lambda _, reply=reply: completion(reply)
        assert (not Model(folder).variants(abstract)[0].rejected) == passes


def test_an_export_of_format_2_opens_and_gets_the_measured_check(tmp_path):
    old = {"name": "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli", "revision": "0" * 40}
    assert Manifest.read(export(tmp_path, checker=old, steering=3.0)).writing.checker is None


def test_direct_writing_gets_the_same_check(served, server):
    model = served(method="direct")
    server.play(completion("Harwick mill to close in May"), completion("Harwick mill to close in June"))
    assert model.reader().summarize(MILL, k=2)[1:] == ("Harwick mill to close in May", None)
    assert model.reader().summarize(MILL, k=3)[1:] == (
        "Last days at Harwick",
        "unfaithful: the article does not have June",
    )
    with pytest.raises(PerDucerError, match="has no variants"):
        model.variants(MILL)


def test_a_failed_paragraph_gives_way_to_the_articles_own_sentences(served, server):
    server.play(completion("The mill will close. Some 130 workers lose their jobs in Oslo."))
    _, summary, fallback = served(style="paragraph").reader().summarize(MILL)
    assert fallback == "unfaithful: the article does not say Some 130"
    assert summary and set(summary.split()) <= set(MILL.body.split())


@pytest.mark.release
def test_the_default_writer_heads_a_story_and_finds_its_angles(t5, tmp_path):
    """It runs apart, so that this process does not keep its five gigabytes."""
    (tmp_path / "story.txt").write_text(MILL.body)
    command = f"perducer summarize --model {t5} --summarizer auto --article story.txt --variants --json"
    answer = json.loads(subprocess.run(command.split(), cwd=tmp_path, capture_output=True, check=True).stdout)
    main, *angles, _ = (each["headline"].lower() for each in answer["variants"] if not each["rejected"])
    assert answer["fallback"] is None and "harwick mill" in main and "clos" in main
    assert any("otters" in each for each in angles)
