"""Defines the tables of `config.toml` with their defaults, and loads the file."""

import os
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
