"""Keeps a file for each running terminal, which outlasts a server that stops or is killed.

The process that runs a terminal holds a lock beside its record. A record whose lock is free is
therefore of a terminal that was interrupted. Every server and shell that shares Beacon's folder
reads the records, so that none starts a second copy of a session.

A record holds no environment, handle, argument or title.
"""

import os
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

import msgspec

from ..core import log
from ..core.errors import BeaconError
from ..core.fs.files import replace_file
from ..core.fs.layout import lock_path, terminal_records_folder
from ..core.fs.locks import Busy, locked
from ..core.model.event import SessionKey
from ..core.model.text import one_line
from ..core.model.times import now
from .program import TerminalInfo
from .session_starts import forget_session_starts

LIFETIME = timedelta(days=30)
_LOCK_SECONDS = 2


class AlreadyRunning(BeaconError):
    """The session or installer runs in another process's terminal."""


class Record(msgspec.Struct, kw_only=True):
    version: Literal[1] = 1
    id: str
    harness: str
    is_installer: bool
    directory: str
    started_at: datetime
    session_id: str | None
    brief_id: str | None
    pid: int
    dashboard: str | None
    """The address of the server that runs the terminal, or None if a shell runs the agent."""

    def does_the_same_as(self, other: "Record") -> bool:
        """Return whether both run one session, or install one agent."""
        if self.harness != other.harness or self.is_installer != other.is_installer:
            return False
        if self.session_id and other.session_id:
            return self.session_id == other.session_id
        return self.is_installer or bool(self.brief_id and self.brief_id == other.brief_id)


def record_of(info: TerminalInfo, dashboard: str | None) -> Record:
    return Record(
        id=info.id,
        harness=info.harness,
        is_installer=info.kind == "install",
        directory=info.directory,
        started_at=info.started_at,
        session_id=info.session_id,
        brief_id=info.brief_id,
        pid=os.getpid(),
        dashboard=dashboard,
    )


class HeldRecord:
    """The record of a terminal that this process runs.

    Making one raises `AlreadyRunning` if another terminal does the same. If the record cannot be
    written, as on a full disk, the agent must still run, so that is only logged.
    """

    def __init__(self, record: Record) -> None:
        self.record, self._lock = record, ExitStack()
        self._is_held = False
        try:
            with locked(lock_path("terminal-records"), _LOCK_SECONDS):
                same = [other for other in all_records() if other.does_the_same_as(record)]
                if running := next(filter(is_running, same), None):
                    raise AlreadyRunning(_where(running))
                self._lock.enter_context(locked(_path(record.id, "lock"), _LOCK_SECONDS))
                self._is_held = True
                self._save()
        except AlreadyRunning:
            raise
        except BeaconError as error:
            log.failure("cannot record a terminal", error)

    def note_session(self, session_id: str | None) -> None:
        if self._is_held and session_id != self.record.session_id:
            self.record.session_id = session_id
            self._save()

    def replace_earlier(self) -> None:
        """Remove the records of this session's interrupted terminals, now that it runs again."""
        for other in interrupted():
            if other.does_the_same_as(self.record):
                remove_record(other.id)

    def release(self, *, was_interrupted: bool = False) -> None:
        self._is_held = False
        if not was_interrupted:
            remove_record(self.record.id)
        self._lock.close()

    def _save(self) -> None:
        try:
            replace_file(_path(self.record.id, "json"), msgspec.json.encode(self.record))
        except (BeaconError, UnicodeError) as error:
            log.failure("cannot record a terminal", error)


def all_records() -> Iterator[Record]:
    """Yield the records. One that is damaged or of another version is left alone."""
    for path in terminal_records_folder().glob("*.json"):
        with suppress(OSError, ValueError):
            record = msgspec.json.decode(path.read_bytes(), type=Record)
            if record.id == path.stem and record.started_at.tzinfo:
                yield record


def is_running(record: Record) -> bool:
    try:
        # The lock is shared, so that two processes that ask at once do not see each other.
        with locked(_path(record.id, "lock"), 0, shared=True):
            return False
    except Busy:
        return True


def interrupted() -> list[Record]:
    """Return the agents that ended with their server, oldest first, and remove useless records."""
    found: list[Record] = []
    for record in all_records():
        with suppress(OSError, BeaconError):
            if is_running(record):
                continue
            age = now().timestamp() - _path(record.id, "json").stat().st_mtime
            if record.is_installer or not record.dashboard or age > LIFETIME.total_seconds():
                remove_record(record.id)
            else:
                found.append(record)
    return sorted(found, key=lambda record: record.started_at)


def remove_record(terminal_id: str) -> None:
    forget_session_starts(terminal_id)
    for ending in ("json", "lock"):
        with suppress(OSError):
            _path(terminal_id, ending).unlink()


def remove_records_of(keys: Collection[SessionKey]) -> None:
    for record in all_records():
        if (record.harness, record.session_id) in keys:
            remove_record(record.id)


def _where(record: Record) -> str:
    what = (
        "that installer"
        if record.is_installer
        else f"the session {one_line(record.session_id or '')}"
    )
    if record.dashboard:
        place = f"a terminal of Beacon's server. Go to it at {record.dashboard}terminals"
    else:
        place = f"a shell, under process {record.pid}. Go on there, or end it first."
    return f"{what} is already running in {place}"


def _path(terminal_id: str, ending: str) -> Path:
    return terminal_records_folder() / f"{terminal_id}.{ending}"
