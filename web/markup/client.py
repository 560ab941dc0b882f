"""Starts the worker when it is first needed, and has it render texts."""

import subprocess
import sys
import threading
from contextlib import suppress

import msgspec

from ...core import log
from .jobs import Batch, Job, Result

_lock = threading.Lock()
_workers: list[subprocess.Popen[bytes]] = []


def render(jobs: list[Job], seconds: float) -> list[Result]:
    """Render the jobs in order, for as long as `seconds` of CPU time last."""
    if not jobs:
        return []
    request = msgspec.json.encode(Batch(jobs, seconds)) + b"\n"
    with _lock:
        try:
            return msgspec.json.decode(_exchange(request), type=list[Result])
        except (OSError, msgspec.DecodeError) as error:
            log.failure("the process that renders Markdown did not answer", error)
            _discard_worker()
            return [Result(is_late=True) for _ in jobs]


def _exchange(request: bytes) -> bytes:
    if not _workers:
        _workers.append(
            subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        )
    (worker,) = _workers
    assert worker.stdin
    assert worker.stdout
    worker.stdin.write(request)
    worker.stdin.flush()
    return worker.stdout.readline()


def _discard_worker() -> None:
    if _workers:
        with suppress(OSError), _workers.pop() as worker:
            worker.kill()
