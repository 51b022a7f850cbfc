"""The stages together, on a slice of the sample, with the smallest models."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import polars as pl
import pytest
import yaml

from perducer_core.core import paths
from perducer_core.core.settings import SYSTEMS, Settings, load_settings
from perducer_core.graph.documents import read_documents
from perducer_core.graph.queries import read_queries

pytestmark = pytest.mark.models

ROOT = Path(__file__).parent.parent
DVC_STAGES = yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"]
TRAINING = ["build_uig", "augment", "seed", "build_vocab", "train", "infer_keyphrases"]
ALL = [*TRAINING, "write_variants", *(f"generate {system}" for system in (*SYSTEMS, "swapped")), "evaluate"]
SLICE = {"split": "document", "max_dropped_share": 1}


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch, empty_cache, shared_cache):
    """A project with the sample's first 24 articles. The readers count events on the rest as dropped."""
    monkeypatch.setenv("PERDUCER_CACHE", str(shared_cache))
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "data/raw/sample", "data/raw/sample")
    shutil.copytree(ROOT / "data/raw/none", "data/raw/none")
    shutil.copytree(ROOT / "prompts", "prompts")
    news = Path("data/raw/sample/news.tsv")
    news.write_text("".join(news.read_text().splitlines(keepends=True)[:25]))
    values = yaml.safe_load((ROOT / "params.yaml").read_text())
    values["summarizer"] = "extractive"
    values["summarizers"]["tiny"] = {"backend": "seq2seq", "model": "google/flan-t5-small"}
    values["datasets"]["sample"] |= {"max_test_queries": 12, "max_training_users": 12} | SLICE
    values["profiles"]["quick"]["training"] |= {"width": 16, "epochs": 3}
    Path("params.yaml").write_text(yaml.safe_dump(values))


def run(stages, **changes):
    values = yaml.safe_load(Path("params.yaml").read_text())
    Path("params.yaml").write_text(yaml.safe_dump(values | changes))
    for stage in stages:
        name, *arguments = stage.split()
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "argv", [name, *arguments])
            import_module(f"stages.{name}").main(load_settings(Path("params.yaml")))


def metrics():
    return json.loads((paths.RESULTS / "metrics.json").read_text())


def replace_test_references():
    asked = set(read_queries("test").select("user_id", "doc_id").iter_rows())
    path = Path("data/raw/sample/personalized_test.tsv")
    header, *rows = csv.reader(path.read_text().splitlines(), delimiter="\t")
    for row in rows:
        pairs = zip(row[2].split(","), row[3].split(";;"), strict=True)
        row[3] = ";;".join(
            f"Penguins elect {row[0]}" if (row[0], doc) in asked else text for doc, text in pairs
        )
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter="\t").writerows([header, *rows])


@pytest.mark.parametrize(("decoder", "summarizer"), [("document", "tiny"), ("vocabulary", "extractive")])
def test_no_test_reference_reaches_a_weight_or_a_summary(decoder, summarizer):
    def outcome():
        run([*TRAINING, "write_variants"], decoder=decoder, summarizer=summarizer)
        found = {"weights": (paths.MODEL / "fold-0/weights.safetensors").read_bytes()}
        for rollout in ("fixed", "generated"):
            run(["generate perducer"], rollout=rollout)
            found[rollout] = pl.read_parquet(paths.SUMMARIES / "perducer.parquet").rows()
        run(["generate oracle"], summarizer="extractive")
        return found, pl.read_parquet(paths.SUMMARIES / "oracle.parquet").rows()

    before, oracle_before = outcome()
    replace_test_references()
    after, oracle_after = outcome()
    assert read_queries("test")["reference"].str.starts_with("Penguins").all()
    assert oracle_after != oracle_before  # The one system that may read them does.
    assert after == before


def test_a_hidden_title_reaches_no_system_and_a_visible_one_is_a_candidate():
    def outcome(title):
        run(ALL, summarizer="tiny", title=title)
        return pl.read_parquet(paths.RESULTS / "scores.parquet").select("system", "summary", "cues")

    before = outcome("hidden")
    assert {"editor", "lead"} <= metrics().keys()
    assert "why drafts were rejected" in (paths.RESULTS / "report.html").read_text()
    assert set(pl.read_parquet(paths.VARIANTS)["doc_id"]) == set(read_queries("test")["doc_id"])

    news, documents = Path("data/raw/sample/news.tsv"), read_documents()
    for doc_id in read_queries("test")["doc_id"].unique():
        news.write_text(news.read_text().replace(f"\t{documents[doc_id].title}\t", f"\tPenguins {doc_id}\t"))
    blind = ~pl.col("system").is_in(["editor", "noise"])  # Noise draws from the title's words too.
    assert outcome("hidden").filter(blind).equals(before.filter(blind))
    assert outcome("visible").filter(system="plain")["summary"].str.starts_with("Penguins").all()


