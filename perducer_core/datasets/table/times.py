"""A column of times, however they are spelled, as UTC.

polars reads ISO 8601 and numbers. For the rest, a log has many rows and far fewer distinct days and clocks,
so dateutil reads each of those once.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache

import polars as pl
from dateutil import parser

from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import IN_PARAMS, LogSettings
from perducer_core.datasets.ids import EARLIEST, EPOCH
from perducer_core.datasets.table.cells import Table

_ABSENT = ["", "NULL", "NONE", "NA", "N/A", "NAN", "NAT", r"\N"]
_STAMP = r"^(?<day>[^:]*?)(?:(?:T|[ ,]+(?:AT )?|:)(?<clock>\d\d?:\d\d.*))?$"
# dateutil swaps a day and a month that do not fit, without a word, so it reads only days with a month's name.
_ORDERS = {"day_first": "%d %m %y", "month_first": "%m %d %y", "year_first": "%y %m %d"}

_MONTH, _DAY, _HOUR = "(0[1-9]|1[0-2])", "(0[1-9]|[12][0-9]|3[01])", "([01][0-9]|2[0-3])"
_DATE = rf"^((?:19|20)\d\d){_MONTH}{_DAY}"
_COMPACT = rf"{_DATE}(?:[T _-]?{_HOUR}([0-5]\d)(?:([0-5]\d)(?:[.,]?(\d{{3}}|\d{{6}}))?)? ?(Z|[+-].*)?)?$"
_DOUBTFUL = rf"^(\d\d{_MONTH}{_DAY}|\d?\d({_MONTH}|{_DAY})(19|20|\B)\d\d)({_HOUR}([0-5]\d){{1,2}})?$"
_RECENT = r"^(1\d{9}(\d{3})*|\d{1,5})$"  # 2001 to 2033 in seconds or their thousandths, or a small counter
_COUNTED = 1e8  # A smaller number only counts events.
_FIX = "Write it like 2024-01-31 14:05:00, with any zone like +01:00, or as seconds since 1970."


class UnsettledTimes(PerDucerError):
    """Times that a setting would settle. `guess` is a likely value for it."""

    def __init__(self, error: PerDucerError, **guess: str) -> None:
        super().__init__(str(error))
        self.guess = guess


def parse_times(table: Table, settings: LogSettings) -> pl.Series:
    """The table's `time` column as naive UTC, null where it is blank or stands for "unknown"."""
    time, text, moment = pl.col("time"), pl.col("text"), pl.col("moment")
    iso = pl.when(time.str.contains(r"^\d{4}-")).then(time.str.replace(" UTC", "Z").str.replace(" ", "T"))
    aware, naive = (
        iso.str.to_datetime(f"%Y-%m-%dT%H:%M:%S%.f{zone}", time_unit="us", strict=False, cache=False)
        for zone in ("%#z", "")
    )
    rows = table.rows.select("row", "time", moment=aware.dt.replace_time_zone(None)).with_row_index()
    rows = rows.with_columns(moment.fill_null(naive), zoned=moment.is_not_null())
    rest = rows.filter(moment.is_null()).with_columns(text=_standard(time)).filter(~text.is_in(_ABSENT))
    numbers = rest.filter(is_number := text.str.contains(r"^[0-9]{1,19}(\.[0-9]+)?$"))
    alone = numbers.height == rest.height + rows["moment"].count()
    rows = rows.update(_numbers(table.with_rows(numbers), alone=alone), on="index")
    if (stamps := rest.filter(~is_number)).height:
        rows = rows.update(_stamps(table.with_rows(stamps), settings.date_order), on="index")
    is_counter = pl.lit(alone) & (moment.max() < EPOCH + timedelta(seconds=_COUNTED))  # It may start at 0.
    rows = rows.with_columns(pl.when((moment >= EARLIEST) & ((moment != EPOCH) | is_counter)).then(moment))
    return _in_utc(table.with_rows(rows), settings.time_zone)


def _standard(text: pl.Expr) -> pl.Expr:
    """A time without separators, such as 202401311405, would pass for a count since 1970."""
    text = text.str.normalize("NFKC").str.to_uppercase().str.replace(r"^(\d+)\.0+$", "$1")
    by_the_hour = (text.str.contains(f"{_DATE}{_HOUR}$") | text.is_in(_ABSENT)).all()
    text = pl.when(by_the_hour).then(text.str.replace(r"^\d+$", "${0}00")).otherwise(text)
    spelled = text.str.replace(_COMPACT, "$1-$2-$3 $4:$5:$6.$7 $8").str.replace(r" ::\. $|:?\. ", " ")
    return pl.when(text.str.contains(_COMPACT)).then(spelled).otherwise(text)


def _numbers(table: Table, *, alone: bool) -> pl.DataFrame:
    """Seconds since 1970, or their thousandths down to nanoseconds, or a spreadsheet's day numbers."""
    text, number = pl.col("text"), pl.col("text").cast(pl.Float64)
    if table.rows.select(number.is_between(20_000, 80_000).all()).item():  # the days of 1954 to 2119
        micros, zoned = ((number - 25_569) * 86_400_000).round() * 1000, False
    else:
        dated = text.str.contains(_DOUBTFUL).all() & ~text.str.contains(_RECENT).all()
        table.refuse(dated & text.is_not_null(), _unreadable(", as it may be a date in several orders"))
        table.refuse((number < _COUNTED) & (not alone), _unreadable())
        micros = pl.when(number < 1e11).then(number * 1e6).when(number < 1e14).then(number * 1e3)
        micros, zoned = micros.when(number < 1e17).then(number).otherwise(number / 1e3), True
    return table.rows.with_columns(moment=micros.round().cast(pl.Int64).cast(pl.Datetime("us")), zoned=zoned)


