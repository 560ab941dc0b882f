"""Remembers the last valid config, so that a mistake in the file cannot strand running agents."""

from ..core.config.settings import Config, load_config
from ..core.errors import BeaconError

_latest: list[Config] = []


def last_valid_config() -> Config:
    """Return the config, or else the last one that was valid. Raise the error if none was."""
    try:
        _latest[:] = [load_config()]
    except BeaconError:
        if not _latest:
            raise
    return _latest[0]
