"""Two real processes on loopback, started as a user's parameters start them."""

import ipaddress
import json
import os
import shutil
import signal
import socket

import polars as pl
import psutil
import pytest
from safetensors.numpy import load_file

from perducer_core.core.cache import Cache
from tests.processes import contents, finish, kill, prepared, set_parameters, start, uninterrupted, wait_for

pytestmark = pytest.mark.release

STAGE = """
import json, os, signal, sys, time
from pathlib import Path

from perducer_core.core import ranks, tables
from perducer_core.core.cache import Cache
from perducer_core.core.errors import PerDucerError
from perducer_core.core.stage import run_stage


def main(settings):
    rank, fault, chunks = ranks.rank(), os.environ.get("FAULT"), []
    os.environ["PERDUCER_CACHE"] = f"cache-{rank}"

    def compute(texts):
        chunks.append("".join(texts))
        if rank == 1 and fault == "error":
            raise PerDucerError("out of tea")
        if rank == 1 and fault == "death":
            os.kill(os.getpid(), signal.SIGKILL)
        if rank == 1 and fault == "stall":
            Path("stalled").touch()
            time.sleep(3600)
        return Cache("inner").map(texts, lambda inner: [text.upper().encode() for text in inner], chunk=1)

    texts = list("ihgfedcba") + ["z"] * rank * (fault == "other input")
    values = [value.decode() for value in Cache("outer").map(texts, compute, chunk=2)]
    Path(f"rank-{rank}.json").write_text(json.dumps({"chunks": chunks, "values": values[::-1]}))
    tables.write_table(tables.VOCABULARY.to_frame(), Path(f"{rank}.parquet"), tables.VOCABULARY)
    print("Done, with torch" if "torch" in sys.modules else "Done")


run_stage(main, distributable=True)
"""


@pytest.fixture
def toy(tmp_path):
    (tmp_path / "seed.py").write_text(STAGE)
    set_parameters(tmp_path, distributed={"processes": 2})
    return tmp_path


def outcome(folder, rank):
    return json.loads((folder / f"rank-{rank}.json").read_text())


def test_one_process_never_imports_torch(toy):
    set_parameters(toy, distributed={})
    assert finish(start("python seed.py", toy)).splitlines()[-1] == "Done"
    assert outcome(toy, 0) == {"chunks": ["ab", "cd", "ef", "gh", "i"], "values": list("ABCDEFGHI")}


def test_two_machines_use_the_first_ones_cache_and_take_the_remaining_chunks_in_turn(toy, monkeypatch):
    def cached(rank, texts, value):
        monkeypatch.setenv("PERDUCER_CACHE", str(toy / f"cache-{rank}"))
        return b"".join(Cache("outer").map(texts, lambda batch: [value] * len(batch), chunk=9)).decode()

    cached(0, ["a", "b"], b"0")
    cached(1, ["b", "e", "f"], b"1")
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    set_parameters(toy, distributed={"machines": 2, "address": address})
    loopback = {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1)}
    first = start("python seed.py", toy, **loopback)
    second = start(first.stdout.readline().removeprefix("Waiting for machine 1 to run: "), toy, **loopback)

    assert "Done" not in finish(second) and "Done" in finish(first)
    assert outcome(toy, 0) == {"chunks": ["cd", "gh"], "values": list("00CDEFGHI")}
    assert outcome(toy, 1) == {"chunks": ["ef", "i"], "values": list("00CDEFGHI")}
    assert cached(0, list("abcdefghi"), b"?") == "00CDEFGHI"
    assert [path.name for path in toy.glob("*.parquet")] == ["0.parquet"]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("error", "error: out of tea"),
        ("death", "error: process 1 was ended by SIGKILL"),
        ("other input", "error: the processes disagree about what to compute (outer)"),
    ],
)
def test_a_failed_process_stops_the_stage_with_a_plain_message(toy, fault, message):
    output = finish(start("python seed.py", toy, FAULT=fault), 1)
    assert output.count(message) == 1
    assert all(line.startswith("error: ") for line in output.splitlines() if line.strip()), output
    assert not list(toy.glob("*.parquet"))


def test_ctrl_c_stops_every_process_quietly(toy):
    stage = start("python seed.py", toy, FAULT="stall")
    wait_for((toy / "stalled").exists, stage)
    os.killpg(stage.pid, signal.SIGINT)
    assert finish(stage, 130).strip() == ""


def test_one_machines_processes_listen_on_loopback_alone_and_end_with_their_launcher(toy):
    stage = start("python seed.py", toy, FAULT="stall")
    wait_for((toy / "stalled").exists, stage)
    family = [launcher := psutil.Process(stage.pid), *launcher.children(recursive=True)]
    listening = [each.laddr.ip for one in family for each in one.net_connections() if each.status == "LISTEN"]
    assert "Traceback" not in kill(stage)
    assert listening and all(ipaddress.ip_address(each).is_loopback for each in listening), listening


def test_several_machines_need_an_address(toy):
    set_parameters(toy, distributed={"machines": 2})
    assert finish(start("python seed.py", toy), 1).startswith(
        "error: params.yaml: distributed.address is None"
    )


@pytest.mark.models
def test_two_processes_write_the_tables_and_weights_of_one(tmp_path):
    one = uninterrupted(tmp_path.parent)
    two = shutil.copytree(prepared(tmp_path.parent), tmp_path / "two")
    to_make = shutil.ignore_patterns("seeds", "summaries")
    shutil.copytree(one / "data/artifacts", two / "data/artifacts", ignore=to_make, dirs_exist_ok=True)
    set_parameters(two, distributed={"processes": 2})
    for stage in ("seed", "generate perducer"):
        finish(start(f"python -m stages.{stage}", two))
    summaries = pl.read_parquet(two / "data/artifacts/summaries/perducer.parquet")["summary"]
    assert summaries.n_unique() > 2  # More than one chunk, so both processes wrote some.
    assert contents(two / "data/artifacts") == contents(one / "data/artifacts")

    finish(start("python -m stages.train", two))
    alone, shared = (
        load_file(each / "data/artifacts/model/fold-0/weights.safetensors") for each in (one, two)
    )
    assert max(abs(alone[name] - shared[name]).max() for name in alone) < 0.01
