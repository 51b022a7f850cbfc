"""A column of times, however they are spelled, as UTC. Whatever is no number is respelled as ISO 8601."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta

import polars as pl

from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import IN_PARAMS, LogSettings
from perducer_core.datasets.ids import EARLIEST, EPOCH
from perducer_core.datasets.table.cells import Table

_ABSENT = r"^(|NULL|NONE|NA|N/A|NAN|NAT|\\N|-1|0000-00-00.*)$"
_STAMP = r"^(?<day>[^:]*?)(?:(?:T|[ ,]+(?:AT )?|:)(?<clock>\d\d?:\d\d.*))?$"
_CLOCKS = ("%T%.f", "%R", "%I:%M:%S%.f%p", "%I:%M%p")
_ORDERS = {"day_first": "%d %m %y", "month_first": "%m %d %y", "year_first": "%y %m %d"}
_NAMED = ("%d %b %Y", "%b %d %Y", "%Y %b %d", "%Y %d %b", "%d %b %y", "%b %d %y", "%y %b %d")
_WITH_MONTH_NAME = [each.replace("b", length) for each in _NAMED for length in "bB"]
# Weekdays, and what else strptime does not expect in "Sept" or "on the 1st of May".
_PADDING = r"\b(MON|TUE|WED|THU|FRI|SAT|SUN|ON|THE|OF)[A-Z]*|(?<=\d)(ST|ND|RD|TH)|(?<=SEP)T\b"

_MONTH, _DAY, _HOUR = "(0[1-9]|1[0-2])", "(0[1-9]|[12][0-9]|3[01])", "([01][0-9]|2[0-3])"
_DATE = rf"^((?:19|20)\d\d){_MONTH}{_DAY}"
_COMPACT = rf"{_DATE}(?:[T _-]?{_HOUR}([0-5]\d)(?:([0-5]\d)(?:[.,]?(\d{{3}}|\d{{6}}))?)? ?(Z|[+-].*)?)?$"
_DOUBTFUL = rf"^(\d\d{_MONTH}{_DAY}|\d?\d({_MONTH}|{_DAY})(19|20|\B)\d\d)({_HOUR}([0-5]\d){{1,2}})?$"
_RECENT = r"^(1\d{9}(\d{3})*|\d{1,5})$"  # 2001 to 2033 in seconds or their thousandths, or a small counter
_COUNTED = 1e8  # A smaller number, which would be a time before 1973, only counts events.
_NEVER = datetime(9999, 1, 1)  # Databases write their last day for "not yet".
_FIX = "Write it like 2024-01-31 14:05:00, with any zone like +01:00, or as seconds since 1970."

_time, _text, _moment, _zoned = map(pl.col, ("time", "text", "moment", "zoned"))


class UnsettledTimes(PerDucerError):
    """Times that a setting would settle. `guess` is a likely value for it."""

    def __init__(self, error: PerDucerError, **guess: str) -> None:
        super().__init__(str(error))
        self.guess = guess


def parse_times(table: Table, settings: LogSettings) -> pl.Series:
    """The table's `time` column as naive UTC, null where it is blank or stands for "unknown"."""
    # Most logs are in ISO 8601 already, and are spared the respelling.
    iso = pl.when(_time.str.contains(r"^\d{4}-")).then(_time.str.replace(" UTC", "Z").str.replace(" ", "T"))
    rows = _read_iso(table.rows.select("row", "time", text=iso).with_row_index(), _CLOCKS[:1])
    rest = rows.filter(_moment.is_null()).with_columns(text=_standard()).filter(~_text.str.contains(_ABSENT))
    numbers = rest.filter(is_number := _text.str.contains(r"^[0-9]{1,19}(\.[0-9]+)?$"))
    alone = numbers.height == rest.height + rows["moment"].count()
    rows = rows.update(_numbers(table.with_rows(numbers), alone=alone), on="index")
    if (stamps := rest.filter(~is_number)).height:
        rows = rows.update(_stamps(table.with_rows(stamps), settings.date_order), on="index")
    is_counter = _moment.max().is_between(EPOCH, EPOCH + timedelta(seconds=_COUNTED), closed="none")
    is_zero = (_moment - EPOCH).abs() < timedelta(days=1)  # by the clocks of any zone
    is_known = _moment.is_between(EARLIEST, _NEVER) & (is_counter | ~is_zero)
    return _in_utc(table.with_rows(rows).with_columns(pl.when(is_known).then(_moment)), settings.time_zone)


def _read_iso(rows: pl.DataFrame, clocks: tuple[str, ...]) -> pl.DataFrame:
    """With each `text` as a `moment`, which is in UTC if the text is `zoned`."""

    def read(zone: str) -> pl.Expr:
        formats = (f"%FT{clock}{zone}" for clock in clocks)
        moments = (_text.str.to_datetime(each, time_unit="us", strict=False, cache=False) for each in formats)
        return pl.coalesce(moments).dt.replace_time_zone(None)

    rows = rows.with_columns(moment=read("%#z"))
    return rows.with_columns(_moment.fill_null(read("")), zoned=_moment.is_not_null())


