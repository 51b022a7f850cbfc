"""One rule for ids and times, which a log's reader and the feed service both follow."""

import re
import unicodedata
from datetime import UTC, datetime

from perducer_core.core.settings import LogSettings

# Python and polars both read these patterns.
ROUNDED = r"^[0-9]([.,][0-9]+)?E\+[0-9][0-9]$"
WAS_ROUNDED = "a spreadsheet has rounded, so that different ids became one. Export the ids as text"
# What analytics tools, databases and programming languages write for a reader who is not known.
NOBODY = (
    r"^(?:(?i:\(?(?:not set|none|null|undefined|unknown|anonymous|guest|n/a|#n/a|<na>)\)?)"
    r"|\\N|NA|NaN|nan|nil|-1?|0{8}(?:-0{4}){3}-0{12})$"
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


def is_nobody(user_id: str, settings: LogSettings) -> bool:
    return bool(re.match(NOBODY, user_id)) if settings.no_user is None else user_id in settings.no_user


def known_time(seconds: float) -> float | None:
    """Seconds since 1970, or None for a time that stands for "unknown"."""
    return seconds if seconds and seconds >= EARLIEST.replace(tzinfo=UTC).timestamp() else None
