"""Reads HTTP headers from a file or a variable. They are secret, so no message quotes one."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from ..core.errors import BeaconError
from ..core.fs.textfile import read_text


def headers_in_file(path: Path) -> dict[str, str]:
    """Read one `Name: value` from each line. The names are returned in lower case."""
    headers: dict[str, str] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            name, _, value = (part.strip() for part in line.partition(":"))
            if not (value and is_header(name.lower(), value)):
                raise BeaconError(f"line {number} of {path} must be `Name: value`, in ASCII.")
            headers[name.lower()] = value
    return headers


def headers_in_variable(variable: str) -> dict[str, str]:
    """Read `name=value` pairs between commas, in the form of `OTEL_EXPORTER_OTLP_HEADERS`."""
    pairs = [pair for pair in os.environ.get(variable, "").split(",") if pair.strip()]
    if not pairs:
        raise BeaconError(
            f"the variable {variable} in headers_env is not set, so nothing is sent. Cron and "
            "other schedulers pass on no variables: set it in the job, or use headers_file."
        )
    headers: dict[str, str] = {}
    for pair in pairs:
        name, _, value = (unquote(part).strip() for part in pair.partition("="))
        if not (value and is_header(name.lower(), value)):
            raise BeaconError(
                f"the variable {variable} must hold name=value pairs of ASCII text between "
                "commas, as in Authorization=Bearer TOKEN."
            )
        headers[name.lower()] = value
    return headers


def is_header(name: str, value: str) -> bool:
    return bool(re.fullmatch(r"[a-z0-9_.-]+", name)) and value.isascii() and value.isprintable()
