"""Written dates: every combination of these spellings has been accepted, and must stay so."""

from datetime import UTC, datetime, timedelta
from itertools import product

import pytest

from beacon.core.errors import BeaconError
from beacon.core.model.times import now, parse_moment

WEEKDAYS = ["", "Tues, ", "friday "]
DAYS = {
    datetime(2026, 9, 21, tzinfo=UTC): "21/9/2026|9/21/2026|2026/9/21|21. 09. 2026|21,9,2026|"
    "Sept 21,2026|sep.21.2026|21st of September, 2026|2026 Sep 21|21 - SEP - 2026",
    datetime(2026, 2, 1, tzinfo=UTC): "2026/2/1|1 feb 2026|2.2026|2026.02|February, 2026|2026 feb",
    datetime(2026, 3, 3, tzinfo=UTC): "3/3/2026",
    datetime(26, 2, 1, tzinfo=UTC): "0026/2|Feb 1 0026",
}
MINUTES = {
    " 9:30": 570,
    "T21:05:00": 1265,
    ", 12 AM": 0,
    " at 12pm": 720,
    ", at 9:05:30.0pm": 1265.5,
}
OFFSETS = {"": 0, "Z": 0, " utc": 0, " -8": -480, "+530": 330, " GMT+3": 180, " UTC-03:30": -210}


@pytest.mark.parametrize("midnight", DAYS)
def test_every_combination_of_day_time_and_zone_gives_its_moment(midnight):
    for parts in product(WEEKDAYS, DAYS[midnight].split("|"), MINUTES, OFFSETS):
        meant = midnight + timedelta(minutes=MINUTES[parts[2]] - OFFSETS[parts[3]])
        assert parse_moment("".join(parts)) == meant, parts


@pytest.mark.parametrize(
    "text", ["Dec 1 9:30 2026Z", "Dec 1 10:30 +0100 2026", "1 Dec 9:30am 2026"]
)
def test_the_year_may_follow_the_time(text):
    assert parse_moment(text) == datetime(2026, 12, 1, 9, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "minutes"),
    [("7d", 10080), ("6m", 6), ("1440 m", 1440), ("2026h", 121560), ("1000 mon", 43_200_000)],
)
def test_an_age_is_never_read_as_a_date(text, minutes):
    age = timedelta(minutes=minutes)
    assert now() - age <= parse_moment(text) <= now() - age


@pytest.mark.parametrize(
    "text", ["5", "2026", "may", "monday", "9:30", "Tue 2026", "2026 at", "2026 9:30", "2026/13/1"]
)
def test_what_a_date_leaves_out_is_not_filled_in(text):
    with pytest.raises(BeaconError, match="is not a time"):
        parse_moment(text)


def test_an_ambiguous_day_is_quoted_without_its_time():
    with pytest.raises(BeaconError) as raised:
        parse_moment("1.2.2026 at 9pm UTC")
    assert str(raised.value) == (
        '"1.2.2026" could have the day or the month first. Write 2026-01-02 or 2026-02-01.'
    )
