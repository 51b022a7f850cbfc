"""Which queries are explained, and the table of their explanations. Reading it needs no torch."""

import polars as pl

from perducer_core.seeds import digest

ARTICLES = 6
READERS = 4  # of each article
PHRASES = 15  # of each query, from the top of its ranking
EVENTS = 10  # of each history

# One row for each phrase and each past event whose effect on it was measured.
DRIVERS = pl.Schema(
    {
        "query_id": pl.Int64(),
        "phrase": pl.String(),
        "events_ago": pl.Int64(),  # 1 for the last event before the query
        "action": pl.String(),
        "doc_id": pl.String(),
        "summary": pl.String(),  # null unless the action is summarize
        "surrogate": pl.Boolean(),
        "fall": pl.Float64(),  # of the phrase's logit, without the event; negative if the event held it back
    }
)


def shown_queries(queries: pl.DataFrame) -> list[int]:
    """The ids of the report's examples, article by article.

    Articles with enough readers to compare come first, and hashes of ids settle the rest, so that
    no score or reference plays a part.
    """
    articles: dict[str, dict[str, int]] = {}
    for query_id, doc_id, user_id in queries.select("query_id", "doc_id", "user_id").sort("query_id").rows():
        articles.setdefault(doc_id, {}).setdefault(user_id, query_id)
    chosen = sorted(articles, key=lambda doc_id: (-min(len(articles[doc_id]), READERS), digest(doc_id)))
    return [
        articles[doc_id][user_id]
        for doc_id in chosen[:ARTICLES]
        for user_id in sorted(articles[doc_id], key=lambda user_id: digest(doc_id, user_id))[:READERS]
    ]
