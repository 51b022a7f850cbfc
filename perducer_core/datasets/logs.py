"""A user's own logs: a table of documents and a table of events."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import IN_PARAMS, LogSettings
from perducer_core.datasets.corpus import PAIR, Corpus, clean, keep, text_id
from perducer_core.datasets.ids import NOBODY, ROUNDED, WAS_ROUNDED, one_spelling
from perducer_core.datasets.table import limits
from perducer_core.datasets.table.cells import Table, read_cells
from perducer_core.datasets.table.headings import ITEM, Columns, fold
from perducer_core.datasets.table.times import parse_times
from perducer_core.text.markup import MARKUP, TangledMarkup, page_title, plain_text

logger = logging.getLogger(__name__)

_DEFAULTS = LogSettings()
# "View" and "impression" are left out: in one log they mean read, and in the next only shown.
_ACTION_WORDS = {
    "click": ["click", "clicks", "clicked", "read", "open", "opened", "tap", "tapped"],
    "skip": ["skip", "skips", "skipped", "dismiss", "dismissed", "no click", "not clicked"],
    "summarize": ["summarize", "summarise", "summarized", "summarised", "summary"],
}
# Headings under which a table of clicks may say that some rows are not clicks after all.
_OUTCOME = re.compile(
    r"(is|was)?(click|clicked|skip|skipped)|label|outcome|event(type|name)?|interaction(type)?"
)
LISTS = ("clicked", "shown")
_EVENT = [*PAIR, "action", "time", "summary"]
_MAP_COLUMNS = f"Rename the column, or map it {IN_PARAMS}, as in `columns: {{doc_id: article}}`."


def read_logs(documents_path: Path, events_paths: Sequence[Path], *, settings: LogSettings) -> Corpus:
    dropped: Counter[str] = Counter()
    documents = logged_documents(documents_path, settings, dropped)
    events = event_cells(events_paths, settings, required=PAIR)
    if events.rows.is_empty():
        raise PerDucerError(f"{events_paths[0]}: it has no events. Check that the export finished.")
    rows = keep(events.rows, ~_is_nobody(pl.col("user_id"), settings), dropped, reason="placeholder_user")
    rows = keep(rows, pl.all_horizontal(pl.col(PAIR) != ""), dropped, reason="event_without_id")
    events = with_actions(events.with_rows(rows), settings, clicks=is_of_clicks(events_paths[0]))
    rows = keep(events.rows, pl.col("action") != "drop", dropped, reason="unwanted_action")
    events = _on_documents(events.with_rows(rows), documents["doc_id"])
    _mention_like_users(events.rows["user_id"])
    return clean("logs", documents, [_events(events, settings)], dropped)


def is_of_clicks(path: Path) -> bool:
    return fold(path.name).startswith("click")


def logged_documents(path: Path, settings: LogSettings, dropped: Counter[str]) -> pl.DataFrame:
    documents = _document_cells(path, settings, required=["doc_id", "body"])
    named = keep(documents.rows, pl.col("doc_id") != "", dropped, reason="document_without_id")
    if named.is_empty():
        raise PerDucerError(f"{path}: it has no documents. Check that the export finished.")
    return _documents(documents.with_rows(named))


def read_documents(
    path: Path, settings: LogSettings = _DEFAULTS, *, ids_optional: bool = False
) -> pl.DataFrame:
    """A documents table in file order, with empty bodies and exact repeats left in.

    With `ids_optional`, a table without a doc_id column is numbered from 1, and an id is only a label.
    """
    table = _document_cells(path, settings, required=["body"] if ids_optional else ["doc_id", "body"])
    if "doc_id" not in table.rows:
        table = table.with_columns(doc_id=(pl.col("row") + 1).cast(pl.String))
    return _documents(table.whole([]), are_ids_keys=not ids_optional)


def read_events(path: Path, settings: LogSettings = _DEFAULTS) -> pl.DataFrame:
    """Histories in file order, less the rows whose action is mapped to `drop`.

    The user_id may be absent, and a row may give its document's `title` and `body`, with or without a doc_id.
    One with none of these keeps an empty doc_id.
    """
    table = event_cells([path], settings, required=[], optional=[*PAIR, "title", "body"])
    if table.rows.height and not {"doc_id", "body", "title"}.intersection(table.rows.columns):
        unread = table.unread[:20]
        raise PerDucerError(f"{path}: there is no doc_id or body among the columns {unread}. {_MAP_COLUMNS}")
    table = _with_texts(table, "title", "body").having(*PAIR)
    texts = table.rows.select("doc_id", "body", "title").iter_rows()
    ids = [doc_id or ((body or title) and text_id(body or title)) for doc_id, body, title in texts]
    table = table.with_columns(doc_id=pl.Series(ids, dtype=pl.String))
    table.filter(pl.col("body") != "").refuse_conflicts("doc_id", "body")
    table = with_actions(table, settings, clicks=True).filter(pl.col("action") != "drop")
    return _events(table, settings).hstack(table.rows.select("title", "body"))


def _cells(
    source: Path | Sequence[Path], settings: LogSettings, required: list[str], optional: list[str]
) -> Table:
    optional = [name for name in optional if name not in required]
    names = {str(name): heading for name, heading in settings.columns.items()}
    if "user_id" in (*required, *optional) and isinstance(users := names.get("user_id"), list):
        spares = {f"{number}_user_id": heading for number, heading in enumerate(users[1:])}
        names, optional = names | spares, [*optional, *spares]
    lists = (*LISTS, "time") if "clicked" in names else ()
    columns = Columns(required, optional, names, _MAP_COLUMNS, lists, encoding=settings.encoding)
    table = read_cells(source, columns).with_columns(pl.col(pl.String).fill_null(""))
    for name in sorted(set(PAIR).intersection(table.rows.columns)):
        cause = pl.format(f"{name} is '{{}}', which {WAS_ROUNDED}.", name)
        table.refuse(pl.col(name).str.contains(ROUNDED), cause)
    return table


def _document_cells(path: Path, settings: LogSettings, *, required: list[str]) -> Table:
    table = _cells(path, settings, required, ["doc_id", "title", "category"])
    _mention_unread(table, "title", "the documents have no titles")
    return table


def event_cells(
    paths: Sequence[Path], settings: LogSettings, *, required: list[str], optional: Sequence[str] = ()
) -> Table:
    """One row for each event, with the first of the mapped user ids that names somebody."""
    if "clicked" in settings.columns:
        shown = ["shown"] if "shown" in settings.columns else []
        required, optional = ([name for name in each if name != "doc_id"] for each in (required, optional))
        table = _cells(paths, settings, [*required, "clicked"], [*optional, *shown, "time"])
        if shown:
            _mention_unread(table, "shown", "there are no skips")
        table = _from_lists(table)
    else:
        table = _cells(paths, settings, required, [*optional, "action", "time", "summary"])
    _mention_unread(table, "time", "events are taken in file order")
    if spares := [name for name in table.rows.columns if name.endswith("_user_id")]:
        ids = [pl.col(name) for name in ("user_id", *sorted(spares))]
        named = (pl.when((each != "") & ~_is_nobody(each, settings)).then(each) for each in ids)
        table = table.with_columns(user_id=pl.coalesce(*named, "user_id"))
    return (
        table.with_columns(user_id=one_spelling(table.rows["user_id"])) if "user_id" in table.rows else table
    )


def _is_nobody(user_id: pl.Expr, settings: LogSettings) -> pl.Expr:
    return user_id.str.contains(NOBODY) if settings.no_user is None else user_id.is_in(settings.no_user)


def _from_lists(table: Table) -> Table:
    """Clicks and skips from a row's clicked and shown ids. A list of times belongs to the clicked ones."""

    def items(cell: str) -> list[str]:
        return cell.split(ITEM)[1:] if cell.startswith(ITEM) else re.findall(r"""[^\s,;|\[\]{}'"]+""", cell)

    lists = []
    for row, *cells, time in table.having("shown", "time").rows.select("row", *LISTS, "time").iter_rows():
        clicked, shown = map(items, cells)
        ids = [*dict.fromkeys(shown + clicked)] if shown else clicked or [""]
        times = items(time) if time.startswith(ITEM) else [time] * len(ids)
        if len(times) != len(ids) or (shown and time.startswith(ITEM)):
            raise table.fault(row, "time is a list, so it needs one clicked id each, and none shown.")
        lists.append((ids, ["skip" if shown and each not in clicked else "click" for each in ids], times))
    schema = dict.fromkeys(["doc_id", "action", "time"], pl.List(pl.String))
    events = pl.DataFrame(lists, schema, orient="row")
    rows = table.rows.drop(*LISTS, "time", strict=False).hstack(events).explode(events.columns)
    rows = rows.with_columns(pl.col("doc_id").str.strip_chars().str.normalize("NFC"))
    return table.with_rows(rows if "time" in table.rows else rows.drop("time"))


