"""Builds the environment of a program that is launched from the page."""

import os

from ..core.config.destinations import OtlpForward, WebhookSink
from ..core.config.settings import load_config
from ..handoff.launch.private_variables import private_variables

_NOT_INHERITED = (
    "BEACON_OTLP_TOKEN",
    # The receiver sets this for itself, and it would reach the programs that an agent runs.
    "GRPC_ENABLE_FORK_SUPPORT",
    # The server's own terminal, if it has one, is not the one that the program is in.
    "TERM_PROGRAM",
    "TERM_PROGRAM_VERSION",
    "TMUX",
    "TMUX_PANE",
    "STY",
    "COLUMNS",
    "LINES",
)
_OTLP_HEADERS = tuple(
    f"OTEL_EXPORTER_OTLP_{signal}HEADERS" for signal in ("", "LOGS_", "TRACES_", "METRICS_")
)


def launch_environment() -> dict[str, str]:
    """Return the server's environment, without what is meant for the server alone."""
    left_out = {*_NOT_INHERITED, *private_variables(), *_variables_with_tokens()}
    inherited = {name: value for name, value in os.environ.items() if name not in left_out}
    return {"LANG": "C.UTF-8"} | inherited | {"TERM": "xterm-256color", "COLORTERM": "truecolor"}


def _variables_with_tokens() -> list[str]:
    """Name the variables from which the configured sinks and destinations take their headers."""
    config = load_config()
    webhooks = [sink for sink in config.alerts.sinks if isinstance(sink, WebhookSink)]
    names = [sink.headers_env for sink in webhooks if sink.headers_env]
    if any(isinstance(each, OtlpForward) and not each.headers_file for each in config.forward):
        names += _OTLP_HEADERS
    return names
