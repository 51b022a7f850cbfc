"""The command on a real DVC project."""

import csv
import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from perducer_core.cli import main
from perducer_core.cli.dvc import run_dvc

pytestmark = pytest.mark.slow

OUT = Path("data/results/ablations")


@pytest.fixture
def ablate(toy, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["perducer", "ablate", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def calls():
    log = Path(os.environ["TOY_LOG"])
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


def column(table, name):
    return [row[name] for row in csv.DictReader((OUT / f"{table}.csv").read_text().splitlines())]


def queued():
    return re.findall(r"(\S+) .* Queued", re.sub(r"(?m)^\S+ +", "", run_dvc("queue", "status").stdout))


def test_a_study_from_a_failure_to_its_tables(ablate, git, monkeypatch):
    with Path("params.yaml").open("a") as params:
        params.write("# an edit that is not committed\n")
    before = git("status", "--porcelain"), Path("params.yaml").read_bytes()
    monkeypatch.setattr("perducer_core.cli.ablate.experiments.usable_cores", lambda: 6)
    monkeypatch.setenv("TOY_FAILING_K", "15")
    monkeypatch.delenv("DVC_NO_ANALYTICS", raising=False)

    code, out, _ = ablate("k", "-S", "dataset=pens", "--jobs", "2")
    assert code.startswith("error: 1 of 3 runs failed.")
    assert "the toy stage broke" in Path(re.search(r"k=15\): see (.*)", code)[1]).read_text()
    assert re.search(r"\| 15 +\| +failed", out)
    assert column("k", "status") == ["ok", "ok", "failed"]
    assert [call["stage"] for call in calls()] == ["train", "evaluate", "evaluate", "evaluate"]
    seen = {(call["prefix"], call["OMP_NUM_THREADS"], call["DVC_NO_ANALYTICS"]) for call in calls()}
    assert seen == {(sys.prefix, "3", "1")}
    assert (git("status", "--porcelain"), Path("params.yaml").read_bytes()) == before

    # Only the failed run is tried again, and someone else's queued experiment stays queued.
    monkeypatch.delenv("TOY_FAILING_K")
    run_dvc("exp", "run", "--queue", "--name=theirs", "-S", "k=99").check_returncode()
    code, out, _ = ablate("k", "-S", "dataset=pens")
    assert code == 0
    assert [(call["stage"], call["k"]) for call in calls()[4:]] == [("evaluate", 15)]
    assert queued() == ["theirs"]
    assert (git("status", "--porcelain"), Path("params.yaml").read_bytes()) == before
    assert column("k", "pse_jsd") == ["0.35000", "0.40000", "0.45000"]  # the linked data's 0.3, plus k / 100
    assert column("k", "published_pse_jsd") == ["0.07700", "0.34800", "0.31800"]

    # A new commit of the same code retires nothing, and the folder keeps its other tables' records.
    git("commit", "-am", "Comment on the parameters")
    (OUT / "provenance.json").write_text('{"encoder": {"commit": "earlier"}}')
    code, out, _ = ablate("k", "-S", "dataset=pens")
    records = json.loads((OUT / "provenance.json").read_text())
    record = records["k"]
    assert (code, len(calls()), list(records)) == (0, 5, ["encoder", "k"])
    assert record["commit"] == git("rev-parse", "HEAD").strip()
    assert [run["overrides"][1:] for run in record["runs"]] == [["k=5"], [], ["k=15"]]
    assert record["data"]["data/raw/pens"] in git("show", f"{record['runs'][0]['revision']}:dvc.lock")
    assert record["runs"][0]["metric_settings"]["language"] == "en"
    assert f"any@{record['models']['models/any'][:7]}" in record["signature"]
    assert record["signature"] in out
    assert record["signature"] in (OUT / "k.tex").read_text()

    # Results that are lost, or are not what their name says, are failures.
    first, second = record["runs"][:2]
    ref = next(
        ref for ref in git("for-each-ref", "--format=%(refname)").split() if first["experiment"] in ref
    )
    git("update-ref", ref, second["revision"])
    shutil.rmtree(".dvc/cache")
    code, *_ = ablate("k", "-S", "dataset=pens")
    assert (
        f"changed while it waited to run. To run it again, first `dvc exp remove {first['experiment']}`"
        in code
    )
    assert code.count("scores.parquet is not in DVC's cache") == 2


def test_a_dry_run_lists_the_runs_and_starts_none(ablate, git):
    code, out, err = ablate("k", "history", "temperature", "-S", "summarizer=extractive", "--dry-run")
    assert code == 0
    assert out.count("to run") == 4
    assert "(summarizer=extractive)  for k, history" in out
    assert "temperature is left out: it means nothing to the extractive summarizer." in err
    assert (calls(), OUT.exists(), git("status", "--porcelain")) == ([], False, "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["encoders"], "'encoders' is not an ablation. Choose from: encoder, k,"),
        (["--seeds", "0,-1"], "--seeds is '0,-1'"),
        (["--seeds", "1", "-S", "seed=2"], "both set the seed"),
        (["-S", "kk=3"], "-S kk=3: Could not override 'kk'"),
        (["-S", "k"], "Use KEY=VALUE"),
        (["-S", "k=5,6"], "give one value"),
        (["-S", "k=0"], "error: params.yaml: k is 0"),
        (["-S", "dataset=absent"], "data/raw/absent: no such folder"),
        (["k", "--out", "params.yaml"], "params.yaml"),
    ],
)
def test_bad_input_stops_before_any_run(ablate, arguments, message):
    assert message in ablate(*arguments)[0]
    assert calls() == []


def test_it_needs_a_project(ablate, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "has no params.yaml" in ablate()[0]
