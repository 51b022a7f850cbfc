"""The b-cell, which composes each behaviour triple into a local embedding (equations 12 to 18).

Its three cells have one form, c ← tanh(W_h project(c, e) + b) + e, where e embeds the head, the action or the
tail (12, 15, 17). So a path of n steps is a chain of 3n cells, of which every third does not project.
"""

from itertools import cycle

import torch
from torch import Tensor, nn

from perducer_core.model.recurrence import recur

ACTION_COUNT = 4  # click, skip, summarize, summGen
_CELLS = 3


class BCell(nn.Module):
    def __init__(self, node_dim: int, width: int) -> None:
        super().__init__()
        self.recurrent = nn.Linear(width, width, bias=False)  # W_h, shared by the three cells
        self.biases = nn.Parameter(torch.zeros(_CELLS, width))  # b_h, b_hd⊥a, b_a⊥tl
        self.head = nn.Linear(node_dim, width)
        self.action = nn.Linear(ACTION_COUNT, width)
        self.tail = nn.Linear(node_dim, width)
        self.output = nn.Linear(width, width)

    def forward(self, nodes: Tensor, actions: Tensor, content: Tensor) -> tuple[Tensor, Tensor]:
        """Local embeddings [steps, batch, width] and the last tail content [batch, width].

        nodes: [steps + 1, batch, node_dim]; actions: [steps, batch]; content: [batch, width].
        """
        head = self.head(nodes[:-1]).tanh()  # the second term of equation 12
        one_hot = torch.eye(ACTION_COUNT, dtype=nodes.dtype, device=nodes.device)
        action = one_hot[actions] @ self.action(one_hot).tanh()  # 13
        tail = self.tail(nodes[1:]).tanh()  # 16
        embeddings = torch.stack([head, action, tail], dim=1).flatten(0, 1)
        contents = recur(_forward, _backward, embeddings, content, self.recurrent.weight, self.biases)
        return self.output(contents).tanh(), contents[-1]  # 18


def _forward(embeddings: Tensor, content: Tensor, weight: Tensor, biases: Tensor) -> tuple[Tensor, ...]:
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


def _backward(d_contents: Tensor, *saved: Tensor) -> tuple[Tensor, ...]:
    """The gradients of `_forward`'s inputs. `d_x` is the gradient of x."""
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
