"""Forward-masked self-attention over the snapshots (equations 22 to 26)."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class ForwardMaskedAttention(nn.Module):
    def __init__(self, width: int, *, dropout: float) -> None:
        super().__init__()
        self.projection = nn.Linear(width, 3 * width, bias=False)  # [W_Q; W_K; W_V]
        self.dropout = dropout

    def forward(self, snapshots: Tensor, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Contexts [batch, steps, width], and the earlier steps' keys and values with the new ones added.

        snapshots: [batch, steps, width]; keys, values: [batch, earlier steps, width].
        """
        steps, earlier = snapshots.shape[1], keys.shape[1]
        queries, new_keys, new_values = self.projection(snapshots).chunk(3, dim=-1)  # 22 to 24
        keys = torch.cat([keys.to(new_keys.dtype), new_keys], dim=1)
        values = torch.cat([values.to(new_values.dtype), new_values], dim=1)
        visible = torch.ones(steps, earlier + steps, dtype=torch.bool, device=keys.device).tril(earlier)  # 25
        contexts = functional.scaled_dot_product_attention(  # 26
            queries, keys, values, attn_mask=visible, dropout_p=self.dropout if self.training else 0.0
        )
        return contexts, keys, values
