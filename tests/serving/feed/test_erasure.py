import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

from perducer_core.cli.dvc import run_dvc
from perducer_core.core import tables
from perducer_core.serving.feed import readers, routes
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.datasets import COLLECTED
from perducer_core.serving.feed.schema import EVENTS, EXPOSURES, READERS

pytestmark = pytest.mark.models


def on_disk(url):
    """Read by another process, since closing the file here would drop this one's locks on it."""
    return subprocess.check_output(["cat", *Path(url).parent.glob("feed.db*")])


def stored_ids(service):
    return {row.user_id for table in (READERS, EVENTS, EXPOSURES) for row in service.rows(table)}


def test_erasing_a_reader_leaves_nothing_of_them(start, url, mill):
    service = start(url, arm="personal", auto_approve=True)
    service.put("news/2026/mill", mill)
    service.finish()
    for user_id in ("forget/me", "keep me"):
        service.click(user_id, "news/2026/mill", "other")
        service.ask(user_id, "news/2026/mill")
    assert service.call("DELETE", "/readers/forget%2Fme") == {"readers": 1, "events": 2, "exposures": 1}
    service.ask("forget/me", "news/2026/mill")
    assert service.call("DELETE", "/readers/forget%2Fme") == {"readers": 0, "events": 0, "exposures": 0}
    assert stored_ids(service) == {"keep me"} and "forget" not in service.client.get("/metrics").text
    if url.endswith(".db"):
        assert b"keep me" in on_disk(url) and b"forget/me" not in on_disk(url)


def test_a_feed_in_flight_does_not_bring_an_erased_reader_back(start, url, mill):
    service, erased = start(url, arm="personal", auto_approve=True), []
    service.put("mill", mill)
    service.click("ann", "mill")
    service.finish()
    service.feed.personalizer._best = lambda *_: erased.append(service.call("DELETE", "/readers/ann"))
    assert service.ask("ann", "mill")[0]["headline"] == mill["title"]
    assert erased[0]["events"] == 1 and not stored_ids(service)


def test_an_open_read_delays_the_acknowledgement_and_nothing_else(start, sqlite, monkeypatch):
    service = start()
    service.click("forget me", "a")
    with closing(sqlite3.connect(sqlite)) as report, ThreadPoolExecutor(1) as pool:
        report.execute("BEGIN").execute("SELECT * FROM events").fetchall()
        with monkeypatch.context() as patch:
            patch.setattr(routes, "ERASURE_SECONDS", 0)
            refused = service.client.delete("/readers/forget me")
        assert refused.status_code == 503 and "Send this again" in refused.text
        erasing = pool.submit(service.call, "DELETE", "/readers/forget me")
        assert all(service.click("bob", str(number))["stored"] for number in range(30))
        assert not erasing.done() and b"forget me" in on_disk(sqlite)
        report.rollback()
        assert erasing.result() and b"forget me" not in on_disk(sqlite)


def test_the_command_clears_what_sqlite_leaves_in_free_space(sqlite, perducer, tmp_path, monkeypatch):
    database, users = (
        Database(sqlite, create=True),
        [f"reader-{number * 7919 % 600:03}-" for number in range(600)],
    )
    for doc_id in range(12):
        readers.add_events(database, [readers.NewEvent(each, str(doc_id), "click") for each in users])
    monkeypatch.chdir(tmp_path)
    assert "Erased 3,900 rows" in perducer("erase", *users[::2], "--database", sqlite).stdout
    contents = on_disk(sqlite)
    assert [each for each in users if each.encode() in contents] == users[1::2]


@pytest.mark.slow
@pytest.mark.parametrize("shared", [False, True])
def test_the_command_deletes_only_this_projects_outputs_that_name_the_reader(
    url, shared, perducer, tmp_path, monkeypatch
):
    Database(url, create=True).close()
    cache = tmp_path / ("shared" if shared else "project/.dvc/cache")
    (folder := cache / "files/md5/00").mkdir(parents=True)
    (tmp_path / "project/.dvc").mkdir(parents=True, exist_ok=True)
    monkeypatch.chdir(tmp_path / "project")
    Path(".dvc/config").write_text("[core]\nno_scm = true\n")
    run_dvc("cache", "dir", str(cache)).check_returncode()
    schema, page = pl.Schema({"user_id": str}), "<title>PerDucer on live</title><bdi>Reader {}</bdi>"
    for name, user_id in (("theirs", "o'hara"), ("another's", "o'hara 2")):
        tables.write_table(pl.DataFrame({"user_id": ["bob", user_id]}), folder / f"{name} table", schema)
        (folder / f"{name} report").write_text(page.format(user_id.replace("'", "&#39;")))
    pl.DataFrame({"user_id": ["o'hara"]}).write_parquet(folder / "raw")
    tables.write_table(
        pl.DataFrame([("o'hara", "a", "click", 1)], COLLECTED, orient="row"), folder / "kept", COLLECTED
    )
    before = set(folder.iterdir())

    listed = perducer("erase", "o'hara", "--database", url).stdout.splitlines()[2:]
    assert listed == ["  files/md5/00/theirs report", "  files/md5/00/theirs table"]
    assert before - set(folder.iterdir()) == (set() if shared else {cache / each.strip() for each in listed})
