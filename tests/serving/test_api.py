import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.numpy

from perducer_core.api import Article, Event, Model, PerDucerError
from perducer_core.inducer import ranking
from perducer_core.model import inference
from perducer_core.serving import engine

pytestmark = pytest.mark.models

ROOT = Path(__file__).parent.parent.parent


@pytest.fixture(scope="module")
def latest(released):
    """The export of release 0.4.0, whose network is of today's format, and the cues that it gave."""
    folder = released.folder / "release_0.4.0"
    return SimpleNamespace(model=folder / "model", **json.loads((folder / "keyphrases.json").read_bytes()))


@pytest.fixture(scope="module")
def model(latest):
    return Model(latest.model)


@pytest.fixture(scope="module")
def history(released):
    return [
        Event(row["action"], Article(row["body"], row["title"]), row["summary"]) for row in released.history
    ]


@pytest.fixture(scope="module")
def article(released):
    return Article(**released.article)


def edited(model, folder, **fields):
    path = shutil.copytree(model, folder / "model") / "perducer-model.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | fields))
    return path.parent


@pytest.mark.parametrize("name", [".", "network_v2", "release_0.3.0", "release_0.4.0"])
def test_a_kept_export_and_its_reader_rank_as_they_did_under_release_0_4_0(history, article, released, name):
    """A folder's `keyphrases.json` was given by the release that made it.

    Releases up to 0.3.0 offered any term as a cue. Those that are still offered keep their order.
    """
    folder = released.folder / name
    kept = "keyphrases.json" if name == "release_0.4.0" else "ranked_by_0.4.0.json"
    expected, model = json.loads((folder / kept).read_bytes()), Model(folder / "model")
    assert model.reader().keyphrases(article) == expected["generic"] != expected["personal"]
    rebuilt, saved = model.reader(history), model.load_reader(folder / "reader.safetensors")
    assert rebuilt.keyphrases(article) == saved.keyphrases(article) == expected["personal"]

    first = json.loads((folder / "keyphrases.json").read_bytes())["personal"]
    still_offered = [cue for cue in first if cue in expected["personal"]]
    assert len(still_offered) > 5 and still_offered == [cue for cue in expected["personal"] if cue in first]

    for reader in (rebuilt, saved):
        reader.record("summarize", history[1].article, history[1].summary)
    assert saved.keyphrases(article, k=20) == rebuilt.keyphrases(article, k=20)


def test_recording_encodes_only_the_new_event(model, history, article, latest, monkeypatch):
    steps, advance = [], ranking.advance
    monkeypatch.setattr(
        ranking, "advance", lambda *given: steps.append(len(given[1][0].actions)) or advance(*given)
    )
    reader = model.reader()
    for event in history:
        reader.record(event.action, event.article, event.summary)
    assert steps == [1, 2, 1, 2, 1, 2]
    assert reader.keyphrases(article) == latest.personal


@pytest.mark.parametrize("known", [0, 1, 4])
def test_a_reloaded_reader_is_the_same_reader(model, history, article, tmp_path, known):
    reader = model.reader(history[:known])
    reader.save(tmp_path / "new" / "ada")
    again = model.load_reader(tmp_path / "new" / "ada")
    assert again.keyphrases(article, k=500) == reader.keyphrases(article, k=500)
    for each in (reader, again):
        each.record("summarize", history[5].article, history[5].summary)
    assert again.to_bytes() == reader.to_bytes() == model.load_reader(reader.to_bytes()).to_bytes()


def test_a_damaged_newer_or_foreign_reader_is_refused(model, history, latest, released, tmp_path):
    stored = model.reader(history).to_bytes()
    arrays = safetensors.numpy.load(stored)
    newer = arrays | {"perducer_reader": np.frombuffer(b'{"format_version": 3}', np.uint8)}
    for given, message in [
        (stored[:-9], "not a whole saved reader"),
        (b"", "not a whole saved reader"),
        (latest.model / "network/weights.safetensors", "not a whole saved reader"),
        (safetensors.numpy.save(arrays | {"node": -arrays["node"]}), "damaged"),
        (safetensors.numpy.save(newer), "Upgrade PerDucer"),
        (released.folder / "reader.safetensors", "saved by another model"),
        (tmp_path / "absent", "absent: cannot read"),
    ]:
        with pytest.raises(PerDucerError, match=message):
            model.load_reader(given)
    with pytest.raises(PerDucerError, match="saved by another model"):
        Model(edited(latest.model, tmp_path / "a", history="clicks_only")).load_reader(stored)
    assert Model(edited(latest.model, tmp_path / "b", k=3)).load_reader(stored).to_bytes() == stored


def test_a_damaged_or_newer_model_is_refused(latest, tmp_path):
    cut = edited(latest.model, tmp_path / "cut")
    (cut / "lexicon/words.parquet").write_bytes((cut / "lexicon/words.parquet").read_bytes()[:-1])
    for folder, message in [
        (cut, r"words\.parquet is missing or damaged"),
        (edited(latest.model, tmp_path / "newer", format_version=4, more=1), "Upgrade PerDucer"),
        (edited(latest.model, tmp_path / "typed", k="many"), r"is damaged \(k:"),
        (tmp_path, "not an exported model"),
    ]:
        with pytest.raises(PerDucerError, match=message):
            Model(folder)


