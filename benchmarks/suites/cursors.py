"""What one new line costs in a 400 MB transcript, and among 40,000 sessions."""

import json
import shutil
import time
import uuid
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from .. import report
from ..programs import BEACON, query
from ..workspace import MEGABYTE, WORK, BenchError, Options, progress

PEERS = ()

_SESSIONS_PER_MEGABYTE = 200
_SECONDS_BETWEEN_SESSIONS = 600
_LINES_UNDER_SERVE = 10
_SECONDS_BETWEEN_LINES = 2
_TIMEOUT_SECONDS = 60
_SERVE = ("endpoint", "serve", "--no-dashboard", "--otlp-grpc-port", "0", "--otlp-http-port", "0")


def run(options: Options) -> Iterator[report.Row]:
    home = WORK / "cursors"
    for measure in (_large_transcript, _many_sessions):
        shutil.rmtree(home, ignore_errors=True)
        yield from measure(home, options)
    shutil.rmtree(home)


def _large_transcript(home: Path, options: Options) -> Iterator[report.Row]:
    megabytes = 2 * options.megabytes
    progress(f"importing a transcript of {megabytes:,} MB")
    large, small = _transcript(home, 0), _transcript(home, 1)
    for _ in range(megabytes * 10):
        _add_prompt(large, "Go on.", padding="x" * (MEGABYTE // 10))
    _add_prompt(small, "Begin.")
    BEACON.run(home, "sync")
    # Python and DuckDB read their own files too, as much for one transcript as for the other.
    # The second line in the large one also pays for a check of part of its middle.
    read = [_sync_a_line(home, path).read_chars for path in (small, small, large, large)]
    measure = f"Read for one new line in {megabytes:,} MB"
    yield report.figure(measure, (max(read[2:]) - read[1]) / MEGABYTE, "MB", at_most=4)
    with large.open("r+b") as file:
        file.seek(middle := large.stat().st_size // 2)
        file.seek(middle + file.read(MEGABYTE).index(b'"uuid": "') + len(b'"uuid": "'))
        file.write(b"edited")
    BEACON.run(home, "sync")
    # With another id, the edited record is one more prompt.
    found = _count(home, "Go on.") - megabytes * 10
    yield report.Row("Edits found in its middle", str(found), target="1", met=found == 1)


def _many_sessions(home: Path, options: Options) -> Iterator[report.Row]:
    count = options.megabytes * _SESSIONS_PER_MEGABYTE
    progress(f"importing {count:,} sessions")
    paths = [_transcript(home, number) for number in range(count)]
    for number, path in enumerate(paths):
        _add_prompt(path, f"Fix bug {number}.", age=(count - number) * _SECONDS_BETWEEN_SESSIONS)
    BEACON.run(home, "sync")
    written = [_sync_a_line(home, path).write_chars for path in paths[:: count // options.runs]]
    measure = f"Written for one new line among {count:,} sessions"
    yield report.figure(measure, median(written) / MEGABYTE, "MB", at_most=1)
    share = _percent_of_a_core(home, paths[0])
    yield report.figure("`serve`, at a line every 2 s", share, "% of a core", at_most=10)


def _sync_a_line(home: Path, transcript: Path) -> Any:
    """Add a line and sync. Return the counts of the bytes that the process read and wrote."""
    _add_prompt(transcript, text := f"Check ticket {uuid.uuid4().hex}.")
    with BEACON.started(home, "sync") as process:
        # The counts can be read until the process is waited for.
        ended = psutil.Process(process.pid)
        while ended.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.02)
        counts = ended.io_counters()
        BEACON.finish(process)
    if _count(home, text) != 1:
        raise BenchError(f"Beacon did not take in a line of {transcript}.")
    return counts


def _percent_of_a_core(home: Path, transcript: Path) -> float:
    progress("serve")
    with BEACON.started(home, *_SERVE) as process:
        # The second line follows the full passes with which the server begins.
        for text in ("First.", "Second."):
            _add_prompt(transcript, text)
            _wait_for(home, text, 1)
            time.sleep(_SECONDS_BETWEEN_LINES)
        server = psutil.Process(process.pid)
        server.cpu_percent()
        for _ in range(_LINES_UNDER_SERVE):
            _add_prompt(transcript, "Served.")
            time.sleep(_SECONDS_BETWEEN_LINES)
        share = server.cpu_percent()
        if _count(home, "Served.") != _LINES_UNDER_SERVE:
            raise BenchError("the server did not keep up with the lines.")
    return share


def _wait_for(home: Path, prompt: str, count: int) -> None:
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while _count(home, prompt) != count:
        if time.monotonic() > deadline:
            raise BenchError(f"the server stored no line in {_TIMEOUT_SECONDS} s.")


def _count(home: Path, prompt: str) -> int:
    return query(home, f"select count(*) as n from facts where prompt_text = '{prompt}'")[0]["n"]


def _transcript(home: Path, number: int) -> Path:
    folder = home / f".claude/projects/-code-{number % 200}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"{uuid.uuid4()}.jsonl"


def _add_prompt(transcript: Path, text: str, age: float = 0, **more: str) -> None:
    record = {
        "type": "user",
        "uuid": str(uuid.uuid4()),
        "sessionId": transcript.stem,
        "cwd": transcript.parent.name.replace("-", "/"),
        "version": "2.1.0",
        "gitBranch": "main",
        "timestamp": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - age)),
        "message": {"role": "user", "content": text},
    }
    with transcript.open("a") as file:
        print(json.dumps(record | more), file=file)
