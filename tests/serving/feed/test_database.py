import json
import shlex
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa

from perducer_core.core.errors import PerDucerError
from perducer_core.datasets.load import read_corpus
from perducer_core.serving.feed import database as schema
from perducer_core.serving.feed.articles import put_article, read_articles
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.readers import NewEvent, add_events, erase

RELEASED = Path(__file__).parents[2] / "released/feed_1.sql"


def layout(database):
    with database.read() as connection:
        found = sa.inspect(connection)
        columns = {
            name: {each["name"] for each in found.get_columns(name)} for name in found.get_table_names()
        }
        return columns, connection.scalar(sa.select(schema.VERSION))


def test_the_first_schema_opens_whole_and_migrates_to_todays(sqlite, tmp_path):
    with closing(sqlite3.connect(sqlite)) as connection:
        connection.executescript(RELEASED.read_text())
    old = Database(sqlite)
    assert layout(old) == layout(Database(str(tmp_path / "new.db"), create=True))
    with old.read() as connection:
        (variant,) = read_articles(connection, ["mill"], model="")["mill"].variants
    assert (variant.headline, variant.status) == ("Otters in the pond", "approved")
    assert add_events(old, [NewEvent("ann", "mill", "click", event_id="1")]) == 0


def test_a_migration_is_applied_whole_and_once(url, monkeypatch):
    before = layout(first := Database(url, create=True))

    def add_column(connection):
        connection.exec_driver_sql("ALTER TABLE articles ADD COLUMN section TEXT")

    with monkeypatch.context() as patch:
        patch.setattr(schema, "MIGRATIONS", [add_column, add_column])
        with pytest.raises(PerDucerError, match="section"):
            Database(url)
        assert layout(first) == before
        patch.setattr(schema, "MIGRATIONS", [add_column])
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(Database, [url] * 3))
        columns, version = layout(first)
        assert version == 2 and "section" in columns["articles"]
    with pytest.raises(PerDucerError, match=r"version 2, and this release reads 1\. Upgrade"):
        Database(url)


def test_a_wrong_database_is_named_and_left_alone(tmp_path, free_port):
    (tmp_path / "text.db").write_text("This is no database, and it is longer than a header. " * 9)
    with closing(sqlite3.connect(tmp_path / "other.db")) as connection:
        connection.execute("CREATE TABLE articles (id)")
    for url, message in [
        (f"{tmp_path}/text.db", "not a database"),
        (f"{tmp_path}/other.db", "one of its own"),
        (f"{tmp_path}/no/folder.db", "unable to open"),
        ("mysql://127.0.0.1/news", "takes a SQLite file"),
        ("sqlite://", "takes a SQLite file"),
        (f"postgres://ann:hunter2@127.0.0.1:{free_port()}/news", "cannot use this database"),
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
        "b": ("Ærø ferry", "The ferry stops."),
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
