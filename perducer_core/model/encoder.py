"""The user encoder and its ablations: b-cell, D-EMA, attention and fusion (section 4.1, appendix E)."""

from itertools import cycle
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from perducer_core.model.dropout import Dropout, Site
from perducer_core.model.recurrence import recur

ACTION_COUNT = 4  # click, skip, summarize, summGen
SKIP_INDEX, SUMMARIZE_INDEX, SUMM_GEN_INDEX = 1, 2, 3
_CELLS = 3


class BCell(nn.Module):
    """Composes each behaviour triple into a local embedding (equations 12 to 18).

    Its three cells have one form, c ← tanh(W_h project(c, e) + b) + e, where e embeds the head, the action or
    the tail (12, 15, 17). So a path of n steps is a chain of 3n cells, of which every third does not project.
    """

    def __init__(self, node_dim: int, width: int) -> None:
        super().__init__()
        self.recurrent = nn.Linear(width, width, bias=False)  # W_h, shared by the three cells
        self.biases = nn.Parameter(torch.zeros(_CELLS, width))  # b_h, b_hd⊥a, b_a⊥tl
        self.head = nn.Linear(node_dim, width)
        self.action = nn.Linear(ACTION_COUNT, width)
        self.tail = nn.Linear(node_dim, width)
        self.output = nn.Linear(width, width)
        # It starts by passing on the tail, which at a query's step is the query. From torch's usual start,
        # that is a faint part of the output, and the vocabulary decoder learns the histories by heart.
        nn.init.normal_(self.recurrent.weight, std=0.1 / width**0.5)
        nn.init.eye_(self.output.weight)

    def forward(self, nodes: Tensor, actions: Tensor, content: Tensor) -> tuple[Tensor, Tensor]:
        """Local embeddings [steps, batch, width] and the last tail content [batch, width].

        nodes: [steps + 1, batch, node_dim]; actions: [steps, batch]; content: [batch, width].
        """
        head = self.head(nodes[:-1]).tanh()  # the second term of equation 12
        one_hot = torch.eye(ACTION_COUNT, dtype=nodes.dtype, device=nodes.device)
        action = one_hot[actions] @ self.action(one_hot).tanh()  # 13
        tail = self.tail(nodes[1:]).tanh()  # 16
        embeddings = torch.stack([head, action, tail], dim=1).flatten(0, 1)
        contents = recur(
            _cell_forward, _cell_backward, embeddings, content, self.recurrent.weight, self.biases
        )
        return self.output(contents).tanh(), contents[-1]  # 18


def _cell_forward(embeddings: Tensor, content: Tensor, weight: Tensor, biases: Tensor) -> tuple[Tensor, ...]:
    """The tail contents [steps, batch, width], from the cells' embeddings [3 steps, batch, width]."""
    # Equation 14, with the squared norm that makes it a projection: c - (c · dual) e.
    duals = embeddings / torch.linalg.vector_norm(embeddings, dim=-1, keepdim=True).clamp(min=1e-12).square()
    duals[::_CELLS] = 0
    projected, squashed = torch.empty_like(embeddings), torch.empty_like(embeddings)
    along = torch.empty_like(embeddings[..., :1])
    transposed = weight.T
    for bias, embedding, dual, along_k, projected_k, squashed_k in zip(
        cycle(biases), embeddings, duals, along, projected, squashed, strict=False
    ):
        torch.sum(content * dual, -1, keepdim=True, out=along_k)
        torch.addcmul(content, along_k, embedding, value=-1, out=projected_k)
        content = torch.addmm(bias, projected_k, transposed, out=squashed_k).tanh_() + embedding
    tails = slice(_CELLS - 1, None, _CELLS)
    return squashed[tails] + embeddings[tails], duals, along, projected, squashed


