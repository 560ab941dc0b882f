"""The top of the command tree, and the one place where errors become messages."""

import gc
import os
import sys

import click

from ..core.errors import BeaconError, reason
from .lazy import LazyGroup
from .output import warn

_COMMANDS = {
    "alerts": "alerts:alerts",
    "dashboard": "dashboard:dashboard",
    "demo": "demo:demo",
    "doctor": "doctor:doctor",
    "endpoint": "endpoint:endpoint",
    "fleet": "fleet:fleet",
    "forward": "forward:forward",
    "handoff": "handoff:handoff",
    "mcp": "mcp:mcp",
    "query": "query:query",
    "rules": "rules:rules",
    "run": "launch:run",
    "scan": "alerts:scan",
    "search": "search:search",
    "status": "status:status",
    "sync": "sync:sync",
    "terminal": "terminal:terminal",
    "usage": "usage:usage",
}


@click.group(
    cls=LazyGroup, lazy=_COMMANDS, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="beacon-endpoint", prog_name="beacon")
def beacon() -> None:
    """Keep what your coding agents did, and follow work from one agent to the next."""


def main() -> None:
    # Imports make many objects and no garbage; collecting at the usual pace slows them by a third.
    gc.set_threshold(50_000)
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="replace")
    try:
        code = beacon.main(prog_name="beacon", standalone_mode=False)
        sys.stdout.flush()
    except SystemExit as stop:
        code = stop.code
    except click.ClickException as error:
        error.show()
        code = 1
    except BeaconError as error:
        warn(str(error), "error")
        code = 1
    except click.Abort:
        code = 130
    except RuntimeError as error:
        # This is how DuckDB passes on a Ctrl-C.
        if str(error) != "Query interrupted":
            raise
        code = 130
    except BrokenPipeError:
        # Python flushes once more as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 1
    except OSError as error:
        warn(f"{error.filename or 'input or output'}: {reason(error)}.", "error")
        code = 1
    gc.freeze()  # Or Python would search the whole heap for cycles on its way out.
    sys.exit(code if isinstance(code, int) else 0)
