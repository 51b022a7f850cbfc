import json
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from perducer_core.cli import app
from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import parse_yaml


@pytest.fixture
def logs(tmp_path, monkeypatch):
    """Ten readers each click six of eight articles, skip one and click an unknown one."""
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "mine").mkdir()
    (folder / "documents.csv").write_text(
        "doc_id,body\n" + "".join(f"{n},{'word ' * 2000}\n" for n in range(8))
    )
    steps = [*(f"{n},click" for n in range(6)), "6,skip", "gone,click"]
    rows = "".join(f"{user},{step}\n" for user in range(10) for step in steps)
    (folder / "events.csv").write_text("user_id,doc_id,action\n" + rows)
    return folder


def check(*arguments):
    result = CliRunner().invoke(app, ["check", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0
    return result


@pytest.mark.slow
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


def refusal(folder):
    with pytest.raises(PerDucerError) as caught:
        check(folder)
    return str(caught.value)


def paste(printed):
    Path("params.yaml").write_text("datasets:\n" + printed[printed.index("  mine:\n") :])
    return parse_yaml(Path("params.yaml").read_text())["datasets"]["mine"]


def test_a_newcomer_sees_every_fault_at_once_and_pastes_the_entry(logs, caplog):
    for path in logs.iterdir():
        path.unlink()
    posts = "".join(f"{n};/p/{n};Title {n};Text {n}\n" for n in range(4))
    (logs / "posts.csv").write_text("ID;URL;Headline;Text\n" + posts)
    (logs / "events.csv").write_text(
        "id,visitor,page_path,event,timestamp\n"
        "e1,ann,/p/1,impression,01/05/2024 08:00\n"
        "e2,ann,/p/2,view,02/05/2024 08:00\n"
        "e3,bob,/p/2,logout,2024-05-03T08:00:00Z\n"
    )
    said = refusal(logs)
    for fault in (
        "posts.csv: this looks like the documents table. Rename it to documents.csv",
        "posts.csv: no column is mapped to doc_id or body",
        "events.csv: no column is mapped to user_id or doc_id",
        "line 2: action is 'impression', which is unknown. So are ['view', 'logout']",
        "line 2: the date '01/05/2024' could be",
        "line 2: time is '01/05/2024 08:00', which has no zone",
    ):
        assert fault in said
    assert "'impression': click" not in said and "counts as a click" not in said + caplog.text
    assert paste(said) == {
        "columns": {
            **{"user_id": "visitor", "doc_id": ["page_path", "URL"], "action": "event", "time": "timestamp"},
            **{"body": "Text", "title": "Headline"},
        },
        "actions": {"impression": "skip", "view": "click", "logout": "drop"},
        "date_order": "day_first",
        "time_zone": "UTC",
    }
    (logs / "posts.csv").rename(logs / "documents.csv")
    report = json.loads(check(logs, "--json").stdout)
    assert (report["clicks"], report["skips"], report["dropped"]) == (1, 1, {"unwanted_action": 1})
    assert "2024-05-01 to 2024-05-02" in check(logs).stdout


def test_a_column_that_cannot_be_guessed_gets_a_place_in_the_entry(logs):
    (logs / "documents.csv").write_text("doc_id,Headline,Copy\n1,Title,Text\n")
    assert paste(refusal(logs)) == {"columns": {"title": "Headline", "body": "YOUR HEADING"}}
    assert "no column is mapped to body. It has" in refusal(logs)


def test_unused_columns_get_a_suggestion_and_each_tables_own_fault_is_listed(logs):
    (logs / "documents.csv").write_text("doc_id,headline,body\n1,Title,Text\n")
    assert paste(check(logs).stderr) == {"columns": {"title": "headline"}}
    assert "datasets:" not in check(logs).stderr
    (logs / "documents.csv").write_text("doc_id,body\n1,Text\n1,Another\n")
    (logs / "events.csv").write_text("user_id,doc_id,action\nann,1\n")
    said = refusal(logs)
    assert "2 faults" in said and "another body" in said and "2 fields where" in said


@pytest.mark.parametrize(
    ("role", "content"), [("documents", ""), ("events", ""), ("events", "user_id,doc_id,action\n")]
)
def test_an_empty_table_is_called_empty_and_gets_no_entry(logs, role, content):
    (logs / f"{role}.csv").write_text(content)
    assert refusal(logs) == f"{logs / role}.csv: it has no {role}. Check that the export finished."


@pytest.mark.slow
def test_yes_and_no_are_words(logs):
    (logs / "events.csv").write_text("user_id,doc_id,clicked\nann,1,yes\nann,2,no\nann,3,yes\n")
    assert paste(refusal(logs))["actions"] == {"yes": "click", "no": "skip"}
    entry = "{language: no, columns: {action: clicked}, actions: {yes: click, no: skip}}"
    Path("params.yaml").write_text(f"datasets: {{mine: {entry}}}")
    report = json.loads(check(logs, "--json").stdout)
    assert (report["clicks"], report["skips"]) == (2, 1)


def test_a_language_that_would_stop_a_run_is_refused(logs, monkeypatch):
    monkeypatch.setitem(sys.modules, "sudachipy", None)
    for language, cause in (("ja", "sudachipy"), ("klingon", "no stop words")):
        Path("params.yaml").write_text(f"datasets: {{mine: {{language: {language}}}}}")
        assert cause in refusal(logs)
    Path("params.yaml").write_text("datasets: {mine: {language: pt-BR}}")
    check(logs)
