"""Briefs that wait for the next session of a runtime in a project, and claiming one.

The folder exists only while a brief waits, so that one stat tells a hook that there is none.
The hook loads this module, so it uses the standard library alone.
"""

import json
import os
import time
from collections.abc import Generator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from ...core.fs.atomic import Replacement, make_private
from ...core.fs.layout import armed_folder

LIFETIME_MINUTES = 240

_VERSION = 1
_ENDING = ".json"
_TRIES = 5


class Armed(NamedTuple):
    brief_id: str
    runtime: str
    """As in `beacon-hook NAME`."""
    project: str
    source_session_id: str
    text: str
    version: int = _VERSION


def put(armed: Armed) -> list[str]:
    """Returns the ids of the briefs for that runtime and project that this one replaces."""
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
    """Only one caller's rename succeeds. If its block then fails, the brief waits again."""
    try:
        for path, armed in _waiting(runtime, project):
            if armed.source_session_id == session_id:
                continue
            mine = f"{path}.{os.getpid()}.claimed"
            try:
                os.rename(path, mine)
            except FileNotFoundError:
                continue
            try:
                yield armed
            except BaseException:
                os.rename(mine, path)
                raise
            with suppress(OSError):
                os.unlink(mine)
            return
        yield None
    finally:
        with suppress(OSError):
            os.rmdir(armed_folder())


def _create(path: str) -> int:
    """A hook may remove the folder for as long as it is empty."""
    flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC
    for _ in range(_TRIES):
        with suppress(FileNotFoundError):
            return os.open(path, flags, 0o600)
        make_private(armed_folder())
    return os.open(path, flags, 0o600)


def _waiting(runtime: str, project: str) -> list[tuple[str, Armed]]:
    """Whatever has expired is deleted on the way, and whatever is damaged is passed over."""
    try:
        entries = list(os.scandir(armed_folder()))
    except FileNotFoundError:
        return []
    found: list[tuple[str, Armed]] = []
    for entry in entries:
        with suppress(OSError, ValueError, TypeError):
            if time.time() - entry.stat().st_mtime > LIFETIME_MINUTES * 60:
                os.unlink(entry.path)
            elif entry.name.endswith(_ENDING):
                with open(entry.path, "rb") as file:
                    armed = Armed(**json.load(file))
                if (armed.version, armed.runtime, armed.project) == (_VERSION, runtime, project):
                    found.append((entry.path, armed))
    return found
