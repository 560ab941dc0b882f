"""Starts the `beacon` command, and turns every error into a message and an exit code."""

# ruff: noqa: E402

import gc

# Imports make many objects and no garbage, and collecting at the usual pace slows them by a third.
gc.set_threshold(150_000)

import sys

# msgspec uses typing_extensions only if that is installed, for what Python has had since 3.11.
# Loading it would take a tenth of an idle sync.
if "typing_extensions" not in sys.modules:
    sys.modules["typing_extensions"] = None  # pyright: ignore[reportArgumentType]
    __import__("msgspec")
    del sys.modules["typing_extensions"]

from ..core import log
from ..core.errors import OUT_OF_MEMORY, BeaconError, reason
from .output import warn
from .restart import restart_if_needed
from .streams import flush_streams, prepare_streams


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


def _run_command() -> object:
    """Run the command. A sync with no options, which schedules run, does not load the parser."""
    match sys.argv[1:]:
        case ["sync"]:
            from ..service.round import found_targets
            from .sync_output import sync_once

            return sync_once(found_targets())
        case ["endpoint", name, "sync"]:
            from ..runtimes.registry import BY_NAME
            from ..sync.targets import Target
            from .sync_output import sync_once

            if name in BY_NAME:
                return sync_once([Target.of(BY_NAME[name])])
        case _:
            pass
    from .commands import parse_and_run

    return parse_and_run()


def _run() -> int:
    """Run the command, print any error, and return the exit code."""
    try:
        try:
            code = _run_command()
        except SystemExit as stop:
            code = stop.code
        sys.stdout.flush()
        return code if isinstance(code, int) else 0
    except BeaconError as error:
        log.failure("the command failed", error)
        warn(str(error), "error")
    except KeyboardInterrupt:
        print(file=sys.stderr)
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
