"""D-EMA, the running snapshot of a reader's preferences (equations 19 to 21)."""

import torch
from torch import Tensor, nn


class DecayEMA(nn.Module):
    """Sigmoid gates: with the paper's tanh, the past's weight can exceed 1 and the state explodes."""

    def __init__(self, width: int) -> None:
        super().__init__()
        # [W_α; W_δ], split by the half of [z; e] that it multiplies.
        self.from_snapshot = nn.Linear(width, 2 * width, bias=False)
        self.from_local = nn.Linear(width, 2 * width)

    def forward(self, local: Tensor, snapshot: Tensor) -> Tensor:
        """Snapshots [batch, steps, width] from local embeddings of that shape and a first [batch, width]."""
        snapshots = []
        for local_t, gates_t in zip(local.unbind(1), self.from_local(local).unbind(1), strict=True):
            gates = torch.sigmoid(self.from_snapshot(snapshot) + gates_t).to(snapshot.dtype)
            decay, damping = gates.chunk(2, dim=-1)  # 20, 21
            snapshot = decay * local_t + (1 - decay * damping) * snapshot  # 19
            snapshots.append(snapshot)
        return torch.stack(snapshots, dim=1)
