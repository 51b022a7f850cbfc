"""What has happened to an article: editors' decisions, and corrections with the words that they changed."""

import re
import time
from difflib import SequenceMatcher

import sqlalchemy as sa

from perducer_core.serving.feed.schema import JOURNAL

CORRECTED = "corrected"
_KEPT = 5  # corrections of an article, since a live page has hundreds
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n")
_COMPARED, _CONTEXT = 150, 6  # words

Changes = list[tuple[str, str]]
"""Runs of words, each `same`, `removed` or `added`, or a `note` on them."""


def record(connection: sa.Connection, doc_id: str, action: str, **values: object) -> None:
    connection.execute(JOURNAL.insert().values(doc_id=doc_id, action=action, time=time.time(), **values))


def record_correction(connection: sa.Connection, before: sa.Row, *, title: str, body: str) -> None:
    detail = {"Title": changes(before.title, title), "Text": changes(before.body, body)}
    record(connection, before.doc_id, CORRECTED, revision=before.revision + 1, detail=detail)
    earlier = JOURNAL.delete().filter_by(doc_id=before.doc_id, action=CORRECTED)
    connection.execute(earlier.where(JOURNAL.c.revision <= before.revision + 1 - _KEPT))


def changes(old: str, new: str) -> Changes:
    """Only the sentences that one text lacks are compared, and only so many, since difflib is quadratic."""
    sentences = [dict.fromkeys(" ".join(each.split()) for each in _SENTENCE_END.split(x)) for x in (old, new)]
    lost, gained = (
        " ".join(each for each in own if each not in other).split()
        for own, other in (sentences, sentences[::-1])
    )
    found: Changes = []
    for kind, start, end, first, last in SequenceMatcher(
        None, lost[:_COMPARED], gained[:_COMPARED]
    ).get_opcodes():
        runs = {"removed": lost[start:end], "added": gained[first:last]}
        if kind == "equal":
            same = lost[start:end]
            runs = {"same": [*same[:_CONTEXT], "…", *same[-_CONTEXT:]] if same[3 * _CONTEXT :] else same}
        found += [(name, " ".join(run)) for name, run in runs.items() if run]
    if max(len(lost), len(gained)) > _COMPARED:
        found.append(("note", "More has changed than is shown here."))
    return found or ([("note", "Only its order or spacing has changed.")] if old != new else [])
