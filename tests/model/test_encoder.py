import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from perducer_core.model.encoder import Encoder, EncoderState

VARIANTS = ["b_rnn", "d_ema", "c_ema", "c_mega"]
NODE_DIM, WIDTH = 5, 8


def make_encoder(variant, *, scale=0.5, width=WIDTH):
    """With every weight and bias random, so that a misplaced one shows."""
    torch.manual_seed(0)
    encoder = Encoder(variant, node_dim=NODE_DIM, width=width).double().eval()
    for parameter in encoder.parameters():
        torch.nn.init.normal_(parameter, std=scale)
    return encoder.requires_grad_(False)


def path(steps, seed):
    generator = torch.Generator().manual_seed(seed)
    nodes = torch.randn(1, steps + 1, NODE_DIM, generator=generator).double()
    return nodes, torch.randint(4, (1, steps), generator=generator)


def transcription(encoder, variant, nodes, actions):
    """Equations 12 to 28, one step at a time in numpy, with the squared norm and sigmoid gates."""
    p = {name: value.numpy() for name, value in encoder.state_dict().items()}
    w_h, (b_h, b_hd_a, b_a_tl) = p["cell.recurrent.weight"], p["cell.biases"]

    def sigmoid(x):
        return 1 / (1 + np.exp(-x))

    def proj(e, x):  # 14
        return x - (e @ x) / (e @ e) * e

    c_tl, z, snapshots, states = np.zeros(WIDTH), np.zeros(WIDTH), [], []
    for e_hd, action, e_tl in zip(nodes[:-1], actions, nodes[1:], strict=True):
        c_hd = np.tanh(w_h @ c_tl + b_h) + np.tanh(p["cell.head.weight"] @ e_hd + p["cell.head.bias"])  # 12
        e_a = np.tanh(p["cell.action.weight"] @ np.eye(4)[action] + p["cell.action.bias"])  # 13
        c_a = np.tanh(w_h @ proj(e_a, c_hd) + b_hd_a) + e_a  # 15
        e_t = np.tanh(p["cell.tail.weight"] @ e_tl + p["cell.tail.bias"])  # 16
        c_tl = np.tanh(w_h @ proj(e_t, c_a) + b_a_tl) + e_t  # 17
        h = e_b = np.tanh(p["cell.output.weight"] @ c_tl + p["cell.output.bias"])  # 18
        if variant != "b_rnn":
            w_alpha, w_delta = np.split(
                np.hstack([p["ema.from_snapshot.weight"], p["ema.from_local.weight"]]), 2
            )
            b_alpha, b_delta = np.split(p["ema.from_local.bias"], 2)
            alpha = sigmoid(w_alpha @ np.concatenate([z, e_b]) + b_alpha)  # 20
            delta = sigmoid(w_delta @ np.concatenate([z, e_b]) + b_delta)  # 21
            h = z = alpha * e_b + (1 - alpha * delta) * z  # 19
            snapshots.append(z)
        if variant in ("c_ema", "c_mega"):
            q, k, v = (
                np.array(snapshots) @ w.T for w in np.split(p["attention.projection.weight"], 3)
            )  # 22-24
            a = k @ q[-1] / np.sqrt(WIDTH)  # 25
            h = c = np.exp(a) / np.exp(a).sum() @ v  # 26
        if variant == "c_mega":
            gamma = sigmoid(p["gate.weight"] @ z + p["gate.bias"])  # 27
            h = gamma * c + (1 - gamma) * e_b  # 28
        states.append(h)
    return np.array(states)


@pytest.mark.parametrize("variant", VARIANTS)
def test_equals_a_plain_transcription_of_the_equations(variant):
    encoder, (nodes, actions) = make_encoder(variant), path(12, seed=1)
    expected = transcription(encoder, variant, nodes[0].numpy(), actions[0].numpy())
    np.testing.assert_allclose(encoder(nodes, actions)[0][0], expected, atol=1e-9)


@pytest.mark.parametrize("variant", VARIANTS)
@given(steps=st.integers(1, 8), extra=st.integers(1, 6), seed=st.integers(0, 99))
def test_later_events_and_batch_company_change_no_earlier_state(variant, steps, extra, seed):
    encoder, (nodes, actions) = make_encoder(variant), path(steps + extra, seed)
    other_nodes, other_actions = path(steps + extra, seed + 1)
    alone, _ = encoder(nodes[:, : steps + 1], actions[:, :steps])
    together, _ = encoder(torch.cat([other_nodes, nodes]), torch.cat([other_actions, actions]))
    torch.testing.assert_close(together[1, :steps], alone[0])
    assert not torch.allclose(together[0, :steps], alone[0])


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("cut", [1, 4, 8])
def test_continuing_from_a_state_equals_encoding_again(variant, cut):
    encoder, (nodes, actions) = make_encoder(variant), path(9, seed=2)
    _, state = encoder(nodes[:, : cut + 1], actions[:, :cut])
    continued, _ = encoder(nodes[:, cut:], actions[:, cut:], state)
    torch.testing.assert_close(continued, encoder(nodes, actions)[0][:, cut:])


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("scale", [0.1, 1.0])
def test_two_thousand_steps_stay_within_float16(variant, scale):
    nodes, actions = path(2000, seed=3)
    states, last = make_encoder(variant, scale=scale, width=32).float()(nodes.float(), actions)
    assert all(each.half().isfinite().all() for each in (states, *last))


def test_the_handwritten_gradients_equal_finite_differences():
    encoder, (nodes, actions) = make_encoder("d_ema", width=3), path(3, seed=4)
    nodes, actions = torch.cat([nodes, nodes.flip(1)]), torch.cat([actions, actions.flip(1)])
    weights, empty = dict(encoder.named_parameters()), torch.zeros(2, 0, 3)

    def encode(content, snapshot, *values):
        arguments = nodes, actions, EncoderState(content, snapshot, empty, empty)
        states, last = torch.func.functional_call(encoder, dict(zip(weights, values, strict=True)), arguments)
        return states, last.content

    inputs = [*torch.randn(2, 2, 3).double(), *weights.values()]
    assert torch.autograd.gradcheck(encode, [each.clone().requires_grad_() for each in inputs])
