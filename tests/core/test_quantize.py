import platform

import pytest
import torch
from scipy.linalg import hadamard
from torch import nn

from perducer_core.core.quantize import quantize

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="int8 needs an x86 processor")


@pytest.fixture
def network():
    torch.manual_seed(0)
    inner = nn.Sequential(nn.Linear(64, 16, bias=False))
    return nn.Sequential(nn.Linear(32, 64), nn.ReLU(), inner).requires_grad_(False)


def test_tokens_of_any_size_keep_their_accuracy(network):
    inputs = torch.randn(2, 4, 32) * torch.tensor([0, 1e-3, 1, 1e4])[:, None]
    exact = network(inputs)
    quantize(network)
    assert not any(isinstance(module, nn.Linear) for module in network.modules())
    assert ((network(inputs) - exact).norm(dim=-1) / exact.norm(dim=-1)).max() < 0.03


def test_a_token_ignores_the_rest_of_its_batch(network):
    quantize(network)
    token = torch.randn(1, 32)
    torch.testing.assert_close(network(torch.cat([token, 1000 * torch.randn(5, 32)]))[:1], network(token))


def test_the_largest_products_do_not_overflow():
    network = nn.Sequential(nn.Linear(64, 2, bias=False)).requires_grad_(False)
    back = torch.tensor(hadamard(64) / 8, dtype=torch.float32)  # so that they are largest once rotated
    network[0].weight[:] = torch.tensor([[1.0], [-1.0]]).expand(2, 64) @ back
    quantize(network)
    assert network(torch.tensor([0.0] + [1.0] * 63) @ back).tolist() == pytest.approx([63, -63], rel=1e-4)


def test_one_huge_channel_does_not_drown_the_others():
    """Rounded as they stand, to steps of 2, the others would be lost."""
    torch.manual_seed(0)
    network = nn.Sequential(nn.Linear(1024, 64, bias=False)).requires_grad_(False)
    inputs = torch.randn(8, 1024).index_fill(1, torch.tensor([5]), 500)
    exact = network(inputs)
    quantize(network)
    assert (network(inputs) - exact).norm() / exact.norm() < 0.02
