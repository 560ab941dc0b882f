"""Reads a written date with dateutil, which is kept from guessing at what the text leaves out."""

import re
from datetime import datetime

from dateutil import parser

_TIME_OF_DAY = r"(?:t|,? (?:at )?)(?=\d\d?(?::| ?[ap]m))"
_YEAR = r" \d{4}(?!\d)"
_FILLER = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? |(?<=\d)(?:st|nd|rd|th)\b| of\b"


class _Vocabulary(parser.parserinfo):
    """dateutil's words, less those that would make a date of an age such as `1440 m`."""

    JUMP = [" ", "/"]
    HMS = []
    WEEKDAYS = []


def split_day_and_time(text: str) -> tuple[str, str]:
    """Split lower-case text into the day with its year, and the time of day with its offset."""
    day, *rest = re.split(_TIME_OF_DAY, text, maxsplit=1)
    time_of_day = "".join(rest)
    # `date` and `git log` put the year after the time of day.
    day += "".join(re.findall(_YEAR, time_of_day))
    # dateutil would read GMT+3 as three hours behind, and it needs +530 written as +0530.
    time_of_day = re.sub(rf"{_YEAR}|(?:utc|gmt|z)\b", "", time_of_day)
    return day.removesuffix(" utc"), re.sub(r"(?<=[+-])(?=\d{3}$)", "0", time_of_day)


def readings_of(day: str, time_of_day: str) -> list[datetime]:
    """Return each moment that the text could mean, earliest first, or raise ValueError."""
    parts = re.findall(r"[^ ,./-]+", re.sub(_FILLER, "", day))
    years = [part for part in parts[:1] + parts[-1:] if re.fullmatch(r"\d{4}", part)]
    if len(years) != 1 or len(parts) not in (2, 3):
        raise ValueError("it needs a month and a year of four digits")
    if len(parts) == 2:
        parts = [*(parts if parts[0] == years[0] else reversed(parts)), "1"]
    readings = {
        parser.parse(
            f"{'/'.join(parts)} {time_of_day}",
            _Vocabulary(dayfirst=day_first),
            default=datetime(1, 1, 1),
            tzinfos=lambda _name, offset: offset,  # The machine's own zone must play no part.
        )
        for day_first in ([False, True] if parts[0] != years[0] else [False])
    }
    return sorted(readings)
