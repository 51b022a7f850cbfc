import json
import shlex
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest
import sqlalchemy as sa
from hypothesis import example, given
from hypothesis import strategies as st

from perducer_core.core.errors import PerDucerError
from perducer_core.datasets.ids import id_fault
from perducer_core.datasets.load import read_corpus
from perducer_core.datasets.logs import read_events
from perducer_core.datasets.table import limits
from perducer_core.graph.documents import Document
from perducer_core.serving.engine import Engine
from perducer_core.serving.feed import schema
from perducer_core.serving.feed.analysis import as_text, report
from perducer_core.serving.feed.articles import put_article
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.datasets import logged_id
from perducer_core.serving.feed.prepared import first_schema_key, for_history
from perducer_core.serving.feed.readers import NewEvent, add_events, erase
from perducer_core.serving.manifest import Manifest

RELEASED = Path(__file__).parents[2] / "released/feed_1.sql"


def layout(database):
    with database.read() as connection:
        found = sa.inspect(connection)
        columns = {
            name: {each["name"] for each in found.get_columns(name)}
            | {each["name"] for each in found.get_indexes(name) if not each["unique"]}
            for name in found.get_table_names()
        }
        return columns, connection.scalar(sa.select(schema.VERSION.c.version))


@pytest.mark.models
def test_the_first_schema_opens_whole_and_its_test_is_kept_apart(url, start, tmp_path, exported, mill):
    with closing(sqlite3.connect(dumped := tmp_path / "dumped.db")) as connection:
        connection.executescript(RELEASED.read_text())
    (first := sa.MetaData()).reflect(source := sa.create_engine(f"sqlite:///{dumped}"))
    driver = url.replace("postgresql", "postgresql+psycopg") if "://" in url else f"sqlite:///{url}"
    key, stored = first_schema_key(Manifest.read(exported)), {}
    kept = for_history(Engine(exported, Manifest.read(exported)), Document("", mill["body"]))
    with source.connect() as reading, sa.create_engine(driver).begin() as writing:
        for table in first.tables.values():
            for column in table.c:
                column.type = column.type.as_generic()
        first.create_all(writing)
        stored = {
            name: [row._asdict() for row in reading.execute(table.select())]
            for name, table in first.tables.items()
        }
        exposure = {
            "user_id": "ann",
            "doc_id": "mill",
            "variant_id": 1,
            "eligible": True,
            "arm": "random",
            "time": 1.0,
        }
        stored["exposures"] = [exposure | {"experiment": "default"}]
        stored["prepared"] = [
            {"model": key, "doc_id": "mill", "revision": 1, "made": 1.0, "for_history": kept}
        ]
        for name, rows in stored.items():
            writing.execute(first.tables[name].insert(), rows)

    service = start(url, auto_approve=True)
    assert layout(service.database) == layout(Database(str(tmp_path / "new.db"), create=True))
    for name in ("articles", "variants", "events", "readers"):
        (row,) = service.rows(schema.TABLES.tables[name])
        kept_as = {{"lead": "evidence"}.get(key, key): value for key, value in stored[name][0].items()}
        assert row._asdict().items() >= kept_as.items()
    old = report(service.database, "default", lift=0.05)
    assert (old["experiment"], old["arms"]["random"]["clicked"]) == ("default (0.4.0)", 1)
    assert "Is it more than rewording or reordering?\n  This test cannot say" in as_text(old)

    assert service.variants("mill")["Otters in the pond"]["status"] == "approved"
    assert "Otters in the pond" in service.client.get("/review?search=OTTERS").text
    service.finish()
    assert [(row.made, row.for_history) for row in service.rows(schema.EMBEDDINGS)] == [(1.0, kept)]
    service.ask("ann", "mill")
    new = report(service.database, "default", lift=0.05)
    assert new["experiment"] == "default"
    assert (new["arms"]["random"]["shown"], new["arms"]["personal"]["shown"]) == (0, 1)
    assert report(service.database, old["experiment"], lift=0.05) == old


