"""Which queries' cues are attributed to past events, and how many are shown. This needs no torch."""

import polars as pl

from perducer_core.core.hashing import digest

# All are judgements of what a person can read in a report.
ARTICLES = 6
READERS = 4  # of each article
PHRASES = 15  # of each query, from the top of its ranking
EVENTS = 10  # of each history
EVENTS_SHOWN = 2  # for each cue
LEAST_FALL = 0.01  # of a logit: about 1% of the cue's odds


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
