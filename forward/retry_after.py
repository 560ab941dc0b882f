"""Works out how long to leave a receiver alone after it has asked for a pause."""

from datetime import datetime, timedelta

from ..core.model.times import now

_SHORTEST = timedelta(seconds=1)
_LONGEST = timedelta(hours=6)


def end_of_pause(seconds: float) -> datetime:
    """Return when a pause that starts now ends. A mistake cannot stop the sending for days."""
    bounded = min(max(seconds, _SHORTEST.total_seconds()), _LONGEST.total_seconds())
    return now() + timedelta(seconds=bounded)


def parse_retry_after(header: str | None) -> datetime | None:
    """Return when the pause in a `Retry-After` header ends, or None if it names none."""
    from urllib3 import Retry
    from urllib3.exceptions import InvalidHeader

    try:
        return end_of_pause(Retry().parse_retry_after(header)) if header else None
    except (InvalidHeader, ValueError, OverflowError):
        return None


def seconds_left(retry_at: datetime | None) -> float:
    """Return what is left of a pause. One that is too long means that the clock was set back."""
    left = retry_at - now() if retry_at else timedelta(0)
    return left.total_seconds() if timedelta(0) < left <= _LONGEST else 0


def pause_phrase(retry_at: datetime) -> str:
    return f"asked for a pause until {retry_at:%Y-%m-%d %H:%M:%S} UTC"
