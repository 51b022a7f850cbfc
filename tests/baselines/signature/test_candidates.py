import pytest

from perducer_core.baselines.signature.phrases import GeneratedPhrases, NounPhrases, split_phrases
from perducer_core.core.errors import PerDucerError


@pytest.mark.parametrize(
    ("cut_off", "expected"), [(False, ["tax", "new york", "ele"]), (True, ["tax", "new york"])]
)
def test_a_models_text_is_split_and_an_unfinished_phrase_dropped(cut_off, expected):
    assert split_phrases("Tax;New  York; ;tax;Ele", cut_off=cut_off) == expected


@pytest.mark.models
def test_noun_phrases_come_commonest_first():
    text = "The town closed the old bridge. Engineers say that the old bridge is weak."
    assert NounPhrases("en").find([text], articles=True) == {text: ["old bridge", "town", "engineers"]}


@pytest.mark.slow
def test_a_sample_follows_the_seed_and_not_the_batch(tiny_bart, tmp_path, monkeypatch):
    monkeypatch.setattr("perducer_core.baselines.signature.phrases.split_phrases", lambda text, **_: [text])

    def sampled(*texts, seed):
        monkeypatch.setenv("PERDUCER_CACHE", str(tmp_path / str(len(texts))))
        return GeneratedPhrases(tiny_bart, seed=seed).find(texts, articles=True)[texts[0]]

    alone = sampled("The bank closes.", seed=0)
    assert alone == sampled("The bank closes.", "Oysters return to the bay.", "Yes.", seed=0)
    assert alone != sampled("The bank closes.", seed=1)


@pytest.mark.slow
def test_a_model_that_was_taught_keyphrases_gives_them(tiny_bart, tmp_path):
    import torch

    from perducer_core.baselines.bart import Bart

    taught = {"The bank closes.": "Banks;Jobs", "Oysters return.": "Food;Water"}
    bart = Bart(tiny_bart, source_tokens=16, target_tokens=16)
    optimizer = torch.optim.Adam(bart.parameters(), lr=0.02)
    for _ in range(100):
        optimizer.zero_grad()
        bart.loss(list(taught.items())).backward()
        optimizer.step()
    bart.network.save_pretrained(tmp_path / "taught")
    bart.vocabulary.tokenizer.save_pretrained(tmp_path / "taught")
    finder = GeneratedPhrases(str(tmp_path / "taught"), seed=0)
    assert list(finder.find(taught, articles=False).values()) == [["banks", "jobs"], ["food", "water"]]
    assert finder.find(taught, articles=True) != finder.find(
        taught, articles=False
    )  # It must go on for longer.


def test_an_encoder_is_no_keyphrase_model(encoders):
    with pytest.raises(PerDucerError, match="not a seq2seq model"):
        GeneratedPhrases(encoders["BertModel"], seed=0)
