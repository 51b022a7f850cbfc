"""The real stages train a tiny project, DVC locks it, and its export is held to the pipeline's results."""

import json
import shutil
import threading
from importlib import import_module
from pathlib import Path

import polars as pl
import pytest
import yaml
from dvc.repo import Repo

from perducer_core.api import Article, Event, Model
from perducer_core.core import paths, pretrained
from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import load_settings
from perducer_core.graph.documents import read_documents
from perducer_core.graph.queries import read_queries, with_histories
from perducer_core.graph.trajectory import read_trajectories
from perducer_core.serving import export
from tests.summarizers.served.stub import Stub, completion

pytestmark = pytest.mark.models

ROOT = Path(__file__).parent.parent.parent
STAGES = ["build_uig", "augment", "seed", "build_vocab", "train", "infer_keyphrases"]
PLACES = ["mill", "ferry", "bakery", "museum", "quarry", "theatre", "brewery", "airfield", "forge", "dairy"]
BODY = "The {0} will close. Many workers lose their jobs at the {0}. Rare otters swim near the {1}."
TASTES = {"reader-ada": "Workers lose jobs at {}", "reader-bo": "Otters swim as {} shuts"}
LOCAL = "models/minilm"


def set_params(**values):
    Path("params.yaml").write_text(yaml.safe_dump(yaml.safe_load(Path("params.yaml").read_bytes()) | values))


def run_and_lock(stages):
    for stage in stages:
        import_module(f"stages.{stage}").main(load_settings(Path("params.yaml")))
    with Repo() as repo:
        for stage in stages:
            repo.commit(stage, force=True, allow_missing=True)


def write_logs(folder):
    folder.mkdir(parents=True)
    documents = [
        (each, f"Last day at the {each}", BODY.format(each, PLACES[n - 1])) for n, each in enumerate(PLACES)
    ]
    pl.DataFrame(documents, ["story", "title", "body"], orient="row").write_csv(folder / "documents.csv")
    events = [
        (user, place, *(("summarize", text.format(place)) if n % 5 else (("seen", "skip")[n % 2], None)))
        for user, text in TASTES.items()
        for n, place in enumerate(PLACES)
    ]
    pl.DataFrame(events, ["user_id", "story", "action", "summary"], orient="row").write_csv(
        folder / "events.csv"
    )


