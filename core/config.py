"""`config.toml`: its shape, its defaults, and one clear message for a mistake in it."""

import re
from pathlib import Path
from typing import Annotated, Literal, get_args
from urllib.parse import urlsplit

import msgspec

from .errors import BeaconError
from .finding import Severity
from .paths import beacon_home
from .textfile import read_text

Carry = Literal["metadata", "distilled", "distilled_tail", "full", "full_cache"]
CARRIES: tuple[Carry, ...] = get_args(Carry)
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


class _Sink(Table, frozen=True, kw_only=True, omit_defaults=True, tag_field="type"):
    """URLs, header values and arguments hold secrets, so no message may quote them."""

    min_severity: Severity = "info"


class WebhookSink(_Sink, frozen=True, tag="webhook"):
    url: str
    headers: dict[str, str] = {}
    format: Literal["json", "slack"] = "json"

    def __post_init__(self) -> None:
        _check_url(self.url)
        for name, value in self.headers.items():
            if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
                raise ValueError("a name in headers must be one word, without a colon")
            if not (value.isascii() and value.isprintable()):
                raise ValueError(f"the header {name} must be one line of ASCII text")


class CommandSink(_Sink, frozen=True, tag="command"):
    argv: tuple[str, ...]

    def __post_init__(self) -> None:
        if not self.argv or not self.argv[0]:
            raise ValueError("argv must start with the program to run")
        if "\0" in "".join(self.argv):
            raise ValueError("argv cannot hold a NUL character")


class FileSink(_Sink, frozen=True, tag="file"):
    path: str

    def __post_init__(self) -> None:
        if not self.path or self.path.endswith("/") or "\0" in self.path:
            raise ValueError("path must name a file")


class DesktopSink(_Sink, frozen=True, tag="desktop"):
    pass


Sink = WebhookSink | CommandSink | FileSink | DesktopSink


def _check_url(url: str) -> None:
    parts = re.match(r"https?://([^/?#]*)", url, re.IGNORECASE)
    if not parts:
        raise ValueError("url must start with http:// or https://")
    if not re.fullmatch(r"[!-~]+", url):
        raise ValueError("url must have its spaces and non-ASCII characters percent-encoded")
    if "@" in parts[1]:
        raise ValueError("a user and password belong in an Authorization header, not in url")
    try:
        address = urlsplit(url)
        is_valid = address.hostname and address.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise ValueError("url has no valid host and port")


class Alerts(Table, frozen=True):
    sinks: tuple[Sink, ...] = ()


class Handoff(Table, frozen=True):
    enabled: bool = True
    default_carry: Carry = "distilled_tail"
    tail_steps: Annotated[int, msgspec.Meta(ge=0, le=10_000)] = 30
    max_bytes: Annotated[int, msgspec.Meta(ge=8192)] = 48 * 1024
    max_cache_bytes: Annotated[int, msgspec.Meta(ge=16_384)] = 8 * 1024 * 1024
    retention_days: Annotated[int, msgspec.Meta(ge=0, le=100_000)] = 180
    file_name: str = "HANDOFF-{id}.md"

    def __post_init__(self) -> None:
        rest = self.file_name.replace("{id}", "id")
        if not rest.strip(". ") or not rest.isprintable() or set(rest) & set("/{}"):
            raise ValueError(
                "file_name must be a file's name with no folder, as in HANDOFF-{id}.md"
            )


class Config(Table, frozen=True):
    handoff: Handoff = Handoff()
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

        message, place = explain(error, Config, document)
        if place == ["alerts", "sinks"]:
            message = "alerts.sinks must be a list. Write [[alerts.sinks]] above each sink."
        raise BeaconError(f"{path}: {message}") from None
