"""Finds the session that runs in one of the server's terminals, from evidence alone.

In order of preference, the evidence is what the agent's process has open or has noted, what a hook
reported, the id that the agent was given, and the session that used the terminal's brief. That a
session began in the same folder at the same time is no evidence.
"""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from ...core import log
from ...core.errors import BeaconError
from ...runtimes.base.spec import Runtime
from ...runtimes.registry import BY_HARNESS, part_of
from ...store import reading
from ...store.brief_uses import brief_uses
from ...sync.catalog import Catalog
from ...terminal.program import Program, SessionFinder, TerminalInfo
from ...terminal.records import all_records
from ...terminal.session_starts import started_session

# An agent may be started by a version manager's script, and then by its own package's.
_MAX_WRAPPERS = 3


def session_finder(program: Program, info: TerminalInfo, pid: int) -> SessionFinder:
    """Return a function that looks for what the terminal's process and its hooks show."""
    runtime = BY_HARNESS.get(info.harness)
    if not runtime or info.kind == "install":
        return lambda: None
    agent = _Agent(runtime, _root_for(runtime, program), pid)
    return lambda: agent.session() or hooked_session(info.id, info.harness)


def hooked_session(terminal_id: str, harness: str) -> str | None:
    runtime = BY_HARNESS.get(harness)
    return started_session(terminal_id, runtime.name) if runtime else None


def sessions_of_briefs(wanted: Collection[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """Return the session that used each pair of a brief's id and a harness.

    A brief that several sessions used is left out, and so is everything if the store is busy.
    """
    users: dict[tuple[str, str], set[str]] = {pair: set() for pair in wanted}
    if wanted:
        with suppress(BeaconError), reading() as database:
            for use in brief_uses(database):
                users.get((use.brief_id, use.harness), set()).add(use.session_id)
    return {pair: ids.pop() for pair, ids in users.items() if len(ids) == 1}


def brief_that_began(harness: str, session_id: str) -> str | None:
    """Return the session's brief, if that is all that a terminal's record knows it by."""
    briefs = [
        (record.brief_id, harness)
        for record in all_records()
        if record.brief_id and record.harness == harness and not record.session_id
    ]
    found = sessions_of_briefs(briefs).items()
    return next((brief_id for (brief_id, _), used_by in found if used_by == session_id), None)


def _root_for(runtime: Runtime, program: Program) -> Path | None:
    """Return the folder to which the program's own environment moves its sessions, if it does."""
    for variable, below in runtime.moved_by:
        if value := program.environment.get(variable):
            return Path(program.directory, os.path.expanduser(value), below)
    return None


class _Agent:
    """The agent's process in one terminal."""

    def __init__(self, runtime: Runtime, root: Path | None, pid: int) -> None:
        self._runtime, self._root, self._pid = runtime, root, pid
        self._max_depth = _MAX_WRAPPERS
        self._session: str | None = None
        self._session_in: dict[tuple[str, int | None], str | None] = {}

    def session(self) -> str | None:
        """Return the session that the process shows, or else the one that it last showed."""
        try:
            for depth, processes in enumerate(self._generations()):
                if found := set(filter(None, map(self._session_of, processes))):
                    # Whatever lies deeper is an agent that this one ran.
                    self._max_depth = depth
                    self._session = found.pop() if len(found) == 1 else self._session
                    break
        except (psutil.Error, OSError, BeaconError) as error:
            log.debug("cannot inspect process %d: %s", self._pid, type(error).__name__)
        return self._session

    def _generations(self) -> Iterator[list[psutil.Process]]:
        """Yield the program, then its children, and so on.

        A process in another job is left out. It is a tool's, or a server that sessions share.
        """
        processes = [psutil.Process(self._pid)]
        yield processes
        job = list(self._job()) if self._max_depth else []
        for _ in range(self._max_depth):
            parents = {process.pid for process in processes}
            processes = [process for process, parent in job if parent in parents]
            yield processes

    def _job(self) -> Iterator[tuple[psutil.Process, int]]:
        for pid in psutil.pids():
            with suppress(OSError, psutil.Error):
                if pid and os.getpgid(pid) == self._pid:
                    yield (process := psutil.Process(pid)), process.ppid()

    def _session_of(self, process: psutil.Process) -> str | None:
        created = process.create_time()
        if running := part_of(self._runtime, "running"):
            root = self._root or self._runtime.root()
            if noted := running.session_of_process(root, process.pid, created):
                return noted
        written: list[tuple[float, str]] = []
        for file in process.open_files():
            if file.path.endswith(".jsonl"):
                status = os.stat(file.path)
                # macOS does not tell a file's mode. A list of sessions reads many old transcripts.
                mode = getattr(file, "mode", "w" if status.st_mtime >= created else "r")
                if mode != "r" and (session_id := self._session_at(file.path, status.st_size)):
                    written.append((status.st_mtime, session_id))
        # Codex keeps the earlier transcript open after `/new`.
        return max(written)[1] if written else None

    def _session_at(self, path: str, size: int) -> str | None:
        """Return the session whose transcript this is, unless it is a subagent's or too new."""
        for key in ((path, None), (path, size)):
            if key in self._session_in:
                return self._session_in[key]
        harness = self._runtime.harness
        catalog = Catalog({harness: self._root} if self._root else None)
        name = os.path.basename(path)
        keys = [
            key
            for key, sources in catalog.sources(harness).items()
            if any(s.path.endswith(name) and os.path.samefile(s.path, path) for s in sources)
        ]
        entry = catalog.entry(keys[0]) if len(keys) == 1 else None
        if size == 0 or (entry and not entry.directory):
            # Its first record, which says whose it is, has not been written yet.
            self._session_in[path, size] = None
            return None
        found = self._session_in[path, None] = entry.id if entry and not entry.subagent else None
        return found
