"""All that is wrong with a user's own tables, and a guess at the `datasets` entry that would mend it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import LogSettings
from perducer_core.datasets import logs
from perducer_core.datasets.corpus import PAIR
from perducer_core.datasets.load import own_tables
from perducer_core.datasets.table.cells import Table, is_table, read_cells
from perducer_core.datasets.table.headings import Columns, fold
from perducer_core.datasets.table.streams import visible_files
from perducer_core.datasets.table.times import UnsettledTimes, parse_times

# Headings that other systems use, best first. A run never takes one until it is mapped.
_USUAL = {
    "doc_id": "article_id post_id story_id content_id item_id news_id document_id page_id article post item "
    "id url link slug permalink page_location page_url page_path properties.article_id properties.post_id "
    "properties.id properties.url event_params.article_id event_params.page_location",
    "body": "text content content.rendered html plaintext article_text article_body body_text body_html "
    "full_text post_content story_text story_body post_text post_body story abstract description",
    "title": "headline title.rendered post_title article_title heading name",
    "user_id": "user uid reader_id reader visitor_id visitor member_id subscriber_id customer_id client_id "
    "user_pseudo_id anonymous_id device_id",
    "action": "event event_name event_type interaction interaction_type action_type activity clicked "
    "is_click click label outcome type kind",
    "time": "timestamp event_timestamp event_time ts datetime date_time created_at occurred_at clicked_at "
    "impression_time impression_time_fixed date",
    "clicked": "article_ids_clicked clicked_ids clicked_articles article_id_fixed",
    "shown": "article_ids_inview shown_ids shown_articles shown impressions",
}
_ROLES = {
    "documents": (["doc_id", "body"], ["title"]),
    "events": (PAIR, ["action", "time", "clicked", "shown"]),
}
_MOST_ACTIONS = 30
_PLACEHOLDER = "YOUR HEADING"


class Diagnosis(NamedTuple):
    faults: list[str]
    entry: dict[str, Any]  # the settings that are there, with the guesses
    guessed: list[str]  # its keys that differ from the present ones


def diagnose(folder: Path, settings: LogSettings) -> Diagnosis:
    """Each guess is assumed for the later steps, so that one fault does not hide the next."""
    faults: list[str] = []
    guesses: dict[str, Any] = {}

    @contextmanager
    def noting() -> Iterator[None]:
        try:
            yield
        except PerDucerError as error:
            faults.append(str(error))

    def trial() -> LogSettings:
        return settings.model_copy(update=guesses)

    sources, found = _sources(folder, settings, faults), {}
    for role, paths in sources.items():
        with noting():
            found[role] = _survey(paths, settings)
    guesses["columns"] = settings.model_dump()["columns"] | _guess_columns(found, settings)
    for role, table in found.items():
        if absent := [name for name in _needed(role, table, settings) if not _mapped(table, name, settings)]:
            headings = [*{x: 0 for piece in table.pieces for x in [*piece.found.values(), *piece.unread]}][
                :20
            ]
            faults.append(
                f"{sources[role][0]}: no column is mapped to {' or '.join(absent)}. It has {headings}."
            )
            unguessed = [name for name in absent if not _mapped(table, name, trial())]
            guesses["columns"] |= {name: _PLACEHOLDER for name in unguessed if name not in guesses["columns"]}

    def is_whole(role: str) -> bool:
        return role in found and all(
            _mapped(found[role], x, trial()) for x in _needed(role, found[role], trial())
        )

    if is_whole("documents"):
        with noting():
            logs.logged_documents(sources["documents"][0], trial(), Counter())
    if is_whole("events"):
        with noting():
            events = logs.event_cells(sources["events"], trial(), required=PAIR)
            with noting():
                logs.with_actions(events, settings, clicks=logs.is_of_clicks(sources["events"][0]))
            words = events.rows.get_column("action", default=pl.Series()).unique(maintain_order=True)
            unknown = [word for word in words if not logs.known_action(word, settings)][:_MOST_ACTIONS]
            guesses["actions"] = settings.actions | {word: logs.likely_action(word) for word in unknown}
            while "time" in events.rows:
                try:
                    parse_times(events, trial())
                    break
                except UnsettledTimes as error:
                    faults.append(str(error))
                    guesses |= error.guess
    guessed = [key for key, value in guesses.items() if value != getattr(settings, key)]
    entry = settings.model_dump(exclude_unset=True) | {key: guesses[key] for key in guessed}
    return Diagnosis(faults, entry, guessed)


def _sources(folder: Path, settings: LogSettings, faults: list[str]) -> dict[str, list[Path]]:
    """The tables by role. One that has neither name is known by its columns, if only one could be it."""
    sources = own_tables(folder)
    others = [path for path in visible_files(folder) if is_table(path) and path.parent == folder]
    for role in [role for role in _ROLES if role not in sources]:
        likely = []
        for path in others[:10]:
            with suppress(PerDucerError):
                table = _survey([path], settings)
                if all(_offered(table, name, settings) for name in _needed(role, table, settings)):
                    likely.append(path)
        if len(likely := [path for path in likely if [path] not in sources.values()]) == 1:
            sources[role] = likely
            suffix = "".join(likely[0].suffixes[-2 if likely[0].suffix == ".gz" else -1 :])
            faults.append(f"{likely[0]}: this looks like the {role} table. Rename it to {role}{suffix}.")
    if len(sources) < len(_ROLES):  # It is no log, or the reader's own message says best what is absent.
        faults.clear()
        return {}
    return sources


def _spellings(name: str, settings: LogSettings, *, usual: bool) -> list[str]:
    own = [] if name in ("clicked", "shown") else [name]  # These count only when they are mapped.
    return [*map(fold, [*_given(name, settings), *own, *(_USUAL[name].split() if usual else [])])]


def _given(name: str, settings: LogSettings) -> list[str]:
    return _listed(settings.model_dump()["columns"].get(name, []))


def _listed(headings: str | list[str]) -> list[str]:
    return [headings] if isinstance(headings, str) else headings


def _survey(paths: list[Path], settings: LogSettings) -> Table:
    """Every column that could be one of ours, under its folded heading."""
    words = list({word: 0 for name in _USUAL for word in _spellings(name, settings, usual=True)})
    return read_cells(paths, Columns([], words, lists=words, encoding=settings.encoding))


def _offered(table: Table, name: str, settings: LogSettings, *, usual: bool = True) -> list[str]:
    return [word for word in dict.fromkeys(_spellings(name, settings, usual=usual)) if word in table.rows]


def _mapped(table: Table, name: str, settings: LogSettings) -> bool:
    return bool(_offered(table, name, settings, usual=False))


def _needed(role: str, table: Table, settings: LogSettings) -> list[str]:
    has_lists = role == "events" and _offered(table, "clicked", settings)
    return ["user_id", "clicked"] if has_lists else _ROLES[role][0]


def _guess_columns(found: dict[str, Table], settings: LogSettings) -> dict[str, Any]:
    chosen: dict[str, list[tuple[Table, str]]] = {}
    for role, table in sorted(found.items(), reverse=True):  # An event's own `id` must not be taken first.
        needed = _needed(role, table, settings)
        optional = {"shown", "time"} if "clicked" in needed else {*_ROLES[role][1]} - {"clicked", "shown"}
        for name in (*needed, *sorted(optional)):
            words = _offered(table, name, settings)
            has_spares = name == "user_id" and words[1:] and not _given(name, settings)
            if not _mapped(table, name, settings) or (
                has_spares and (table.rows[words[0]].fill_null("") == "").any()
            ):
                chosen.setdefault(name, []).extend((table, word) for word in _best(name, words, table, found))
    guesses: dict[str, Any] = {}
    for name, pairs in chosen.items():
        new = [piece.found[word] for table, word in pairs for piece in table.pieces if word in piece.found]
        if new:
            headings = list(dict.fromkeys([*_given(name, settings), *new]))
            guesses[name] = headings if headings[1:] else headings[0]
    if "doc_id" in guesses and any("docid" in table.rows for table in found.values()):
        guesses["doc_id"] = ["doc_id", *_listed(guesses["doc_id"])]
    return guesses


def _best(name: str, words: list[str], table: Table, found: dict[str, Table]) -> list[str]:
    """Of several ids, the one that the other table shares most. Parts that differ need a heading each."""
    if name == "user_id":
        return words  # Each row takes the first that names somebody.
    if name == "doc_id" and words and len(found) == len(_ROLES):
        (other,) = (each for each in found.values() if each is not table)
        pairs = product(words, _offered(other, name, LogSettings()) or [""])

        def shared(pair: tuple[str, str]) -> int:
            return len({*table.rows[pair[0]].unique()} & {*other.rows[pair[1]].unique()}) if pair[1] else 0

        return [max(pairs, key=shared)[0]]
    firsts = (next((word for word in words if word in piece.found), None) for piece in table.pieces)
    return list(dict.fromkeys(filter(None, firsts)))
