"""Whether work can be handed to and from each runtime. Writes nothing, and keeps to a deadline."""

from itertools import islice
from threading import Thread
from time import monotonic
from typing import Literal

import msgspec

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

_SECONDS = 1.0
_EVENTS_TO_READ = 100


class Latest(msgspec.Struct):
    state: Literal["readable", "empty", "unreadable", "none", "no_reader", "timed_out"]
    id: str | None = None
    problem: str | None = None


class Readiness(msgspec.Struct, kw_only=True):
    harness: str
    binary: str
    binary_state: BinaryState
    path: str | None
    remark: str | None
    lanes: list[str]
    latest: Latest


def readiness() -> list[Readiness]:
    deadline = monotonic() + _SECONDS
    latest = dict.fromkeys(BY_HARNESS, Latest("timed_out"))

    def read_each() -> None:
        for harness in BY_HARNESS:
            latest[harness] = _latest(harness)

    # A daemon, so that a store on a stalled disk cannot hold the answer up.
    reading = Thread(target=read_each, daemon=True)
    reading.start()
    finder = Finder(shell_seconds=_SECONDS)
    binaries = [finder.find(launcher) for launcher in LAUNCHERS]
    reading.join(max(0, deadline - monotonic()))
    return [
        Readiness(
            harness=launcher.harness,
            binary=launcher.binary,
            binary_state=binary.state,
            path=binary.path,
            remark=binary.remark(launcher),
            lanes=_lanes(launcher),
            latest=latest.get(launcher.harness, Latest("no_reader")),
        )
        for launcher, binary in zip(LAUNCHERS, binaries, strict=True)
    ]


def _lanes(launcher: Launcher) -> list[str]:
    return [
        "launch" if takes_a_prompt(launcher) else "paste",
        *["reopen"] * bool(launcher.resume),
        *["hook"] * launcher.has_hook_lane,
        "file",
        "mcp",
    ]


def _latest(harness: str) -> Latest:
    catalog, session_id = Catalog(), None
    try:
        sessions = catalog.sources(harness).values()
        source = max((files[-1] for files in sessions), key=updated_at, default=None)
        if not source:
            problem = next(iter(catalog.warnings), None)
            return Latest("unreadable" if problem else "none", problem=problem)
        session_id, job = source.session_id, ReadJob(source, Progress())
        events = (item for item in clean_items(job, Pipeline(Capture())) if isinstance(item, Event))
        has_events = bool(list(islice(events, _EVENTS_TO_READ)))
    except (BeaconError, OSError) as error:
        return Latest("unreadable", session_id, reason(error))
    problem = job.problem or (job.skipped() if job.progress.malformed else None)
    if has_events and not job.problem:
        return Latest("readable", session_id, problem)
    return Latest("unreadable" if problem else "empty", session_id, problem)
