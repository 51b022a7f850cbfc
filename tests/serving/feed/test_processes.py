"""`perducer serve` itself, with its worker."""

import json
import re
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import httpx2
import psutil
import pytest
import sqlalchemy as sa

from benchmarks.serve import with_own_variants
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.personalizer import Personalizer
from perducer_core.serving.feed.schema import ARTICLES, EVENTS, READERS, VARIANTS
from tests import processes

pytestmark = [pytest.mark.models, pytest.mark.slow]


def wait(process, event):
    def happened():
        time.sleep(0.05)
        with suppress(httpx2.ConnectError):
            return event()

    processes.wait_for(happened, process)


def are_ready(process, doc_ids):
    return all(process.client.get(f"/articles/{doc_id}").json().get("ready") for doc_id in doc_ids)


def column(database, wanted, *conditions):
    with database.read() as connection:
        return set(connection.scalars(sa.select(wanted).where(*conditions)))


@pytest.mark.release
def test_kill_9_under_load_loses_nothing_that_was_acknowledged(launch, writing, sqlite, documents):
    command = f"perducer serve --model {writing} --database {sqlite} --port {{port}}"
    wait(first := launch(command), lambda: first.client.get("/health"))
    database, events, approvals = Database(sqlite), set(), set()
    for number in range(3):
        article = {"title": documents[number].title, "body": f"{documents[number].body} It was not foreseen."}
        first.client.put(f"/articles/{number}", json=article).raise_for_status()

    def load(user_id):
        own = {"title": "A title", "body": "A body.", "personalize": False}
        with suppress(httpx2.TransportError):
            for number in count():
                event = {
                    "user_id": user_id,
                    "doc_id": "0",
                    "action": "click",
                    "event_id": f"{user_id}{number}",
                }
                first.client.post("/events", json=[event]).raise_for_status()
                events.add(event["event_id"])
                put = first.client.put(f"/articles/{user_id}", json=own | {"variants": [str(number)]})
                variant_id = put.json()["variants"][0]["variant_id"]
                first.client.put(f"/variants/{variant_id}", json={"status": "approved"}).raise_for_status()
                approvals.add(variant_id)

    with ThreadPoolExecutor(3) as pool:
        loads = [pool.submit(load, user_id) for user_id in "abc"]
        try:
            wait(
                first,
                lambda: len(approvals) > 30 and column(database, ARTICLES.c.doc_id, ARTICLES.c.attempts > 0),
            )
        finally:
            processes.kill(first)  # It returns only once the worker has ended too.
    assert [each.result() for each in loads] == [None] * 3
    assert column(database, ARTICLES.c.doc_id, ~ARTICLES.c.written) >= set("012")
    database.close()

    wait(second := launch(command), lambda: are_ready(second, "012"))
    assert events <= column(database, EVENTS.c.event_id)
    assert approvals <= column(database, VARIANTS.c.variant_id, VARIANTS.c.status == "approved")
    written = [each for at in "012" for each in second.client.get(f"/articles/{at}").json()["variants"]]
    assert {each["angle"] for each in written} - {"(editor)"} and all(each["evidence"] for each in written)
    assert not any("flan-t5" in each.path for each in psutil.Process(second.pid).memory_maps())


