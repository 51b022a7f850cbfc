"""A column of times, however they are spelled, as UTC.

polars reads ISO 8601 and numbers. For the rest, a log has many rows and far fewer distinct days and clocks,
so dateutil reads each of those once.
"""

import re
import warnings
from contextlib import suppress
from datetime import date, datetime, timedelta

import polars as pl
from dateutil import parser

from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import IN_PARAMS, LogSettings
from perducer_core.datasets.table.cells import Table

_TIME = pl.col("time")
_ABSENT = ["", "NULL", "NONE", "NA", "N/A", "NAN", "NAT", r"\N"]
_NUMBER = r"^[0-9]{1,19}(\.[0-9]+)?$"
_ISO = {"%Y-%m-%dT%H:%M:%S%.f%#z": True, "%Y-%m-%dT%H:%M:%S%.f": False}  # and whether each has a zone
_STAMP = r"^(?<day>[^:]*?)(?:(?:T|[ ,]+(?:AT )?|:)(?<clock>\d\d?:\d\d.*))?$"
# dateutil swaps a day and a month that do not fit, without a word, so it reads only days with a month's name.
_ORDERS = {
    "day_first": ["%d %m %Y", "%d %m %y"],
    "month_first": ["%m %d %Y", "%m %d %y"],
    "year_first": ["%y %m %d"],
}

_MONTH, _DAY, _HOUR = "(0[1-9]|1[0-2])", "(0[1-9]|[12][0-9]|3[01])", "([01][0-9]|2[0-3])"
_COMPACT = (
    rf"^((?:19|20)\d\d){_MONTH}{_DAY}"
    rf"(?:[T _-]?{_HOUR}([0-5]\d)(?:([0-5]\d)(?:[.,]?(\d{{3}}|\d{{6}}))?)? ?(Z|[+-].*)?)?$"
)
_COMPACT_HOUR = rf"^(?:19|20)\d\d{_MONTH}{_DAY}{_HOUR}$"
_DOUBTFUL = (
    rf"^(?:\d?\d{_MONTH}{_DAY}|0?\d?\d(?:{_MONTH}|{_DAY})(?:19|20)?\d\d)(?:{_HOUR}(?:[0-5]\d){{1,2}})?$"
)
_RECENT = r"^1\d{9}(\d{3})*$"  # 2001 to 2033, in seconds or their thousandths

_SERIAL_DAYS = (20_000, 80_000)  # a spreadsheet's day numbers for 1954 to 2119
_SERIAL_OF_1970 = 25_569
_FIRST_EPOCH = 1e8  # 1973; smaller numbers only count events


class UnsettledTimes(PerDucerError):
    """Times that a setting would settle. `guess` is a likely value for it."""

    def __init__(self, error: PerDucerError, **guess: str) -> None:
        super().__init__(str(error))
        self.guess = guess


def parse_times(table: Table, settings: LogSettings) -> pl.Series:
    """The table's `time` column as naive UTC, null where it is blank."""
    rows = given = table.rows.select("row", "time").with_row_index()  # A row of lists gives several times.
    parsed = []
    for format, zoned in _ISO.items():  # Most logs need nothing else, and this is many times faster.
        joined = _TIME.str.replace(" UTC", "Z", literal=True).str.replace(" ", "T", literal=True)
        iso = pl.when(_TIME.str.contains(r"^\d{4}-")).then(joined)
        moment = iso.str.to_datetime(format, time_unit="us", strict=False, cache=False)
        rows = rows.with_columns(moment=moment.dt.replace_time_zone(None), zoned=zoned)
        parsed.append(rows.filter(pl.col("moment").is_not_null()))
        rows = rows.filter(pl.col("moment").is_null())

    rows = rows.select("index", "row", "time", text=_standard(_TIME)).filter(~pl.col("text").is_in(_ABSENT))
    is_number = pl.col("text").str.contains(_NUMBER)
    numbers, stamps = table.with_rows(rows.filter(is_number)), table.with_rows(rows.filter(~is_number))
    alone = stamps.rows.is_empty() and all(each.is_empty() for each in parsed)
    parsed.append(_numbers(numbers, alone=alone))
    if stamps.rows.height:
        parsed.append(_stamps(stamps, settings))
    moments = pl.concat(each.select("index", "row", "time", "moment", "zoned") for each in parsed)
    moments = _in_utc(table.with_rows(moments.sort("row")), settings.time_zone)
    return given.join(moments, on="index", how="left", maintain_order="left")["moment"]


def _standard(text: pl.Expr) -> pl.Expr:
    """A time without separators, such as 202401311405, would pass for a count since 1970."""
    text = text.str.normalize("NFKC").str.to_uppercase().str.replace(r"^(\d+)\.0+$", "$1")
    by_the_hour = (text.str.contains(_COMPACT_HOUR) | text.is_in(_ABSENT)).all()
    text = pl.when(by_the_hour).then(text.str.replace(r"^\d+$", "${0}00")).otherwise(text)
    spelled = text.str.replace(_COMPACT, "${1}-${2}-${3} ${4}:${5}:${6}.${7} ${8}")
    return (
        pl.when(text.str.contains(_COMPACT)).then(spelled.str.replace(r" ::\. $|:?\. ", " ")).otherwise(text)
    )


