"""A database that is frozen, read-only, locked or full."""

import sqlite3
from contextlib import closing, contextmanager

import psutil
import psycopg
import pytest
import sqlalchemy as sa

from perducer_core.serving.feed import database, monitoring, pages
from perducer_core.serving.feed.schema import EVENTS, EXPOSURES

pytestmark = pytest.mark.models

EVENT = {"user_id": "bob", "doc_id": "mill", "action": "click"}


@contextmanager
def with_pragma(service, pragma):
    def apply(connection, _):
        connection.execute(f"PRAGMA {pragma}")

    sa.event.listen(engine := service.database._engine, "connect", apply)
    engine.dispose()
    yield
    sa.event.remove(engine, "connect", apply)
    engine.dispose()


@contextmanager
def read_only(service, url):
    if url.endswith(".db"):
        with with_pragma(service, "query_only = ON"):
            yield
        return
    name = url.rpartition("/")[2]
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
        service.database.close()
        yield
        admin.execute(f"ALTER DATABASE {name} RESET default_transaction_read_only")


@contextmanager
def locked(service, url):
    with closing(sqlite3.connect(url) if url.endswith(".db") else psycopg.connect(url)) as other:
        tables = "exposures, events, schema_version"
        other.execute("BEGIN IMMEDIATE" if url.endswith(".db") else f"LOCK {tables} IN EXCLUSIVE MODE")
        yield


@pytest.fixture
def service(start, url, mill):
    service = start(url, first=True, auto_approve=True)
    service.put("mill", mill)
    service.click("ann", "mill")
    service.finish()
    service.feed.personalizer.state("ann")
    return service


@pytest.fixture
def impatient(service, monkeypatch):
    for module, name in ((database, "SECONDS"), (pages, "_LOG_SECONDS"), (monitoring, "_PROBE_SECONDS")):
        monkeypatch.setattr(module, name, 1)


def figures(service):
    lines = service.client.get("/metrics").raise_for_status().text.splitlines()
    return dict(line.removeprefix("perducer_").rsplit(" ", 1) for line in lines if line[0] != "#")


@pytest.mark.parametrize(("fault", "words"), [(read_only, "read-only"), (locked, "locked")])
def test_with_no_writes_feeds_get_titles_and_the_rest_503(service, url, impatient, fault, words):
    assert figures(service)['headlines_total{arm="personal",reason="fault"}'] == "0.0"
    with fault(service, url):
        assert service.ask("ann", "mill")[0]["headline"] == "Mill to close"
        assert service.client.post("/events", json=[EVENT]).status_code == 503
        health, found = service.stranger.get("/health"), figures(service)
    assert (health.status_code, health.json()["status"]) == (503, "degraded") and words in health.text
    assert found["database_writable"] == "0.0"
    assert found["database_up"] == found["database_faults_total"] == "1.0"
    assert any(service.stranger.get("/health").json() == {"status": "ok"} for _ in range(2))  # It reconnects.
    # What was refused is not stored late.
    assert len(service.rows(EVENTS)) == 1 and not service.rows(EXPOSURES)
    assert service.ask("ann", "mill")[0]["variant_id"]


def test_writers_that_wait_for_a_lock_leave_feeds_their_titles(service, url, monkeypatch):
    monkeypatch.setattr(pages, "_LOG_SECONDS", 0.05)
    with locked(service, url):
        assert {service.ask("ann", "mill")[0]["headline"] for _ in range(20)} == {"Mill to close"}


@pytest.mark.parametrize("url", ["sqlite"], indirect=True)
def test_a_full_disk_is_named_even_if_the_probe_fits(service, mill, monkeypatch):
    doc_ids = [f"{number:200}".replace(" ", "0") for number in range(100)]
    for doc_id in doc_ids:
        service.put(doc_id, mill, personalize=False)
    with with_pragma(service, "max_page_count = 1"):  # It may not grow.
        assert {each["headline"] for each in service.ask("ann", "mill", *doc_ids[1:])} == {"Mill to close"}
        assert service.stranger.get("/health").json() == {
            "status": "degraded",
            "database": "Its disk is full or failing.",
        }
    monkeypatch.setattr(monitoring, "FULL_SECONDS", 0)
    assert service.stranger.get("/health").status_code == 200


@pytest.mark.slow
@pytest.mark.parametrize("url", ["postgres"], indirect=True)
def test_a_frozen_server_gives_503_and_the_figures_go_on(service, url, impatient):
    with psycopg.connect(url) as connection:
        master = psutil.Process(connection.info.backend_pid).parent()
        family = [master, *master.children()]
        try:
            for process in family:
                process.suspend()
            for path, body in (("/feed", {"user_id": "ann", "doc_ids": ["mill"]}), ("/events", [EVENT])):
                assert service.client.post(path, json=body).status_code == 503
            assert service.client.get("/review").status_code == 503
            health, found = service.stranger.get("/health"), figures(service)
        finally:
            for process in family:
                process.resume()
    assert (health.status_code, health.json()) == (503, {"status": "down", "database": "It does not answer."})
    assert (found["database_up"], found["articles_waiting"], found["database_faults_total"]) == (
        "0.0",
        "NaN",
        "3.0",
    )
    assert service.ask("ann", "mill")[0]["variant_id"] and len(service.rows(EVENTS)) == 1
