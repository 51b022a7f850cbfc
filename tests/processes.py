"""Real processes for the tests of faults and of distribution, and a very small DVC project to run them in."""

import os
import shutil
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import yaml

from perducer_core.core.pretrained import locate
from perducer_core.text.tagger import tagger_folder

ROOT = Path(__file__).parent.parent
DEADLINE = 900  # seconds; it only keeps a hang from lasting for ever
PIPELINE = "dvc repro generate@perducer"


def start(command, folder, **variables):
    """Start a command in a session of its own, with the folder's `cache` as its cache."""
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(ROOT),
        "PERDUCER_CACHE": str(folder / "cache"),
        "DVC_SITE_CACHE_DIR": str(folder / "cache/dvc"),
        "DVC_NO_ANALYTICS": "1",
        "CUDA_VISIBLE_DEVICES": "",
        "OMP_NUM_THREADS": "1",  # Rounding may depend on the number of threads.
    }
    return subprocess.Popen(
        command.split(),
        cwd=folder,
        env=environment | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


def finish(process, status=0):
    """All that the process and its descendants printed."""
    output, _ = process.communicate(timeout=DEADLINE)
    assert process.returncode == status, output
    return output


def wait_for(event, process):
    deadline = time.monotonic() + DEADLINE
    while not event():
        assert process.poll() is None and time.monotonic() < deadline, process.communicate(timeout=1)[0]
        time.sleep(0.005)


def kill(process):
    """`kill -9` this process alone. Its descendants hold the same pipe, so this waits until they end too."""
    process.kill()
    return finish(process, -9)


def set_parameters(folder, **changes):
    path = folder / "params.yaml"
    values = yaml.safe_load((path if path.exists() else ROOT / "params.yaml").read_text())
    path.write_text(yaml.safe_dump(values | changes))


def small_project(folder):
    """The sample's first 24 articles, cut short, and the smallest models."""
    for name in ("perducer_core", "stages", "prompts", "data/raw/sample", "data/raw/none"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("dvc.yaml", ".dvcignore", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    news = folder / "data/raw/sample/news.tsv"
    rows = [line.split("\t") for line in news.read_text().splitlines()[:25]]
    body = rows[0].index("News body")
    for row in rows:
        row[body] = " ".join(row[body].split()[:40])
    news.write_text("".join("\t".join(row) + "\n" for row in rows))

    values = yaml.safe_load((ROOT / "params.yaml").read_text())
    values |= {"summarizer": "tiny", "writing": "direct"}
    values["evaluate_on"] = "validation"  # It has enough articles for several chunks of summaries.
    values["summarizers"]["tiny"] = {"backend": "seq2seq", "model": "google/flan-t5-small", "batch_size": 2}
    values["datasets"]["sample"] |= {"max_training_users": 12, "max_new_tokens": 8}
    values["datasets"]["sample"]["max_dropped_share"] = 1  # Most events are on the other articles.
    values["profiles"]["quick"]["training"] |= {"width": 16, "epochs": 3, "min_updates": 60}
    set_parameters(folder, **values)
    for model in ("google/flan-t5-small", "google-t5/t5-small", values["embedders"]["english"]):
        locate(model)
    tagger_folder()
    for command in ("git init -q", "dvc init -q"):
        finish(start(command, folder))


@cache
def prepared(base):
    """The small project, run up to the stage before `seed`. It is made once, in pytest's base folder."""
    small_project(folder := base / "prepared")
    finish(start("dvc repro augment", folder))
    return folder


@cache
def uninterrupted(base):
    """The small project after a run that nothing disturbed, and that noted any use of the network."""
    folder = shutil.copytree(prepared(base), base / "uninterrupted")
    (folder / "watch").mkdir()
    (folder / "watch/sitecustomize.py").write_text(_NETWORK_WATCH)
    finish(start(PIPELINE, folder, PYTHONPATH=str(folder / "watch")))
    return folder


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


_NETWORK_WATCH = """
import os, sys

def note(line):
    with open(os.path.join(os.path.dirname(__file__), "log"), "a") as log:
        print(line, file=log)

def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        note(f"network {event} {arguments}")
        raise OSError("no network")

note(f"started {os.environ.get('DVC_STAGE')}")
sys.addaudithook(watch)
"""
