"""What attaching adds to a keystroke, and the server beside nine terminals that never pause."""

import json
import os
import select
import shutil
import subprocess
import time
import tty
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median, quantiles
from urllib.parse import urlsplit

import psutil
from websockets.sync.client import connect
from websockets.typing import Origin

from .. import report
from ..homes import history_home
from ..programs import BEACON
from ..workspace import MEGABYTE, WORK, BenchError, Options, progress
from .dashboard import ask, pages_of, seconds_for

PEERS = ()

_STAND_INS = {
    "claude": "stty raw -echo; printf ready; exec cat",
    "codex": "exec yes 'A line of output'",
}
_KEYSTROKES = 1000
_TERMINALS = 9
_FLOOD_SECONDS = 20


def run(options: Options) -> Iterator[report.Row]:
    with history_home(options.megabytes) as (home, truth), _stand_ins_on_path():
        BEACON.run(home, "sync")
        with BEACON.started(home, "dashboard", "--port", "0", "--no-open") as server:
            link = server.stdout.readline().split()[-1] if server.stdout else ""
            progress("keystrokes")
            direct, attached = _echoes(home, "--no-attach"), _echoes(home, "--attach", link)
            for name, measure in (("median", median), ("99th percentile", _slowest)):
                added = (measure(attached) - measure(direct)) * 1000
                yield report.figure(f"Added to an echo, {name}", added, "ms", 5)
            progress("floods")
            project = str(next((home / "code").iterdir()))
            with _flooding(link, project):
                time.sleep(_FLOOD_SECONDS / 4)
                pages = pages_of(truth)
                slowest = max(
                    median(seconds_for(link, path) for _ in range(options.runs))
                    for name, path in pages.items()
                    if name != "Search"
                )
                before = psutil.Process(server.pid).memory_info().rss
                time.sleep(_FLOOD_SECONDS)
                growth = (psutil.Process(server.pid).memory_info().rss - before) / MEGABYTE
            yield report.figure("The slowest page beside nine floods", slowest, "s", 0.3)
            yield report.figure("The server's memory", before / MEGABYTE, "MB")
            # Less than the one viewer's backlog for each, which fills and empties by turns.
            yield report.figure(
                f"Its growth in {_FLOOD_SECONDS} s more", growth, "MB", 4 * _TERMINALS
            )


def _slowest(seconds: list[float]) -> float:
    return quantiles(seconds, n=100)[-1]


@contextmanager
def _stand_ins_on_path() -> Generator[None]:
    folder, path = WORK / "stand-ins", os.environ["PATH"]
    folder.mkdir(exist_ok=True)
    for name, script in _STAND_INS.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o700)
    os.environ["PATH"] = f"{folder}{os.pathsep}{path}"
    try:
        yield
    finally:
        os.environ["PATH"] = path
        shutil.rmtree(folder)


def _echoes(home: Path, flag: str, link: str | None = None) -> list[float]:
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    command, environment = (
        [str(BEACON.executable()), "run", "claude", flag],
        os.environ | {"HOME": str(home)},
    )

    def wait_for(text: bytes) -> None:
        seen = b""
        while text not in seen:
            if not select.select([ours], [], [], 20)[0]:
                raise BenchError(f"`beacon run {flag}` printed only {seen!r}.")
            seen += os.read(ours, 4096)

    with subprocess.Popen(
        command, env=environment, preexec_fn=lambda: os.login_tty(theirs)
    ) as agent:
        try:
            wait_for(b"ready")
            if link and not json.loads(ask(link, "/api/launch/sessions"))["sessions"]:
                raise BenchError("`beacon run --attach` did not attach.")
            seconds: list[float] = []
            for _ in range(_KEYSTROKES):
                time.sleep(0.002)
                start = time.perf_counter()
                os.write(ours, b"x")
                wait_for(b"x")
                seconds.append(time.perf_counter() - start)
            return seconds
        finally:
            agent.terminate()
            agent.wait()
            os.close(ours)
            os.close(theirs)


@contextmanager
def _flooding(link: str, project: str) -> Generator[None]:
    """Flood terminals whose viewers read nothing, the worst case for the server's memory."""
    address, token = urlsplit(link).netloc, link.partition("token=")[2]
    with ExitStack() as viewers:
        for _ in range(_TERMINALS):
            started = json.loads(ask(link, "/api/launch", {"to": "codex", "project": project}))
            viewer = connect(
                f"ws://{address}/ws/launch/{started['handle']}",
                origin=Origin(f"http://{address}"),
                additional_headers={"Authorization": f"Bearer {token}"},
                proxy=None,
                ping_interval=None,
                close_timeout=0,
            )
            viewers.enter_context(viewer)
        yield
