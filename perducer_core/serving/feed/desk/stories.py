"""An article as an editor sees it: a row for each variant, who can get it, and where it comes from."""

import time
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import sqlalchemy as sa

from perducer_core.serving.feed import abtest, articles, decisions, options
from perducer_core.serving.feed.articles import WANTED, StoredArticle
from perducer_core.serving.feed.desk.queue import SENT, WAITS
from perducer_core.serving.feed.journal import CORRECTED
from perducer_core.serving.feed.pages import Pages
from perducer_core.serving.feed.schema import HIGHLIGHT, IS_CURRENT, JOURNAL, SLOT, TALLIES, VARIANTS
from perducer_core.summarizers.variants.choose import EDITOR

_FAILED = 3  # of a model's drafts that are offered
# The failures that an editor might overrule or mend. Other drafts are of no use to anybody.
_FAILURES = {
    "too_long": "It is too long.",
    "overstated": "It states as fact what the article only reports, supposes or expects.",
    "unsupported": "The article does not seem to say this.",
    "unfaithful": "It has a name, a number or a quotation that its source lacks.",
    "overtaken": "The article is an old one, and this does not say so.",
}


class Row(NamedTuple):
    variant: sa.Row  # with its slot as `place`, and whether it `waits`
    seen: str
    doubt: str | None  # in an editor's words
    last: sa.Row | None  # the latest decision in its slot
    can_undo: bool
    is_being_checked: bool
    is_offered: bool  # whether its status lets readers get it
    obstacle: str | None  # why they cannot all the same

    @property
    def is_highlight(self) -> bool:
        return self.variant.angle == HIGHLIGHT


class Story(NamedTuple):
    article: StoredArticle
    sent: int  # readers, in the last three days
    headlines: list[Row]
    highlights: list[Row]
    failed: list[Row]
    journal: list[sa.Row]  # latest first, each with its variant's `headline`

    @property
    def corrections(self) -> list[sa.Row]:
        return [each for each in self.journal if each.action == CORRECTED]


def read_stories(
    connection: sa.Connection,
    pages: Pages,
    doc_ids: Sequence[str],
    *,
    editor: str | None,
    slot: int | None = None,
) -> list[Story]:
    """The `slot` has a row whatever has become of it, so that a refusal can show that."""
    found = articles.read_articles(connection, doc_ids, pages.personalizer.keys, statuses=())
    sent = dict(map(tuple, connection.execute(SENT.where(TALLIES.c.doc_id.in_(doc_ids)))))
    journal: dict[str, list[sa.Row]] = defaultdict(list)
    entries = sa.select(JOURNAL, VARIANTS.c.headline).outerjoin(
        VARIANTS, VARIANTS.c.variant_id == JOURNAL.c.variant_id
    )
    for entry in connection.execute(
        entries.where(JOURNAL.c.doc_id.in_(doc_ids)).order_by(JOURNAL.c.number.desc())
    ):
        journal[entry.doc_id].append(entry)

    rows: dict[str, list[Row]] = defaultdict(list)
    wanted = VARIANTS.c.doc_id.in_(found), IS_CURRENT | (~VARIANTS.c.replaced & (slot == SLOT))
    for variant in connection.execute(
        sa.select(VARIANTS, SLOT, WAITS.label("waits")).where(*wanted).order_by(SLOT)
    ):
        article = found[variant.doc_id]
        is_worked_on = article.personalize and article.wanted > time.time() - WANTED
        last = next((each for each in journal[variant.doc_id] if each.slot == variant.place), None)
        rows[variant.doc_id].append(
            Row(
                variant,
                seen=decisions.state(variant, article.revision),
                doubt=_failure(variant.rejected) if variant.rejected else variant.doubt,
                last=last,
                can_undo=decisions.can_undo(last, variant, revision=article.revision, editor=editor),
                is_being_checked=variant.unchecked and not variant.withdrawn and is_worked_on,
                is_offered=pages.shows(variant) and not variant.withdrawn,
                obstacle=obstacle(pages, article, is_highlight=variant.angle == HIGHLIGHT),
            )
        )
    return [
        Story(
            found[doc_id],
            int(sent.get(doc_id, 0)),
            headlines=[x for x in rows[doc_id] if not x.is_highlight and x.variant.status != "rejected"],
            highlights=[x for x in rows[doc_id] if x.is_highlight],
            failed=_worth_reading([x for x in rows[doc_id] if x.variant.status == "rejected"], slot),
            journal=journal[doc_id],
        )
        for doc_id in doc_ids
        if doc_id in found
    ]


def obstacle(pages: Pages, article: StoredArticle, *, is_highlight: bool) -> str | None:
    part = options.HIGHLIGHT if is_highlight else options.HEADLINE
    obstacles = {
        "the service gives everyone the title": pages.options.arm == abtest.TITLE,
        f"the service shows no personal {part}s": part not in pages.options.parts,
        "personalization is off for this story": not article.personalize,
        "the article is still being prepared": not (article.prepared if is_highlight else article.ready),
    }
    return next(filter(obstacles.get, obstacles), None)


def _failure(reason: str) -> str:
    """Only a number or a name is passed on from the check's own words."""
    kind, _, detail = reason.partition(": ")
    if kind == "unfaithful" and detail.startswith("the "):
        return f"{detail[0].upper()}{detail[1:]}."
    return _FAILURES.get(kind, "It is not a usable headline.")


def _worth_reading(failed: list[Row], slot: int | None) -> list[Row]:
    drafts = [
        x for x in failed if x.variant.angle != EDITOR and x.variant.rejected.partition(":")[0] in _FAILURES
    ]
    nearest = sorted(drafts, key=lambda x: -(x.variant.likelihood or -99))[:_FAILED]
    return [x for x in failed if x in nearest or x.variant.angle == EDITOR or x.variant.place == slot]


def marked(body: str, source: str) -> tuple[str, str, str]:
    """The body's paragraphs before, in and after the source, which cleaning may have changed a little."""
    text = "\n".join(filter(None, (" ".join(each.split()) for each in body.splitlines())))
    line, source = text.replace("\n", " "), " ".join(source.split())
    if (start := line.find(source)) < 0:
        at, own, size = SequenceMatcher(None, line, source, autojunk=False).find_longest_match()
        if 3 * size < len(source):
            return text, "", ""
        start = max(at - own, 0)
    end = start + len(source)
    return text[:start], text[start:end], text[end:]
