import json
import re
import shutil
import threading

import pytest
import yaml

from perducer_core.cli.contest import contest, plan
from perducer_core.cli.dvc import with_overrides
from perducer_core.core.errors import PerDucerError
from tests.processes import ROOT, finish, start
from tests.summarizers.served.stub import Stub, completion, failure

SERVER = "small@http://127.0.0.1:1/v1"


@pytest.fixture
def planned(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "params.yaml", tmp_path)

    def go(*given, names=("two_shot",), summarizer=None, queries=None):
        return [*given, *plan(names, with_overrides(*given), summarizer=summarizer, queries=queries)]

    return go


@pytest.mark.parametrize(
    ("given", "summarizer", "model"),
    [
        ([], None, "HuggingFaceTB/SmolLM3-3B"),
        (["summarizer=extractive"], None, "HuggingFaceTB/SmolLM3-3B"),
        (
            ["summarizer=smollm2", "systems.two_shot.summarizer=smollm2_135m"],
            None,
            "HuggingFaceTB/SmolLM2-1.7B-Instruct",
        ),
        ([], SERVER, "small"),
    ],
)
def test_one_model_writes_for_all_and_a_second_call_keeps_it(planned, given, summarizer, model):
    changes = planned(*given, summarizer=summarizer)
    settings = with_overrides(*changes)
    assert settings.compare == ["cued", "two_shot"] and settings.summarizer == "extractive"
    assert {settings.summarizer_of(settings.systems[name]).model for name in settings.compare} == {model}
    assert with_overrides(*planned(*changes)) == settings


def test_the_queries_are_shared_among_the_folds(planned):
    for name, cap in (("personalsum", 50), ("unlisted", 150)):
        assert with_overrides(*planned(f"dataset={name}", queries=150)).datasets[name].max_test_queries == cap


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"names": ["three_shot"]}, "Name one of: cued"),
        ({"names": ["simcls_cued"]}, "not written by a chat model"),
        ({"summarizer": "bart_cnn"}, "takes no prompt"),
    ],
)
def test_what_cannot_be_in_a_contest_is_refused(planned, options, message):
    with pytest.raises(PerDucerError, match=message):
        planned(**options)


@pytest.mark.parametrize(
    "override", ["rollout=gold", "compare=[two_shot]", "systems.two_shot.summarizer=smollm2"]
)
def test_a_setting_that_it_would_override_is_refused(planned, tmp_path, override):
    for name in ("dvc.yaml", ".dvc"):
        (tmp_path / name).touch()
    with pytest.raises(PerDucerError, match="a contest sets that itself"):
        contest(overrides=[override])


@pytest.mark.models
@pytest.mark.release
def test_a_contest_on_a_server_forecasts_its_calls_and_repeats_none_after_a_failure(tmp_path):
    finish(start("perducer init contest", tmp_path))
    project = tmp_path / "contest"
    values = yaml.safe_load((project / "params.yaml").read_text())
    values["datasets"]["sample"] |= {"max_training_users": 6, "max_validation_queries": 6}
    values["summarizers"]["served"]["retries"] = 0
    (project / "params.yaml").write_text(before := yaml.safe_dump(values | {"seeding": "sbert"}))
    answered = []

    def respond(request):
        if len(answered) >= limit:
            return failure(401, "no")
        answered.append(json.dumps(request.body["messages"]))
        text = f"Number {len(answered)}: {request.prompt[-400:-340]}"
        return completion(text, usage={"prompt_tokens": len(answered[-1]) // 4})

    with Stub() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        server.respond, limit = respond, 20
        command = f"perducer contest --queries 12 --summarizer small@{server.address}"
        cache = {"PERDUCER_CACHE": str(tmp_path / "cache"), "DVC_SITE_CACHE_DIR": str(tmp_path / "dvc")}
        forecast = finish(start(f"{command} --dry-run", project, **cache))
        assert (project / "params.yaml").read_text() == before and len(answered) == 8
        assert "The same command goes on" in finish(start(command, project, **cache), 1)
        limit = 1000
        printed = finish(start(command, project, **cache))
        server.shutdown()
    assert len(set(answered)) == len(answered)
    assert int(re.search(r"^in all +(\d+)", forecast, re.M)[1]) == len(answered)
    assert "Do cues give a better summary than the history does?" in printed
    assert re.search(r"^cued +Number \d+.*\n(\w+ +Number \d+.*\n){5}Their own ", printed, re.M)
    metrics = json.loads((project / "data/results/metrics.json").read_text())
    for name in ("frequent", "zero_shot", "two_shot", "retrieval", "chaining"):
        assert metrics[name]["seconds"] > 0 and metrics[name]["prompt_tokens"] > 0
    assert metrics["two_shot"]["prompt_tokens"] > metrics["cued"]["prompt_tokens"] + 1500
    assert "Quality against cost" in (project / "data/results/report.html").read_text()
