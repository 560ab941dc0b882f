"""Read one share of a large poll in a child process. `worker_pool` is the parent's side."""

import gc
import os
import signal
import sys
import threading

import msgspec

from ..core import log
from ..core.errors import BeaconError
from .extract import extract
from .jobs import Assignment

_BATCHES_AHEAD = 3


def main() -> None:
    """Read an assignment from stdin, and write each batch to stdout as a line of JSON."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    request = requests.readline()
    if not request.endswith(b"\n"):
        return  # The parent died before it had sent the whole assignment.
    assignment = msgspec.json.decode(request, type=Assignment)
    # Reading makes few reference cycles, and the default collector takes a tenth of the time.
    gc.freeze()
    gc.set_threshold(50_000)
    # The parent commits every batch, so it must not be the process that waits for a core.
    os.nice(5)
    free_slots = threading.Semaphore(_BATCHES_AHEAD - 1)
    threading.Thread(target=_watch_parent, args=[free_slots], daemon=True).start()
    try:
        for result in extract(assignment):
            replies.write(msgspec.json.encode(result) + b"\n")
            replies.flush()
            free_slots.acquire()
    except BeaconError as error:
        log.failure("the reading process failed", error)
        replies.write(msgspec.json.encode(str(error)) + b"\n")


def _watch_parent(free_slots: threading.Semaphore) -> None:
    """Free a slot for each byte that the parent sends, which it does after each commit.

    The end of the input means that the parent is dead. Another sync may hold the lock by then, so
    this process exits at once.
    """
    while os.read(sys.stdin.fileno(), 1):
        free_slots.release()
    os._exit(0)


if __name__ == "__main__":
    main()
