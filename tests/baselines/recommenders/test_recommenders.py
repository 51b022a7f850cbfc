import re
from dataclasses import replace

import polars as pl
import pytest
import torch

from perducer_core.baselines.options import read_options
from perducer_core.baselines.recommenders.clicks import training_clicks
from perducer_core.baselines.recommenders.recommender import Pool
from perducer_core.baselines.recommenders.settings import (
    TRRMIO_PRESETS,
    WORD_PRESETS,
    TrRMIoOptions,
    WordOptions,
)
from perducer_core.baselines.recommenders.trrmio import TrRMIo, click_counts, interested, train_trrmio
from perducer_core.baselines.recommenders.vocabulary import build_vocabulary
from perducer_core.baselines.recommenders.words import train_word_recommender
from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import Entry

NAMES = ["nrms", "naml", "ebnr", "trrmio"]
BRIEFLY = {"epochs": 1, "batch_size": 10, "learning_rate": 1e-9}


@pytest.fixture
def trained(two_tastes, glove, tiny_bart):
    def train(name, size="quick", fold_data=two_tastes, training=BRIEFLY, **changes):
        if name == "trrmio":
            entry = Entry(method=name, model=tiny_bart, training=training, **changes)
            return train_trrmio(fold_data, read_options(TrRMIoOptions, entry, TRRMIO_PRESETS[size]))
        changes |= {"heads": 2, "head_width": 4, "width": 8, "vocabulary": {"glove": glove}}
        entry = Entry(method=name, encoder=name, training=training, **changes)
        options = read_options(WordOptions, entry, WORD_PRESETS[size])
        return train_word_recommender(fold_data, options, build_vocabulary(fold_data, options.vocabulary))

    return train


@pytest.mark.slow
@pytest.mark.parametrize("size", ["quick", "paper"])
@pytest.mark.parametrize("name", NAMES)
def test_the_loss_falls_and_new_articles_are_ranked_by_taste(trained, two_tastes, capsys, name, size):
    train_config = {"epochs": 25, "batch_size": 10, "learning_rate": 0.01}
    # With nothing to validate on, the last epoch is kept.
    fold_data = replace(two_tastes, slates=two_tastes.slates.filter(split="test"))
    figures = trained(name, size, fold_data, training=train_config, start="random").evaluate()[0]
    first, last = map(float, re.search(r"loss (\S+) to ([\d.]+)", capsys.readouterr().err).groups())
    assert last < first / 2
    assert [figures[name] for name in ("auc", "auc_skips", "ndcg_5", "auc_popularity")] == [1, 1, 1, 0.5]


@pytest.mark.parametrize("name", NAMES)
def test_a_start_from_likeness_ranks_before_anything_is_learnt(trained, name):
    assert trained(name, start="likeness").evaluate()[0]["auc"] == 1


@pytest.mark.parametrize("size", ["quick", "paper"])
@pytest.mark.parametrize("name", NAMES)
def test_a_vector_does_not_depend_on_its_batch(trained, name, size):
    recommender = trained(name, size, history=3)
    alone, beside = (recommender.news_vectors(["bank", *more]) for more in ([], ["", "school " * 9]))
    torch.testing.assert_close(alone[0], beside[0], atol=1e-4, rtol=0)
    assert beside.isfinite().all()
    users = recommender.user_vectors([["a1"], [], ["b0", "b1", "b2"], ["a0", "b0", "b1", "b2"]])
    torch.testing.assert_close(users[0], recommender.user_vectors([["a1"]])[0])
    torch.testing.assert_close(users[2], users[3])
    assert not users[1].any() and not recommender.user_vectors([[]]).any()
    assert not torch.allclose(users[0], users[2])
    assert recommender.user_vectors([]).shape == recommender.news_vectors([]).shape == (0, recommender.width)


@pytest.mark.parametrize("name", NAMES)
def test_test_articles_change_no_weight_and_a_seed_repeats(trained, two_tastes, tmp_path, monkeypatch, name):
    def vectors(fold_data, cache):
        monkeypatch.setenv("PERDUCER_CACHE", str(tmp_path / cache))
        train_config = {**BRIEFLY, "learning_rate": 0.01}
        return trained(name, fold_data=fold_data, training=train_config).user_vectors([["a0", "b1"]])

    swapped = {
        f"{own}{day}": two_tastes.documents[f"{other}{day}"] for own, other in ("ab", "ba") for day in (8, 9)
    }
    first = vectors(two_tastes, "first")
    assert torch.equal(first, vectors(two_tastes, "first"))
    assert torch.equal(
        first, vectors(replace(two_tastes, documents=two_tastes.documents | swapped), "second")
    )


