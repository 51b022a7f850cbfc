"""The files that the commands are given: articles, (reader, article) pairs and histories."""

from collections import Counter
from collections.abc import Collection
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import polars as pl

from perducer_core.core import tables
from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import LogSettings
from perducer_core.datasets.corpus import Corpus, clean, keep
from perducer_core.datasets.ids import one_spelling
from perducer_core.datasets.load import OWN_TABLES, is_published, read_corpus
from perducer_core.datasets.logs import read_documents, read_events
from perducer_core.datasets.table import limits
from perducer_core.datasets.table.cells import is_table, read_cells
from perducer_core.datasets.table.headings import Columns
from perducer_core.datasets.table.streams import read_text
from perducer_core.graph.documents import Document, by_id
from perducer_core.graph.trajectory import Event, from_events
from perducer_core.text.markup import TangledMarkup, page_title, plain_text

MAX_WORDS = 10_000  # in an article for the API or the service, where other work waits while it is read


class Asked(NamedTuple):
    user_id: str  # empty outside a table of pairs
    doc_id: str
    document: Document
    variants: tuple[str, ...] = ()  # an editor's own headlines
    summary: str = ""  # the publisher's own
    cues: tuple[str, ...] = ()  # in place of a history's


class Histories(NamedTuple):
    events: dict[str, tuple[Event, ...]]  # by reader, oldest first
    documents: dict[str, Document]  # those that the events are on
    dropped: dict[str, int]  # events, by reason


class Catalogue:
    """The documents table, which is looked for beside `near`, and read only if some id needs it.

    A public data set's folder is its own.
    """

    def __init__(self, path: Path | None, settings: LogSettings, *, near: Collection[Path]) -> None:
        if path is not None and not path.exists():
            raise PerDucerError(f"{path}: no such file. Give --documents a table with doc_id and body.")
        self._given = path
        self._settings = settings
        self._near = near

    @cached_property
    def path(self) -> Path | None:
        beside = (
            each if is_published(each) else _table_named("documents", each.parent) for each in self._near
        )
        return self._given or next(filter(None, beside), None)

    def look_up(self, doc_ids: Collection[str]) -> pl.DataFrame:
        """Their rows, one each, as far as the table has them. The ids stay as they were asked for."""
        if not doc_ids or self.path is None:
            return tables.DOCUMENTS.to_frame()
        asked = pl.Series("doc_id", sorted(doc_ids))
        ids = pl.DataFrame({"doc_id": asked, "listed": one_spelling(asked, self._rows["doc_id"])})
        found = ids.join(self._rows, left_on="listed", right_on="doc_id", maintain_order="right")
        return _best_rows(found.drop("listed"))

    @cached_property
    def _rows(self) -> pl.DataFrame:
        assert self.path is not None
        if is_published(self.path):
            return _published(self.path).documents
        return read_documents(self.path, self._settings)


@cache
def _published(folder: Path) -> Corpus:
    return read_corpus(folder)


def as_plain_text(text: str, *, source: str) -> str:
    """A title or a body that came in no table, held to a table's limits."""
    if len(text) > limits.FIELD_CHARACTERS or text.count("<") > 2 * limits.HTML_TAGS:
        raise PerDucerError(
            f"{source} is over the limit of {limits.FIELD_CHARACTERS:,} characters or "
            f"{limits.HTML_TAGS:,} HTML tags. Give one article's text alone."
        )
    try:
        return plain_text(text).strip()
    except TangledMarkup as error:
        raise PerDucerError(f"{source} {error}") from error


def as_document(title: str, body: str, *, source: str) -> Document:
    """An article that came in no table. A saved page has a title of its own."""
    text = as_plain_text(body, source=source)
    return Document(as_plain_text(title, source=source) or page_title(body), text)


def read_articles(path: Path, settings: LogSettings) -> list[tuple[str, Document]]:
    """A table's rows, numbered if they have no ids; or a text or HTML file, under its own name."""
    if not is_table(path):
        return [(path.stem, as_document("", read_text(path, settings.encoding), source=str(path)))]
    rows = read_documents(path, settings, ids_optional=True).select("doc_id", "title", "body").iter_rows()
    return [(doc_id, Document(title, body)) for doc_id, title, body in rows]