def test_a_backup_is_not_migrated_and_nor_is_its_source(sqlite, perducer, tmp_path):
    with closing(sqlite3.connect(sqlite)) as connection:
        connection.executescript(RELEASED.read_text())
    perducer("backup", tmp_path / "copy.db", "--database", sqlite)
    for each in (sqlite, str(tmp_path / "copy.db")):
        assert layout(Database(each, migrate=False))[1] == 1


def test_a_migration_is_applied_whole_and_once(url, monkeypatch):
    before = layout(first := Database(url, create=True))

    def add_column(connection):
        connection.exec_driver_sql("ALTER TABLE articles ADD COLUMN section TEXT")

    with monkeypatch.context() as patch:
        patch.setattr(schema, "MIGRATIONS", [None, None, None, None, add_column, add_column])
        with pytest.raises(PerDucerError, match="section"):
            Database(url)
        assert layout(first) == before
        patch.setattr(schema, "MIGRATIONS", [None, None, None, None, add_column])
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(Database, [url] * 3))
        columns, version = layout(first)
        assert version == 6 and "section" in columns["articles"]
    with pytest.raises(PerDucerError, match=r"version 6, and this release reads 5\. Upgrade"):
        Database(url)


def test_a_wrong_database_is_named_and_left_alone(tmp_path, free_port):
    (tmp_path / "text.db").write_text("This is no database, and it is longer than a header. " * 9)
    with closing(sqlite3.connect(tmp_path / "other.db")) as connection:
        connection.execute("CREATE TABLE articles (id)")
    closed = f"127.0.0.1:{free_port()}"
    for url, message in [
        (f"{tmp_path}/text.db", "not a database"),
        (f"{tmp_path}/other.db", "one of its own"),
        (f"{tmp_path}/no/folder.db", "unable to open"),
        ("mysql://127.0.0.1/news", "takes a SQLite file"),
        ("sqlite://", "takes a SQLite file"),
        (f"postgres://ann:hunter2@{closed}/news", f"^postgresql://{closed}/news: cannot use this database"),
        (f"postgres://ann@{closed}/news?password=hunter2", "cannot use this database"),
        (f"postgres://ann:a@hunter2@{closed}/news", "Write it as %40"),
        (f"postgres://ann:a@b/hunter2@{closed}/news", "Write it as %40"),
        (f"postgres://{closed}/news?password=a@hunter2", "Write it as %40"),
        (f"postgres:/ann:hunter2@{closed}/news", "takes a SQLite file"),
        ("host=127.0.0.1 password=hunter2", "takes a SQLite file"),
    ]:
        with pytest.raises(PerDucerError, match=message) as caught:
            Database(url, create=True)
        assert "hunter2" not in str(caught.value)
    with pytest.raises(PerDucerError, match="no such database"):
        Database(f"{tmp_path}/absent.db")


def test_collect_writes_what_the_pipeline_reads(url, perducer, tmp_path, monkeypatch):
    database = Database(url, create=True)
    articles = {
        "007": ('=A "mill", closed', "The mill.\n\nIt closes."),
        "b": ("Ærø <b>ferry</b> &amp; co", "The ferry stops.\n\nWrite <p></p> for that."),
    }
    for doc_id, (title, body) in articles.items():
        put_article(database, doc_id, title=title, body=body)
    add_events(database, [NewEvent("ann", "b", "skip", 1.7e9 + 1.5), NewEvent("ann", "007", "click", 1.7e9)])
    add_events(database, [NewEvent("bob", "b", "click")])
    monkeypatch.chdir(tmp_path)
    with pytest.raises(PerDucerError, match="project's top folder"):
        perducer("collect", "live", "--database", url)
    Path("params.yaml").touch()
    assert "2 articles and 3 events" in perducer("collect", "live", "--database", url).stdout
    erase(database, "bob")
    perducer("collect", "live", "--database", url)
    corpus = read_corpus(Path("data/raw/live"))
    assert corpus.documents.select("doc_id", "title", "body").rows() == [(k, *v) for k, v in articles.items()]
    assert corpus.events.select("user_id", "doc_id", "action").rows() == [
        ("ann", "007", "click"),
        ("ann", "b", "skip"),
    ]

    Path("data/raw/mine").mkdir()
    Path("data/raw/mine/events.parquet").write_text("mine")
    for name, message in (("mine", "would be lost"), ("../up", "cannot name")):
        with pytest.raises(PerDucerError, match=message):
            perducer("collect", name, "--database", url)


