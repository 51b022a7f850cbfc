"""GTP, "General then Personal" (Song et al., 2023)."""
