"""Split a large poll among child processes, while this process commits what they read.

These are plain child processes and not a pool: they inherit no lock, import none of the caller's
modules, and exit by themselves if the parent is killed. They do inherit standard error and
`BEACON_LOG`, so their log appears with the parent's.
"""

import os
import subprocess
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO, cast

import msgspec

from ..core import log
from ..core.config.settings import Capture
from ..core.errors import BeaconError
from .jobs import Assignment, Extracted, Task

_MAX_WORKERS = 4
_REPLY = msgspec.json.Decoder(Extracted | str)

Worker = subprocess.Popen[bytes]


def extract_in_parallel(
    jobs: Sequence[Task], capture: Capture, on_idle: Callable[[], None]
) -> Generator[Extracted]:
    """Yield the workers' batches as they arrive, and call `on_idle` while none is ready."""
    replies: SimpleQueue[tuple[Worker, bytes]] = SimpleQueue()
    workers: list[Worker] = []
    try:
        for share in _split_jobs(jobs, min(os.cpu_count() or 1, _MAX_WORKERS)):
            command = [sys.executable, "-P", "-m", f"{__package__}.worker_main"]
            worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            workers.append(worker)
            log.debug("started process %d to read %d file(s)", worker.pid, len(share))
            request = msgspec.json.encode(Assignment(share, capture))
            threading.Thread(
                target=_relay_replies, args=(worker, request, replies), daemon=True
            ).start()
        running = len(workers)
        while running:
            try:
                worker, line = replies.get(timeout=0.02)
            except Empty:
                on_idle()
                continue
            if line.endswith(b"\n"):
                yield _decode_reply(line)
                _send(worker, b".")
            elif code := worker.wait():
                raise BeaconError(
                    f"a reading process ended with status {code}, perhaps for lack of memory. "
                    "Nothing is lost: run the sync again."
                )
            else:
                log.debug("process %d has read all its files", worker.pid)
                running -= 1
    finally:
        for worker in workers:
            worker.kill()
            worker.wait()
            with suppress(OSError):
                cast(IO[bytes], worker.stdin).close()


def _split_jobs(jobs: Sequence[Task], count: int) -> list[list[Task]]:
    """Split the jobs into shares of similar size. A session's files stay together, in order."""
    sessions: dict[str, list[Task]] = defaultdict(list)
    for job in jobs:
        sessions[job.group].append(job)
    shares: list[list[Task]] = [[] for _ in range(count)]
    sizes = [0] * count
    for files in sorted(sessions.values(), key=_size, reverse=True):
        lightest = sizes.index(min(sizes))
        shares[lightest] += files
        sizes[lightest] += _size(files)
    return [share for share in shares if share]


def _size(jobs: list[Task]) -> int:
    return sum(job.size for job in jobs)


def _relay_replies(
    worker: Worker, request: bytes, replies: SimpleQueue[tuple[Worker, bytes]]
) -> None:
    """Send the request, then queue each line of the reply. An empty line marks the end."""
    _send(worker, request + b"\n")
    with cast(IO[bytes], worker.stdout) as lines:
        for line in lines:
            replies.put((worker, line))
    replies.put((worker, b""))


def _send(worker: Worker, message: bytes) -> None:
    # A worker that has exited is noticed when its replies end, so a broken pipe can be ignored.
    with suppress(OSError, ValueError):
        requests = cast(IO[bytes], worker.stdin)
        requests.write(message)
        requests.flush()


def _decode_reply(line: bytes) -> Extracted:
    """Decode a batch, or raise the error that the worker sent instead."""
    reply = _REPLY.decode(line)
    if isinstance(reply, str):
        raise BeaconError(reply)
    return reply