@pytest.mark.slow
def test_load_reads_a_projects_own_tables_and_a_second_call_changes_nothing(
    url, perducer, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    Path("params.yaml").write_text(
        "datasets: {mine: {columns: {user_id: Visitor}, actions: {view: click, share: drop}, max_users: 1}}"
    )
    (folder := Path("mine")).mkdir()
    (folder / "articles.csv").write_text(
        "doc_id,title,body\na,Newest,One.\nb,Old,Two.\nc,Unread,Three.\nd,,Untitled.\n"
    )
    (folder / "events.csv").write_text(
        "Visitor,doc_id,action,time,summary\n"
        "o'hara,a,view,13.01.1970,\no'hara,b,skip,02.01.1970,\n"
        "bob,b,summarize,14.01.1970,Mine\nbob,a,share,15.01.1970,\n"
    )
    first = perducer("load", folder, "--database", url, "--newest", 1)
    assert "Stored 3 articles and 3 events" in first.stdout
    assert "1 unwanted_action, 1 article_without_title" in first.stderr
    assert json.loads(shlex.split(first.stdout.splitlines()[-1])[-1]) == {
        "user_id": "o'hara",
        "doc_ids": ["a"],
    }

    put_article(database := Database(url), "b", title="Corrected", body="Two.")
    again = perducer("load", folder, "--database", url, "--newest", 3)
    assert again.stdout == "Stored 0 articles and 0 events.\n" and "6 already_stored" in again.stderr
    with database.read() as connection:
        articles = connection.execute(sa.select(*schema.ARTICLES.c["title", "personalize"])).all()
        events = connection.execute(sa.select(*schema.EVENTS.c["user_id", "doc_id", "action", "time"])).all()
    assert dict(articles) == {"Newest": True, "Corrected": False, "Unread": False}
    day = 86_400
    assert sorted(events) == [
        ("bob", "b", "click", 13 * day),
        ("o'hara", "a", "click", 12 * day),
        ("o'hara", "b", "skip", day),
    ]


@pytest.mark.models
def test_load_and_the_routes_count_an_event_once_in_either_order(url, start, perducer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("params.yaml").write_text("datasets: {}")
    (folder := Path("mine")).mkdir()
    (folder / "articles.csv").write_text("doc_id,title,body\na,A,One.\nb,B,Two.\n")
    service, day = start(url), "2024-05-06T08:00:00.123Z"
    service.click("timed", "a", time=day, event_id="theirs")
    service.click("untimed", "a")
    service.click("undated", "a", time=day)
    logged = [
        ("timed", "a", day[:19] + "Z"),
        ("untimed", "a", int(time.time()) - 2),
        ("undated", "a", ""),
        ("late", "a", day),
    ]
    logged += [("timed", "a", "2024-05-06T08:01:00Z"), ("x" * 201, "a", day)]
    pl.DataFrame(
        [list(map(str, row)) for row in logged], ["user_id", "doc_id", "time"], orient="row"
    ).write_csv(folder / "clicks.csv")
    loaded = perducer("load", folder, "--database", url)
    assert "2 events" in loaded.stdout and "1 event_with_refused_id, 3 already_stored" in loaded.stderr
    assert service.click("late", "a", time=day) == {"stored": 0, "repeated": 1}
    perducer("collect", "live", "--database", url)
    for again in (folder, "data/raw/live"):
        assert "Stored 0 articles and 0 events" in perducer("load", again, "--database", url).stdout


@pytest.mark.slow
@given(
    st.text(st.sampled_from("a1.E+ \n\t\x1c\x85\xa0\u200b\u3000\u0301é\u212b,\ufeff"), min_size=1, max_size=9)
)
@example("1.23457E+17")
def test_an_id_that_the_service_takes_comes_back_from_a_log_as_it_was(tmp_path_factory, id):
    path, logged = tmp_path_factory.getbasetemp() / "events.parquet", logged_id(id)
    pl.DataFrame({"user_id": [logged], "doc_id": [logged]}).write_parquet(path)
    assert read_events(path).row(0)[:2] == (logged, logged) and (logged == id) == (id_fault(id) is None)


@pytest.mark.models
def test_nothing_that_is_stored_blocks_retraining_and_old_ids_still_work(
    url, start, mill, perducer, tmp_path, monkeypatch
):
    service, old_readers = start(url), ["ann", "ann\n", "1.23457E+17"]
    for doc_id in ("story", "story "):  # as release 0.4.0 would have stored them
        put_article(service.database, doc_id, title="A story", body=f"It is {len(doc_id)} letters long.")
    add_events(service.database, [NewEvent(each, "story ", "click", -62_135_600_400) for each in old_readers])
    service.click("cy", "story", time="0001-01-01T00:00:00+01:00")
    service.click("cy", *["story "] * 10, *(f"never sent {number}" for number in range(10)))
    for second in range(1, 6):
        service.click("robot", "story", time=1.7e9 + second)
    monkeypatch.setattr(limits, "HISTORY_EVENTS", 3)
    monkeypatch.chdir(tmp_path)
    Path("params.yaml").write_text("datasets: {}")
    notes = perducer("collect", "live", "--database", url).stderr
    assert "10 event_on_unknown_document, 9 duplicate_event, 2 beyond_a_readers_limit" in notes
    found = json.loads(perducer("check", "data/raw/live", "--json").stdout)
    assert (found["documents"], found["users"], found["clicks"], found["dropped"]) == (2, 5, 8, {})

    assert (
        service.put("story%20", mill)["title"]
        == service.ask("ann\n", "story ")[0]["headline"]
        == mill["title"]
    )
    assert service.call("DELETE", "/readers/ann%0A") == {"readers": 1, "events": 1, "exposures": 1}
    assert {row.user_id for row in service.rows(schema.READERS)} == {"ann", "1.23457E+17", "cy", "robot"}


@pytest.mark.models
def test_a_running_service_is_backed_up_whole(url, start, mill, perducer, tmp_path, request):
    service = start(url)
    service.put("mill", mill)
    service.click("ann", "mill")
    if url.endswith(".db"):
        perducer("backup", copy := tmp_path / "copy.db", "--database", url)
        assert copy.stat().st_mode & 0o077 == Path(url).stat().st_mode & 0o077 == 0
    else:
        server = request.getfixturevalue("postgres_server")
        subprocess.run(["createdb", f"--maintenance-db={server}/postgres", "restored"], check=True)
        subprocess.run(["pg_dump", "--format=custom", "--file=copy.dump", url], cwd=tmp_path, check=True)
        subprocess.run(
            ["pg_restore", "--dbname", copy := f"{server}/restored", "copy.dump"], cwd=tmp_path, check=True
        )
    with pytest.raises(PerDucerError, match=r"would be lost|pg_dump"):
        perducer("backup", tmp_path / "copy.db", "--database", url)
    restored = start(str(copy))
    for table in (schema.ARTICLES, schema.VARIANTS, schema.EVENTS, schema.READERS):
        assert restored.rows(table) == service.rows(table) != []
    assert restored.click("ann", "mill")["stored"] == 1
