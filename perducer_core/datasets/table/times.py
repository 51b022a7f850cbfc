"""A column of times, however they are spelled, as UTC.

A log has many rows and few days, so clocks are parsed by polars and each distinct day once by Python.
"""

import re
from contextlib import suppress
from datetime import date, datetime

import polars as pl

from perducer_core.core.settings import IN_PARAMS, LogSettings
from perducer_core.datasets.table.cells import Table

_TIME = pl.col("time")
_ABSENT = ["", "NULL", "NONE", "NA", "N/A", "NAN", "NAT", r"\N"]
_NUMBER = r"^[0-9]{1,19}(\.[0-9]+)?$"
_COMPACT = r"^((?:19|20)\d\d)(0\d|1[0-2])([0-3]\d)(?:T?([0-2]\d)([0-5]\d)([0-5]\d)(Z)?)?$"
_STAMP = (
    r"^(?<day>[^:]*?)(?:(?:T|[ ,]+(?:AT )?|:)(?<hour>[0-9]{1,2}):(?<minute>[0-5][0-9])"
    r"(?::(?<second>[0-5][0-9])(?:[.,](?<fraction>[0-9]+))?)? ?(?<half>[AP]M)? ?(?<zone>Z|UTC|GMT)?"
    r" ?(?:(?<sign>[+-])(?<hours>[01]?[0-9])(?::?(?<minutes>[0-5][0-9]))?(?: UTC| ?\(.*\))?)?)?$"
)
_ISO = {"%Y-%m-%dT%H:%M:%S%.f%#z": True, "%Y-%m-%dT%H:%M:%S%.f": False}  # and whether each has a zone

_WEEKDAY_OR_ORDINAL = re.compile(r"^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*|(?<=\d)(ST|ND|RD|TH)")
_PLAIN_DAYS = ["%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y %b %d", "%d %b %y"]
_ORDERED_DAYS = {
    "day_first": ["%d %m %Y", "%d %m %y"],
    "month_first": ["%m %d %Y", "%m %d %y"],
    "year_first": ["%y %m %d"],
}

_SERIAL_DAYS = (20_000, 80_000)  # a spreadsheet's day numbers for 1954 to 2119
_SERIAL_OF_1970 = 25_569
_FIRST_EPOCH = 1e8  # 1973; smaller numbers only count events


def parse_times(table: Table, settings: LogSettings) -> pl.Series:
    """The table's `time` column as naive UTC, null where it is blank."""
    rows = table.rows.select("row", "time")
    parsed = []
    for format, zoned in _ISO.items():  # Most logs need nothing else, and this is many times faster.
        iso = pl.when(_TIME.str.contains(r"^\d{4}-")).then(_TIME.str.replace(" ", "T", literal=True))
        moment = iso.str.to_datetime(format, time_unit="us", strict=False, cache=False)
        rows = rows.with_columns(moment=moment.dt.replace_time_zone(None), zoned=zoned)
        parsed.append(rows.filter(pl.col("moment").is_not_null()))
        rows = rows.filter(pl.col("moment").is_null())

    rows = rows.select("row", "time", text=_standard(_TIME)).filter(~pl.col("text").is_in(_ABSENT))
    is_number = pl.col("text").str.contains(_NUMBER)
    numbers, stamps = table.with_rows(rows.filter(is_number)), table.with_rows(rows.filter(~is_number))
    alone = stamps.rows.is_empty() and all(each.is_empty() for each in parsed)
    parsed += [_numbers(numbers, alone=alone), _stamps(stamps, settings)]
    moments = pl.concat(each.select("row", "time", "moment", "zoned") for each in parsed)
    moments = _in_utc(table.with_rows(moments.sort("row")), settings.time_zone)
    return table.rows.select("row").join(moments, on="row", how="left", maintain_order="left")["moment"]


def _standard(text: pl.Expr) -> pl.Expr:
    text = text.str.normalize("NFKC").str.to_uppercase()
    # A spreadsheet's or a database's 20240131 would pass for a number of seconds.
    return text.str.replace(_COMPACT, "${1}-${2}-${3} ${4}:${5}:${6}${7}").str.strip_suffix(" ::")


def _numbers(table: Table, *, alone: bool) -> pl.DataFrame:
    """Seconds since 1970, or their thousandths down to nanoseconds, or a spreadsheet's day numbers."""
    number = pl.col("text").cast(pl.Float64)
    serial = table.rows.select(number.is_between(*_SERIAL_DAYS).all()).item()
    if serial:
        micros = ((number - _SERIAL_OF_1970) * 86_400_000).round() * 1000
    else:
        if not alone:
            table.refuse(number < _FIRST_EPOCH, _unreadable())
        micros = pl.when(number < 1e11).then(number * 1e6).when(number < 1e14).then(number * 1e3)
        micros = micros.when(number < 1e17).then(number).otherwise(number / 1e3)
    return table.rows.with_columns(
        moment=micros.round().cast(pl.Int64).cast(pl.Datetime("us")), zoned=not serial
    )


