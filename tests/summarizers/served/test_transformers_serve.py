"""A real server: `transformers serve`, on loopback."""

import socket

import pytest

from perducer_core.core.errors import PerDucerError
from perducer_core.core.pretrained import locate
from perducer_core.summarizers.base import Request
from tests.processes import DEADLINE, start, wait_for

pytestmark = pytest.mark.models


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """Its entry of `summarizers`."""
    folder = tmp_path_factory.mktemp("serve")
    (folder / "smol").symlink_to(locate("HuggingFaceTB/SmolLM2-135M-Instruct"))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    command = f"transformers serve smol --host 127.0.0.1 --port {port} --device cpu --dtype float32"
    process = start(command, folder, HF_HUB_OFFLINE="1", HF_HUB_DISABLE_UPDATE_CHECK="1")
    try:
        wait_for(listens, process)
        yield {"address": f"http://127.0.0.1:{port}/v1", "model": "smol", "timeout": DEADLINE, "retries": 0}
    finally:
        process.terminate()
        process.communicate(timeout=DEADLINE)


def test_it_writes_headlines_and_the_estimate_covers_its_count(served, real, article):
    summarizer = served(**real, max_new_tokens=60)
    requests = [Request("", article, ("ferry",)), Request("", "The mayor opened a new library today.", ())]
    ferry, library = summarizer.write(requests)
    assert "ferry" in ferry.text.lower() and "library" in library.text.lower() and library.fault is None
    [read] = summarizer.reply([(article,)], max_new_tokens=1)
    assert len(article.split()) < read.prompt_tokens <= summarizer.count_tokens(article) + 64


def test_a_reply_at_the_limit_is_cut_off(served, real):
    [reply] = served(**real).reply([("Tell a long story about a ferry.",)], max_new_tokens=4)
    assert reply.fault == "cut_off" and 0 < len(reply.text.split()) <= 4


def test_a_model_that_it_does_not_serve(served, real):
    with pytest.raises(PerDucerError, match=r"HTTP 400 .*smol.*`model`"):
        served(**real | {"model": "other"}).answer(["Hello"])