@pytest.mark.release
def test_two_processes_share_postgresql_and_take_up_a_new_export(
    launch, exported, retrained, postgres, documents, tmp_path
):
    shutil.copytree(exported, tmp_path / "model")
    command = f"perducer serve --model model --database {postgres} --port {{port}} --auto-approve"
    one, two = both = launch(command), launch(command)
    for process in both:
        wait(process, lambda process=process: process.client.get("/health"))
    doc_ids, users = [str(number) for number in range(4)], [f"u{number}" for number in range(24)]
    for doc_id, document in zip(doc_ids, documents[::20], strict=False):
        both[int(doc_id) % 2].client.put(f"/articles/{doc_id}", json=with_own_variants(document))
    events = [
        {"user_id": user_id, "doc_id": doc_ids[number % 4], "action": "click", "event_id": "1"}
        for number, user_id in enumerate(users)
    ]
    with ThreadPoolExecutor(2) as pool:
        replies = pool.map(
            lambda each, sent: each.client.post("/events", json=sent), both, [events, events[::-1]]
        )
        assert sum(each.json()["stored"] for each in replies) == len(users)

    def feeds():
        wait(one, lambda: are_ready(one, doc_ids) and are_ready(two, doc_ids))
        first, second = (
            [
                each.client.post("/feed", json={"user_id": user_id, "doc_ids": doc_ids}).json()
                for user_id in users
            ]
            for each in both
        )
        assert first == second
        return [each for feed in first for each in feed]

    blocked = next(each["variant_id"] for each in feeds() if each["arm"] == "personal" and each["variant_id"])
    one.client.put(f"/variants/{blocked}", json={"status": "blocked"})
    assert blocked not in {each["variant_id"] for each in feeds()}

    database = Database(postgres)
    known = column(database, READERS.c.user_id, READERS.c.length == 1)
    shutil.copytree(retrained(1.1), tmp_path / "new")
    (tmp_path / "model").rename(tmp_path / "old")
    (tmp_path / "new").rename(tmp_path / "model")
    for process in both:
        assert any("Now serving the new export" in line for line in process.stdout)
    is_new = READERS.c.model == Personalizer(retrained(1.1), database).keys.reader
    wait(one, lambda: column(database, READERS.c.user_id, is_new, READERS.c.length == 1) == known)
    assert known and feeds()
    one.send_signal(signal.SIGINT)
    assert "Traceback" not in one.communicate(timeout=60)[0]


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on PATH")
def test_the_manual_goes_from_an_export_to_a_feed_in_three_commands(launch, exported, tmp_path, free_port):
    readme = (processes.ROOT / "docs/serving.md").read_text()
    (block,) = re.findall(r"```sh\n(perducer serve --model .*?)```", readme, re.S)
    assert len(block.replace("\\\n", "").splitlines()) == 3
    shutil.copytree(exported, tmp_path / "model")
    script = block.replace("perducer serve", "perducer serve --port 8000").replace(
        "8000", str(port := free_port())
    )
    (tmp_path / "readme.sh").write_text(f"set -e\nexport no_proxy='*'\n{script}kill $!\n")
    printed = processes.finish(launch("bash readme.sh", port))
    (answer,) = re.findall(r'^\[\{"doc_id".*?\]', readme, re.M | re.S)
    (served,) = re.findall(r'\[\{"doc_id".*', printed)
    varying = dict.fromkeys(("lead", "published", "updated"))
    assert json.loads(served)[0] | varying == json.loads(answer)[0] | varying
    assert f"token in {tmp_path}/.perducer/token" in printed
    assert (tmp_path / ".perducer/token").read_text().strip() not in printed
    # `kill` stopped it cleanly: the worker has let go of the pipe, and the file alone holds everything.
    assert [path.name for path in tmp_path.glob("perducer.db*")] == ["perducer.db"]
    assert column(Database(str(tmp_path / "perducer.db")), ARTICLES.c.doc_id) == {"mill"}


def test_an_export_that_does_not_work_never_takes_over(launch, exported, mill, tmp_path):
    shutil.copytree(exported, tmp_path / "model")
    wait(server := launch("perducer serve --model model --port {port}"), lambda: server.client.get("/health"))
    manifest = json.loads((path := tmp_path / "model/perducer-model.json").read_text())
    manifest["seeding"]["embedder"] = {"name": "absent", "revision": None}
    path.write_text(json.dumps(manifest))
    assert any("absent is missing" in line for line in server.stdout)
    wait(server, lambda: "perducer_export_refused 1" in server.client.get("/metrics").text)
    server.client.put("/articles/mill", json=mill | {"variants": []}).raise_for_status()
    wait(server, lambda: are_ready(server, ["mill"]))  # The old export's worker is still at work.
    workers = psutil.Process(server.pid).children()
    server.terminate()
    assert server.wait() == 0 and workers and not any(each.is_running() for each in workers)

    wait(server := launch("perducer serve --model model --port {port}"), lambda: server.client.get("/health"))
    assert are_ready(server, ["mill"])  # Nor does a restart bring it in.