def _stamps(table: Table, settings: LogSettings) -> pl.DataFrame:
    table = table.with_rows(table.rows.with_columns(pl.col("text").str.extract_groups(_STAMP)).unnest("text"))
    hour, minute, second, hours, minutes = (
        pl.col(name).cast(pl.Int64).fill_null(0) for name in ("hour", "minute", "second", "hours", "minutes")
    )
    half = pl.col("half")
    table.refuse(pl.col("day").is_null() | (hour > 23) | (half.is_not_null() & (hour > 12)), _unreadable())

    days = _days(table, settings.date_order)
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "PM"))
    offset = pl.when(sign="-").then(-1).otherwise(1) * (60 * hours + minutes)
    micros = pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64).fill_null(0)
    clock = pl.duration(hours=hour, minutes=minute - offset, seconds=second, microseconds=micros)
    midnight = pl.col("day").replace_strict(days, return_dtype=pl.Date).cast(pl.Datetime("us"))
    zoned = pl.col("zone").is_not_null() | pl.col("sign").is_not_null()
    return table.rows.with_columns(moment=midnight + clock, zoned=zoned)


def _days(table: Table, date_order: str) -> dict[str, date | None]:
    """Each distinct day, read in the one order that suits them all."""
    firsts = dict(
        table.rows.unique("day", keep="first", maintain_order=True).select("day", "row").iter_rows()
    )
    orders = list(_ORDERED_DAYS) if date_order == "auto" else [date_order]
    readings: dict[str, dict[str, date | None]] = {order: {} for order in orders}
    settled = ""
    for text, row in firsts.items():
        # Nobody writes the month first with points between.
        dotted = date_order == "auto" and re.fullmatch(r"\d\d?\. ?\d\d?\. ?\d+", text)
        days = {order: _day(text, "day_first" if dotted else order) for order in orders}
        suited = [order for order in readings if days[order]]
        if not suited:
            if date_order != "auto":
                settled = f" as {date_order}"
            elif not any(days.values()):
                settled = ""
            table.refuse(pl.col("row") == row, _unreadable(settled))
        if len(suited) < len(readings):
            settled = f" in the order of {text!r} in {table.place(row)}"
        readings = {order: readings[order] for order in suited}
        for order in suited:
            readings[order][text] = days[order]

    for text, row in firsts.items():
        if len(meanings := {reading[text] for reading in readings.values()}) > 1:
            either = " or ".join(sorted(f"{day:%d %B %Y}" for day in meanings))
            fix = f"Write dates like 2024-01-31, or set `date_order` to {' or '.join(readings)} {IN_PARAMS}."
            raise table.fault(row, f"the date {text!r} could be {either}, and no other row settles it. {fix}")
    return next(iter(readings.values()))


def _day(text: str, order: str) -> date | None:
    words = re.findall(r"[^\W_]+", _WEEKDAY_OR_ORDINAL.sub("", text).replace("SEPT ", "SEP "))
    if order == "year_first" and len(words[0] if words else "") == 1:
        return None
    for format in _PLAIN_DAYS + _ORDERED_DAYS[order]:
        with suppress(ValueError):
            return datetime.strptime(" ".join(words), format).date()
    return None


def _unreadable(how: str = "") -> pl.Expr:
    fix = "Write it like 2024-01-31 14:05:00, with any zone like +01:00, or as seconds since 1970."
    return pl.format("time is '{}', which cannot be read{}. {}", _TIME.str.head(60), pl.lit(how), pl.lit(fix))


def _in_utc(table: Table, time_zone: str | None) -> pl.DataFrame:
    zoned, moment = pl.col("zoned"), pl.col("moment")
    if time_zone is None:
        fix = f"Set `time_zone`, such as UTC or Europe/Oslo, {IN_PARAMS}."
        cause = pl.format("time is '{}', which has no zone, and other rows have one. {}", _TIME, pl.lit(fix))
        table.refuse(~zoned & zoned.any(), cause)
        return table.rows
    local = moment.dt.replace_time_zone(time_zone, ambiguous="earliest", non_existent="null")
    utc = pl.when(zoned).then(moment).otherwise(local.dt.convert_time_zone("UTC").dt.replace_time_zone(None))
    table = table.with_rows(table.rows.with_columns(moment=utc))
    cause = pl.format(
        "time is '{}', which the clocks in {} skipped. Check `time_zone`.", _TIME, pl.lit(time_zone)
    )
    table.refuse(moment.is_null(), cause)
    return table.rows
