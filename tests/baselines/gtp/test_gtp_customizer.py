import pytest
import torch

from perducer_core.baselines.fitting import fit
from perducer_core.baselines.gtp.model import Customizer, Source
from perducer_core.core.settings import TrainConfig
from perducer_core.summarizers.load import decoding_of

TEXT = "The council shut the bridge."
READERS = [Source(TEXT, code) for code in torch.eye(4)[:2]]
PAIRS = list(zip(READERS, ["money", "health"], strict=True))


@pytest.fixture
def customizer(tiny_bart):
    torch.manual_seed(0)
    return Customizer(tiny_bart, code_width=4, source_tokens=32, target_tokens=16)


def masked_loss(customizer):
    torch.manual_seed(0)
    return customizer.masked_user_loss(READERS * 10)


def train(fold_data, customizer, loss, examples, *, rate):
    train_config = TrainConfig(epochs=40, batch_size=len(examples), learning_rate=rate)
    fit(fold_data, "gtp/test", customizer, loss, examples, [], train_config, depends_on=None, keep=False)


@pytest.mark.slow
def test_after_pretraining_the_code_chooses_the_text(customizer, fold_data):
    before = customizer.loss(PAIRS).item()
    train(fold_data, customizer, customizer.pretraining_loss, PAIRS, rate=0.007)
    assert customizer.loss(PAIRS).item() < before / 4
    assert customizer.head.weight.any()
    replies = customizer.write(READERS, decoding_of(fold_data.settings, fold_data.task), beams=2)
    assert [each.text for each in replies] == ["Money", "Health"]


@pytest.mark.slow
def test_the_masked_user_loss_falls(customizer, fold_data):
    before = masked_loss(customizer).item()
    train(fold_data, customizer, customizer.masked_user_loss, READERS * 4, rate=0.002)
    assert masked_loss(customizer).item() < 0.7 * before


def test_gradients_reach_the_projection_through_frozen_layers(tiny_bart):
    customizer = Customizer(tiny_bart, code_width=4, source_tokens=32, target_tokens=16, frozen_layers=1)
    customizer.loss(PAIRS).backward()
    by_token = customizer.projection.weight.grad.view(5, 32, 4)
    assert (by_token[:, :, :2].abs().sum(dim=1) > 0).all()


def test_the_masked_target_is_the_users_token_and_not_the_mask(customizer):
    # The head starts at zero, so the loss is the target's squared length: 32 values of 2.
    with torch.no_grad():
        customizer.projection.weight.zero_()
        customizer.projection.bias.fill_(2.0)
        customizer.mask_token.fill_(7.0)
    loss = masked_loss(customizer)
    assert loss.item() == pytest.approx(32 * 2**2)
    loss.backward()
    assert not customizer.projection.bias.grad.any()


def test_the_encoder_sees_the_mask_in_place_of_one_of_five_tokens(customizer):
    shown = []
    customizer.network.model.encoder.register_forward_pre_hook(
        lambda _, __, inputs: shown.append(inputs["inputs_embeds"]), with_kwargs=True
    )
    masked_loss(customizer)
    tokens, words = shown[0][:, :5], shown[0][:, 5:]
    masked = (tokens == customizer.mask_token).all(dim=2)
    assert (masked.sum(dim=1) == 1).all() and masked.any(dim=0).all()
    assert torch.equal(tokens[~masked], customizer.user_tokens(READERS * 10)[~masked])
    assert torch.equal(words, customizer.embed([TEXT] * 20).states)


def test_the_users_tokens_count_towards_the_models_positions(tiny_bart):
    customizer = Customizer(tiny_bart, code_width=4, source_tokens=5000, target_tokens=16)
    assert customizer.read([Source("word " * 2000, torch.zeros(4))]).states.shape[1] == 1024
