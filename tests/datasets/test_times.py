from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from perducer_core.core.errors import PerDucerError
from perducer_core.core.settings import LogSettings
from perducer_core.datasets.logs import read_events

MOMENT = datetime(2024, 1, 31, 14, 5)
EPOCH = 1_706_709_900  # date -u -d '2024-01-31 14:05' +%s


@pytest.fixture(scope="session")
def times(tmp_path_factory):
    path = tmp_path_factory.mktemp("times") / "events.csv"

    def parse(*texts, **settings):
        path.write_text("user_id|doc_id|time\n" + "".join(f"u|d|{text}\n" for text in texts))
        return read_events(path, LogSettings(**settings))["time"].to_list()

    return parse


def test_spellings_without_a_zone(times):
    texts = [
        *[
            "2024-01-31T14:05:00",
            "2024-01-31 14:05",
            "2024/1/31 2:05 pm",
            "20240131140500",
            "31.01.2024 14:05",
        ],
        *["1/31/2024 2:05:00 PM", "1/31/24 14:05", "31 Jan 2024 14:05", "31-JAN-24 14:05:00,000"],
        *["31JAN2024:14:05:00", "31st of January 2024 14:05", "2024-Jan-31 14:05", "2024年1月31日 14:05"],
        *["Wednesday, January 31st, 2024 at 2:05 PM", "Jan 31, 2024, 2:05\u202fPM", "45322.58680555556"],
    ]
    assert times(*texts) == [MOMENT] * len(texts)


def test_what_programs_write_for_an_unknown_time_is_blank(times):
    unknown = [
        "0001-01-01T00:00:00+01:00",
        "0001-01-01T00:00:00Z",
        "1970-01-01T00:00:00Z",
        *["1899-12-30 00:00", "1753-01-01", "1970-01-01 01:00:00", "12/31/1969 7:00 PM"],
        *["0000-00-00 00:00:00", "9999-12-31 23:59:59"],
    ]
    assert times("2024-01-31 14:05", *unknown) == [MOMENT, *[None] * len(unknown)]
    assert times(str(EPOCH), "0", "-1") == [MOMENT, None, None]
    assert times("45322.58680555556", "0") == [MOMENT, None]
    assert times("0", "0") == [None, None]
    assert times("0", "1") == [datetime(1970, 1, 1), datetime(1970, 1, 1, 0, 0, 1)]  # a counter


def test_spellings_with_a_zone(times):
    texts = [
        *[
            "2024-01-31T14:05:00Z",
            "2024-01-31 19:35:00+05:30",
            "2024-01-31T09:05:00.000-0500",
            "20240131T140500Z",
        ],
        *["2024-02-01 00:05:00+10", "2024-01-31 14:05:00 UTC", "Wed, 31 Jan 2024 14:05:00 GMT"],
        *["31/Jan/2024:10:35:00 -0330", "Wed Jan 31 2024 15:05:00 GMT+0100 (Central European Time)"],
        *["31 Jan 2024 3:05 PM GMT+1", "2024-01-31 19:35 +5:30", "2024-01-31 14:05:00 +0000 UTC"],
        *[EPOCH, f"{EPOCH}.0", EPOCH * 10**3, EPOCH * 10**6, EPOCH * 10**9],
    ]
    assert times(*texts) == [MOMENT] * len(texts)


def test_days_alone_midnight_and_fractions(times):
    day = datetime(2024, 1, 31)
    assert times("2024-01-31", "20240131", "1/31/2024 12:00 AM", "1/31/2024 12:00:00.25 PM") == [
        *[day] * 3,
        day + timedelta(hours=12, milliseconds=250),
    ]


@pytest.mark.parametrize(
    "text", ["202401311405", "202401311405.0", "20240131140500000", "20240131_1405", "20240131 140500"]
)
def test_a_time_without_separators_is_no_count_since_1970(times, text):
    assert times(text) == [MOMENT]


def test_hours_without_separators(times):
    assert times("2024013114", "", "2024020100") == [datetime(2024, 1, 31, 14), None, datetime(2024, 2, 1)]


