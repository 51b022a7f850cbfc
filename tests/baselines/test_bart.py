from dataclasses import replace

import pytest
from transformers import T5Config

from perducer_core.baselines.bart import Bart
from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import TrainConfig
from perducer_core.summarizers.load import decoding_of

PAIRS = [("The council shut the old bridge on Monday.", "bridge shuts"), ("Rain.", "a wet week for the city")]


@pytest.fixture
def bart(tiny_bart):
    return Bart(tiny_bart, source_tokens=32, target_tokens=32)


def test_loss_is_the_mean_of_what_transformers_gives_each_pair_alone(bart):
    tokenizer = bart.vocabulary.tokenizer
    alone = [
        bart.network(
            **tokenizer(source, text_target=target, return_tensors="pt").to(bart.network.device)
        ).loss
        for source, target in PAIRS
    ]
    assert bart.loss(PAIRS).item() == pytest.approx(sum(alone).item() / 2, rel=1e-5)


@pytest.mark.slow
def test_it_writes_what_it_was_taught_and_new_weights_retire_stored_text(bart, fold_data):
    sources, decoding = [source for source, _ in PAIRS], decoding_of(fold_data.settings, fold_data.task)
    untrained = bart.write(sources, decoding, beams=1)
    train_config = TrainConfig(epochs=30, batch_size=2, learning_rate=0.01)
    bart.fit(fold_data, "gtp/test", PAIRS, [], train_config, keep=False)
    for beams in (1, 2):
        replies = bart.write(sources, decoding, beams=beams)
        assert [each.text for each in replies] == ["Bridge shuts", "A wet week for the city"]
    assert replies[0].text != untrained[0].text
    assert [each.prompt_tokens for each in replies] == [
        len(bart.vocabulary.tokenizer.encode(source)) for source in sources
    ]
    # Even the time is the same, so the reply was not written again.
    assert bart.write(sources[1:], decoding, beams=2) == replies[1:]
    [short] = bart.write(sources[1:], replace(decoding, max_new_tokens=4), beams=1)
    assert short.fault is None and replies[1].text.startswith(short.text) and short.text != replies[1].text


def test_a_stored_phase_is_trained_again_for_other_pairs(bart, fold_data):
    start = {name: each.clone() for name, each in bart.state_dict().items()}
    config = TrainConfig(epochs=1, batch_size=2, learning_rate=0.01)
    curves = []
    for pairs in (PAIRS, PAIRS[:1], PAIRS):
        bart.load_state_dict(start)
        curves.append(bart.fit(fold_data, "gtp/test", pairs, PAIRS, config))
    assert curves[0] == curves[2] != curves[1]


def test_special_tokens_in_a_text_stay_text(bart):
    ids, mask = bart._tokens(["a </s><s> b <pad> <mask>"], 64)
    special = [each for each in ids[0].tolist() if each in bart.vocabulary.tokenizer.all_special_ids]
    assert special == [0, 2] and mask.all()


def test_long_sources_are_cut_and_counted(bart):
    texts = ["word " * 100, "word"]
    assert bart.read(texts).states.shape[1] == 32
    assert bart.count_cut(texts) == 1


def test_frozen_layers_leave_only_the_upper_ones_to_train(tiny_bart):
    bart = Bart(tiny_bart, source_tokens=32, target_tokens=32, frozen_layers=1)
    bart.loss(PAIRS).backward()
    trained = {tuple(name.split(".")[2:5]) for name, each in bart.named_parameters() if each.grad is not None}
    assert trained == {("encoder", "layers", "1"), ("decoder", "layers", "1")}


def test_another_kind_of_model_is_refused(hollow_model, tmp_path):
    hollow_model(tmp_path / "t5", T5Config().to_dict())
    with pytest.raises(PerDucerError, match=r"is a t5 model. Name a BART"):
        Bart(str(tmp_path / "t5"), source_tokens=32, target_tokens=32)
