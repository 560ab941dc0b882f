"""Holds the time zone in which commands show times, and by which they tell what a day is.

Stored times, and those in JSON, are always in UTC.
"""

from collections.abc import Generator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime, tzinfo
from functools import cache
from pathlib import Path

from ..errors import BeaconError
from ..fs.layout import config_path
from ..model.times import as_utc
from .settings import load_config
from .zone_names import zone_named

_chosen: list[tzinfo] = []
_of_request: ContextVar[tzinfo | None] = ContextVar("zone", default=None)


def choose_zone(name: str) -> None:
    """Use this zone for the rest of the process, whatever the config says."""
    _chosen[:] = [zone_named(name)]


@contextmanager
def using_zone(name: str) -> Generator[None]:
    """Use this zone during the block, in this task alone, as a server does for one request."""
    token = _of_request.set(zone_named(name))
    try:
        yield
    finally:
        _of_request.reset(token)


def zone() -> tzinfo:
    """Return the chosen zone, or else the configured one."""
    if asked := _of_request.get():
        return asked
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


def in_zone(moment: datetime, known_zone: tzinfo | None = None) -> datetime:
    """Convert a stored time to the zone. One at the very end of the calendar stays in UTC.

    `zone()` looks at the config's file, so a caller with many times passes its result.
    """
    try:
        return as_utc(moment).astimezone(known_zone or zone())
    except OverflowError:
        return as_utc(moment)