def _mention_unread(table: Table, name: str, consequence: str) -> None:
    """An optional column under another name would otherwise be lost in silence."""
    if name not in table.rows.columns and table.unread:
        message = "%s has no %s column, so %s. If it is one of %s, map it with `columns` %s."
        logger.warning(message, table.pieces[0].path, name, consequence, table.unread[:20], IN_PARAMS)


def _on_documents(events: Table, doc_ids: pl.Series) -> Table:
    """Ids are compared as text. The usual cause of trouble, such as 007 saved as 7, shows in one example."""
    events = events.with_columns(doc_id=one_spelling(events.rows["doc_id"], doc_ids))
    unknown = events.rows.filter(~pl.col("doc_id").is_in(doc_ids.implode()))
    for row, doc_id in unknown.head(1).select("row", "doc_id").iter_rows():
        fault = f"no document has the id {doc_id!r}. Their ids look like {doc_ids[0]!r}."
        if unknown.height == events.rows.height:
            raise events.fault(row, f"{fault} No event matches one, so write the ids alike in both tables.")
        logger.warning("%s: %s", events.place(row), fault)
    return events


def _mention_like_users(user_ids: pl.Series) -> None:
    """Tools change an id's case, drop its leading zeros and group its digits. Yet such ids may differ."""
    users = user_ids.unique(maintain_order=True)
    bare = users.str.to_lowercase().str.replace_all(r"^['0]+|[,.'\s](\d{3})", "$1")
    for first in bare.filter(bare.is_duplicated()).head(1):
        twins = users.filter(bare == first).to_list()
        logger.warning(
            "The user ids %s differ only in case or format, and count as different readers.", twins
        )