def read_asked(path: Path, catalogue: Catalogue, settings: LogSettings, *, pairs: bool) -> list[Asked]:
    """The articles to summarize. A table gives each by its body, or by its id in the catalogue."""
    if not (pairs or is_table(path)):
        ((doc_id, document),) = read_articles(path, settings)
        if not document.body:
            raise PerDucerError(f"{path}: the article is empty. Give a file that holds its text.")
        return [Asked("", doc_id, document)]

    required = ["user_id"] if pairs else []
    # A pair's summary would be its reader's, and not the publisher's.
    optional = ["doc_id", "body", "variants", "cues", *([] if pairs else ["summary"])]
    names = {str(ours): theirs for ours, theirs in settings.columns.items()}
    table = read_cells(path, Columns(required, optional, names, encoding=settings.encoding)).whole(required)
    has_ids = "doc_id" in table.rows
    if has_ids and "body" not in table.rows:
        articles = [(doc_id, Document("", "")) for doc_id in table.rows["doc_id"]]
    else:
        articles = read_articles(path, settings)
    listed = by_id(catalogue.look_up({doc_id for doc_id, each in articles if has_ids and not each.body}))
    extras = ("user_id", "variants", "summary", "cues")
    rows, asked = table.having(*extras).rows.select(extras).iter_rows(), []
    for (doc_id, document), (user_id, variants, cell, cues) in zip(articles, rows, strict=True):
        title, body, _ = document if document.body else listed.get(doc_id, document)
        summary = as_plain_text(cell, source="a summary")
        asked.append(Asked(user_id, doc_id, Document(title, body), _lines(variants), summary, _lines(cues)))
    if asked and not any(each.document.body for each in asked):
        where = f"here or in {catalogue.path}" if has_ids and catalogue.path else "here"
        raise table.fault(
            0,
            f"the article {asked[0].doc_id!r} has no body {where}. Fill it in, or give it with --documents.",
        )
    return asked


def asked_by_id(doc_id: str, catalogue: Catalogue) -> Asked:
    document = by_id(catalogue.look_up([doc_id])).get(doc_id)
    if not (document and document.body):
        where = catalogue.path or "any documents table beside the history"
        raise PerDucerError(f"the article {doc_id!r} has no body in {where}. Give it with --documents.")
    return Asked("", doc_id, Document(document.title, document.body))


def _lines(cell: str) -> tuple[str, ...]:
    lines = as_plain_text(cell, source="a cell of variants or cues").splitlines()
    return tuple(filter(None, map(str.strip, lines)))


def find_events(path: Path) -> Path:
    """A data set's folder stands for its events table. Any other folder is a table in parts."""
    is_table_itself = OWN_TABLES["events"].match(path.name) and not _tables_named("documents", path)
    return path if is_table_itself else _table_named("events", path) or path


def read_histories(
    path: Path, catalogue: Catalogue, settings: LogSettings, *, users: Collection[str] | None
) -> Histories:
    """The histories of `users`, or of a file's only reader. They are cleaned as training's were."""
    if is_published(path):
        events = _published(path).events.cast(tables.EVENTS).with_columns(title=pl.lit(""), body=pl.lit(""))
    else:
        events = read_events(path, settings)
    named = events["user_id"].unique(maintain_order=True).to_list()
    if users is None and len(named) > 1:
        raise PerDucerError(
            f"{path} holds {len(named):,} readers, such as {named[0]!r} and {named[1]!r}. "
            "Choose one with --user, or give --pairs."
        )
    if users is not None and named == [""]:
        if len(users) > 1:
            raise PerDucerError(f"{path} has no user_id column, so it cannot tell the pairs' readers apart.")
        events = events.with_columns(user_id=pl.lit(next(iter(users), "")))
    inline = _best_rows(events.filter(pl.col("body") != "").select("doc_id", "title", "body"))
    if users is not None:
        events = events.filter(pl.col("user_id").is_in(list(users)))
    dropped: Counter[str] = Counter()
    events = keep(events, pl.col("doc_id") != "", dropped, reason="event_without_id")
    needed = set(events["doc_id"])
    inline = inline.filter(pl.col("doc_id").is_in(list(needed)))
    documents = pl.concat([inline, catalogue.look_up(needed.difference(inline["doc_id"]))], how="diagonal")
    if needed and documents.is_empty():
        where = catalogue.path or "a body column or a documents table beside it"
        raise PerDucerError(
            f"{path}: none of its articles, such as {events['doc_id'][0]!r}, is in {where}. "
            "Give their texts with --documents."
        )
    corpus = clean("logs", documents, [events], dropped)
    return Histories(
        {each.user_id: each.events for each in from_events(corpus.events, fold=0)},
        by_id(corpus.documents),
        {reason: count for reason, count in corpus.dropped.items() if reason != "empty_body"},
    )


def _best_rows(documents: pl.DataFrame) -> pl.DataFrame:
    """Each id's first row, or its first with a body."""
    ordered = documents.sort(pl.col("body") == "", maintain_order=True)
    return ordered.unique("doc_id", keep="first", maintain_order=True)


def _tables_named(role: str, folder: Path) -> list[Path]:
    entries = sorted(folder.iterdir()) if folder.is_dir() else []
    return [path for path in entries if OWN_TABLES[role].match(path.name) and is_table(path)]


def _table_named(role: str, folder: Path) -> Path | None:
    found = _tables_named(role, folder)
    if len(found) > 1:
        raise PerDucerError(f"{folder} has both {found[0].name} and {found[1].name}. Name the one to read.")
    return next(iter(found), None)
