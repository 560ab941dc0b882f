"""Follows `config.toml` for the code that needs `[remote]` at every request or message."""

import os
import time

from ...core.config.settings import Config, Remote, load_config
from ...core.errors import BeaconError
from ...core.fs.layout import config_path

# A file that is written twice in one tick of the file system's clock keeps its times.
_SETTLED_SECONDS = 2


def file_version(path: str | os.PathLike[str]) -> object:
    """Return a value that differs from the last one if the file may have changed."""
    try:
        found = os.stat(path)
    except OSError as error:
        return error.errno, os.path.lexists(path)
    if abs(time.time() - found.st_ctime) < _SETTLED_SECONDS:
        return object()
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


class LiveSettings:
    """The config as it is now. It is parsed again only when its file changes."""

    def __init__(self) -> None:
        self._version: object = None
        self._config: Config | None = None
        self._last_valid: Remote | None = None

    def config(self) -> Config | None:
        """Return the config, or None while it has a mistake."""
        version = file_version(config_path())
        if version != self._version or self._config is None:
            self._version = version
            try:
                self._config = load_config()
                self._last_valid = self._config.remote
            except BeaconError:
                self._config = None
        return self._config

    def last_valid_remote(self) -> Remote | None:
        """Return `[remote]` as it last was without a mistake, or None if it never was."""
        self.config()
        return self._last_valid
