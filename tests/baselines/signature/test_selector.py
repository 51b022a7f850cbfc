import math

import pytest
import torch
import transformers

from perducer_core.baselines.signature.phrases import load
from perducer_core.baselines.signature.selector import Selector, TextEncoder, train_selector
from perducer_core.core.errors import PerDucerError

VECTORS = {"x": [2, 0], "y": [0, 1], "z": [1, 1], "a": [1, -3], "b": [-1, 4], "a; b": [3, -1]}


@pytest.fixture
def by_hand(options, monkeypatch):
    """Make a selector whose encoders give VECTORS."""
    monkeypatch.setattr(
        TextEncoder, "forward", lambda _, texts: torch.tensor([VECTORS[t] for t in texts]).float()
    )
    return lambda **choice: Selector(options().selector, **choice)


def test_an_individual_score_is_that_of_the_closest_title(by_hand):
    # x: max(2, -2), y: max(-3, 4), z: max(-2, 3). Means would tie y with z.
    ranked = by_hand(holistic=False).rank([["x", "z", "y"]] * 2, [["a", "b"], ["a"]])
    assert ranked == [["y", "z", "x"], ["x", "z", "y"]]


def test_a_holistic_score_is_that_of_the_joined_titles(by_hand):
    assert by_hand(holistic=True).rank([["y", "z", "x"]], [["a", "b"]]) == [["x", "z", "y"]]  # 6, 2, -1


@pytest.mark.parametrize("holistic", [False, True])
def test_no_history_keeps_the_order_and_no_phrases_give_none(by_hand, holistic):
    assert by_hand(holistic=holistic).rank([["y", "x"], []], [[], ["a"]]) == [["y", "x"], []]


def test_the_loss_is_in_batch_cross_entropy(by_hand):
    # a scores x 2 and y -3; b scores x -2 and y 4.
    expected = sum(math.log1p(math.exp(-margin * math.exp(0.07))) for margin in (5, 6)) / 2
    assert by_hand(holistic=False).loss([("x", "a"), ("y", "b")]).item() == pytest.approx(expected, rel=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("holistic", [False, True])
def test_training_lowers_the_loss_and_ties_phrases_to_histories(fold_data, options, encoders, holistic):
    shared = {
        "doctors": ["asthma admissions", "lung checks", "virus tests"],
        "workers": ["union jobs", "cashiers retraining", "plant closure"],
    }
    changes = {
        "phrase_model": encoders["DPRQuestionEncoder"],
        "history_model": encoders["DPRContextEncoder"],
        "users": 48 if holistic else 16,
        "training": {"epochs": 8, "batch_size": 8, "learning_rate": 0.01},
    }
    selector = Selector(options(selector=changes).selector, holistic=holistic)
    curve = train_selector(fold_data, selector, shared)
    assert curve[-1][0] < 0.8 * curve[0][0]
    ranked = selector.rank([list(shared)] * 2, list(shared.values()))
    assert ranked == [["doctors", "workers"], ["workers", "doctors"]]


@pytest.mark.parametrize("name", ["DPRQuestionEncoder", "DPRContextEncoder"])
def test_dpr_gives_its_own_vectors_and_lowers_the_case(encoders, name):
    ids = transformers.BertTokenizer.from_pretrained(encoders[name])("electric buses", return_tensors="pt")
    expected = getattr(transformers, name).from_pretrained(encoders[name])(**ids).pooler_output
    torch.testing.assert_close(TextEncoder(encoders[name], tokens=16)(["Electric Buses"]), expected)


def test_weights_that_a_checkpoint_lacks_are_not_made_up(encoders):
    with pytest.raises(PerDucerError, match="it lacks question_encoder"):
        load(encoders["DPRContextEncoder"], "AutoModel")


def test_padding_changes_no_vector_and_special_tokens_stay_text(encoders):
    encoder = TextEncoder(encoders["BertModel"], tokens=6)
    torch.testing.assert_close(encoder(["buses", "the first electric buses"])[0], encoder(["buses"])[0])
    torch.testing.assert_close(
        encoder(["buses", "the first bank"]).square().sum(dim=1), torch.full((2,), 20.0)
    )
    assert encoder.tokenizer.encode("[SEP]").count(encoder.tokenizer.sep_token_id) == 1
    assert encoder.count_cut(["the first electric buses", "the first electric buses entered"]) == 1
