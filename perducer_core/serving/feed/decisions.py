"""Editors' decisions on variants and on whole stories, and undoing them.

A variant's text never changes, so an edit is a new variant. It takes the old one's *slot*, which is one row
of the desk. Of the variants in a slot, all but one are `replaced`.
"""

import time
from typing import Any, Literal

import sqlalchemy as sa

from perducer_core.core.hashing import digest
from perducer_core.serving.feed import journal, search
from perducer_core.serving.feed.articles import Refusal, StoredVariant, add_variants
from perducer_core.serving.feed.database import Database
from perducer_core.serving.feed.requests import MAX_LINE
from perducer_core.serving.feed.schema import ARTICLES, HIGHLIGHT, IS_HIGHLIGHT, JOURNAL, SLOT, VARIANTS
from perducer_core.summarizers.variants.choose import EDITOR, Variant, too_long

UNDONE = "undone"
_UNDOABLE = ("status", "withdrawn", "replaced", "edited", "doubted", "slot")


def state(variant: sa.Row, revision: int) -> str:
    """What a form says that its editor has `seen`."""
    fields = ("variant_id", "status", "withdrawn", "replaced", "doubt")
    return digest(revision, [getattr(variant, name) for name in fields])[:16]


def decide(
    database: Database,
    variant_id: int,
    status: Literal["approved", "blocked"],
    *,
    headline: str | None = None,
    limit: int | None = None,
    editor: str | None = None,
    seen: str | None = None,
    is_confirmed: bool = True,
) -> StoredVariant:
    """The variant that the decision is now on. Another `headline` makes a new one, and blocks the old.

    An editor who has `seen` that a variant is withdrawn can restore it, which makes a new one too.
    """
    with database.write() as connection:
        old, revision, before = _hold(connection, variant_id, seen)
        text = old.headline if headline is None else headline
        if old.withdrawn and (not seen or old.angle == HIGHLIGHT):
            raise Refusal(409, "The article has changed, and this variant is withdrawn. Review the new ones.")
        if old.replaced:
            old = next((x for x in before.values() if x.place == old.place and not x.replaced), old)
            if (old.headline, old.status, old.withdrawn) != (headline, status, False):  # or it was sent again
                raise Refusal(409, f"An edit has replaced this variant. Decide on variant {old.variant_id}.")
            return StoredVariant(*(getattr(old, name) for name in StoredVariant._fields))
        if old.angle == HIGHLIGHT:
            if text != old.headline:
                raise Refusal(422, "A highlight is the article's own words. Approve or block it as it is.")
        elif not text:
            raise Refusal(422, "The headline is empty. Write one, or block it.")
        elif status == "approved" and (reason := too_long(text, min(limit or MAX_LINE, MAX_LINE))):
            raise Refusal(422, f"The headline does not fit ({reason.partition(': ')[2]}). Shorten it.")
        if status == "approved" and old.rejected and not is_confirmed:
            raise Refusal(422, "This failed the check. To publish it, first tick that you have checked it.")
        if seen and any(
            _is_listed(each) and each.headline == text != old.headline for each in before.values()
        ):
            raise Refusal(422, "This story already has that headline. Decide on it in its own row.")

        action, this = str(status), VARIANTS.c.variant_id == variant_id
        if text != old.headline or (old.withdrawn and status == "approved"):
            action = "restored" if text == old.headline else "edited"
            connection.execute(VARIANTS.update().where(this).values(status="blocked", replaced=True))
            successor = Variant(text, old.angle, "" if old.withdrawn else old.evidence)
            add_variants(connection, old.doc_id, [successor], unchecked=True)
            this = (VARIANTS.c.doc_id == old.doc_id) & (VARIANTS.c.headline == text)
            this &= ~VARIANTS.c.withdrawn & ~IS_HIGHLIGHT
            # A caller's list of variants does not drop one that is `edited`.
            is_edited = action == "edited" or old.edited or old.angle == EDITOR
            connection.execute(
                VARIANTS.update().where(this).values(edited=is_edited, slot=old.place, replaced=False)
            )
        decided = VARIANTS.update().where(this).values(status=status, doubted=False)
        new = StoredVariant(*connection.execute(decided.returning(*VARIANTS.c[StoredVariant._fields])).one())
        if undoing := _undoing(before, _variants(connection, old.doc_id)):
            where = {"revision": revision, "slot": old.place, "variant_id": new.variant_id}
            journal.record(connection, old.doc_id, action, editor=editor, detail=undoing, **where)
            search.index(connection, old.doc_id)
        return new


