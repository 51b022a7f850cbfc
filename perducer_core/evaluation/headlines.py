"""What an article offers before any model writes, and what became of the variants that one wrote."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from perducer_core.graph.documents import Document
from perducer_core.summarizers.base import Decoding, Reply, Request
from perducer_core.summarizers.extractive import ExtractiveSummarizer
from perducer_core.summarizers.systems import reply_table
from perducer_core.task import Task
from perducer_core.variants.choose import LEAD, Variant, choose


def given_rows(
    queries: pl.DataFrame, documents: Mapping[str, Document], task: Task
) -> dict[str, pl.DataFrame]:
    """`lead` is the article's opening. `editor` is its title, whether or not the systems may see that."""
    asked = {
        query_id: documents[doc_id] for query_id, doc_id in queries.select("query_id", "doc_id").iter_rows()
    }
    decoding = Decoding(task.style, task.words, task.max_new_tokens, 0, 1, 0, 0, task.language)
    leads = ExtractiveSummarizer(decoding).write([Request("", each.body, ()) for each in asked.values()])
    rows = {"lead": dict(zip(asked, leads, strict=True))}
    if task.style == "headline" and any(each.title for each in asked.values()):
        rows["editor"] = {
            key: Reply(each.title, None if each.title else "missing") for key, each in asked.items()
        }
    return {name: reply_table(replies) for name, replies in rows.items()}


def variant_counts(variants: Mapping[Any, Sequence[Variant]]) -> dict[str, Any]:
    """`rejected` counts drafts by their reason, and `fallbacks` the articles that kept none."""
    drafts = [[each for each in own if each.angle != LEAD] for own in variants.values()]
    kept = [sum(not each.rejected for each in own) for own in drafts]
    return {
        "articles": len(drafts),
        "passed": sum(kept),
        "articles_with_two_angles": sum(count > 1 for count in kept),
        "rejected": _kinds([each.rejected for own in drafts for each in own]),
        "fallbacks": _kinds([choose(own, (), language="en").fallback for own in variants.values()]),
    }


def _kinds(reasons: Sequence[str | None]) -> dict[str, int]:
    return dict(Counter(reason.partition(":")[0] for reason in reasons if reason).most_common())