@pytest.mark.parametrize("text", ["240131", "31012024", "2401311405", "240131140500", "01312024140500"])
def test_digits_that_may_be_a_date_in_some_order_are_refused(times, text):
    with pytest.raises(PerDucerError, match=r"line 2: .* may be a date"):
        times(text)


def test_a_weekday_does_not_settle_day_and_month(times):
    assert times("Tues, Sept 3 2024", "Wed 31/01/2024") == [datetime(2024, 9, 3), datetime(2024, 1, 31)]
    with pytest.raises(PerDucerError, match="`date_order`"):
        times("Thu 01/02/2024")


def test_counters_keep_their_order(times):
    ten, nine, zero = times(10, 9, 0)
    assert zero < nine < ten


def test_blank_times_are_mentioned(times, caplog):
    assert times(EPOCH, "", "NULL") == [MOMENT, None, None]
    assert "line 3: time is blank" in caplog.text


def test_one_row_or_the_setting_settles_day_and_month(times):
    assert times("01/02/2024", "13/02/2024")[0] == datetime(2024, 2, 1)
    assert times("01/02/2024", "02/13/2024")[0] == datetime(2024, 1, 2)
    assert times("01/02/2024", date_order="day_first") == [datetime(2024, 2, 1)]
    assert times("01/02/03", date_order="year_first") == [datetime(2001, 2, 3)]
    assert times("02/02/2024", "01.02.2024") == [datetime(2024, 2, 2), datetime(2024, 2, 1)]


def test_the_time_zone_applies_to_times_without_one(times):
    summer = datetime(2024, 7, 1, 10)
    texts = ["2024-01-31 15:05", "2024-07-01 12:00:00", "2024-07-01T10:00:00Z"]
    assert times(*texts, time_zone="Europe/Oslo") == [MOMENT, summer, summer]


@pytest.mark.parametrize(
    ("texts", "settings", "message"),
    [
        (["02/02/2024", "01/02/2024"], {}, "line 3: .*01 February 2024 or 02 January 2024.*`date_order`"),
        (["24/01/15"], {}, "line 2: .*day_first or year_first"),
        (["13/01/2024", "01/13/2024"], {}, "line 3: .*in the order of '13/01/2024' in .*line 2"),
        (["01/13/2024"], {"date_order": "day_first"}, "line 2: .*cannot be read as day_first"),
        ([EPOCH, "2024-01-31 14:05"], {}, "line 3: .*has no zone.*`time_zone`"),
        (["2024-03-31 02:30"], {"time_zone": "Europe/Oslo"}, "line 2: .*Europe/Oslo skipped"),
        *(
            (["2024-01-31", text], {}, "line 3: time is .* cannot be read")
            for text in [
                "yesterday",
                "2024-02-30",
                "2024-01-31 25:00",
                "2024-01-31 9:05 EST",
                "14:05",
                "1.7E+09",
                "0",
                "2024-13-01",
                "Jan 2024",
                "3 marraskuuta 2024",  # November, in Finnish
            ]
        ),
    ],
)
def test_a_doubtful_time_stops_with_its_row(times, texts, settings, message):
    with pytest.raises(PerDucerError, match=message):
        times(*texts, **settings)


SPELLINGS = [
    datetime.isoformat,
    lambda moment: f"{moment:%d/%m/%Y %I:%M:%S %p %z}",
    lambda moment: f"{moment:%a, %d %b %Y %H:%M:%S %z}",
    lambda moment: int(moment.timestamp()),
    lambda moment: int(moment.timestamp()) * 1000,
]


@pytest.mark.slow
@given(
    st.lists(st.tuples(st.integers(2 * 10**8, 4 * 10**9), st.integers(-47, 56), st.sampled_from(SPELLINGS)))
)
def test_any_mix_of_spellings_and_offsets_gives_the_same_instants(times, rows):
    texts = [spell(datetime.fromtimestamp(at, timezone(timedelta(minutes=15 * n)))) for at, n, spell in rows]
    expected = [datetime.fromtimestamp(at, UTC).replace(tzinfo=None) for at, _, _ in rows]
    assert times(*texts, date_order="day_first") == expected
