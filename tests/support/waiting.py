"""Waiting for what another process will bring about."""

import time


def eventually(condition, seconds=20):
    """Returns the first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found
