"""D-EMA, the running snapshot of a reader's preferences (equations 19 to 21)."""

import torch
from torch import Tensor, nn

from perducer_core.model.recurrence import recur


class DecayEMA(nn.Module):
    """Sigmoid gates: with the paper's tanh, the past's weight can exceed 1 and the state explodes."""

    def __init__(self, width: int) -> None:
        super().__init__()
        # [W_α; W_δ], split by the half of [z; e] that it multiplies.
        self.from_snapshot = nn.Linear(width, 2 * width, bias=False)
        self.from_local = nn.Linear(width, 2 * width)

    def forward(self, local: Tensor, snapshot: Tensor) -> Tensor:
        """Snapshots [steps, batch, width] from local embeddings of that shape and a first [batch, width]."""
        return recur(_forward, _backward, local, self.from_local(local), snapshot, self.from_snapshot.weight)


def _forward(local: Tensor, from_local: Tensor, snapshot: Tensor, weight: Tensor) -> tuple[Tensor, ...]:
    snapshots, changes, gates = (torch.empty_like(each) for each in (local, local, from_local))
    transposed = weight.T
    for local_t, from_local_t, gates_t, decay, damping, change, snapshot_t in zip(
        local, from_local, gates, *gates.chunk(2, dim=-1), changes, snapshots, strict=True
    ):
        torch.addmm(from_local_t, snapshot, transposed, out=gates_t).sigmoid_()  # 20, 21
        torch.addcmul(local_t, damping, snapshot, value=-1, out=change)
        snapshot = torch.addcmul(snapshot, decay, change, out=snapshot_t)  # 19, as z + α (e - δ z)
    return snapshots, changes, gates


def _backward(d_snapshots: Tensor, *saved: Tensor) -> tuple[Tensor, ...]:
    """The gradients of `_forward`'s inputs. `d_x` is the gradient of x."""
    _, _, first, weight, snapshots, changes, gates = saved
    before = torch.cat([first[None], snapshots[:-1]])
    decay, damping = gates.chunk(2, dim=-1)
    retained = 1 - decay * damping
    # A snapshot's slope against each gate's logit, until the loop reaches it.
    d_logits = torch.addcmul(gates, gates, gates, value=-1)
    halves = d_logits.unflatten(-1, (2, -1))
    halves[..., 0, :].mul_(changes)
    halves[..., 1, :].mul_(decay).mul_(before).neg_()
    d_whole = torch.empty_like(snapshots)  # through later steps too
    d_snapshot = torch.zeros_like(first)
    steps = list(zip(d_snapshots, d_whole, retained, halves, d_logits, strict=True))
    for d_own, d_whole_t, retained_t, halves_t, d_logits_t in reversed(steps):
        torch.add(d_snapshot, d_own, out=d_whole_t)
        halves_t.mul_(d_whole_t[:, None])
        d_snapshot = (d_whole_t * retained_t).addmm_(d_logits_t, weight)
    return d_whole.mul_(decay), d_logits, d_snapshot, d_logits.flatten(0, 1).T @ before.flatten(0, 1)