@pytest.mark.parametrize(("flipped", "loss"), [(False, "0.000"), (True, "1.000")])
def test_an_epoch_is_judged_by_one_minus_the_validation_auc(trained, two_tastes, capsys, flipped, loss):
    swaps = {"click": "unopened", "unopened": "click"} if flipped else {}
    slates = two_tastes.slates.with_columns(pl.col("outcome").replace(swaps))
    trained("nrms", fold_data=replace(two_tastes, slates=slates))
    assert f"validation loss {loss}" in capsys.readouterr().err


def test_pooling_by_hand():
    pool = Pool(1)
    pool.load_state_dict(
        dict(zip(pool.state_dict(), map(torch.tensor, ([[1.0]], [0.0], [[2.0]])), strict=True))
    )
    pooled = pool(torch.tensor([[[0.0], [1.0], [50.0]]]), torch.tensor([[True, True, False]]))
    assert pooled.item() == pytest.approx(0.8210, abs=1e-4)  # 1 / (1 + exp(-2 tanh 1))


def test_the_filter_keeps_what_is_at_most_the_historys_own_quantile():
    counts = {"a": 9, "b": 1, "c": 4, "d": 5, "elsewhere": 100}
    kept = {share: "".join(interested("abcdn", counts, quantile=share)) for share in (0, 0.5, 0.9, 1)}
    assert kept == {0: "n", 0.5: "bcn", 0.9: "bcdn", 1: "abcdn"}


def test_control_codes(trained):
    recommender = trained("trrmio", "paper", quantile=0.5)
    history = ["a0", "a6", "b7"]  # Only the first has a training reader.
    news = recommender.article_vectors(history)
    codes = recommender.control_codes([history, []], code="interested")
    torch.testing.assert_close(codes, torch.stack([news[1:].mean(dim=0), torch.zeros(32)]))
    torch.testing.assert_close(recommender.control_codes([history], code="history")[0], news.mean(dim=0))
    assert torch.equal(recommender.control_codes([history], code="user"), recommender.user_vectors([history]))


def test_untrained_it_is_the_mean_of_plain_barts_states(trained, tiny_bart):
    from transformers import AutoTokenizer, BartModel

    ids = AutoTokenizer.from_pretrained(tiny_bart)("school money", return_tensors="pt").input_ids
    states = BartModel.from_pretrained(tiny_bart).encoder(ids).last_hidden_state
    recommender = trained("trrmio", "paper", trained=False)
    torch.testing.assert_close(recommender.news_vectors(["school money"]), states.mean(dim=1))
    assert "untrained" in recommender.notes[0]


def test_the_ctr_term_by_hand_and_its_gradient(two_tastes, tiny_bart):
    options = TrRMIoOptions(**TRRMIO_PRESETS["paper"] | {"model": tiny_bart})
    network = TrRMIo(two_tastes, options, {"a0": 99, "a1": 9})
    news = torch.randn(3, 32, requires_grad=True)
    errors = network.ctr_head(news).squeeze(1) - torch.tensor([1, 0.5, 0])  # log10 of 100, 10 and 1, over 2
    loss = network.extra_loss(["a0", "a1", "a2"], news)
    assert loss.item() == pytest.approx(0.1 * errors.square().mean().item())
    assert torch.autograd.grad(loss, news)[0].any()


def test_encoding_in_parts_gives_the_same_gradients(two_tastes, tiny_bart):
    options = TrRMIoOptions(**TRRMIO_PRESETS["paper"] | {"model": tiny_bart})
    network, gradients = TrRMIo(two_tastes, options, click_counts(two_tastes)), []
    for network.articles_at_once in (100, 5):
        torch.manual_seed(0)
        loss = network.loss(training_clicks(two_tastes))
        gradients += torch.autograd.grad(loss, network.bart.network.model.encoder.layers[0].fc1.weight)
    assert gradients[0].any()
    torch.testing.assert_close(*gradients)


def test_what_a_log_lacks_is_said(trained, two_tastes):
    def only(keep):
        training = [each.with_events(keep(each.events)) for each in two_tastes.training]
        return replace(two_tastes, training=training, slates=two_tastes.slates.clear())

    figures, notes = trained("nrms", fold_data=only(lambda events: events[::2])).evaluate()
    assert figures == {}
    assert re.search("has no skips.*has no AUC", " ".join(notes))
    with pytest.raises(PerDucerError, match="opened two training articles"):
        trained("nrms", fold_data=only(lambda events: events[:2]))