def _stamps(table: Table, date_order: str) -> pl.DataFrame:
    rows = table.rows.with_columns(pl.col("text").str.extract_groups(_STAMP)).unnest("text")
    clocks = list(map(_clock, rows["clock"].fill_null("0:00")))
    rows = rows.with_columns(elapsed=pl.Series([each and each[0] for each in clocks], dtype=pl.Duration))
    table = table.with_rows(rows.with_columns(zoned=pl.Series([bool(each and each[1]) for each in clocks])))
    table.refuse(pl.col("day").is_null() | pl.col("elapsed").is_null(), _unreadable())
    return table.rows.with_columns(
        moment=pl.col("day").replace_strict(_days(table, date_order)) + pl.col("elapsed")
    )


@lru_cache(2**17)
def _clock(text: str) -> tuple[timedelta, bool] | None:
    """The time since midnight, in UTC if it has a zone, and whether it has one."""
    # dateutil takes GMT+1 to lie west of Greenwich, and would guess at a zone's name.
    text = re.sub(r"(?:GMT|UTC) ?(?=[+-])| ?\(.*\)|(?<=[+-]\d{4}) UTC", "", text)
    with suppress(ValueError, OverflowError):
        if re.fullmatch(r"[\d:.,]+ ?([AP]M)? ?(Z|UTC|GMT|[+-][\d:]+)?", text):
            moment = parser.parse(text, default=(day := datetime(2000, 1, 1)))
            return moment - day.replace(tzinfo=moment.tzinfo and UTC), bool(moment.tzinfo)
    return None


def _days(table: Table, date_order: str) -> dict[str, datetime]:
    """Each distinct day, read in the one order that suits them all."""
    firsts = dict(table.rows.filter(pl.col("day").is_first_distinct()).select("day", "row").iter_rows())
    orders, settled = (list(_ORDERS), "") if date_order == "auto" else ([date_order], f" as {date_order}")
    readings: dict[str, dict[str, datetime]] = {order: {} for order in orders}
    for text, row in firsts.items():
        # Nobody writes the month first with points between.
        dotted = date_order == "auto" and re.fullmatch(r"\d\d?\. ?\d\d?\. ?\d+", text)
        days = {order: day for order in orders if (day := _day(text, "day_first" if dotted else order))}
        if not readings.keys() & days:
            table.refuse(pl.col("row") == row, _unreadable(settled if days or not orders[1:] else ""))
        if readings.keys() - days:
            settled = f" in the order of {text!r} in {table.place(row)}"
        readings = {order: own | {text: days[order]} for order, own in readings.items() if order in days}
    for text, row in firsts.items():
        if len(meanings := {reading[text] for reading in readings.values()}) > 1:
            either = " or ".join(sorted(f"{day:%d %B %Y}" for day in meanings))
            fix = f"Write dates like 2024-01-31, or set `date_order` to {' or '.join(readings)} {IN_PARAMS}."
            fault = f"the date {text!r} could be {either}, and no other row settles it. {fix}"
            spans = {order: max(own.values()) - min(own.values()) for order, own in readings.items()}
            raise UnsettledTimes(table.fault(row, fault), date_order=min(spans, key=spans.__getitem__))
    return next(iter(readings.values()))


def _day(text: str, order: str) -> datetime | None:
    numbers = " ".join(re.findall(r"\d+", text))
    for format in ("%Y %m %d", _ORDERS[order], _ORDERS[order].replace("y", "Y")):
        with suppress(ValueError, OverflowError):
            if not re.search("[A-Z]", text):
                return datetime.strptime(numbers, format)
            # A day that lacks a part takes it from the default, and so comes out in two ways.
            (day,) = {parser.parse(text, default=datetime(2000 + n, n, n), ignoretz=True) for n in (1, 3)}
            return day
    return None


def _unreadable(how: str = "") -> pl.Expr:
    return "time is '" + pl.col("time").str.head(60) + f"', which cannot be read{how}. {_FIX}"


def _in_utc(table: Table, zone: str | None) -> pl.Series:
    zoned, moment = pl.col("zoned"), pl.col("moment")
    local = ~zoned & moment.is_not_null()
    if zone is None:
        fix = f"Set `time_zone`, such as UTC or Europe/Oslo, {IN_PARAMS}."
        for row, text in (
            table.rows.filter(local & (zoned & moment.is_not_null()).any())
            .head(1)
            .select("row", "time")
            .iter_rows()
        ):
            fault = f"time is {text!r}, which has no zone, and other rows have one. {fix}"
            raise UnsettledTimes(table.fault(row, fault), time_zone="UTC")
        return table.rows["moment"]
    there = moment.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
    skipped = f"', which the clocks in {zone} skipped. Check `time_zone`."
    table.refuse(local & there.is_null(), "time is '" + pl.col("time") + skipped)
    utc = there.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    return table.rows.select(pl.when(zoned).then(moment).otherwise(utc)).to_series()