def _cell_backward(d_contents: Tensor, *saved: Tensor) -> tuple[Tensor, ...]:
    """The gradients of `_cell_forward`'s inputs. `d_x` is the gradient of x."""
    embeddings, content, weight, biases, _, duals, along, projected, squashed = saved
    cells = len(embeddings)
    d_linear = squashed.square().neg_().add_(1)  # tanh's slope, until the loop reaches it
    d_along = torch.empty_like(along)
    d_chain = content.new_empty(cells + 1, *content.shape)  # of each cell's input, and of the last's output
    d_content = d_chain[-1].zero_()
    chain = list(enumerate(zip(embeddings, duals, d_linear, d_along, d_chain[:-1], strict=True)))
    for cell, (embedding, dual, d_linear_k, d_along_k, d_input) in reversed(chain):
        if cell % _CELLS == _CELLS - 1:
            d_content += d_contents[cell // _CELLS]
        d_content = torch.mm(d_linear_k.mul_(d_content), weight, out=d_input)
        torch.sum(d_content * dual, -1, keepdim=True, out=d_along_k)
        d_content.addcmul_(d_along_k, embedding, value=-1)
    # An embedding is added to the content, and also tilts the plane onto which the content is projected.
    d_embeddings = torch.addcmul(d_chain[1:], along, d_chain[:-1], value=-1)
    d_embeddings.addcmul_(d_along, projected, value=-1)
    d_weight = d_linear.flatten(0, 1).T @ projected.flatten(0, 1)
    return d_embeddings, d_chain[0], d_weight, d_linear.sum(1).view(-1, *biases.shape).sum(0)


class DecayEMA(nn.Module):
    """D-EMA, the running snapshot of a reader's preferences (equations 19 to 21).

    Its gates are sigmoids: with the paper's tanh, the past's weight can exceed 1 and the state explodes.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        # [W_α; W_δ], split by the half of [z; e] that it multiplies.
        self.from_snapshot = nn.Linear(width, 2 * width, bias=False)
        self.from_local = nn.Linear(width, 2 * width)

    def forward(self, local: Tensor, snapshot: Tensor) -> Tensor:
        """Snapshots [steps, batch, width] from local embeddings of that shape and a first [batch, width]."""
        return recur(
            _ema_forward, _ema_backward, local, self.from_local(local), snapshot, self.from_snapshot.weight
        )


def _ema_forward(local: Tensor, from_local: Tensor, snapshot: Tensor, weight: Tensor) -> tuple[Tensor, ...]:
    snapshots, changes, gates = (torch.empty_like(each) for each in (local, local, from_local))
    transposed = weight.T
    for local_t, from_local_t, gates_t, decay, damping, change, snapshot_t in zip(
        local, from_local, gates, *gates.chunk(2, dim=-1), changes, snapshots, strict=True
    ):
        torch.addmm(from_local_t, snapshot, transposed, out=gates_t).sigmoid_()  # 20, 21
        torch.addcmul(local_t, damping, snapshot, value=-1, out=change)
        snapshot = torch.addcmul(snapshot, decay, change, out=snapshot_t)  # 19, as z + α (e - δ z)
    return snapshots, changes, gates


def _ema_backward(d_snapshots: Tensor, *saved: Tensor) -> tuple[Tensor, ...]:
    """The gradients of `_ema_forward`'s inputs. `d_x` is the gradient of x."""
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


class ForwardMaskedAttention(nn.Module):
    """Self-attention over the snapshots so far (equations 22 to 26)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.projection = nn.Linear(width, 3 * width, bias=False)  # [W_Q; W_K; W_V]

    def forward(
        self, snapshots: Tensor, keys: Tensor, values: Tensor, dropout: Dropout | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Contexts [batch, steps, width], and the earlier steps' keys and values with the new ones added.

        snapshots: [batch, steps, width]; keys, values: [batch, earlier steps, width].
        """
        queries, new_keys, new_values = self.projection(snapshots).chunk(3, dim=-1)  # 22 to 24
        keys = torch.cat([keys.to(new_keys.dtype), new_keys], dim=1)
        values = torch.cat([values.to(new_values.dtype), new_values], dim=1)
        seen = torch.arange(keys.shape[1], device=keys.device)
        seeing = seen[-snapshots.shape[1] :, None]
        visible = seen <= seeing  # 25
        if dropout is not None:
            # A fused kernel's own dropout cannot be seeded by example, so links are cut before the softmax.
            visible = (visible & dropout.kept(len(seen), Site.ATTENTION) | (seen == seeing))[:, None]
        # 26. The fused kernels want an axis of heads, of which there is one.
        contexts = functional.scaled_dot_product_attention(
            queries[:, None], keys[:, None], values[:, None], attn_mask=visible
        )
        return contexts.squeeze(1), keys, values


class EncoderState(NamedTuple):
    """All that is needed to continue a history without encoding it again."""

    content: Tensor  # [batch, width]
    snapshot: Tensor  # [batch, width]
    keys: Tensor  # [batch, steps so far, width]
    values: Tensor


class Encoder(nn.Module):
    """Each variant adds a part to the one before: b_rnn, d_ema, c_ema (attention), c_mega (fusion).

    The variants "stateless" and "none" have only zero states.

    Every part is causal, so padding on the right changes no real step's state.
    """

    def __init__(self, variant: str, *, node_dim: int, width: int) -> None:
        super().__init__()
        depth = {"none": 0, "stateless": 0, "b_rnn": 1, "d_ema": 2, "c_ema": 3, "c_mega": 4}[variant]
        self.width = width
        self.cell = BCell(node_dim, width) if depth >= 1 else None
        self.ema = DecayEMA(width) if depth >= 2 else None
        self.attention = ForwardMaskedAttention(width) if depth >= 3 else None
        self.gate = nn.Linear(width, width) if depth >= 4 else None
        if self.gate is not None:
            nn.init.constant_(self.gate.bias, -2)  # So the fusion, too, starts near the local embedding.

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