def test_each_stage_reads_only_the_parameters_that_it_declares(monkeypatch):
    read = set()

    def watching(settings, name):
        caller = sys._getframe(1)
        validating = caller.f_code.co_name in Settings.__pydantic_decorators__.model_validators
        if caller.f_globals["__name__"].startswith(("perducer_core", "stages")) and not validating:
            read.add(name)
        return object.__getattribute__(settings, name)

    monkeypatch.setattr(Settings, "__getattribute__", watching)
    for stage in ALL:
        read.clear()
        run([stage], rollout="gold")
        name, _, system = stage.partition(" ")
        entry = DVC_STAGES[name]
        keys = entry.get("do", entry)["params"]
        declared = {entry["foreach"][system] if key == "${item}" else key.split(".")[0] for key in keys}
        declared |= {"profile"} if "profiles" in declared else set()
        assert set() < read & set(Settings.model_fields) <= declared, stage


def test_folds_pool_their_predictions_and_a_rivals(tiny_bart):
    phase = {"epochs": 1, "max_examples": 4, "max_validation": 2}
    gtp = {"method": "gtp", "model": tiny_bart, "frozen_layers": 1, "article_tokens": 24, "draft_tokens": 24}
    gtp |= {"generator": phase, "pretraining": phase, "recommender": {"model": tiny_bart, "training": phase}}
    datasets = {"sample": SLICE | {"folds": 2, "max_new_tokens": 6}}
    run([*ALL[:-1], "rival gtp", "evaluate"], datasets=datasets, trained={"gtp": gtp}, rivals=["gtp"])
    assert {"gain_low", "lift_low", "auc", "auc_popularity"} <= metrics()["gtp"].keys()
    assert metrics()["gtp_generator"]["gain"] == 0  # It knows no reader.
    scored = pl.read_parquet(paths.RESULTS / "scores.parquet").filter(system="perducer")
    counts = json.loads((paths.RESULTS / "counts.json").read_text())
    assert scored.height == counts["sample"]["events"]["summarize"]
    assert sorted(path.name for path in paths.MODEL.iterdir()) == ["fold-0", "fold-1"]


def test_withheld_summaries_train_on_surrogates_whose_gain_is_never_reported():
    datasets = {"sample": SLICE | {"withhold_summaries": True, "max_training_users": 12}}
    augment = yaml.safe_load((ROOT / "params.yaml").read_text())["augment"]
    run(ALL, datasets=datasets, augment=augment, evaluate_on="validation")
    assert pl.read_parquet(paths.AUGMENTED).drop_nulls("summary")["surrogate"].all()
    assert pl.read_parquet(paths.HISTORIES)["summary"].is_null().all()
    assert list(metrics()) == ["clicks"]
    assert {"auc", "auc_skips", "over_similarity_low", "cue_gain_low"} <= metrics()["clicks"].keys()
    page = (paths.RESULTS / "report.html").read_text()
    assert "cannot measure whether its summaries are good" in page and "Held-out clicks" in page
    assert "<svg" not in page and "ROUGE" not in page and "Surrogate reference" not in page
    run(ALL[5:], evaluate_on="test")
    assert "gain" in metrics()["perducer"]


def test_lamp_gets_predictions_in_its_format_and_a_gain_from_other_histories():
    (folder := paths.RAW / "lamp").mkdir()
    rows = [line.split("\t") for line in Path("data/raw/sample/news.tsv").read_text().splitlines()[1:]]
    items = [{"id": row[0], "title": row[3], "text": row[4]} for row in rows]
    for part, writers in {"train": range(4), "dev": range(4, 6)}.items():
        own = [items[4 * writer : 4 * writer + 4] for writer in writers]
        prompt = "Generate a headline for the following article: "
        questions = [
            {"id": last["id"], "input": prompt + last["text"], "profile": rest} for *rest, last in own
        ]
        golds = [{"id": last["id"], "output": last["title"]} for *_, last in own]
        (folder / f"{part}_questions.json").write_text(json.dumps(questions))
        (folder / f"{part}_outputs.json").write_text(json.dumps({"task": "LaMP_4", "golds": golds}))
    run(ALL, dataset="lamp")
    written = json.loads((paths.RESULTS / "predictions/dev_outputs.json").read_text())
    assert [each["id"] for each in written["golds"] if each["output"]] == [each["id"] for each in golds]
    assert 0 < metrics()["lamp"]["rouge_l"] <= metrics()["lamp"]["rouge_1"] < 1
    assert "gain" in metrics()["keyphrases"] and "gain" in metrics()["perducer"]
    assert "As LaMP scores it" in (paths.RESULTS / "report.html").read_text()


