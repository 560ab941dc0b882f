import time
from datetime import UTC, datetime, timedelta

import pytest

from beacon.core.errors import BeaconError
from beacon.core.model.times import now, parse_duration, parse_long_ago, parse_moment

DURATIONS = {
    timedelta(minutes=90): "90m|1h30m|1H30M|1.5 hours|1 hour, 30 min|"
    "1 hr and 30 mins|PT1H30M|1:30:00",
    timedelta(days=7): "1w|a week|7 Days| 7d |7\u00a0days|P1W",
    timedelta(days=30): "30d|P30D|p30d|one month|P1M",
    timedelta(days=180): "6mo|6 months|6MO|P6M",
    timedelta(days=365): "1y|1 year|1yr|P1Y",
    timedelta(days=395, minutes=1): "1y1mo1m|P1Y1MT1M",
}
MOMENTS = {
    datetime(2026, 12, 1, tzinfo=UTC): "2026-12-01|20261201|2026/12/1|2026.12.01|2026-12|Dec 2026|"
    "1 Dec 2026|01-DEC-2026|December 1st, 2026|Tuesday, 1st of December 2026|2026-12-01 UTC",
    datetime(2026, 12, 25, tzinfo=UTC): "25/12/2026|12/25/2026|25.12.2026|2026-12-25 12am",
    datetime(2026, 12, 1, 21, 5, tzinfo=UTC): "2026-12-01T21:05Z|2026-12-01 21:05 UTC|"
    "2026-12-01t22:05+01:00|2026-12-02 2:50 +0545|2026/12/01 9:05 PM|Dec 1, 2026 at 9:05pm|"
    "2026-12-01 17:35 GMT-3:30|Tue, 01 Dec 2026 21:05:00 GMT|Tue Dec  1 21:05:00 UTC 2026|"
    "Tue Dec 1 13:05:00 2026 -0800|1796159100|@1796159100|1796159100000",
}


def misread(parse, table):
    spellings = ((text, meant) for meant, texts in table.items() for text in texts.split("|"))
    return {text: parse(text) for text, meant in spellings if parse(text) != meant}


def test_a_duration_may_be_spelled_in_any_usual_way():
    assert misread(parse_duration, DURATIONS) == {}


@pytest.fixture(params=["UTC0", "NPT-5:45", "PST8PDT"])
def any_zone(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield
    time.tzset()


@pytest.mark.usefixtures("any_zone")
def test_a_time_may_be_spelled_in_any_usual_way_and_means_the_same_in_any_zone():
    assert misread(parse_moment, MOMENTS) == {}


@pytest.mark.parametrize(("text", "days"), [("6 months ago", 180), ("P30D", 30), ("now", 0)])
def test_an_age_counts_back_from_now(text, days):
    assert now() - timedelta(days) <= parse_moment(text) <= now() - timedelta(days)


@pytest.mark.parametrize(
    ("parse", "text", "advice"),
    [
        (parse_moment, "01/02/2026", "Write 2026-01-02 or 2026-02-01"),
        (parse_moment, "1.2.2026 09:30", "Write 2026-01-02 or 2026-02-01"),
        (parse_moment, "6M ago", "Write 6min or 6mo"),
        (parse_long_ago, "6m", "Write 6min or 6mo"),
        (parse_duration, "6M", "Write 6min or 6mo"),
        (parse_moment, "2026-12-01 09:30 IST", "with its offset"),
        *((parse_moment, text, "is not a time") for text in ("1/2/26", "31/02/2026", "Dec 1")),
        *((parse_duration, text, "not a duration") for text in ("P", "1:30", "1,5h", "-1d", "30")),
    ],
)
def test_what_could_be_read_in_two_ways_is_not_guessed(parse, text, advice):
    with pytest.raises(BeaconError, match=advice):
        parse(text)
