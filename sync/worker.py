"""A process that reads its share of a large poll. `workers` is the other end."""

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
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    request = requests.readline()
    if not request.endswith(b"\n"):
        return  # The poll died before it had asked.
    assignment = msgspec.json.decode(request, type=Assignment)
    # Reading makes few cycles, and looking for them at the usual pace costs a tenth of the time.
    gc.freeze()
    gc.set_threshold(50_000)
    # The poll has every batch to commit, and must not be the one that waits for a core.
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
    """Each byte tells of a commit. At their end the poll is dead, and its lock another's."""
    while os.read(sys.stdin.fileno(), 1):
        free_slots.release()
    os._exit(0)


if __name__ == "__main__":
    main()
