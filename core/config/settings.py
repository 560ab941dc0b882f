"""Defines the tables of `config.toml` with their defaults, and loads the file."""

import os
import re
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Literal, get_args

import msgspec

from .. import log
from ..errors import BeaconError
from ..fs.layout import config_path
from ..fs.textfile import read_text
from ..model.times import parse_duration
from .destinations import Forward, Pull, Sink
from .table import Table

Carry = Literal["metadata", "distilled", "distilled_tail", "full", "full_cache"]
CARRIES: tuple[Carry, ...] = get_args(Carry)
Rate = Annotated[float, msgspec.Meta(ge=0, le=1e6)]
_HOST_AND_PORT = r"([a-z0-9_](?:[a-z0-9_.-]*[a-z0-9])?|\[[0-9a-f:.]+\])(?::([0-9]{1,5}))?"


class Capture(Table, frozen=True):
    """The `[capture]` table, which says what is stored and what is left out."""

    retention: Literal["full", "metadata"] = "full"
    follow_links: bool = True
    infer_links: bool = True
    exclude: tuple[str, ...] = ()
    exclude_unknown: bool = True
    redact_patterns: tuple[str, ...] = ()
    redact_allow: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for folder in self.exclude:
            if "\0" in folder or not os.path.expanduser(folder).startswith("/"):
                raise ValueError(f'exclude: "{folder}" must be a full path, or start with ~/')
        if self.redact_patterns or self.redact_allow:
            from .patterns import compile_patterns

            compile_patterns(self.redact_patterns, "redact_patterns")
            compile_patterns(self.redact_allow, "redact_allow")

    @property
    def needs_directory(self) -> bool:
        """Whether a session is left out for as long as its directory is unknown."""
        return bool(self.exclude) and self.exclude_unknown


class Price(Table, frozen=True):
    """A model's price in US dollars per million tokens. A missing cache rate is the input rate."""

    input: Rate
    output: Rate
    cache_read: Rate | None = None
    cache_write: Rate | None = None
    cache_write_1h: Rate | None = None
    web_search: Rate = 10.0
    """The price of a thousand searches. The default is what Anthropic and OpenAI charge."""


class Alerts(Table, frozen=True):
    sinks: tuple[Sink, ...] = ()


class Handoff(Table, frozen=True):
    """The `[handoff]` table, which says how briefs are written and how long they are kept."""

    enabled: bool = True
    default_carry: Carry = "distilled_tail"
    tail_steps: Annotated[int, msgspec.Meta(ge=0, le=10_000)] = 30
    max_bytes: Annotated[int, msgspec.Meta(ge=8192)] = 48 * 1024
    max_cache_bytes: Annotated[int, msgspec.Meta(ge=16_384)] = 8 * 1024 * 1024
    retention_days: Annotated[int, msgspec.Meta(ge=0, le=100_000)] = 180
    file_name: str = "HANDOFF-{id}.md"
    allow_dashboard_launch: bool = True

    def __post_init__(self) -> None:
        rest = self.file_name.replace("{id}", "id")
        if not rest.strip(". ") or not rest.isprintable() or set(rest) & set("/{}"):
            raise ValueError(
                "file_name must be a file's name with no folder, as in HANDOFF-{id}.md"
            )


class AutoHandoff(Table, frozen=True):
    """The `[auto_handoff]` table, which says when a session is due for a handoff."""

    thresholds: dict[str, Annotated[int, msgspec.Meta(ge=0)]] = {}
    """The number of tokens at which to hand off, by context window size. 0 means never."""

    def __post_init__(self) -> None:
        for window, tokens in self.thresholds.items():
            if not window.replace("_", "").isdecimal() or tokens >= int(window.replace("_", "")):
                raise ValueError(
                    f"{window} = {tokens} must be a window's size in tokens, then a smaller "
                    "number of tokens, as in 200_000 = 150_000"
                )

    def threshold(self, window: int) -> int | None:
        """Return the threshold for a context window of that size, or None if it has none."""
        given = {int(size.replace("_", "")): tokens for size, tokens in self.thresholds.items()}
        return ({1_000_000: 300_000} | given).get(window) or None


class Terminal(Table, frozen=True):
    """The `[terminal]` table, which governs the dashboard's terminals."""

    max_concurrent: Annotated[int, msgspec.Meta(ge=1, le=200)] = 9
    idle_timeout: str | Literal[0] = "off"
    allow_install: bool = True
    attach: bool = True

    def __post_init__(self) -> None:
        try:
            self.idle_after()
        except BeaconError as error:
            raise ValueError(f"idle_timeout: {str(error).rstrip('.')}") from None

    def idle_after(self) -> timedelta | None:
        """Return how long a terminal may stay idle, or None if there is no limit."""
        spelled = str(self.idle_timeout).strip().lower()
        return None if spelled in ("off", "0", "") else parse_duration(spelled)