def _numbers(table: Table, *, alone: bool) -> pl.DataFrame:
    """Seconds since 1970, or their thousandths down to nanoseconds, or a spreadsheet's day numbers."""
    number = pl.col("text").cast(pl.Float64)
    serial = table.rows.select(number.is_between(*_SERIAL_DAYS).all()).item()
    if serial:
        micros = ((number - _SERIAL_OF_1970) * 86_400_000).round() * 1000
    else:
        text = pl.col("text")
        dated = text.str.contains(_DOUBTFUL).all() & ~text.str.contains(_RECENT).all()
        table.refuse(
            dated & (text.str.len_chars() > 5), _unreadable(", as it may be a date in any of several orders")
        )
        if not alone:
            table.refuse(number < _FIRST_EPOCH, _unreadable())
        micros = pl.when(number < 1e11).then(number * 1e6).when(number < 1e14).then(number * 1e3)
        micros = micros.when(number < 1e17).then(number).otherwise(number / 1e3)
    return table.rows.with_columns(
        moment=micros.round().cast(pl.Int64).cast(pl.Datetime("us")), zoned=not serial
    )


def _stamps(table: Table, settings: LogSettings) -> pl.DataFrame:
    table = table.with_rows(table.rows.with_columns(pl.col("text").str.extract_groups(_STAMP)).unnest("text"))
    clock = pl.col("clock").fill_null("0:00")
    with warnings.catch_warnings(action="error"):  # It warns of a zone that it does not know.
        clocks = {text: _clock(text) for text in table.rows.select(clock.unique()).to_series()}
    micros, zoned = (
        clock.replace_strict({text: each and each[n] for text, each in clocks.items()}, return_dtype=kind)
        for n, kind in enumerate((pl.Int64(), pl.Boolean()))
    )
    table.refuse(pl.col("day").is_null() | micros.is_null(), _unreadable())
    midnight = pl.col("day").replace_strict(_days(table, settings.date_order), return_dtype=pl.Date)
    return table.rows.with_columns(
        moment=midnight.cast(pl.Datetime("us")) + pl.duration(microseconds=micros), zoned=zoned
    )


def _clock(text: str) -> tuple[int, bool] | None:
    """The microseconds from midnight in UTC, if it has a zone, and whether it has one."""
    # dateutil takes GMT+1 to lie west of Greenwich, and knows the machine's own zone by its name.
    text = re.sub(r"(?:GMT|UTC) ?(?=[+-])| ?\(.*\)|(?<=[+-]\d{4}) UTC", "", text)
    with suppress(ValueError, OverflowError, Warning):
        moment = parser.parse(text, default=(day := datetime(2000, 1, 1)))
        if moment.date() == day.date() and not re.search("[A-Z]", re.sub("[AP]M|UTC|GMT|Z", "", text)):
            elapsed = moment.replace(tzinfo=None) - day - (moment.utcoffset() or timedelta())
            return elapsed // timedelta(microseconds=1), moment.tzinfo is not None
    return None


def _days(table: Table, date_order: str) -> dict[str, date | None]:
    """Each distinct day, read in the one order that suits them all."""
    firsts = dict(
        table.rows.unique("day", keep="first", maintain_order=True).select("day", "row").iter_rows()
    )
    orders = list(_ORDERS) if date_order == "auto" else [date_order]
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

    def span(order: str) -> timedelta:  # A log's days lie close together.
        days = list(filter(None, readings[order].values()))
        return max(days) - min(days)

    for text, row in firsts.items():
        if len(meanings := {reading[text] for reading in readings.values()}) > 1:
            either = " or ".join(sorted(f"{day:%d %B %Y}" for day in meanings))
            fix = f"Write dates like 2024-01-31, or set `date_order` to {' or '.join(readings)} {IN_PARAMS}."
            fault = f"the date {text!r} could be {either}, and no other row settles it. {fix}"
            raise UnsettledTimes(table.fault(row, fault), date_order=min(readings, key=span))
    return next(iter(readings.values()))


def _day(text: str, order: str) -> date | None:
    if re.search("[A-Z]", text):
        with suppress(ValueError, OverflowError):  # A day that lacks a part takes it from the default.
            (day,) = {parser.parse(text, default=datetime(2000 + n, n, n)).date() for n in (1, 3)}
            return day
        return None
    numbers = re.findall(r"\d+", text)
    for format in ("%Y %m %d", *_ORDERS[order]):
        with suppress(ValueError):
            return datetime.strptime(" ".join(numbers), format).date()
    return None


def _unreadable(how: str = "") -> pl.Expr:
    fix = "Write it like 2024-01-31 14:05:00, with any zone like +01:00, or as seconds since 1970."
    return pl.format("time is '{}', which cannot be read{}. {}", _TIME.str.head(60), pl.lit(how), pl.lit(fix))


def _in_utc(table: Table, time_zone: str | None) -> pl.DataFrame:
    zoned, moment = pl.col("zoned"), pl.col("moment")
    if time_zone is None:
        fix = f"Set `time_zone`, such as UTC or Europe/Oslo, {IN_PARAMS}."
        for row, text in table.rows.filter(~zoned & zoned.any()).head(1).select("row", "time").iter_rows():
            fault = f"time is {text!r}, which has no zone, and other rows have one. {fix}"
            raise UnsettledTimes(table.fault(row, fault), time_zone="UTC")
        return table.rows
    local = moment.dt.replace_time_zone(time_zone, ambiguous="earliest", non_existent="null")
    utc = pl.when(zoned).then(moment).otherwise(local.dt.convert_time_zone("UTC").dt.replace_time_zone(None))
    table = table.with_rows(table.rows.with_columns(moment=utc))
    cause = pl.format(
        "time is '{}', which the clocks in {} skipped. Check `time_zone`.", _TIME, pl.lit(time_zone)
    )
    table.refuse(moment.is_null(), cause)
    return table.rows
