import pytest
import torch
from torch import nn

from perducer_core.core.errors import PerDucerError
from perducer_core.model.causality import require_causal
from perducer_core.model.encoder import Encoder


class Own(nn.Module):
    """A running sum. Its look ahead starts with no weight, as a gate's often does."""

    def __init__(self, *, peeks=False, continues=True):
        super().__init__()
        self.peeks, self.continues, self.ahead = peeks, continues, nn.Parameter(torch.zeros(3))

    def forward(self, nodes, actions, state=None, *, dropout=None):
        sums = nodes[:, 1:].cumsum(1) + (state if self.continues and state is not None else 0)
        return sums + self.peeks * self.ahead * nodes[:, -1:], sums[:, -1:]


@pytest.mark.parametrize(
    ("encoder", "message"),
    [(Own(peeks=True), "sees the future"), (Own(continues=False), "Go on from `state`")],
)
def test_an_encoder_that_peeks_or_forgets_is_refused(encoder, message):
    with pytest.raises(PerDucerError, match=f"extensions.mine:Mine: .*{message}"):
        require_causal(encoder, node_dim=3, name="extensions.mine:Mine")


@pytest.mark.parametrize("encoder", [Own(), Encoder("c_mega", node_dim=3, width=16)])
def test_a_sound_one_passes_with_its_weights_and_the_seed_untouched(encoder):
    before = [torch.get_rng_state(), *(each.clone() for each in encoder.parameters())]
    require_causal(encoder, node_dim=3, name="mine")
    assert all(map(torch.equal, before, [torch.get_rng_state(), *encoder.parameters()]))
