"""Guards the standard streams, which may be closed at the start or lose their reader later."""

import os
import sys


def prepare_streams() -> None:
    """Point any closed standard stream at the null device, and let stdout replace bad text."""
    # In this order each closed stream gets its own number back, which a file would otherwise take.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, errors="replace"))  # noqa: SIM115
            os.set_inheritable(getattr(sys, name).fileno(), True)
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(errors="replace")


def flush_streams() -> bool:
    """Flush stdout and stderr, and return whether everything was written.

    What cannot be written is dropped, or Python would complain about it as it exits.
    """
    is_written = True
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            is_written = False
    return is_written