def _with_texts(table: Table, *names: str) -> Table:
    """The table with each of these columns, as plain text."""
    rows = table.having(*names).rows
    for name in names:
        text = pl.col(name)
        marked = rows.filter(text.str.contains(MARKUP))
        cause = (
            f"{name} has more than {limits.HTML_TAGS:,} HTML tags, which is the limit. Give its text alone."
        )
        table.with_rows(marked).refuse(text.str.count_matches("<[a-zA-Z]") > limits.HTML_TAGS, pl.lit(cause))
        plain = {}
        for row, page in marked.filter(text.is_first_distinct()).select("row", name).iter_rows():
            try:
                plain[page] = plain_text(page)
            except TangledMarkup as error:
                raise table.fault(row, f"{name} {error}") from error
        if name == "body":  # A saved page has a title of its own.
            titles = {page: page_title(page) for page in marked.filter(title="")[name].unique()}
            own = text.replace_strict(titles, default="", return_dtype=pl.String)
            rows = rows.with_columns(title=pl.when(title="").then(own).otherwise("title"))
        text = text.replace(plain).str.replace_all("\r\n?", "\n").str.replace_many({"\0": "", "\xa0": " "})
        rows = rows.with_columns(text.str.normalize("NFC").str.strip_chars())
    return table.with_rows(rows)


