"""`config.toml`: its shape, its defaults, and one clear message for a mistake in it."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec

from .errors import BeaconError
from .paths import beacon_home
from .textfile import read_text

Rate = Annotated[float, msgspec.Meta(ge=0, le=1e6)]


class Table(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """A misspelt key is an error: a privacy setting must not be ignored in silence."""


class Capture(Table, frozen=True):
    retention: Literal["full", "metadata"] = "full"
    follow_links: bool = True


class Price(Table, frozen=True):
    """US dollars per million tokens. A missing cache rate is the input rate."""

    input: Rate
    output: Rate
    cache_read: Rate | None = None
    cache_write: Rate | None = None
    cache_write_1h: Rate | None = None


class Alerts(Table, frozen=True):
    sinks: tuple[object, ...] = ()


class Config(Table, frozen=True):
    alerts: Alerts = Alerts()
    capture: Capture = Capture()
    prices: dict[str, Price] = {}


def config_path() -> Path:
    return beacon_home() / "config.toml"


def load_config() -> Config:
    path = config_path()
    if not path.exists():
        return Config()
    import tomllib

    try:
        document = tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BeaconError(f"{path} is not valid TOML: {error}. Correct it there.") from None
    try:
        return msgspec.convert(document, Config)
    except msgspec.ValidationError as error:
        from .mistakes import explain

        raise BeaconError(f"{path}: {explain(error, Config).message}") from None
