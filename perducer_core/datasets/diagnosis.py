"""All that is wrong with a user's own tables, and a guess at the `datasets` entry that would mend it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import LogSettings
from perducer_core.datasets import logs
from perducer_core.datasets.corpus import PAIR
from perducer_core.datasets.load import OWN_TABLES, own_tables
from perducer_core.datasets.table.cells import Table, is_table, read_cells
from perducer_core.datasets.table.headings import Columns, fold, listed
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
_MOST_ACTIONS = 30  # a judgement: a column with more words is no action


class Diagnosis(NamedTuple):
    faults: list[str]
    entry: dict[str, Any]  # the settings that are there, with the guesses
    guessed: list[str]  # its keys that differ from the present ones


class _Survey(NamedTuple):
    """What one table offers for the columns of its role."""

    table: Table  # every column that could be one of ours, under its folded heading
    offered: dict[str, list[str]]  # the candidates for each column, best first
    mapped: list[str]  # the columns that a run would find
    absent: list[str]  # those that it would need, and not find

    @property
    def can_be_mapped(self) -> bool:
        return all(self.offered[name] for name in self.absent)


@contextmanager
def noting(faults: list[str]) -> Iterator[None]:
    """Add the block's refusal to `faults`, and go on."""
    try:
        yield
    except PerDucerError as error:
        faults.append(str(error))


def diagnose(folder: Path, settings: LogSettings) -> Diagnosis:
    """Each guess is assumed for the later steps, so that one fault does not hide the next."""
    columns = settings.model_dump()["columns"]
    sources, faults = _sources(folder, settings)
    surveys = {}
    for role, paths in sources.items():
        with noting(faults):
            surveys[role] = _survey(role, paths, settings)
    guesses: dict[str, Any] = {"columns": columns | _guess_columns(surveys, columns)}
    for role, (table, _, _, absent) in surveys.items():
        if absent:
            has = _distinct(each for piece in table.pieces for each in [*piece.found.values(), *piece.unread])
            faults.append(
                f"{sources[role][0]}: no column is mapped to {' or '.join(absent)}. It has {has[:20]}."
            )
        for name in absent:
            guesses["columns"].setdefault(name, "YOUR HEADING")

    trial = settings.model_copy(update=guesses)
    readable = {role: sources[role] for role, survey in surveys.items() if survey.can_be_mapped}
    if "documents" in readable:
        with noting(faults):
            logs.logged_documents(readable["documents"][0], trial, Counter())
    if "events" in readable:
        with noting(faults):
            events = logs.event_cells(readable["events"], trial, required=PAIR)
            with noting(faults):
                logs.with_actions(events, settings, clicks=logs.is_of_clicks(readable["events"][0]))
            words = events.rows.get_column("action", default=pl.Series()).unique(maintain_order=True)
            unknown = [word for word in words if not logs.known_action(word, settings)][:_MOST_ACTIONS]
            guesses["actions"] = settings.actions | {word: logs.likely_action(word) for word in unknown}
            while "time" in events.rows:
                try:
                    parse_times(events, settings.model_copy(update=guesses))
                    break
                except UnsettledTimes as error:
                    faults.append(str(error))
                    guesses |= error.guess
    changed = {key: value for key, value in guesses.items() if value != getattr(settings, key)}
    return Diagnosis(faults, settings.model_dump(exclude_unset=True) | changed, list(changed))


def _sources(folder: Path, settings: LogSettings) -> tuple[dict[str, list[Path]], list[str]]:
    """The tables by role, and the faults in their names. A lone table with a role's columns takes it."""
    sources, faults = own_tables(folder), []
    others = [path for path in visible_files(folder) if is_table(path) and path.parent == folder]
    for role in [role for role in OWN_TABLES if role not in sources]:
        likely = []
        for path in others[:10]:
            with suppress(PerDucerError):
                if [path] not in sources.values() and _survey(role, [path], settings).can_be_mapped:
                    likely.append(path)
        if len(likely) != 1:  # It is no log, or the reader's own message says best what is absent.
            return {}, []
        sources[role] = likely
        suffix = "".join(likely[0].suffixes[-2 if likely[0].suffix == ".gz" else -1 :])
        faults.append(f"{likely[0]}: this looks like the {role} table. Rename it to {role}{suffix}.")
    return sources, faults


def _survey(role: str, paths: list[Path], settings: LogSettings) -> _Survey:
    columns = settings.model_dump()["columns"]
    # A list of ids is read only where it is mapped, even if it has our name.
    read = {name: listed(columns.get(name, [])) + [name] * (name not in logs.LISTS) for name in _USUAL}
    spellings = {name: _distinct(map(fold, read[name] + usual.split())) for name, usual in _USUAL.items()}
    words = _distinct(word for each in spellings.values() for word in each)
    table = read_cells(paths, Columns([], words, lists=words, encoding=settings.encoding))
    if not table.pieces:  # It has no headings to map.
        raise PerDucerError(f"{paths[0]}: it has no {role}. Check that the export finished.")
    offered = {name: [word for word in each if word in table.rows] for name, each in spellings.items()}
    if role == "documents":
        needed, optional = ["doc_id", "body"], ["title"]
    elif offered["clicked"]:
        needed, optional = ["user_id", "clicked"], ["shown", "time"]
    else:
        needed, optional = PAIR, ["action", "time"]
    mapped = [name for name, each in read.items() if any(fold(word) in table.rows for word in each)]
    absent = [name for name in needed if name not in mapped]
    return _Survey(table, {name: offered[name] for name in needed + optional}, mapped, absent)


def _guess_columns(surveys: dict[str, _Survey], columns: dict[str, Any]) -> dict[str, Any]:
    new: dict[str, list[str]] = {}
    for role in sorted(surveys, reverse=True):  # An event's own `id` must not be taken first.
        table, offered, mapped, _ = surveys[role]
        other = next((survey for each, survey in surveys.items() if each != role), None)
        for name, words in offered.items():
            has_spares = name == "user_id" and name not in columns and words[1:]
            if name in mapped and not (has_spares and (table.rows[words[0]].fill_null("") == "").any()):
                continue
            for word in _best(name, words, table, other):
                new.setdefault(name, []).extend(
                    each.found[word] for each in table.pieces if word in each.found
                )
    keeps_doc_id = any("docid" in survey.table.rows for survey in surveys.values())
    guesses = {}
    for name, found in new.items():
        own = [name] if name == "doc_id" and keeps_doc_id else []
        headings = _distinct(own + listed(columns.get(name, [])) + found)
        guesses[name] = headings if headings[1:] else headings[0]
    return guesses


def _best(name: str, words: list[str], table: Table, other: _Survey | None) -> list[str]:
    """Of several ids, the one that the other table shares most. Parts that differ need a heading each."""
    if name == "user_id":
        return words  # Each row takes the first that names somebody.
    if name == "doc_id" and other and (pairs := list(product(words, other.offered.get(name, [])))):
        shared = [table.rows[a].unique().is_in(other.table.rows[b].implode()).sum() for a, b in pairs]
        return [pairs[shared.index(max(shared))][0]]
    return _distinct(next((word for word in words if word in piece.found), "") for piece in table.pieces)


def _distinct(words: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, words)))
