"""Headlines that editors approved, as worked examples for the writer."""

from collections import Counter

import sqlalchemy as sa

from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.schema import ARTICLES, IS_HIGHLIGHT, VARIANTS
from perducer_core.summarizers.variants.examples import MOST, Example
from perducer_core.text.facts import Facts


def approved_examples(database: Database, *, language: str) -> tuple[list[Example], Counter[str]]:
    """The latest, with editors' edits first and one for an article; and why any before them were left out."""
    approved = (
        sa.select(VARIANTS, ARTICLES.c.title)
        .join_from(VARIANTS, ARTICLES, ARTICLES.c.doc_id == VARIANTS.c.doc_id)
        .where(VARIANTS.c.status == "approved", ~VARIANTS.c.withdrawn, ~IS_HIGHLIGHT)
        .where(ARTICLES.c.personalize, ~ARTICLES.c.withdrawn)
        .order_by(VARIANTS.c.edited.desc(), VARIANTS.c.variant_id.desc())
    )
    found, left_out = dict[str, Example](), Counter[str]()
    for row in database.rows(approved):
        if len(found) == MOST:
            break
        reasons = {
            "that the check has yet to read": row.unchecked or not row.evidence,
            "that the check doubts": row.doubt or row.rejected,
            # It would teach the model to invent them.
            "with a name or a number that its source sentence lacks": Facts(
                f"{row.title}\n{row.evidence}", language=language
            ).invented(row.headline),
            "whose article already gave one": row.doc_id in found,
        }
        if reason := next(filter(reasons.get, reasons), None):
            left_out[reason] += 1
        else:
            found[row.doc_id] = Example(row.headline, row.evidence, row.title)
    return list(found.values()), left_out
