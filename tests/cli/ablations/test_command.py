"""The command on a real DVC project."""

import csv
import json
import os
import re
import sys
from functools import partial
from pathlib import Path

import pytest

from perducer_core.cli import main
from perducer_core.cli.dvc import run_dvc

pytestmark = pytest.mark.slow

OUT = Path("data/results/ablations")


@pytest.fixture
def perducer(toy, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["perducer", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def ablate(perducer):
    return partial(perducer, "ablate")


def calls():
    log = Path(os.environ["TOY_LOG"])
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


def column(table, name):
    return [row[name] for row in csv.DictReader((OUT / f"{table}.csv").read_text().splitlines())]


def queued():
    return re.findall(r"(\S+) .* Queued", re.sub(r"(?m)^\S+ +", "", run_dvc("queue", "status").stdout))


@pytest.mark.release
def test_a_study_from_a_failure_to_its_tables(ablate, perducer, git, monkeypatch):
    with Path("params.yaml").open("a") as params:
        params.write("# an edit that is not committed\n")
    before = git("status", "--porcelain"), Path("params.yaml").read_bytes()
    monkeypatch.setattr("perducer_core.cli.ablations.usable_cores", lambda: 6)
    monkeypatch.setenv("TOY_FAILING_K", "15")
    monkeypatch.delenv("DVC_NO_ANALYTICS", raising=False)

    code, out, _ = ablate("k", "-S", "dataset=pens", "--jobs", "2")
    assert code.startswith("error: 1 of 3 runs failed.")
    assert "the toy stage broke" in Path(re.search(r"k=15 seed=0\): see (.*)", code)[1]).read_text()
    assert re.search(r"\| 15 +\| +failed", out)
    assert column("k", "status") == ["ok", "ok", "failed"]
    assert [call["stage"] for call in calls()] == ["train", "evaluate", "evaluate", "evaluate"]
    seen = {(call["prefix"], call["OMP_NUM_THREADS"], call["DVC_NO_ANALYTICS"]) for call in calls()}
    assert seen == {(sys.prefix, "3", "1")}
    assert (git("status", "--porcelain"), Path("params.yaml").read_bytes()) == before

    # Only the failed stage runs again. Someone else's queued experiment stays, and so do other records.
    monkeypatch.delenv("TOY_FAILING_K")
    run_dvc("exp", "run", "--queue", "--name=theirs", "-S", "k=99").check_returncode()
    (OUT / "provenance.json").write_text('{"encoder": {"commit": "earlier"}}')
    code, out, _ = ablate("k", "-S", "dataset=pens")
    assert code == 0
    assert [(call["stage"], call["k"]) for call in calls()[4:]] == [("evaluate", 15)]
    assert queued() == ["theirs"]
    assert (git("status", "--porcelain"), Path("params.yaml").read_bytes()) == before
    assert column("k", "pse_jsd") == ["0.35000", "0.40000", "0.45000"]  # the linked data's 0.3, plus k / 100
    assert column("k", "published_pse_jsd") == ["0.07700", "0.34800", "0.31800"]

    records = json.loads((OUT / "provenance.json").read_text())
    record = records["k"]
    assert list(records) == ["encoder", "k"]
    assert record["commit"] == git("rev-parse", "HEAD").strip()
    assert [run["overrides"][1:-1] for run in record["runs"]] == [["k=5"], [], ["k=15"]]
    assert record["data"]["data/raw/pens"] in git("show", f"{record['runs'][0]['revision']}:dvc.lock")
    assert record["runs"][0]["metric_settings"]["language"] == "en"
    assert f"any@{record['models']['models/any'][:7]}" in record["signature"]
    assert record["signature"] in out
    assert record["signature"] in (OUT / "k.tex").read_text()

    # `perducer compare` finds the experiments by name, even from a later commit.
    git("commit", "-am", "Comment on the parameters")
    first, _, last = column("k", "experiments")
    code, out, _ = perducer("compare", first, last, "--latex", str(OUT / "two.tex"))
    assert re.search(r"^k +5 +15$", out, re.M) and re.search(r"0.3500 +0.4500 +\+0.1000 +\[\+0.1000, ", out)
    assert r"perducer.rouge\_l" in (OUT / "two.tex").read_text()
    assert "absent is not one experiment or commit" in perducer("compare", "absent")[0]

    # New data and code give new figures.
    Path("data/raw/pens/level").write_text("0.5")
    script = Path("toy_stages.py")
    script.write_text(script.read_text().replace('params["k"] / 100', 'params["k"] / 50'))
    assert ablate("history", "-S", "dataset=pens")[0] == 0
    assert column("history", "pse_jsd") == ["0.70000"] * 2


def test_rows_from_different_data_make_no_table(ablate, monkeypatch):
    monkeypatch.setenv("TOY_EDITS", str(Path("data/raw/reddit/level").absolute()))
    assert "changed between runs" in ablate("history", "-S", "dataset=reddit")[0]
    assert not (OUT / "history.csv").exists()


def test_a_dry_run_lists_the_runs_and_starts_none(ablate, git):
    code, out, err = ablate("k", "history", "temperature", "-S", "summarizer=extractive", "--dry-run")
    assert code == 0
    assert len(out.splitlines()) == 4
    assert "summarizer=extractive seed=0  for k, history" in out
    assert "temperature is left out: it means nothing to the extractive summarizer." in err
    assert (calls(), OUT.exists(), git("status", "--porcelain")) == ([], False, "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["encoders"], "'encoders' is not an ablation. Choose from: encoder, k,"),
        (["--seeds", "0,-1"], "--seeds is '0,-1'"),
        (["--seeds", "1", "-S", "seed=2"], "both set the seed"),
        (["-S", "kk=3"], "-S kk=3 to params.yaml: Could not override 'kk'"),
        (["-S", "k"], "Use KEY=VALUE"),
        (["-S", "k=5,6"], "give one value"),
        (["-S", "compare=[two_shot]"], "For a baseline, use `dvc exp run`"),
        (["-S", "k=0"], "error: params.yaml: k is 0"),
        (["-S", "dataset=absent"], "data/raw/absent: no such folder"),
        (["k", "--out", "params.yaml"], "params.yaml"),
    ],
)
def test_bad_input_stops_before_any_run(ablate, arguments, message):
    assert message in ablate(*arguments)[0]
    assert calls() == []


def test_code_that_git_would_leave_behind_is_refused(ablate):
    Path("extensions").mkdir()
    Path("extensions/mine.py").touch()
    assert "extensions/mine.py is not in git" in ablate()[0]


def test_damaged_files_are_named(ablate):
    OUT.mkdir(parents=True)
    (OUT / "provenance.json").write_text("[]")
    assert "provenance.json is not a JSON object" in ablate("history")[0]
    Path("params.yaml").write_text("k: [")
    assert re.match(r"error: .*params.yaml", message := ablate("history")[0]) and "-S" not in message


def test_it_needs_a_project(ablate, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "has no params.yaml" in ablate()[0]
