"""Times and durations, as people type them and as Beacon writes them."""

import re
from datetime import UTC, datetime, timedelta

from .errors import BeaconError

_SECONDS_IN = {
    name: seconds
    for names, seconds in (
        ("ns", 1e-9),
        ("us µs", 1e-6),
        ("ms", 1e-3),
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", 86_400),
        ("w week weeks", 604_800),
    )
    for name in names.split()
}
_AMOUNT = r"(\d+(?:\.\d*)?|\.\d+)\s*([a-zµ]+)\s*"


def parse_duration(text: str) -> timedelta:
    """`90s`, `5m`, `1h30m`, `2 days`."""
    spelled = text.strip().lower()
    try:
        if re.fullmatch(f"(?:{_AMOUNT})+", spelled):
            parts = re.findall(_AMOUNT, spelled)
            return timedelta(seconds=sum(float(n) * _SECONDS_IN[unit] for n, unit in parts))
    except (KeyError, OverflowError):
        pass
    raise BeaconError(f'"{text}" is not a duration. Give a number and a unit: 30s, 5m, 1h30m, 7d.')


def parse_moment(text: str) -> datetime:
    """An ISO date or time (UTC unless it names a zone), `today`, `yesterday`, or an age."""
    spelled = text.strip().lower()
    if spelled in ("today", "yesterday"):
        midnight = now().replace(hour=0, minute=0, second=0, microsecond=0)
        return midnight - timedelta(days=spelled == "yesterday")
    try:
        return as_utc(datetime.fromisoformat(spelled.upper().removesuffix(" UTC")))
    except (ValueError, OverflowError):
        pass
    try:
        return now() - parse_duration(spelled.removesuffix("ago"))
    except (BeaconError, OverflowError):
        raise BeaconError(
            f'"{text}" is not a time. Give a date (2026-12-01), a time (2026-12-01T09:30Z) '
            "or an age (7d)."
        ) from None


def now() -> datetime:
    return datetime.now(UTC)


def as_utc(moment: datetime) -> datetime:
    """A time without a zone is in UTC already, as all of the store's are."""
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def iso(moment: datetime) -> str:
    return as_utc(moment).isoformat().replace("+00:00", "Z")


def moment_of(value: object) -> datetime | None:
    """A runtime's time: ISO text, or seconds or milliseconds since 1970."""
    try:
        if isinstance(value, str):
            moment = datetime.fromisoformat(value)
            return moment if moment.tzinfo is UTC else as_utc(moment)
        if isinstance(value, int | float) and value > 0:
            return datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
    except (ValueError, OverflowError, OSError):
        pass
    return None
