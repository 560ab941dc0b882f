"""Follows `config.toml` for a server, which needs it at every request and message.

The last valid config is remembered, so that a mistake in the file cannot strand running agents.
"""

import os
import time
from contextlib import suppress

from ..core.config.settings import Config, Remote, load_config
from ..core.errors import BeaconError
from ..core.fs.layout import config_path

# A file that is written twice in one tick of the file system's clock keeps its times.
_SETTLED_SECONDS = 2

_last_valid: tuple[object, Config] | None = None
"""The file's version, and what it held. They are one value, because several threads set it."""


def file_version(path: str | os.PathLike[str]) -> object:
    """Return a value that differs from the last one if the file may have changed."""
    try:
        found = os.stat(path)
    except OSError as error:
        return error.errno, os.path.lexists(path)
    if abs(time.time() - found.st_ctime) < _SETTLED_SECONDS:
        return object()
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def present_config() -> Config:
    """Return the config, or raise its mistake. It is parsed again only when its file changes."""
    global _last_valid
    known, version = _last_valid, file_version(config_path())
    if not known or known[0] != version:
        known = _last_valid = version, load_config()
    return known[1]


def last_valid_config() -> Config:
    """Return the config, or else the last one that was valid. Raise the mistake if none was."""
    try:
        return present_config()
    except BeaconError:
        if not _last_valid:
            raise
        return _last_valid[1]


def last_valid_remote() -> Remote | None:
    """Return `[remote]` of the last valid config, or None if none was valid."""
    with suppress(BeaconError):
        return last_valid_config().remote
    return None
