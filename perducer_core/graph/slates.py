"""Held-out impressions, on which a recommender's ranking is tested."""

import polars as pl

SLATES = pl.Schema({"fold": pl.Int32(), "split": pl.String(), "user_id": pl.String()})
