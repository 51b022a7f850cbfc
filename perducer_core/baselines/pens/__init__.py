"""The pointer-generator of the PENS benchmark (Ao et al., 2021)."""