def can_undo(last: sa.Row | None, variant: sa.Row, *, revision: int, editor: str | None) -> bool:
    """`last` is the slot's latest entry in the journal. Nobody undoes another's decision."""
    if not last or last.action == UNDONE:
        return False
    return (last.editor, last.revision, last.variant_id) == (editor, revision, variant.variant_id)


def undo(database: Database, variant_id: int, *, editor: str | None, seen: str) -> None:
    with database.write() as connection:
        variant, revision, _ = _hold(connection, variant_id, seen)
        entries = connection.execute(
            sa.select(JOURNAL).filter_by(doc_id=variant.doc_id).order_by("number")
        ).all()
        last = next((each for each in reversed(entries) if each.slot == variant.place), None)
        if not (last and can_undo(last, variant, revision=revision, editor=editor)):
            raise Refusal(409, "The last decision here is not yours to undo. You can decide anew.")
        if any(each.number > last.number and each.variant_id in dict(last.detail) for each in entries):
            raise Refusal(409, "The earlier words have since been used in another row. Decide anew.")
        for changed, values in last.detail:
            connection.execute(VARIANTS.update().filter_by(variant_id=changed).values(values))
        where = {"revision": revision, "slot": variant.place, "variant_id": variant_id}
        journal.record(connection, variant.doc_id, UNDONE, editor=editor, **where)
        search.index(connection, variant.doc_id)


def switch(database: Database, doc_id: str, *, personalize: bool, editor: str | None) -> None:
    """Once an editor has switched a story off, no `PUT` switches it on."""
    this = ARTICLES.update().filter_by(doc_id=doc_id, personalize=not personalize)
    values = {"personalize": personalize, "switched_off": not personalize, "picked": 0, "wanted": time.time()}
    with database.write() as connection:
        if connection.execute(this.values(values)).rowcount:
            journal.record(connection, doc_id, "on" if personalize else "off", editor=editor)


def _hold(
    connection: sa.Connection, variant_id: int, seen: str | None
) -> tuple[sa.Row, int, dict[int, sa.Row]]:
    """Lock the variant's article. This gives the variant, the article's revision and all of its variants."""
    if (doc_id := connection.scalar(sa.select(VARIANTS.c.doc_id).filter_by(variant_id=variant_id))) is None:
        raise Refusal(404, f"There is no variant {variant_id}.")
    locked = ARTICLES.update().filter_by(doc_id=doc_id).values(wanted=time.time())
    revision, is_withdrawn = connection.execute(locked.returning(*ARTICLES.c["revision", "withdrawn"])).one()
    variant = (variants := _variants(connection, doc_id))[variant_id]
    if seen and (is_withdrawn or seen != state(variant, revision)):
        raise Refusal(
            409, "This changed since you opened it, so nothing was done. Read it again, and decide."
        )
    return variant, revision, variants


def _variants(connection: sa.Connection, doc_id: str) -> dict[int, sa.Row]:
    found = sa.select(VARIANTS, SLOT).filter_by(doc_id=doc_id).with_for_update()
    return {row.variant_id: row for row in connection.execute(found)}


def _is_listed(variant: sa.Row) -> bool:
    return not (variant.withdrawn or variant.replaced or variant.status == "rejected")


def _undoing(before: dict[int, sa.Row], after: dict[int, sa.Row]) -> list[tuple[int, dict[str, Any]]]:
    """For each variant that changed, the values that put it back. A new one stays, for its exposures."""
    found = []
    for variant_id, now in after.items():
        then = before[variant_id]._asdict() if variant_id in before else {"withdrawn": True, "replaced": True}
        if values := {
            name: then[name] for name in _UNDOABLE if name in then and then[name] != getattr(now, name)
        }:
            found.append((variant_id, values))
    return found
