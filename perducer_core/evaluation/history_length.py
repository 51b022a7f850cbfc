"""Does a longer history help? Scores by the number of events that came before the query."""

import polars as pl

BINS = 5


def by_history(scores: pl.DataFrame) -> pl.DataFrame:
    """A row for each quantile bin of history length, with the means of `perducer` and `generic` side by side.

    Equal lengths share a bin, so there may be fewer than BINS. Gain is null where no query has one.
    """
    own, generic = (
        scores.filter(system=system).select(
            "query_id", "history_length", pl.col("rouge_l", "gain").name.prefix(f"{system}_")
        )
        for system in ("perducer", "generic")
    )
    length = pl.col("history_length")
    quantile = (length.rank("average") - 0.5) / pl.len()
    return (
        own.join(generic, on=["query_id", "history_length"], maintain_order="left")
        .group_by((BINS * quantile).floor().alias("bin"))
        .agg(
            length.median(),
            length.min().alias("shortest"),
            length.max().alias("longest"),
            pl.len().alias("queries"),
            pl.col("perducer_rouge_l", "generic_rouge_l").mean(),
            pl.col("perducer_gain").count().alias("gain_queries"),
            pl.col("perducer_gain", "generic_gain").mean(),
        )
        .sort("bin")
        .drop("bin")
    )
