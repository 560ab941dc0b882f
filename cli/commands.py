"""Defines the `beacon` command group, which parses the arguments."""

import os

import click

from ..core import log
from .lazy_group import LazyGroup

_COMMANDS = {
    "alerts": "alerts:alerts",
    "backup": "backup_and_restore:backup",
    "blame": "blame:blame_command",
    "dashboard": "dashboard:dashboard",
    "demo": "demo:demo",
    "doctor": "doctor:doctor",
    "endpoint": "endpoint:endpoint",
    "fleet": "fleet:fleet",
    "forget": "retention:forget_command",
    "forward": "forward:forward",
    "handoff": "handoff:handoff",
    "mcp": "mcp:mcp",
    "prune": "retention:prune_command",
    "query": "query:query",
    "redact": "retention:redact_command",
    "remote": "remote:remote",
    "restore": "backup_and_restore:restore_command",
    "rules": "rules:rules",
    "run": "run_and_resume:run",
    "scan": "scan:scan",
    "search": "search:search_command",
    "sessions": "sessions:sessions_command",
    "show": "show:show",
    "status": "status:status_command",
    "sync": "sync:sync",
    "terminal": "terminal:terminal",
    "usage": "usage:usage_command",
}


@click.group(
    cls=LazyGroup, lazy=_COMMANDS, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="beacon-endpoint", prog_name="beacon")
@click.option(
    "--verbose", is_flag=True, help="Log what Beacon does to stderr, as BEACON_LOG=debug does."
)
def beacon(verbose: bool) -> None:
    """Record what your coding agents do, and follow work from one agent to the next."""
    if verbose:
        from ..handoff.launch.private_variables import keep_private

        # The log sets its variable for Beacon's reading processes. An agent gets that variable
        # only if the user set it.
        if os.environ.get(log.VARIABLE) != "debug":
            keep_private(log.VARIABLE)
        log.start()


def parse_and_run() -> object:
    """Run the command that the arguments name, and return its result or exit code."""
    try:
        return beacon.main(prog_name="beacon", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        return 1
    except click.Abort:
        return 130
