"""Signature-Phrase (Cai et al., 2023)."""