@pytest.fixture(scope="module")
def trained(tmp_path_factory, shared_cache, params):
    """Two folds of own logs, with mapped words, seeded by a model in a local folder."""
    root = tmp_path_factory.mktemp("project")
    for name in ("perducer_core", "stages", "prompts", "data/raw/none"):
        shutil.copytree(ROOT / name, root / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("dvc.yaml", "params.yaml"):
        shutil.copy(ROOT / name, root)
    (root / LOCAL).parent.mkdir()
    (root / LOCAL).symlink_to(pretrained.locate(params.embedders.english))
    write_logs(root / "data/raw/logs")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        patch.setenv("PERDUCER_CACHE", str(shared_cache))
        patch.setenv("DVC_NO_ANALYTICS", "1")
        Repo.init(no_scm=True).close()
        profiles = yaml.safe_load(Path("params.yaml").read_bytes())["profiles"]
        profiles["quick"]["training"] |= {"width": 8, "epochs": 4, "min_updates": 0, "encoder_caution": 0}
        logs = {"folds": 2, "columns": {"doc_id": "story"}, "actions": {"seen": "click"}}
        defaults = params.model_dump(
            include={"test_dataset", "profile", "encoder", "history", "evaluate_on", "k"}
        )
        set_params(**defaults, dataset="logs", datasets={"logs": logs}, profiles=profiles, decoder="document")
        set_params(
            seeding="sbert", summarizer="extractive", embedders={"english": LOCAL, "multilingual": LOCAL}
        )
        run_and_lock(["stamp_code", *STAGES])
    return root


@pytest.fixture
def inside(trained, tmp_path, monkeypatch):
    """A copy of the project to work in."""
    monkeypatch.chdir(shutil.copytree(trained, tmp_path / "project", symlinks=True))
    return Path.cwd()


def pipeline_rankings(fold):
    """Each test query's history and article, and the rankings that `infer_keyphrases` stored for it."""
    articles = {doc_id: Article(each.body, each.title) for doc_id, each in read_documents().items()}
    stored = pl.read_parquet(paths.KEYPHRASES).rows_by_key("query_id", named=True, unique=True)
    asked = read_queries("test").filter(fold=fold)
    return [
        (
            [Event(event.action, articles[event.doc_id], event.summary) for event in query.history],
            articles[query.doc_id],
            stored[query.query_id],
        )
        for query in with_histories(asked, read_trajectories(paths.HISTORIES))
    ]


@pytest.mark.parametrize(("decoder", "fold"), [("document", 1), ("vocabulary", 0)])
def test_an_export_gives_the_pipelines_keyphrases_once_the_project_is_gone(
    perducer, inside, tmp_path, monkeypatch, decoder, fold
):
    if decoder == "vocabulary":
        set_params(decoder=decoder)
        run_and_lock(["build_vocab", "train", "infer_keyphrases"])
    expected = pipeline_rankings(fold)
    assert f"fold {fold} of 2" in perducer("export", "model", "--fold", fold).stderr
    monkeypatch.chdir(tmp_path)
    shutil.move(inside / "model", "elsewhere")
    shutil.move(inside / "data/raw/logs", "logs")
    shutil.rmtree(inside)

    model = Model("elsewhere")
    assert any(stored["keyphrases"] != stored["generic"] for *_, stored in expected)
    for history, article, stored in expected:
        assert model.reader(history).keyphrases(article, k=500) == stored["keyphrases"]
        assert model.reader().keyphrases(article, k=500) == stored["generic"]
    Path("pairs.csv").write_text("user_id,story\nreader-bo,forge\n")
    answer = perducer(
        "summarize", "--model", "elsewhere", "--history", "logs", "--pairs", "pairs.csv", "--explain"
    )
    assert len(json.loads(answer.stdout)["explanation"]) > 3 and answer.stderr == ""


def test_an_export_holds_no_reader_article_or_path(perducer, inside):
    perducer("export", "model")
    held = [Path("model/perducer-model.json").read_text()]
    held += [str(pl.read_parquet(path).rows()) for path in Path("model").rglob("*.parquet")]
    for secret in (*TASTES, "will close", "Last day", "lose jobs", str(inside)):
        assert not any(secret in text for text in held)
    assert not any(place in str(pl.read_parquet("model/lexicon/articles.parquet").rows()) for place in PLACES)


def test_seeding_is_exported_as_trained_and_writing_as_it_is_set_now(perducer, inside):
    assert "changed" not in perducer("export", "model").stderr
    saved = Model("model").reader([Event("click", BODY.format("mill", "dairy"))]).to_bytes()
    summarizers = {"t5": {"backend": "seq2seq", "model": "google-t5/t5-small"}}
    set_params(seeding="promptrank", profile="full", k=3, summarizer="t5", summarizers=summarizers)
    assert "has changed since training, in profile, seeding" in perducer("export", "model").stderr
    manifest = json.loads(Path("model/perducer-model.json").read_bytes())
    assert manifest["seeding"]["method"] == "sbert"
    assert manifest["writing"]["model"] == {
        "name": "google-t5/t5-small",
        "revision": pretrained.locate("google-t5/t5-small").name,
    }
    written = Model("model").load_reader(saved).summarize(Article(BODY.format("mill", "dairy"), "Last day"))
    assert len(written.cues) == 3 and written.summary


def test_an_export_holds_a_served_summarizer_and_the_projects_prompts_but_no_key(
    perducer, inside, monkeypatch
):
    monkeypatch.setenv("PERDUCER_API_KEY", "a-secret-key")
    Path("prompts/variant.jinja").write_text("In house style: {{ text }}")
    with Stub() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        server.play(completion("Mill to close, workers to lose jobs"))
        entry = {"backend": "served", "address": server.address, "model": "small"}
        set_params(summarizer="mine", summarizers={"mine": entry}, max_characters=30)
        perducer("export", "model")
        written = Model("model").reader().summarize(BODY.format("mill", "dairy"))
        server.shutdown()
    assert written.summary.startswith("The mill will close.")
    assert written.fallback == "too_long: 35 characters, of 30"
    assert all(prompt.startswith("In house style: ") for prompt in server.prompts)
    assert "secret" not in Path("model/perducer-model.json").read_text()


def test_the_networks_settings_are_checksummed_whatever_their_line_ends(perducer, inside):
    perducer("export", "model")
    config = Path("model/network/config.json")
    config.write_bytes(config.read_bytes().replace(b"\n", b"\r\n"))
    Model("model")
    config.write_text(json.dumps(json.loads(config.read_bytes()) | {"reader_features": False}))
    with pytest.raises(PerDucerError, match=r"config\.json is missing or damaged"):
        Model("model")


def test_artifacts_that_the_lock_does_not_vouch_for_are_refused(perducer, inside):
    lock = Path("dvc.lock").read_bytes()
    set_params(decoder="vocabulary")
    run_and_lock(["build_vocab"])  # and then the run was stopped
    with pytest.raises(PerDucerError, match=r"vocabulary is not what dvc\.lock records for the stage train"):
        perducer("export", "model")
    Path("dvc.lock").write_bytes(lock)
    with pytest.raises(PerDucerError, match="for the stage build_vocab"):
        perducer("export", "model")
    with pytest.raises(PerDucerError, match="no fold 2"):
        perducer("export", "model", "--fold", 2)
    shutil.rmtree("data/artifacts")
    with pytest.raises(PerDucerError, match="no trained model"):
        perducer("export", "model")
    assert not Path("model").exists()


def test_nothing_is_lost_to_an_export(perducer, inside, released, monkeypatch):
    shutil.copytree(released.model, "out/model")
    Path("out/model/ada.reader").touch()
    for target, message in [
        ("data", "not an exported model"),
        ("dvc.yaml", "is a file"),
        ("out/model", "ada.reader"),
    ]:
        with pytest.raises(PerDucerError, match=message):
            perducer("export", target)

    def fill_the_disk(*_):
        raise OSError(28, "No space left on device")

    Path("out/model/ada.reader").unlink()
    monkeypatch.setattr(export, "write_lexicon", fill_the_disk)
    with pytest.raises(PerDucerError, match="Free some disk space"):
        perducer("export", "out/model")
    assert [path.name for path in Path("out").iterdir()] == ["model"]
    assert Model("out/model").reader().keyphrases(Article(**released.article)) == released.generic
