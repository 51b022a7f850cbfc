"""The b-cell, which composes each behaviour triple into a local embedding (equations 12 to 18)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

ACTION_COUNT = 4  # click, skip, summarize, summGen


class BCell(nn.Module):
    def __init__(self, node_dim: int, width: int) -> None:
        super().__init__()
        self.recurrent = nn.Linear(width, width, bias=False)  # W_h, shared by the three cells
        self.biases = nn.Parameter(torch.zeros(3, width))  # b_h, b_hd⊥a, b_a⊥tl
        self.head = nn.Linear(node_dim, width)
        self.action = nn.Linear(ACTION_COUNT, width)
        self.tail = nn.Linear(node_dim, width)
        self.output = nn.Linear(width, width)

    def forward(
        self, heads: Tensor, actions: Tensor, tails: Tensor, content: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Local embeddings [batch, steps, width] and the last tail content [batch, width].

        heads, tails: [batch, steps, node_dim]; actions: [batch, steps]; content: [batch, width].
        """
        # Whatever does not depend on the recurrence is computed for all steps at once.
        head = torch.tanh(self.head(heads))  # the second term of equation 12
        action = torch.tanh(self.action(functional.one_hot(actions, ACTION_COUNT).to(heads.dtype)))  # 13
        tail = torch.tanh(self.tail(tails))  # 16
        inputs = (
            head,
            action,
            functional.normalize(action, dim=-1),
            tail,
            functional.normalize(tail, dim=-1),
        )
        weight, (head_bias, action_bias, tail_bias) = self.recurrent.weight, self.biases

        contents = []
        for head_t, action_t, action_normal, tail_t, tail_normal in zip(
            *(each.unbind(1) for each in inputs), strict=True
        ):
            content = functional.linear(content, weight, head_bias).tanh() + head_t  # 12
            content = (
                functional.linear(project(content, action_normal), weight, action_bias).tanh() + action_t
            )
            content = (
                functional.linear(project(content, tail_normal), weight, tail_bias).tanh() + tail_t
            )  # 17
            contents.append(content)
        return torch.tanh(self.output(torch.stack(contents, dim=1))), content  # 18


def project(vectors: Tensor, normal: Tensor) -> Tensor:
    """Onto the hyperplane of a unit normal: equation 14, with the squared norm that makes it a projection."""
    return vectors - (vectors * normal).sum(-1, keepdim=True) * normal
