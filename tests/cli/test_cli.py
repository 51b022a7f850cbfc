import json
import subprocess
import sys
from pathlib import Path

import pytest

from perducer_core import __version__
from perducer_core.cli import main

CASES = (Path(__file__).parents[1] / "evaluation/metrics/perseval_cases.jsonl").read_bytes().splitlines()


@pytest.fixture
def perducer(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["perducer", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def small(tmp_path):
    path = tmp_path / "small.csv"
    path.write_text(
        "doc_id,user_id,body,reference,summary,generic\nd,a,storm,storm rail,storm rail,storm town"
    )
    return path


def test_score_gives_the_values_of_persevals_authors(perducer, tmp_path):
    case = json.loads(CASES[0])
    rows = [
        {"user_id": user, "reference": reference, "summary": document["outputs"][user], **document}
        for document in case["documents"]
        for user, reference in document["references"].items()
    ]
    path = tmp_path / "rows.jsonl"
    path.write_text("\n".join(map(json.dumps, rows)))
    status, out, err = perducer("score", path, "--json")
    figures = json.loads(out)
    names = {"pse_jsd": "jsd", "pse_su4": "su4_skip", "pse_su4_authors": "su4", "pse_meteor": "meteor"}
    for ours, theirs in names.items():
        assert figures[ours] == pytest.approx(case["expected"][theirs]["perseval"]["1.0"], abs=1e-4)
    assert figures["egises"] == pytest.approx(case["expected"]["jsd"]["egises"], abs=1e-4)
    assert 0 < figures["gain_low"] < figures["gain"] < figures["gain_high"]
    assert (status, figures["lift"], figures["queries"]) == (0, None, len(rows))
    assert "generic column" in err


def test_a_generic_column_gives_lift_and_undefined_figures_are_null(perducer, small):
    _, out, err = perducer("score", small, "--json")
    figures = json.loads(out)
    assert (figures["lift"], figures["lift_low"], figures["gain"], figures["pse_jsd"]) == (
        0.5,
        None,
        None,
        None,
    )
    assert "No article has two readers" in err


def test_the_table(perducer, small):
    lines = dict(line.split() for line in perducer("score", small)[1].splitlines())
    assert {"gain": "-", "lift": "+0.5000", "rouge_l": "1.0000", "queries": "1"}.items() <= lines.items()


def test_bad_input_gets_a_message(perducer, small, tmp_path):
    assert perducer("score", tmp_path / "absent.csv")[0].startswith(f"error: {tmp_path / 'absent.csv'}: ")
    assert perducer("score", small, "--language", "english")[0].startswith("error: language 'english'")


def test_version(perducer):
    assert perducer("--version") == (0, f"perducer {__version__}\n", "")


@pytest.mark.models
def test_setup_reports_both_resources(perducer):
    status, out, _ = perducer("setup")
    assert status == 0
    assert [Path(line.partition(": ")[2]).is_dir() for line in out.splitlines()] == [True, True]


def test_help_imports_nothing_heavy():
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-c",
        "import perducer_core.cli as c; c.main()",
        "--help",
    ]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "polars", "nltk", "spacy", "torch"}
    assert "score" in result.stdout
    assert "completion" not in result.stdout
