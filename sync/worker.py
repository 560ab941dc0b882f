"""A process that reads its share of a large poll. `workers` is the other end."""

import gc
import os
import signal
import sys

import msgspec

from ..core.errors import BeaconError
from .harvest import harvest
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
    try:
        for number, result in enumerate(harvest(assignment), 1):
            replies.write(msgspec.json.encode(result) + b"\n")
            replies.flush()
            # Each byte tells of a commit. With none to come the poll has died, so this ends too.
            if number >= _BATCHES_AHEAD and not requests.read(1):
                return
    except BeaconError as error:
        replies.write(msgspec.json.encode(str(error)) + b"\n")


if __name__ == "__main__":
    main()
