"""Holds the time zone in which commands show times, and by which they tell what a day is.

Stored times, and those in JSON, are always in UTC.
"""

from datetime import UTC, datetime, tzinfo
from functools import cache
from pathlib import Path

from ..errors import BeaconError
from ..fs.layout import config_path
from ..model.times import as_utc
from .settings import load_config
from .zone_names import zone_named

_chosen: list[tzinfo] = []


def choose_zone(name: str) -> None:
    """Use this zone for the rest of the process, whatever the config says."""
    _chosen[:] = [zone_named(name)]


def zone() -> tzinfo:
    """Return the chosen zone, or else the configured one."""
    if _chosen:
        return _chosen[0]
    path = config_path()
    try:
        return _configured(path, path.stat().st_mtime_ns)
    except OSError:
        return UTC


@cache
def _configured(path: Path, _modified: int) -> tzinfo:
    try:
        name = load_config().display.timezone
    except BeaconError:
        # A broken config stops syncs, which report it. It must not also hide what is stored.
        return UTC
    try:
        return zone_named(name)
    except BeaconError as error:
        raise BeaconError(f"{path}: display.timezone: {error}") from None


def zone_name() -> str:
    return str(zone())


def in_zone(moment: datetime) -> datetime:
    """Convert a stored time to the zone. One at the very end of the calendar stays in UTC."""
    try:
        return as_utc(moment).astimezone(zone())
    except OverflowError:
        return as_utc(moment)
