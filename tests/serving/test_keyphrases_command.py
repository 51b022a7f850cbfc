import json
from pathlib import Path

import pytest

from perducer_core.core.errors import PerDucerError
from perducer_core.inducer.vocabulary import yake_phrases
from perducer_core.text.phrases import embeddings

TEXT = "Rare otters have returned to the old mill pond. The otters feed on crayfish below the mill."


@pytest.fixture
def keyphrases(perducer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("params.yaml").write_text("another: project\n")
    Path("pond.txt").write_text(TEXT, encoding="utf-16")
    return lambda options: perducer("keyphrases", *options.split())


def test_a_table_gets_a_line_for_every_row(keyphrases):
    Path("news.csv").write_text(f"Doc ID;Body\n007;<p>{TEXT}</p>\n7;\n")
    result = keyphrases("news.csv --method yake -k 3 --json")
    assert list(map(json.loads, result.stdout.splitlines())) == [
        {"doc_id": "007", "keyphrases": yake_phrases(TEXT, language="en", top=3)},
        {"doc_id": "7", "keyphrases": []},
    ]
    assert "no text in 1 of its 2 documents" in result.stderr


@pytest.mark.models
def test_promptrank_gives_the_seeders_own_ranking(keyphrases):
    (seed,) = embeddings.NodeEmbedder("promptrank", model="google-t5/t5-small", language="en").seed([TEXT])
    assert len(seed.phrases) > 3
    assert json.loads(keyphrases("pond.txt -k 3 --json").stdout) == {
        "doc_id": "pond",
        "keyphrases": seed.phrases[:3],
    }
    assert keyphrases("pond.txt -k 1").stdout == f"pond: {seed.phrases[0]}\n"


@pytest.mark.parametrize("profile", ["paper", "full"])
def test_the_large_profiles_mean_t5_base(keyphrases, monkeypatch, profile):
    monkeypatch.setattr(
        embeddings.NodeEmbedder, "seed", lambda self, _: [embeddings.NodeEmbedding(None, [self.model], [0])]
    )
    assert keyphrases(f"pond.txt --profile {profile}").stdout == "pond: google-t5/t5-base\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [("pond.txt --profile huge", "quick, full, paper"), ("pond.txt --language nb", "--method yake")],
)
def test_bad_options_are_named(keyphrases, options, message):
    with pytest.raises(PerDucerError, match=message):
        keyphrases(options)