def test_another_data_set_can_be_the_test_set():
    shutil.copytree("data/raw/sample", "data/raw/other")
    run(ALL, test_dataset="other", datasets=dict.fromkeys(("sample", "other"), SLICE))
    assert read_queries("test")["doc_id"].str.starts_with("other/").all()
    assert not pl.read_parquet(paths.AUGMENTED)["tail"].str.contains("other/").any()


def shell(command):
    done = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def stages_run(command):
    return {name.split("@")[0] for name in re.findall(r"Running stage '(.+)'", shell(command))}


@pytest.fixture
def reproduced(workspace, monkeypatch, shared_cache):
    """The workspace as a clone, in which DVC has run once."""
    values = yaml.safe_load(Path("params.yaml").read_text())
    values["systems"]["retrieval"] |= {"summarizer": "tiny", "history_tokens": 64}
    Path("params.yaml").write_text(yaml.safe_dump(values))
    for name in ("perducer_core", "stages"):
        shutil.copytree(ROOT / name, name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("dvc.yaml", ".dvcignore", ".gitignore"):
        shutil.copy(ROOT / name, name)
    monkeypatch.setenv("DVC_NO_ANALYTICS", "1")
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(shared_cache))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    shell("git init -q && git config user.name Test && git config user.email test@example.org && dvc init -q")
    assert stages_run("dvc repro") == set(DVC_STAGES) - {"compare", "rival", "outside"}
    shell("git add -A && git commit -qm Run")


def test_dvc_reruns_only_what_a_change_touches(reproduced):
    assert stages_run("dvc repro") == set()
    with Path("perducer_core/text/words.py").open("a") as words:
        words.write("# A comment\n")
    assert stages_run("dvc repro") == {"stamp_code"}
    with Path("perducer_core/evaluation/metrics/perseval.py").open("a") as perseval:
        perseval.write("CHANGED = True\n")
    assert stages_run("dvc repro") == {"stamp_code", "evaluate"}
    assert stages_run("dvc exp run -S k=1 --name one") == {"generate", "evaluate"}
    assert "oracle.rouge_l" in shell("dvc metrics diff")


@pytest.mark.release
def test_experiments_are_shown_and_compared_and_take_other_systems(reproduced):
    shell("dvc exp run -S k=1 --name one")
    show = "python -c 'from perducer_core.cli import main; main()' show 2>&1"
    shown = shell(show)
    assert shown.count("Their own") == 3 and "has changed" not in shown
    shown = shell(f"cp params.yaml kept && git checkout -q params.yaml && {show}; mv kept params.yaml")
    assert "k: 1," in shown and "params.yaml has changed since this run, in k." in shown
    compared = shell(
        "python -c 'from perducer_core.cli import main; main()' compare HEAD one --csv a --latex b"
    )
    assert (
        re.match(r"parameter +HEAD +one\nk +10 +1\n\n", compared)
        and "keyphrases.gain" in Path("b").read_text()
    )
    rankings = pl.read_csv("a").filter(figure="keyphrases.own")  # They do not depend on k.
    assert rankings.row(0)[3:] == (0, 0, 0, "HEAD", "one")
    assert pl.read_csv("a").filter(figure="perducer.rouge_l")["low"].item() is not None

    # An outside system that cheats, and answers all but one query.
    shell("python -c 'from perducer_core.cli import main; main()' queries asked")
    asked = pl.read_ndjson("asked/queries.jsonl").select("query_id", "user_id", "doc_id")
    answers = asked.join(read_queries("test").select("query_id", summary="reference"), on="query_id")
    paths.OUTSIDE.mkdir()
    answers[1:].write_csv(paths.OUTSIDE / "mine.csv")
    before = metrics()
    added = "dvc exp run -S 'compare=[retrieval]' -S 'outside=[mine.csv]'"
    assert stages_run(added) == {"compare", "outside", "evaluate"}
    assert {name: metrics()[name] for name in before} == before
    assert (metrics()["mine"]["rouge_l"], metrics()["mine"]["failed"]) == (1, 1)
    assert {"gain", "lift", "prompt_tokens", "seconds"} <= metrics()["retrieval"].keys()
    assert "<b>mine</b>, PerDucer is behind on" in (paths.RESULTS / "report.html").read_text()
    compared = shell("python -c 'from perducer_core.cli import main; main()' compare one")
    assert "retrieval.rouge_l" in compared and "systems." not in compared


def test_a_missing_data_set_gets_a_message_and_no_traceback():
    run([], dataset="absent")
    command = [sys.executable, "-m", "stages.build_uig"]
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(ROOT)}, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("error: data/raw/absent") and "Traceback" not in done.stderr