def _standard() -> pl.Expr:
    """A time without separators, such as 202401311405, would pass for a count since 1970."""
    text = _time.str.normalize("NFKC").str.to_uppercase().str.replace(r"^(-?\d+)\.0+$", "$1")
    by_the_hour = text.str.contains(f"{_DATE}{_HOUR}$|{_ABSENT}").all()
    text = pl.when(by_the_hour).then(text.str.replace(r"^\d+$", "${0}00")).otherwise(text)
    spelled = text.str.replace(_COMPACT, "$1-$2-$3 $4:$5:$6.$7 $8").str.replace(r" ::\. $|:?\. ", " ")
    return pl.when(text.str.contains(_COMPACT)).then(spelled).otherwise(text)


def _numbers(table: Table, *, alone: bool) -> pl.DataFrame:
    """Seconds since 1970, or their thousandths down to nanoseconds, or a spreadsheet's day numbers."""
    number = _text.cast(pl.Float64)
    are_days = number.filter(number > 0).is_between(20_000, 80_000).all() & (number > 0).any()  # 1954 to 2119
    if table.rows.select(are_days).item():
        micros, zoned = ((number - 25_569) * 86_400_000).round() * 1000, False  # Day 25,569 began 1970.
    else:
        dated = _text.str.contains(_DOUBTFUL).all() & ~_text.str.contains(_RECENT).all()
        table.refuse(dated & _text.is_not_null(), _unreadable(", as it may be a date in several orders"))
        table.refuse((number < _COUNTED) & (not alone), _unreadable())
        micros = pl.when(number < 1e11).then(number * 1e6).when(number < 1e14).then(number * 1e3)
        micros, zoned = micros.when(number < 1e17).then(number).otherwise(number / 1e3), True
    return table.rows.with_columns(moment=micros.round().cast(pl.Int64).cast(pl.Datetime("us")), zoned=zoned)


def _stamps(table: Table, date_order: str) -> pl.DataFrame:
    table = table.with_rows(table.rows.with_columns(_text.str.extract_groups(_STAMP)).unnest("text"))
    table.refuse(pl.col("day").is_null(), _unreadable())
    clock = (
        pl.col("clock")
        .fill_null("0:00")
        .str.replace_all(r" |\(.*\)", "")
        .str.replace(r"(?:GMT|UTC)([+-])|([+-]\d{4})UTC", "$1$2")
        .str.replace_many({"GMT": "Z", "UTC": "Z", ",": "."})
        .str.replace(r"([+-])(\d(:|$))", "${1}0$2")
        .str.replace(r"^00?(:.*[AP]M)", "12$1")
    )
    day = pl.col("day").replace_strict(_days(table, date_order))
    rows = _read_iso(table.rows.with_columns(text=pl.format("{}T{}", day, clock)), _CLOCKS)
    table.with_rows(rows).refuse(_moment.is_null(), _unreadable())
    return rows


def _days(table: Table, date_order: str) -> dict[str, date]:
    """Each distinct day, read in the one order that suits them all."""
    firsts = dict(table.rows.filter(pl.col("day").is_first_distinct()).select("day", "row").iter_rows())
    orders, settled = (list(_ORDERS), "") if date_order == "auto" else ([date_order], f" as {date_order}")
    readings: dict[str, dict[str, date]] = {order: {} for order in orders}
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


def _day(text: str, order: str) -> date | None:
    parts = re.findall(r"\d+|[A-Z]+", re.sub(_PADDING, "", text))
    for format in (*_WITH_MONTH_NAME, "%Y %m %d", _ORDERS[order], _ORDERS[order].replace("y", "Y")):
        with suppress(ValueError):
            return datetime.strptime(" ".join(parts), format).date()
    return None


def _unreadable(how: str = "") -> pl.Expr:
    return "time is '" + _time.str.head(60) + f"', which cannot be read{how}. {_FIX}"


def _in_utc(table: Table, zone: str | None) -> pl.Series:
    known = table.rows.filter(_moment.is_not_null())
    if zone is None and 0 < known["zoned"].sum() < known.height:
        row, text = known.filter(~_zoned).select("row", "time").row(0)
        fix = f"Set `time_zone`, such as UTC or Europe/Oslo, {IN_PARAMS}."
        fault = f"time is {text!r}, which has no zone, and other rows have one. {fix}"
        raise UnsettledTimes(table.fault(row, fault), time_zone="UTC")
    there = _moment.dt.replace_time_zone(zone or "UTC", ambiguous="earliest", non_existent="null")
    skipped = f"', which the clocks in {zone} skipped. Check `time_zone`."
    table.with_rows(known).refuse(~_zoned & there.is_null(), "time is '" + _time + skipped)
    utc = there.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    return table.rows.select(pl.when(_zoned).then(_moment).otherwise(utc)).to_series()
