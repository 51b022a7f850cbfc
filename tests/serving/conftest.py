import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from perducer_core.api import Article, Event, Model
from perducer_core.cli import app

RELEASED = Path(__file__).parent / "export_v1"


@pytest.fixture(autouse=True)
def empty_cache(shared_cache, monkeypatch):
    """These tests share one cache, so that each text is seeded once."""
    monkeypatch.setenv("PERDUCER_CACHE", str(shared_cache))


@pytest.fixture(scope="session")
def released(shared_cache):
    """The kept export, a history and an article; the cues that release 0.1.0 gave, and today's."""
    kept = SimpleNamespace(
        folder=RELEASED,
        model=RELEASED / "model",
        history=[json.loads(line) for line in (RELEASED / "history.jsonl").read_bytes().splitlines()],
        article=json.loads((RELEASED / "article.json").read_bytes()),
        gave=json.loads((RELEASED / "keyphrases.json").read_bytes()),
    )
    events = [
        Event(row["action"], Article(row["body"], row["title"]), row["summary"]) for row in kept.history
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PERDUCER_CACHE", str(shared_cache))
        model, article = Model(kept.model), Article(**kept.article)
        kept.personal, kept.generic = (model.reader(each).keyphrases(article) for each in (events, []))
    return kept


@pytest.fixture(scope="session")
def perducer():
    """Run a command in this process. A PerDucerError is raised, and not printed."""

    def run(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    return run