def _documents(table: Table, *, are_ids_keys: bool = True) -> pl.DataFrame:
    table = _with_texts(table, "title", "body", "category")
    if are_ids_keys:
        table.filter(pl.col("body") != "").refuse_conflicts("doc_id", "body")
    return table.rows.select("doc_id", "title", "body", "category")


def with_actions(table: Table, settings: LogSettings, *, clicks: bool) -> Table:
    """Our word for each row's action. `clicks` vouches for a table that has no action column."""
    rows = table.rows
    if "action" not in rows.columns:
        suspects = [each for each in table.unread if not clicks or _OUTCOME.fullmatch(fold(each))]
        if rows.height and suspects:
            otherwise = "remove that column" if clicks else "name the table `clicks`"
            fix = f"Map it with `columns` and `actions` {IN_PARAMS}, or {otherwise} if every row is a click."
            fault = f"there is no action, and it may be one of {suspects[:20]}. {fix}"
            raise table.fault(rows["row"][0], fault)
        _mention_unread(table, "action", "every row counts as a click")
        written = pl.col("summary") != "" if "summary" in rows.columns else pl.lit(False)
        return table.with_columns(
            action=pl.when(written).then(pl.lit("summarize")).otherwise(pl.lit("click"))
        )

    words = rows["action"].unique(maintain_order=True).to_list()
    actions = {word: known_action(word, settings) for word in words}
    if unknown := [word for word in words if not actions[word]]:
        others = f" So are {[word[:60] for word in unknown[1:20]]}." if unknown[1:] else ""
        raise table.fault(
            rows.filter(action=unknown[0])["row"][0],
            f"action is {unknown[0][:60]!r}, which is unknown.{others} Map each to click, skip, summarize or "
            f"drop {IN_PARAMS}, as in `actions: {{{unknown[0][:60]!r}: {likely_action(unknown[0])}}}`.",
        )
    return table.with_columns(pl.col("action").replace(actions))


def known_action(word: str, settings: LogSettings) -> str | None:
    known = {fold(each): action for action, words in _ACTION_WORDS.items() for each in words}
    return (known | {fold(each): action for each, action in settings.actions.items()}).get(fold(word))


def likely_action(word: str) -> str:
    """Only ever a suggestion. Whatever says that an article was merely shown is never a click."""
    if re.search("impress|show|display|expos|seen|served|skip|dismiss|^(no|n|0|-1|false)$", fold(word)):
        return "skip"
    verbs = "view|click|open|read|tap|share|like|save|bookmark|comment"
    opened = f"(article|page|post|story|content|item)?({verbs})(s|e?d)?(article)?|y|yes|1|true"
    return "click" if re.fullmatch(opened, fold(word)) else "drop"


def _events(table: Table, settings: LogSettings) -> pl.DataFrame:
    if table.rows.height > limits.HISTORY_EVENTS:
        fault = (
            f"has more than {limits.HISTORY_EVENTS:,} events, which is the limit. "
            "Remove the oldest, or all of them if a robot made them."
        )
        too_many = pl.int_range(pl.len()).over("user_id") >= limits.HISTORY_EVENTS
        table.refuse(too_many, pl.format("the reader '{}' {}", "user_id", pl.lit(fault)))
    times = parse_times(table, settings) if "time" in table.rows.columns else pl.lit(None, pl.Datetime("us"))
    rows = _with_texts(table, "summary").rows.with_columns(time=times)
    if 0 < (untimed := rows["time"].null_count()) < rows.height:
        place = table.place(rows.filter(pl.col("time").is_null())["row"][0])
        logger.warning("%s: time is blank. Such rows (%d here) go last in their histories.", place, untimed)
    return rows.with_columns(summary=pl.when(action="summarize").then("summary")).select(_EVENT)
