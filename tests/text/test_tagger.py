import pytest

from perducer_core.core.errors import PerDucerError
from perducer_core.text.tagger import tagger, tokenizer


@pytest.mark.models
def test_the_tagger_only_tags_and_keeps_hyphenated_words():
    assert tagger().pipe_names == ["tok2vec", "tagger"]
    tokens = tagger()("She bought well-made chairs--twice.")
    assert [token.text for token in tokens] == ["She", "bought", "well-made", "chairs", "--", "twice", "."]
    assert [token.tag_ for token in tokens[:4]] == ["PRP", "VBD", "JJ", "NNS"]


def test_an_unknown_language_is_refused():
    with pytest.raises(PerDucerError, match="'qq'"):
        tokenizer("qq")


def test_a_missing_or_damaged_model_is_named_and_nothing_is_fetched(tmp_path, monkeypatch):
    monkeypatch.setenv("PERDUCER_RESOURCES", str(tmp_path))
    monkeypatch.setattr("perducer_core.text.tagger.find_spec", lambda _: None)
    with pytest.raises(PerDucerError, match="Run `perducer setup`"):
        tagger.__wrapped__()
    (tmp_path / "en_core_web_sm-3.8").mkdir()
    (tmp_path / "en_core_web_sm-3.8/meta.json").write_text("{")
    with pytest.raises(PerDucerError, match="Delete the folder"):
        tagger.__wrapped__()
