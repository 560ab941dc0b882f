"""Defines the `beacon` command group, and turns every error into a message and an exit code."""

# ruff: noqa: E402

import gc

# Imports make many objects and no garbage, and collecting at the usual pace slows them by a third.
gc.set_threshold(50_000)

import os
import sys

import click

from ..core import log
from ..core.errors import OUT_OF_MEMORY, BeaconError, reason
from .lazy_group import LazyGroup
from .output import warn
from .restart import restart_if_needed
from .streams import flush_streams, prepare_streams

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


def main() -> None:
    restart_if_needed()
    prepare_streams()
    log.start_if_asked()
    try:
        code = _run()
    except OSError:  # The message about an error could not be written either.
        code = 1
    if not flush_streams():
        code = code or 1
    gc.freeze()  # Otherwise Python would search the whole heap for cycles as it exits.
    sys.exit(code)


def _run() -> int:
    """Run the command, print any error, and return the exit code."""
    try:
        try:
            code = beacon.main(prog_name="beacon", standalone_mode=False)
        except SystemExit as stop:
            code = stop.code
        sys.stdout.flush()
        return code if isinstance(code, int) else 0
    except click.ClickException as error:
        error.show()
    except BeaconError as error:
        log.failure("the command failed", error)
        warn(str(error), "error")
    except click.Abort:
        return 130
    except RuntimeError as error:
        # This is how DuckDB passes on a Ctrl-C.
        if str(error) != "Query interrupted":
            raise
        return 130
    except BrokenPipeError:
        pass
    except ExceptionGroup as errors:
        # The MCP server writes from a task, so its broken pipe arrives inside a group.
        if errors.split(BrokenPipeError)[1]:
            raise
    except MemoryError:
        warn(OUT_OF_MEMORY, "error")
    except OSError as error:
        log.failure("the command failed", error)
        warn(f"{error.filename or 'input or output'}: {reason(error)}.", "error")
    return 1
