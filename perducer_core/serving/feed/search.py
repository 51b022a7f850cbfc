"""Finding articles by the words of their titles and headlines, whatever the case, accents and order."""

import re
from collections import defaultdict

import sqlalchemy as sa
from anyascii import anyascii

from perducer_core.serving.feed.schema import ARTICLES, IS_CURRENT, IS_HIGHLIGHT, VARIANTS, WORDS
from perducer_core.text.words import words

_JOINERS = re.compile(r"['’ʼ.,-]")
_TERMS = 10


def index(connection: sa.Connection, *doc_ids: str) -> None:
    """A word is kept in parts and whole, so that "mayor", "mayor's" and "mayors" all find "Mayor’s"."""
    listed = IS_CURRENT & ~IS_HIGHLIGHT & (VARIANTS.c.status != "rejected")
    texts = sa.union_all(
        sa.select(*ARTICLES.c["doc_id", "title"]).where(ARTICLES.c.doc_id.in_(doc_ids)),
        sa.select(*VARIANTS.c["doc_id", "headline"]).where(VARIANTS.c.doc_id.in_(doc_ids), listed),
    )
    found: dict[str, set[str]] = defaultdict(set)
    for doc_id, text in connection.execute(texts):
        found[doc_id].update(_folded(f"{text} {_JOINERS.sub('', text)}"))
    connection.execute(WORDS.delete().where(WORDS.c.doc_id.in_(doc_ids)))
    connection.execute(
        WORDS.insert(), [{"doc_id": key, "words": " ".join(["", *sorted(own)])} for key, own in found.items()]
    )


def matching(typed: str) -> sa.ColumnElement[bool]:
    """Of an article: this is its id, or each word begins one of its own."""
    begun = [WORDS.c.words.contains(f" {each}") for each in _folded(typed)[:_TERMS]] or [sa.false()]
    return ARTICLES.c.doc_id.in_(sa.select(WORDS.c.doc_id).where(sa.and_(*begun) | (WORDS.c.doc_id == typed)))


def _folded(text: str) -> list[str]:
    return [re.sub("[^a-z0-9]", "", anyascii(each).lower()) for each in words(text)]
