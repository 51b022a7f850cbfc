"""The user encoder and its ablations (section 4.1, appendix E)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from perducer_core.model.attention import ForwardMaskedAttention
from perducer_core.model.bcell import BCell
from perducer_core.model.dema import DecayEMA
from perducer_core.model.dropout import Dropout, Site


class EncoderState(NamedTuple):
    """All that is needed to continue a history without encoding it again."""

    content: Tensor  # [batch, width]
    snapshot: Tensor  # [batch, width]
    keys: Tensor  # [batch, steps so far, width]
    values: Tensor


class Encoder(nn.Module):
    """Each variant adds a part to the one before: b_rnn, d_ema, c_ema (attention), c_mega (fusion).

    The variant "none" has only zero states, which leaves the document decoder to its features.

    Every part is causal, so padding on the right changes no real step's state.
    """

    def __init__(self, variant: str, *, node_dim: int, width: int) -> None:
        super().__init__()
        depth = ("none", "b_rnn", "d_ema", "c_ema", "c_mega").index(variant)
        self.width = width
        self.cell = BCell(node_dim, width) if depth >= 1 else None
        self.ema = DecayEMA(width) if depth >= 2 else None
        self.attention = ForwardMaskedAttention(width) if depth >= 3 else None
        self.gate = nn.Linear(width, width) if depth >= 4 else None

    def forward(
        self,
        nodes: Tensor,
        actions: Tensor,
        state: EncoderState | None = None,
        *,
        dropout: Dropout | None = None,
    ) -> tuple[Tensor, EncoderState]:
        """States h [batch, steps, width], and the state after the last step.

        nodes: [batch, steps + 1, node_dim], so that step t is (nodes[t], actions[t], nodes[t + 1]).
        """
        if state is None:
            zeros = nodes.new_zeros(len(nodes), 1, self.width)
            state = EncoderState(zeros[:, 0], zeros[:, 0], zeros[:, :0], zeros[:, :0])
        if self.cell is None:
            return nodes.new_zeros(*actions.shape, self.width), state
        content, snapshot, keys, values = state
        local, content = self.cell(_swap(nodes), actions.T, content)
        states = local = _swap(local) if dropout is None else dropout(_swap(local), Site.LOCAL)
        if self.ema is not None:
            states = snapshots = _swap(self.ema(_swap(local), snapshot))
            snapshot = snapshots[:, -1]
        if self.attention is not None:
            states, keys, values = self.attention(snapshots, keys, values, dropout)
        if self.gate is not None:
            gate = torch.sigmoid(self.gate(snapshots))  # 27
            states = local + gate * (states - local)  # 28
        return states, EncoderState(content, snapshot, keys, values)


def _swap(vectors: Tensor) -> Tensor:
    """Between [batch, steps, ...] and the recurrences' [steps, batch, ...]."""
    return vectors.transpose(0, 1).contiguous()