class Remote(Table, frozen=True):
    """The `[remote]` table. Without an `origin`, no device can connect."""

    origin: str | None = None
    listen: str | None = None
    certificate: str | None = None
    key: str | None = None
    allow_terminal_view: bool = True
    allow_remote_terminal_takeover: bool = True
    control_idle_timeout: str = "5m"
    control_time_limit: str = "30m"

    def __post_init__(self) -> None:
        self.host()
        self.control_idle_after()
        self.control_ends_after()
        if (self.certificate is None) != (self.key is None):
            raise ValueError("certificate and key must be set together")
        if self.certificate is not None and self.listen is None:
            raise ValueError('a certificate needs an address, such as listen = "0.0.0.0:8443"')
        for name, path in (("certificate", self.certificate), ("key", self.key)):
            if path is not None and ("\0" in path or not os.path.expanduser(path).startswith("/")):
                raise ValueError(f'{name}: "{path}" must be a full path, or start with ~/')
        self.address()

    def host(self) -> str | None:
        """Return the origin's host and port as a browser sends them, or None if there is none."""
        if self.origin is None:
            return None
        found = re.fullmatch(f"https://{_HOST_AND_PORT}/?", self.origin.lower())
        if not found or not 0 < (port := int(found[2] or 443)) < 65_536:
            raise ValueError(
                f'origin: "{self.origin}" must be https:// and a host in ASCII, with no path, '
                'as in "https://beacon.example.com" or "https://192.168.1.20:8443"'
            )
        return found[1] if port == 443 else f"{found[1]}:{port}"

    def address(self) -> tuple[str, int] | None:
        """Return the IP address and port that are for devices alone, or None if there are none."""
        if self.listen is None:
            return None
        from ipaddress import ip_address

        mistake = ValueError(
            f'listen: "{self.listen}" must be an IP address and a port, as in "0.0.0.0:8443"'
        )
        found = re.fullmatch(_HOST_AND_PORT, self.listen.lower())
        if not found or not 0 < (port := int(found[2] or 0)) < 65_536:
            raise mistake
        try:
            address = ip_address(found[1].strip("[]"))
        except ValueError:
            raise mistake from None
        if self.certificate is None and not address.is_loopback:
            raise ValueError(
                f'listen: "{self.listen}" needs a certificate and a key, because Beacon serves '
                "plain HTTP only on loopback"
            )
        return str(address), port

    def control_idle_after(self) -> timedelta:
        """Return how long a device keeps control of a terminal without typing."""
        return _duration("control_idle_timeout", self.control_idle_timeout)

    def control_ends_after(self) -> timedelta:
        """Return how long a device keeps control of a terminal at most."""
        return _duration("control_time_limit", self.control_time_limit)


def _duration(key: str, text: str) -> timedelta:
    try:
        duration = parse_duration(text)
    except BeaconError as error:
        raise ValueError(f"{key}: {str(error).rstrip('.')}") from None
    if duration <= timedelta(0):
        raise ValueError(f'{key} must be longer than zero, as in "5m"')
    return duration


class Display(Table, frozen=True):
    """The `[display]` table, which says how commands show what is stored."""

    timezone: str = "UTC"


class Config(Table, frozen=True):
    """The whole of `config.toml`."""

    terminal: Terminal = Terminal()
    auto_handoff: AutoHandoff = AutoHandoff()
    handoff: Handoff = Handoff()
    forward: tuple[Forward, ...] = ()
    pull: tuple[Pull, ...] = ()
    alerts: Alerts = Alerts()
    capture: Capture = Capture()
    prices: dict[str, Price] = {}
    display: Display = Display()
    remote: Remote = Remote()


def load_config() -> Config:
    """Read and validate `config.toml`. If it is missing, return the defaults."""
    path = config_path()
    if _is_absent(path):
        log.debug("using the default settings, since %s does not exist", path)
        return Config()
    from .toml import parse_toml

    try:
        document = parse_toml(read_text(path))
    except ValueError as error:
        raise BeaconError(f"{path} is not valid TOML: {error}. Correct it there.") from None
    try:
        return msgspec.convert(document, Config)
    except msgspec.ValidationError as error:
        from .validation import explain

        message, place = explain(error, Config, document)
        if place == ["alerts", "sinks"]:
            message = "alerts.sinks must be a list. Write [[alerts.sinks]] above each sink."
        if place == ["pull"]:
            message = "pull must be a list. Write [[pull]] above each location."
        if place[-1:] == ["filter"]:
            from .lines import place_of

            raise BeaconError(f"{place_of(place)}: {message}") from None
        raise BeaconError(f"{path}: {message}") from None


def _is_absent(path: Path) -> bool:
    """Return whether there is no such file. One that cannot be reached may hold `exclude`."""
    try:
        path.lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
