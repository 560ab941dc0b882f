"""Keeps the briefs that wait for a runtime's next session in a project.

The folder exists only while a brief waits, so one `stat` tells a hook that there is none. The hook
loads this module, so it uses only the standard library.
"""

import json
import os
import time
from collections.abc import Generator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from ...core.fs.atomic import Replacement, make_private
from ...core.fs.layout import armed_folder
from ...core.projects.checkouts import is_same_project

LIFETIME_MINUTES = 240

_VERSION = 1
_ENDING = ".json"
_TRIES = 5


class Armed(NamedTuple):
    """A brief that is waiting. Its fields are the keys of its JSON file."""

    brief_id: str
    runtime: str
    """The runtime's name, as in `beacon-hook NAME`."""
    project: str
    """The project's name, or the path of one of its worktrees."""
    source_session_id: str
    text: str
    version: int = _VERSION
    directory: str | None = None
    """The folder of the session that the brief describes, whose settings may have the hooks."""


class ArmedFile(NamedTuple):
    path: str
    armed: Armed
    expires_at: float
    """In seconds since the epoch."""


def put(armed: Armed) -> list[str]:
    """Arm the brief, and return the ids of those for that runtime and project that it replaces."""
    replaced: list[str] = []
    with Replacement(os.path.join(armed_folder(), armed.brief_id + _ENDING)) as scratch:
        with open(_create(scratch), "w", encoding="ascii") as file:
            json.dump(armed._asdict(), file)
        for older_path, older in _waiting(armed.runtime, armed.project):
            with suppress(FileNotFoundError):
                os.unlink(older_path)
                replaced.append(older.brief_id)
    return replaced


@contextmanager
def claim(runtime: str, project: str, session_id: str) -> Generator[Armed | None]:
    """Yield the waiting brief, or None, and delete it when the block ends.

    Claiming renames the file, so only one caller gets it. If the block fails, the brief waits
    again.
    """
    try:
        for path, armed in _waiting(runtime, project):
            if armed.source_session_id == session_id:
                continue
            claimed_path = f"{path}.{os.getpid()}.claimed"
            try:
                os.rename(path, claimed_path)
            except FileNotFoundError:
                continue
            try:
                yield armed
            except BaseException:
                os.rename(claimed_path, path)
                raise
            with suppress(OSError):
                os.unlink(claimed_path)
            return
        yield None
    finally:
        with suppress(OSError):
            os.rmdir(armed_folder())


def remove(brief_id: str) -> bool:
    """Delete the armed brief and return True, or return False if it is no longer waiting."""
    for path, armed, _ in unexpired():
        if armed.brief_id == brief_id:
            try:
                os.unlink(path)
            except FileNotFoundError:
                return False
            with suppress(OSError):
                os.rmdir(armed_folder())
            return True
    return False


def unexpired() -> list[ArmedFile]:
    """Return every brief that is waiting. A damaged file, or one of another version, is skipped."""
    found: list[ArmedFile] = []
    for entry in _entries():
        with suppress(OSError, ValueError, TypeError):
            if entry.name.endswith(_ENDING) and (expires_at := _expiry(entry)) >= time.time():
                with open(entry.path, "rb") as file:
                    armed = Armed(**json.load(file))
                texts = (*armed[:5], armed.directory or "")
                if armed.version == _VERSION and all(type(each) is str for each in texts):
                    found.append(ArmedFile(entry.path, armed, expires_at))
    return found


def _create(path: str) -> int:
    """Create the file, and retry if a hook removes the folder while it is still empty."""
    flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
    for _ in range(_TRIES):
        with suppress(FileNotFoundError):
            return os.open(path, flags, 0o600)
        make_private(armed_folder())
    return os.open(path, flags, 0o600)


def _waiting(runtime: str, project: str) -> list[tuple[str, Armed]]:
    """Return the briefs for that runtime and project, and delete any file that has expired."""
    for entry in _entries():
        with suppress(OSError):
            if _expiry(entry) < time.time():
                os.unlink(entry.path)
    return [
        (path, armed)
        for path, armed, _ in unexpired()
        if armed.runtime == runtime and is_same_project(armed.project, project)
    ]


def _entries() -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(armed_folder()))
    except FileNotFoundError:
        return []


def _expiry(entry: os.DirEntry[str]) -> float:
    return entry.stat().st_mtime + LIFETIME_MINUTES * 60
