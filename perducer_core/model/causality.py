"""A quick trial of a user's own encoder, since one that sees the future would train well and mean nothing."""

from copy import deepcopy

import torch
from torch import nn

from perducer_core.core.errors import PerDucerError
from perducer_core.model.encoder import ACTION_COUNT

_BATCH, _STEPS, _PAST = 2, 8, 5
_NOISE, _TOLERANCE = 0.05, 1e-3  # far above float32's rounding, and the second far below the first


@torch.no_grad()
def require_causal(encoder: nn.Module, *, node_dim: int, name: str) -> None:
    """It is tried on a copy with jittered weights, as a part that starts at zero would hide a fault."""
    trial, draw = deepcopy(encoder).eval(), torch.Generator().manual_seed(0)
    for weight in trial.parameters():
        weight.add_(torch.randn(weight.shape, generator=draw), alpha=_NOISE)
    nodes = torch.randn(_BATCH, _STEPS + 1, node_dim, generator=draw)
    actions = torch.randint(ACTION_COUNT, (_BATCH, _STEPS), generator=draw)
    whole, _ = trial(nodes, actions, None, dropout=None)  # [batch, steps, width]
    past, state = trial(nodes[:, : _PAST + 1], actions[:, :_PAST], None, dropout=None)
    later, _ = trial(nodes[:, _PAST:], actions[:, _PAST:], state, dropout=None)
    for found, wanted, fault in (
        (past, whole[:, :_PAST], "its states change with later steps, so it sees the future. Mask those"),
        (
            later,
            whole[:, _PAST:],
            "a history in two parts gives other states than the whole. Go on from `state`",
        ),
    ):
        if not torch.allclose(found, wanted, atol=_TOLERANCE, rtol=_TOLERANCE):
            raise PerDucerError(f"{name}: {fault}, as docs/operations.md describes.")