def test_clicks_only_is_kept_from_the_project(model, history, article, latest, tmp_path):
    clicks = [Event("click", event.article) for event in history if event.action != "skip"]
    blind = Model(edited(latest.model, tmp_path, history="clicks_only"))
    assert (
        blind.reader(history).keyphrases(article)
        == model.reader(clicks).keyphrases(article)
        != latest.personal
    )


@pytest.mark.parametrize(
    ("event", "message"),
    [
        (("like", "Otters swim."), "'like' is unknown"),
        (("summarize", "Otters swim."), "needs its summary"),
        (("click", "Otters swim.", "Otters"), "takes none"),
        (("click", "<p> </p>"), "body is empty"),
        (("click", {"body": "Otters swim."}), "given as dict"),
        (("click", "a" * 5_000_001), "over the limit"),
    ],
)
def test_a_bad_event_is_refused_and_leaves_the_reader_as_they_were(model, history, event, message):
    reader = model.reader(history)
    before = reader.to_bytes()
    with pytest.raises(PerDucerError, match=message):
        reader.record(*event)
    assert reader.to_bytes() == before


def test_odd_articles_get_an_answer(model, history):
    reader = model.reader([*history, Event("click", "It is so."), Event("summarize", "?!", "Nothing")])
    assert reader.summarize("It is so.") == (
        [],
        "It is so.",
        "no_cues: the article names nothing to write about",
    )
    assert reader.summarize(Article("...", "Dots")) == ([], "Dots", "empty")
    assert reader.keyphrases("<p>Otters \ud83d</p><script>alert(1)</script>") == ["otters"]
    with pytest.raises(PerDucerError, match="k is 0"):
        reader.keyphrases("It is so.", k=0)


def test_memory_is_bounded_and_forgets_alike_however_events_come(history, article, latest, monkeypatch):
    monkeypatch.setattr(engine, "TEXTS", 3)
    monkeypatch.setattr(engine, "ARTICLES", 2)
    model = Model(latest.model)
    assert model.reader(history).keyphrases(article) == latest.personal

    monkeypatch.setattr(inference, "ATTENDED_STEPS", 8)
    stepwise = model.reader()
    for event in history * 2:
        stepwise.record(event.action, event.article, event.summary)
    one, other = (safetensors.numpy.load(each.to_bytes()) for each in (stepwise, model.reader(history * 2)))
    assert one["encoder.keys"].shape[1] == 6  # 18 steps, of which 4 went at the 8th, the 12th and the 16th
    np.testing.assert_allclose(one["encoder.keys"], other["encoder.keys"], atol=1e-4)


def test_the_cache_computes_only_what_is_not_recent():
    computed = []
    recent = engine.BatchLru(
        lambda keys: computed.append("".join(keys)) or [key.upper() for key in keys], size=2
    )
    asked = ("aba", "c", "a", "b", "wxyz", "z")
    assert ["".join(recent(keys)) for keys in asked] == [keys.upper() for keys in asked]
    assert computed == ["ab", "c", "b", "wxyz"]


def test_threads_can_share_a_reader(model, history):
    shared = model.reader()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: shared.record("click", history[0].article), range(40)))
    assert safetensors.numpy.load(shared.to_bytes())["encoder.keys"].shape[1] == 40


def test_the_documented_examples_run(latest, tmp_path, monkeypatch):
    """The page's blocks run in order, in a folder that holds an export named `model`."""
    page = "docs/serving.md"
    blocks = re.findall(
        r"^```python\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )
    assert blocks
    shutil.copytree(latest.model, tmp_path / "model")
    monkeypatch.chdir(tmp_path)
    exec(compile("\n".join(blocks), page, "exec"), {})


def test_every_wrong_argument_raises_our_error(model, history, article):
    reader = model.reader()
    for call in (
        lambda: Model(None),
        lambda: model.load_reader(None),
        lambda: model.load_reader("a\0"),
        lambda: model.reader(history[0]),
        lambda: model.reader(None),
        lambda: model.summarize((reader, article)),
        lambda: model.summarize([], max_characters=True),
        lambda: model.variants(None),
        lambda: reader.keyphrases(article, k=True),
        lambda: reader.keyphrases(article, k=2.0),
        lambda: reader.keyphrases(Article("Text", title=0)),
        lambda: reader.keyphrases("word " * 10_001),
        lambda: reader.record(np.array(["click", "skip"]), article),
        lambda: reader.record("summarize", article, "<p></p>"),
        lambda: reader.save(7),
    ):
        with pytest.raises(PerDucerError):
            call()


def test_numpy_integers_and_html_summaries_are_taken(model, article):
    plain, marked = (
        model.reader([Event("summarize", article, text)])
        for text in ("Jobs & otters", "<p>Jobs &amp; otters</p>")
    )
    assert plain.to_bytes() == marked.to_bytes()
    assert plain.summarize(article, k=np.int64(3), max_characters=np.int32(80)) == plain.summarize(
        article, k=3, max_characters=80
    )
