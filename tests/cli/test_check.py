import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from perducer_core.cli import app


@pytest.fixture
def logs(tmp_path, monkeypatch):
    """Ten readers each click six of eight articles, skip one and click an unknown one."""
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "mine").mkdir()
    (folder / "documents.csv").write_text(
        "doc_id,body\n" + "".join(f"{n},{'word ' * 500}\n" for n in range(8))
    )
    steps = [*(f"{n},click" for n in range(6)), "6,skip", "gone,click"]
    rows = "".join(f"{user},{step}\n" for user in range(10) for step in steps)
    (folder / "events.csv").write_text("user_id,doc_id,action\n" + rows)
    return folder


def check(*arguments):
    result = CliRunner().invoke(app, ["check", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0
    return result


def test_the_report_needs_no_model(logs):
    absent = ["torch", "transformers", "spacy", "sentence_transformers"]
    code = f"import sys; sys.modules.update(dict.fromkeys({absent})); import perducer_core.cli as c; c.main()"
    command = [sys.executable, "-c", code, "check", logs, "--json"]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert set(report.pop("estimate")) == {"seconds", "disk_bytes"}
    assert report == {
        "format": "logs",
        "documents": 8,
        "users": 10,
        "clicks": 60,
        "skips": 10,
        "summaries": 0,
        "dropped": {"event_on_unknown_document": 10},
    }


def test_a_cap_lowers_the_counts_and_the_estimate(logs):
    whole, capped = (json.loads(check(logs, "--json", *cap).stdout) for cap in ([], ["--max-users", 2]))
    assert (capped["users"], capped["clicks"], capped["dropped"]["beyond_max_users"]) == (2, 12, 56)
    assert all(0 < capped["estimate"][name] < whole["estimate"][name] for name in whole["estimate"])


def test_the_projects_entry_applies_and_what_would_stop_a_run_is_a_warning(logs, tmp_path):
    assert "would stop" not in check(logs).stderr
    (tmp_path / "params.yaml").write_text("k: wrong\ndatasets: {mine: {max_dropped_share: 0.1, folds: 3}}")
    result = check("mine")
    assert "10 event_on_unknown_document" in result.stdout
    assert "10 of 80 events" in result.stderr and "only 6 documents" in result.stderr
