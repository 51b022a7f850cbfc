import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def toy():
    """toy.py's contents. It is also a script, for the tests that need processes of their own."""
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("toy.py"))))


@pytest.fixture(params=["vocabulary", "document"])
def config(request, toy):
    return toy.CONFIGS[request.param]
