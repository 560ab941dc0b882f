"""Parses the times and durations that people type, and formats those that Beacon writes."""

import re
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta, tzinfo

from ..errors import BeaconError

EPOCH = datetime.fromtimestamp(0, UTC)
CLOCK_SLACK = timedelta(seconds=1)
"""A runtime may stamp a session's first prompt to the second."""
END_OF_DAY = time.max.replace(fold=1)
"""Where the clocks go back at midnight, a day ends the second time that they reach it."""

_DAY = 86_400
_SECONDS_IN = {
    name: seconds
    for names, seconds in (
        ("ns", 1e-9),
        ("us µs", 1e-6),
        ("ms", 1e-3),
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", _DAY),
        ("w wk wks week weeks", 7 * _DAY),
        ("mo mos mon mons mth mths month months", 30 * _DAY),
        ("y yr yrs year years", 365 * _DAY),
    )
    for name in names.split()
}
_NUMBER = r"(\d+(?:\.\d*)?|\.\d+)"
_AMOUNT = rf"{_NUMBER} ?([a-zµ]+)(?:,? and |,? ?)"
_ISO_DURATION = r"p((?:[\d.]+[ymwd])*)(?:t((?:[\d.]+[hms])+))?"


class _Ambiguous(BeaconError):
    """The text has two possible meanings, and its message offers both."""


def parse_duration(text: str) -> timedelta:
    """Parse `90s`, `1h30m`, `2 days`, `6mo`, `P30D` or `1:30:00`.

    A month is 30 days, and a year is 365.
    """
    if capital := re.fullmatch(rf"\s*{_NUMBER}\s*M\s*", text):
        raise _Ambiguous(
            f'"{capital[1]}m" could be minutes or months. Write {capital[1]}min or {capital[1]}mo.'
        )
    spelled = re.sub(r"^(?:an?|one) ", "1", _normalized(text))
    if iso_form := re.fullmatch(_ISO_DURATION, spelled):
        spelled = iso_form[1].replace("m", "mo") + (iso_form[2] or "")
    spelled = re.sub(r"^(\d+):([0-5]\d):([0-5]\d)$", r"\1h\2m\3s", spelled)
    with suppress(KeyError, OverflowError):
        if re.fullmatch(f"(?:{_AMOUNT})+", spelled):
            parts = re.findall(_AMOUNT, spelled)
            return timedelta(seconds=sum(float(n) * _SECONDS_IN[unit] for n, unit in parts))
    raise BeaconError(
        f'"{text}" is not a duration. Give a number and a unit: 30s, 5m, 1h30m, 7d, 6mo, 1y.'
    )


def parse_moment(text: str, zone: tzinfo = UTC) -> datetime:
    """Parse a date or time, `today`, `yesterday`, a Unix time, or an age such as `7d`.

    A time is in `zone` unless it names another. The result is in UTC.
    """
    spelled = _normalized(text)
    if spelled == "now":
        return now()
    if spelled in ("today", "yesterday"):
        day = now().astimezone(zone).date() - timedelta(days=spelled == "yesterday")
        return as_utc(datetime.combine(day, time.min, zone))
    if re.fullmatch(r"@?(?:\d{10}|\d{13})", spelled) and (
        moment := parse_timestamp(int(spelled.lstrip("@")))
    ):
        return moment
    for read in (datetime.fromisoformat, _parse_written_date):
        with suppress(ValueError, OverflowError):
            moment = read(spelled.upper())
            return as_utc(moment if moment.tzinfo else moment.replace(tzinfo=zone))
    try:
        return now() - parse_duration(re.sub(r"(?i)ago\s*$", "", text))
    except _Ambiguous:
        raise
    except (BeaconError, OverflowError):
        raise BeaconError(
            f'"{text}" is not a time. Give a date (2026-12-01), a time in {zone} or with its '
            "offset (2026-12-01T09:30+01:00) or an age (7d)."
        ) from None


def parse_end(text: str, zone: tzinfo = UTC) -> datetime:
    """Parse the end of a period as `parse_moment` does. A day or a month is included whole."""
    moment = parse_moment(text, zone)
    if not re.search(r"(?i):|\dt\d|\d{10}|\d ?am", text):
        with suppress(OverflowError):
            day = moment.astimezone(zone).date()
            if moment == as_utc(datetime.combine(day, time.min, zone)):
                if re.fullmatch(r"\s*\d{4}-\d\d\s*", text):
                    day = (day + timedelta(days=31)).replace(day=1) - timedelta(days=1)
                return as_utc(datetime.combine(day, END_OF_DAY, zone))
    return moment


def parse_long_ago(text: str, zone: tzinfo = UTC) -> datetime:
    """Parse as `parse_moment` does, but refuse `6m`.

    Use this where months are as likely to be meant as minutes, and a wrong guess would be costly.
    """
    return parse_moment(re.sub(rf"^\s*{_NUMBER}\s*m\b(?= ago|\s*$)", r"\1M", text), zone)


def _normalized(text: str) -> str:
    return " ".join(text.lower().split())


def _parse_written_date(text: str) -> datetime:
    """Parse a date that is not in ISO form. Refuse one whose day and month could be swapped."""
    if not re.search(r"\d{4}", text):
        raise ValueError("it has no year")
    from .dates import readings_of, split_day_and_time

    day, time_of_day = split_day_and_time(text.lower())
    readings = readings_of(day, time_of_day)
    if len(readings) > 1:
        choices = " or ".join(str(reading.date()) for reading in readings)
        raise _Ambiguous(f'"{day}" could have the day or the month first. Write {choices}.')
    return readings[0]


def now() -> datetime:
    return datetime.now(UTC)


def as_utc(moment: datetime) -> datetime:
    """Convert to UTC. A time without a zone is in UTC already, as all of the store's are."""
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def to_store_time(since: datetime | None) -> datetime:
    """Convert to the store's form, which is UTC without a zone. None is the earliest time."""
    return as_utc(since).replace(tzinfo=None) if since else datetime.min


def iso(moment: datetime) -> str:
    return as_utc(moment).isoformat().replace("+00:00", "Z")


def parse_timestamp(value: object) -> datetime | None:
    """Parse a runtime's time, which is ISO text, or seconds or milliseconds since 1970."""
    try:
        if isinstance(value, str):
            moment = datetime.fromisoformat(value)
            return moment if moment.tzinfo is UTC else as_utc(moment)
        if isinstance(value, int | float) and value > 0:
            return datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
    except (ValueError, OverflowError, OSError):
        pass
    return None
