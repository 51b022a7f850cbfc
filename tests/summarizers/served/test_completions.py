"""Concurrency, and what is never asked for twice."""

import json
import sqlite3
import threading
from contextlib import closing

import pytest

from perducer_core.core.hashing import digest
from perducer_core.core.paths import cache_folder
from tests.processes import DEADLINE, finish, kill, set_parameters, start, wait_for
from tests.summarizers.served.stub import completion, echo

pytestmark = pytest.mark.slow

PROMPTS = [f"story {number}" for number in range(20)]
SUMMARIES = [f"On {prompt}" for prompt in PROMPTS]

STAGE = f"""
import json, os
from pathlib import Path

from perducer_core.core import ranks
from perducer_core.summarizers.base import Decoding
from perducer_core.summarizers.load import open_summarizer
from perducer_core.core.stage import run_stage


def main(settings):
    os.environ["PERDUCER_CACHE"] = f"cache-{{ranks.rank()}}"
    decoding = Decoding("headline", 10, 25, 0, 0.9, 0, "en")
    chat = open_summarizer(settings.summarizers["served"], decoding)
    replies = chat.reply({[(each,) for each in PROMPTS]}, max_new_tokens=9)
    Path(f"rank-{{ranks.rank()}}.json").write_text(json.dumps([reply.text for reply in replies]))


run_stage(main, distributable=True)
"""


@pytest.fixture
def stage(tmp_path, server):
    (tmp_path / "generate.py").write_text(STAGE)
    entry = {"backend": "served", "address": server.address, "model": "small", "concurrency": 3}
    set_parameters(tmp_path, summarizer="served", summarizers={"served": entry})
    return tmp_path


def written(folder, rank=0):
    return json.loads((folder / f"rank-{rank}.json").read_text())


def test_as_many_requests_run_at_once_as_allowed_and_no_more(served, server):
    together, running, most = threading.Barrier(4, timeout=DEADLINE), set(), []

    def respond(request):
        running.add(request.prompt)
        together.wait()
        most.append(len(running))
        together.wait()
        running.remove(request.prompt)
        return echo(request)

    server.respond = respond
    assert [reply.text for reply in served(concurrency=4).answer(PROMPTS)] == SUMMARIES
    assert max(most) == 4


def test_a_higher_limit_asks_again_only_for_what_it_could_mend(served, server):
    replies = {"whole": completion("Whole"), "cut": completion("Cu", "length"), "blank": completion("")}
    server.respond = lambda request: replies[request.prompt]

    def asked(**changes):
        server.requests.clear()
        served(**changes).answer(list(replies))
        return sorted(server.prompts)

    assert asked() == ["blank", "cut", "whole"]
    assert asked(concurrency=9, timeout=5, retries=1) == []
    assert asked(max_new_tokens=60) == asked(thinking_tokens=100) == ["blank", "cut"]
    assert asked(max_new_tokens=5) == asked(model="other") == ["blank", "cut", "whole"]


def test_a_run_killed_halfway_asks_again_for_nothing_that_was_finished(stage, server):
    # The very first request hangs, so the nine after it are stored while it is still awaited.
    finished = PROMPTS[1:10]
    server.respond = lambda request: (request.prompt in finished or server.released.wait()) and echo(request)
    process = start("python generate.py", stage)
    wait_for(lambda: len(server.requests) == len(finished) + 3, process)
    kill(process)

    server.requests.clear()
    server.released.set()
    finish(start("python generate.py", stage))
    assert sorted(server.prompts) == sorted(set(PROMPTS) - set(finished))
    assert written(stage) == SUMMARIES


def test_of_several_processes_one_asks_and_all_get_the_replies(stage, server):
    set_parameters(stage, distributed={"processes": 2})
    finish(start("python generate.py", stage))
    assert sorted(server.prompts) == sorted(PROMPTS)
    assert written(stage, 0) == written(stage, 1) == SUMMARIES


def test_the_replies_that_an_earlier_release_stored_are_not_asked_for_again(served, server):
    key = digest(digest(1, server.address, "small", 0, 0.9, 0), "a", None)
    cache_folder().mkdir()
    with closing(sqlite3.connect(cache_folder() / "served.sqlite")) as earlier, earlier:
        earlier.execute("CREATE TABLE entries (key TEXT PRIMARY KEY, value BLOB, crc INT)")
        earlier.execute("INSERT INTO entries VALUES (?, ?, 0)", (key, b'[{"text": "Paid for"}, 25]'))
    assert (served().answer(["a"])[0].text, server.requests) == ("Paid for", [])
