"""Reads and writes the small JSON files beside the store. Each kind has its own version.

A subclass declares its format's version as the default of its `version` field, and raises that
number when an older Beacon could no longer read the file correctly.
"""

from pathlib import Path
from typing import TypeVar

import msgspec

from .. import log
from ..errors import BeaconError, reason
from .files import remove_abandoned, replace_file


class CacheFile(msgspec.Struct, kw_only=True):
    """A file that only saves work. One that cannot be read is started afresh."""

    version: int


class RecordFile(msgspec.Struct, kw_only=True):
    """A file whose content is nowhere else. One that cannot be read is an error."""

    version: int


class DamagedRecord(BeaconError):
    """A record file does not hold what its version requires."""


class _Versioned(msgspec.Struct):
    version: int | None = None


S = TypeVar("S", bound=CacheFile | RecordFile)


def load_state(path: Path, shape: type[S]) -> S:
    """Read the file. A missing one reads as the shape's defaults."""
    fresh: S = msgspec.convert({}, shape)
    try:
        return _decode(path, shape, fresh.version)
    except (FileNotFoundError, NotADirectoryError):
        return fresh
    except (OSError, BeaconError) as error:
        if isinstance(fresh, CacheFile):
            log.debug("starting %s afresh, since it cannot be read", path)
            return fresh
        if isinstance(error, BeaconError):
            raise
        raise BeaconError(f"cannot read {path}: {reason(error)}. Check its permissions.") from error


def save_state(path: Path, state: CacheFile | RecordFile) -> None:
    remove_abandoned(path.parent, f".{path.name}.")
    replace_file(path, msgspec.json.encode(state))


def _decode(path: Path, shape: type[S], version: int) -> S:
    content = path.read_bytes()
    try:
        state = msgspec.json.decode(content, type=shape)
    except ValueError as error:
        # Another version may well have another shape, so it does not count as damaged.
        found = _version_in(content)
        if found in (None, version):
            raise DamagedRecord(
                f"{path} is damaged: {reason(error)}. Beacon cannot rebuild it. Put back a copy, "
                "or move it away to go on without what it recorded."
            ) from error
    else:
        if (found := state.version) == version:
            return state
    raise BeaconError(
        f"{path} has version {found} of its format, and this Beacon reads version {version}. "
        "It was left unchanged. Upgrade Beacon to use it."
    )


def _version_in(content: bytes) -> int | None:
    try:
        return msgspec.json.decode(content, type=_Versioned).version
    except ValueError:
        return None
