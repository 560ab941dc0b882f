"""Builds the environment of a program that is launched from the page."""

import os

from ..core.config.destinations import header_variables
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


def launch_environment() -> dict[str, str]:
    """Return the server's environment, without what is meant for the server alone."""
    config = load_config()
    left_out = {*_NOT_INHERITED, *private_variables()}
    left_out.update(*map(header_variables, (*config.forward, *config.alerts.sinks)))
    inherited = {name: value for name, value in os.environ.items() if name not in left_out}
    return {"LANG": "C.UTF-8"} | inherited | {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
