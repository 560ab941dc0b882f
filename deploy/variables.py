"""Works out which of this shell's variables the destinations and webhooks depend on.

A scheduler passes no variables on, so a job must carry them. Secrets are never written to a job,
because a crontab or a unit's variables show in process lists and logs.
"""

import os
import re
from collections.abc import Iterator, Mapping

from ..core.config.destinations import (
    Forward,
    OtlpForward,
    ParquetForward,
    Sink,
    WebhookSink,
    header_variables,
)
from ..core.config.settings import load_config
from ..core.errors import BeaconError
from ..core.fs.files import expanded

_AWS = (
    r"AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|PROFILE|(SHARED_CREDENTIALS|CONFIG)_FILE"
    r"|(DEFAULT_)?REGION|ENDPOINT(_URL(_S3)?)?)"
)
_OTLP = r"OTEL_EXPORTER_OTLP_(LOGS_|TRACES_)?"
_PROXIES = r"(?i:(https?|no)_proxy)"
_IS_A_PATH = re.compile(r"_(FILE|DIR|CERTIFICATE|CLIENT_KEY)$")
_SECRET_HOMES = {
    r"AWS_(ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN)": (
        "Put the credentials in ~/.aws/credentials."
    ),
    rf"{_OTLP}HEADERS": "Put the headers in the destination's headers_file.",
}


def variables_to_record() -> dict[str, str]:
    """Return the variables that sending depends on, and that hold no secret."""
    return {name: value for name, value in _in_use().items() if not _advice_on_secret(name, value)}


def missing_from(
    environment: Mapping[str, str], job: str, reinstall: str | None = None
) -> list[str]:
    """Return warnings about the variables that sending uses here, and that a job does not have.

    `reinstall` is the command that writes the job again, unless it has just been written.
    No warning quotes a value.
    """
    names_by_advice: dict[str, list[str]] = {}
    for name, value in _in_use().items():
        if name not in environment:
            advice = _advice_on_secret(name, value) or f"Run `{reinstall}` again in this shell."
            names_by_advice.setdefault(advice, []).append(name)
    return [
        f"{job} does not get {', '.join(names)} from this shell, so it may fail to send. {advice}"
        for advice, names in names_by_advice.items()
    ]


def _in_use() -> dict[str, str]:
    try:
        config = load_config()
    except BeaconError:
        return {}  # Each sync reports this, and sends nothing until it is corrected.
    patterns = [p for each in (*config.forward, *config.alerts.sinks) for p in _read_by(each)]
    return {
        name: str(expanded(value).absolute()) if _IS_A_PATH.search(name) else value
        for name, value in sorted(os.environ.items())
        if value and any(re.fullmatch(pattern, name) for pattern in patterns)
    }


def _read_by(receiver: Forward | Sink) -> Iterator[str]:
    """Yield patterns for the names of the variables that affect a destination or a sink."""
    yield from map(re.escape, header_variables(receiver))
    if isinstance(receiver, OtlpForward):
        yield rf"{_OTLP}(COMPRESSION|CERTIFICATE|CLIENT_CERTIFICATE|CLIENT_KEY)"
        yield _PROXIES
        given = {"ENDPOINT": receiver.endpoint, "PROTOCOL": receiver.protocol}
        yield from (_OTLP + name for name, value in given.items() if not value)
    elif isinstance(receiver, ParquetForward) and receiver.location.startswith("s3://"):
        yield _AWS
    elif isinstance(receiver, WebhookSink):
        yield from (_PROXIES, r"SSL_CERT_(FILE|DIR)")


def _advice_on_secret(name: str, value: str) -> str | None:
    """Return where a secret can go instead, or None if the variable holds none."""
    for pattern, advice in _SECRET_HOMES.items():
        if re.fullmatch(pattern, name):
            return advice
    if any(name in header_variables(sink) for sink in load_config().alerts.sinks):
        return "Put the headers in the sink's headers_file."
    if not _IS_A_PATH.search(name) and re.search("[@?]", value):
        return "Beacon saves no address that may hold a password, so add it to the job yourself."
    return None
