"""Checks whether work can be handed to and from each runtime, for `beacon doctor handoff`.

It writes nothing, and answers within a time limit.
"""

from itertools import islice
from threading import Thread
from time import monotonic
from typing import Literal

import msgspec

from ..core import log
from ..core.config.settings import Capture
from ..core.errors import BeaconError, reason
from ..core.model.event import Event
from ..handoff.launch.binaries import BinaryState, Finder
from ..handoff.launch.command_line import takes_a_prompt
from ..ingest.pipeline import Pipeline
from ..runtimes.base.reader import Progress
from ..runtimes.base.spec import Launcher
from ..runtimes.launchers import LAUNCHERS
from ..runtimes.registry import BY_HARNESS
from ..sync.catalog import Catalog
from ..sync.extract import clean_items
from ..sync.jobs import ReadJob
from ..sync.listing import updated_at

_TIMEOUT_SECONDS = 1.0
_EVENTS_TO_READ = 100


class LatestSession(msgspec.Struct):
    """The result of trying to read a runtime's newest session."""

    state: Literal["readable", "empty", "unreadable", "none", "no_reader", "timed_out"]
    id: str | None = None
    problem: str | None = None


class Readiness(msgspec.Struct, kw_only=True):
    """Whether one runtime's program is installed, and its newest session can be read."""

    harness: str
    binary: str
    binary_state: BinaryState
    path: str | None
    remark: str | None
    lanes: list[str]
    latest: LatestSession


def readiness() -> list[Readiness]:
    """Return the readiness of every runtime that Beacon can start."""
    deadline = monotonic() + _TIMEOUT_SECONDS
    latest = dict.fromkeys(BY_HARNESS, LatestSession("timed_out"))

    def read_each() -> None:
        for harness in BY_HARNESS:
            latest[harness] = _try_latest_session(harness)

    # The thread is a daemon, so that files on a stalled disk cannot delay the answer.
    thread = Thread(target=read_each, daemon=True)
    thread.start()
    finder = Finder(shell_seconds=_TIMEOUT_SECONDS)
    binaries = [finder.find(launcher) for launcher in LAUNCHERS]
    thread.join(max(0, deadline - monotonic()))
    return [
        Readiness(
            harness=launcher.harness,
            binary=launcher.binary,
            binary_state=binary.state,
            path=binary.path,
            remark=binary.remark(launcher),
            lanes=_delivery_methods(launcher),
            latest=latest.get(launcher.harness, LatestSession("no_reader")),
        )
        for launcher, binary in zip(LAUNCHERS, binaries, strict=True)
    ]


def _delivery_methods(launcher: Launcher) -> list[str]:
    """Return the ways in which this runtime can be given a session to continue."""
    return [
        "launch" if takes_a_prompt(launcher) else "paste",
        *["reopen"] * bool(launcher.resume),
        *["hook"] * launcher.has_hook_lane,
        "file",
        "mcp",
    ]


def _try_latest_session(harness: str) -> LatestSession:
    catalog, session_id = Catalog(), None
    try:
        sessions = catalog.sources(harness).values()
        source = max((files[-1] for files in sessions), key=updated_at, default=None)
        if not source:
            problem = next(iter(catalog.warnings), None)
            return LatestSession("unreadable" if problem else "none", problem=problem)
        session_id, job = source.session_id, ReadJob(source, Progress())
        events = (item for item in clean_items(job, Pipeline(Capture())) if isinstance(item, Event))
        has_events = bool(list(islice(events, _EVENTS_TO_READ)))
    except (BeaconError, OSError) as error:
        log.failure(f"the newest {harness} session cannot be read", error)
        return LatestSession("unreadable", session_id, reason(error))
    problem = job.problem or (job.malformed_warning() if job.progress.malformed else None)
    if has_events and not job.problem:
        return LatestSession("readable", session_id, problem)
    return LatestSession("unreadable" if problem else "empty", session_id, problem)
