import threading

import pytest

from perducer_core.core.settings import SummarizerSettings
from perducer_core.summarizers.load import open_summarizer
from tests.summarizers.served.stub import Stub


@pytest.fixture(autouse=True)
def no_key(monkeypatch):
    monkeypatch.delenv("PERDUCER_API_KEY", raising=False)


@pytest.fixture
def server():
    with Stub() as stub:
        threading.Thread(target=stub.serve_forever, args=[0.01], daemon=True).start()
        yield stub
        stub.released.set()
        stub.shutdown()


@pytest.fixture
def served(server, decoding):
    """Make a summarizer for the small server, with any changes to its entry."""

    def make(style=None, **changes):
        entry = {"backend": "served", "address": server.address, "model": "small"} | changes
        return open_summarizer(SummarizerSettings(**entry), style or decoding())

    return make
