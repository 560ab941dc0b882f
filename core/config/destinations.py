"""Defines the tables of `config.toml` that name other places: sinks, `[[forward]]`, `[[pull]]`."""

import re
from typing import Annotated, Literal
from urllib.parse import urlsplit

import msgspec

from ..errors import BeaconError
from ..model.finding import Severity
from ..model.times import parse_duration
from .table import Table


class _Sink(Table, frozen=True, kw_only=True, omit_defaults=True, tag_field="type"):
    """An alert sink. No message may quote its URL, header values or arguments: they are secret."""

    min_severity: Severity = "info"
    rules: tuple[str, ...] | None = None
    filter: str | None = None
    group: str | None = None
    digest: str | None = None

    def __post_init__(self) -> None:
        if self.rules is not None and not (self.rules and all(self.rules)):
            raise ValueError("rules must list ids or patterns. Leave it out to get every rule")
        if self.group is not None and self.digest is not None:
            raise ValueError("a sink can have group or digest, but not both")
        for key, duration in (("group", self.group), ("digest", self.digest)):
            try:
                if duration is not None and not parse_duration(duration):
                    raise ValueError(f"{key} must be longer than 0. Leave it out to turn it off")
            except BeaconError as error:
                raise ValueError(f"{key}: {str(error).rstrip('.')}") from None

    @property
    def hold_seconds(self) -> float:
        """Return the length of a group's interval or a digest's period, or else 0."""
        return parse_duration(self.group or self.digest or "0s").total_seconds()


class WebhookSink(_Sink, frozen=True, tag="webhook"):
    url: str
    headers: dict[str, str] = {}
    headers_file: str | None = None
    headers_env: str | None = None
    format: Literal["json", "slack"] = "json"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.headers_file is not None and (not self.headers_file or "\0" in self.headers_file):
            raise ValueError("headers_file must name a file")
        if self.headers_env is not None and not self.headers_env.isidentifier():
            raise ValueError("headers_env must be a variable's name, without $ or a value")
        _check_url(self.url)
        for name, value in self.headers.items():
            if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII):
                raise ValueError("a name in headers must be one word, without a colon")
            if not (value.isascii() and value.isprintable()):
                raise ValueError(f"the header {name} must be one line of ASCII text")


class CommandSink(_Sink, frozen=True, tag="command"):
    argv: tuple[str, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.argv or not self.argv[0]:
            raise ValueError("argv must start with the program to run")
        if "\0" in "".join(self.argv):
            raise ValueError("argv cannot hold a NUL character")


class FileSink(_Sink, frozen=True, tag="file"):
    path: str

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.path or self.path.endswith("/") or "\0" in self.path:
            raise ValueError("path must name a file")


class DesktopSink(_Sink, frozen=True, tag="desktop"):
    pass


Sink = WebhookSink | CommandSink | FileSink | DesktopSink


class _Forward(Table, frozen=True, kw_only=True, tag_field="type"):
    """A `[[forward]]` table, which names one destination for events."""

    name: str | None = None
    filter: str | None = None
    retention: Literal["metadata", "full"] = "metadata"

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def address(self) -> str:
        raise NotImplementedError

    @property
    def label(self) -> str:
        """Return the name by which messages refer to this destination."""
        return self.name or f"{self.kind} {self.address}".strip()


class OtlpForward(_Forward, frozen=True, tag="otlp"):
    """An OTLP destination. The `OTEL_EXPORTER_OTLP_*` variables supply what it leaves out."""

    endpoint: str | None = None
    protocol: Literal["grpc", "http", "http/protobuf"] | None = None
    traces: bool = False
    headers_file: str | None = None

    def __post_init__(self) -> None:
        if self.endpoint:
            _check_url(self.endpoint)
            if re.search("[?#]", self.endpoint):
                raise ValueError("endpoint cannot have a query. A key belongs in headers_file")
        if "\0" in (self.headers_file or ""):
            raise ValueError("headers_file must name a file")

    @property
    def address(self) -> str:
        return self.endpoint or ""


class JsonlForward(_Forward, frozen=True, tag="jsonl"):
    path: Annotated[str, msgspec.Meta(min_length=1)]
    max_bytes: Annotated[int, msgspec.Meta(ge=65_536)] = 10 * 1024 * 1024
    rotations: Annotated[int, msgspec.Meta(ge=1, le=1000)] = 5

    @property
    def address(self) -> str:
        return self.path


class ParquetForward(_Forward, frozen=True, tag="parquet"):
    location: str
    gather_rows: Annotated[int, msgspec.Meta(ge=1)] = 20_000
    gather_for: str = "5m"

    def __post_init__(self) -> None:
        try:
            # The default is not parsed, since compiling the parser's patterns would slow each sync.
            if self.gather_for != "5m":
                parse_duration(self.gather_for)
        except BeaconError as error:
            raise ValueError(f"gather_for: {str(error).rstrip('.')}") from None
        _check_full_location(self.location)

    @property
    def address(self) -> str:
        return self.location


Forward = OtlpForward | JsonlForward | ParquetForward


class Pull(Table, frozen=True):
    """A `[[pull]]` table, which names a place to which other machines forward Parquet."""

    location: str
    notify: bool = False
    """Whether alerts on the pulled events go to this machine's sinks."""

    def __post_init__(self) -> None:
        _check_full_location(self.location)


def _check_full_location(location: str) -> None:
    check_location(location)
    # A scheduler, a service and a shell each start in a folder of their own.
    if not location.startswith(("s3://", "/", "~")):
        raise ValueError("location must be a folder's full path, or s3://BUCKET/PREFIX")


def check_location(location: str) -> None:
    """Raise ValueError unless `location` is a folder or an S3 address."""
    is_folder = location and "://" not in location and "\0" not in location
    if not (is_folder or re.fullmatch(r"s3://[\w.-]+(/[\w.=+-]+)*/?", location, re.ASCII)):
        raise ValueError(
            "location must be a folder, or s3://BUCKET/PREFIX in letters, digits and ._=+-"
        )


def header_variables(receiver: Forward | Sink) -> list[str]:
    """Name the variables from which a destination or a sink takes its headers."""
    if isinstance(receiver, OtlpForward) and not receiver.headers_file:
        return [f"OTEL_EXPORTER_OTLP_{signal}HEADERS" for signal in ("", "LOGS_", "TRACES_")]
    if isinstance(receiver, WebhookSink) and receiver.headers_env:
        return [receiver.headers_env]
    return []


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
