"""The rules for ids and times. The feed service takes none that a log's reader would refuse."""

import logging
import re
import unicodedata
from datetime import UTC, datetime

import polars as pl

from perducer_core.core.settings import LogSettings

logger = logging.getLogger(__name__)

# Python and polars both read these patterns.
ROUNDED = r"^[0-9]([.,][0-9]+)?E\+[0-9][0-9]$"
WAS_ROUNDED = "a spreadsheet has rounded, so that different ids became one. Export the ids as text"
# pandas writes 7 as 7.0 in a column that has a gap, and a spreadsheet may show it as 7.00 or 7,00.
# But 7,000 may be 7000.
_DECIMAL = r"^(-?[0-9]+)[.,]00?$"
# What analytics tools, databases and programming languages write for a reader who is not known.
NOBODY = (
    r"^(?:(?i:\(?(?:not set|none|null|undefined|unknown|anonymous|guest|n/a|#n/a|<na>)\)?)"
    r"|\\N|NA|NaN|nan|nil|-|-1(?:\.0)?|0{8}(?:-0{4}){3}-0{12})$"
)
# For a time that is not known, programs write the year 1, a spreadsheet's day 0 or 1, or the start of 1970.
EARLIEST, EPOCH = datetime(1900, 1, 3), datetime(1970, 1, 1)


def id_fault(id: str) -> str | None:
    """Why a log would not give this id back as it is. Its reader strips and composes each one."""
    if not id or id != id.strip():
        return "is blank, or has white space at an end. Strip it"
    if not unicodedata.is_normalized("NFC", id):
        return "has an accent apart from its letter. Normalize it to NFC"
    return f"is a number that {WAS_ROUNDED}" if re.match(ROUNDED, id) else None


def one_spelling(ids: pl.Series, known: pl.Series | None = None) -> pl.Series:
    """Each id that is not `known` takes the spelling of a known one that is the same whole number.

    By default, the known ids are those without decimals. An id that has one spelling is never changed.
    """
    distinct = ids.unique(maintain_order=True)
    known = distinct.filter(~distinct.str.contains(_DECIMAL)) if known is None else known
    others = distinct.filter(~distinct.is_in(known.implode()))
    spellings = dict(zip(known.str.replace(_DECIMAL, "$1"), known, strict=True))
    numbers = zip(others, others.str.replace(_DECIMAL, "$1"), strict=True)
    changes = {id: spellings[number] for id, number in numbers if number in spellings}
    if changes:
        logger.warning(
            "The %s %r is read as %r, and so are any others like it.", ids.name, *min(changes.items())
        )
    return ids.replace(changes)


def without_decimals(id: str) -> str:
    return re.sub(_DECIMAL, r"\1", id)


def is_nobody(user_id: str, settings: LogSettings) -> bool:
    return bool(re.match(NOBODY, user_id)) if settings.no_user is None else user_id in settings.no_user


def known_time(seconds: float) -> float | None:
    """Seconds since 1970, or None for a time that stands for "unknown"."""
    return seconds if seconds and seconds >= EARLIEST.replace(tzinfo=UTC).timestamp() else None
