"""Forward-masked self-attention over the snapshots (equations 22 to 26)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from perducer_core.model.dropout import Dropout, Site


class ForwardMaskedAttention(nn.Module):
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
