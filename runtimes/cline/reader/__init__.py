"""Read Cline's sessions.

A session is `sessions/<id>/<id>.messages.json`, with its subagents beside it. Older releases write
a task in `tasks/<id>/` instead.

Cline rewrites these files whole, so a session that changed is read again whole. Its database is
left alone: it adds nothing to the files, and names them by paths that a copied home has lost.
"""

import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from ....core.errors import reason
from ....core.model.event import Item
from ...base.files import file_source, status_of, unreadable
from ...base.reader import Progress, Source
from ...registry import BY_HARNESS
from .layout import CONVERSATION, HISTORY, MESSAGES, MESSAGES_SUFFIX, companion_of

VERSION = 2


def discover(harness: str, root: Path, problems: list[str]) -> Iterator[Source]:
    places = BY_HARNESS[harness].places(root)
    # A place is Cline's own folder, or the data folder inside it.
    folders = dict.fromkeys(folder for place in places for folder in (f"{place}/data", f"{place}"))
    seen: set[str] = set()
    for store, below, find in ((MESSAGES, "sessions", _sessions_in), (HISTORY, "tasks", _task_in)):
        for folder in folders:
            for name in _names_in(f"{folder}/{below}", problems):
                for session_id, path in find(f"{folder}/{below}/{name}", name, problems):
                    if session_id not in seen and (status := status_of(path, problems)):
                        seen.add(session_id)
                        source = file_source(harness, session_id, path, status)
                        source.store = store
                        source.stamp += _stamp_of(companion_of(source))
                        yield source


def read(source: Source, progress: Progress) -> Iterator[Item]:
    from .session import read_session

    return read_session(source, progress)


def last_activity(source: Source) -> datetime | None:
    from .documents import last_time

    return last_time(source.path, source.size)


def glance(source: Source) -> Iterator[Item]:
    from .session import glance_at

    return glance_at(source)


def _sessions_in(folder: str, lead: str, problems: list[str]) -> Iterator[tuple[str, str]]:
    for name in _names_in(folder, problems):
        if name.endswith(MESSAGES_SUFFIX):
            agent = name.removesuffix(MESSAGES_SUFFIX)
            yield lead if agent == lead else f"{lead}__{agent}", f"{folder}/{name}"


def _task_in(folder: str, task_id: str, problems: list[str]) -> Iterator[tuple[str, str]]:
    if CONVERSATION in _names_in(folder, problems):
        yield task_id, f"{folder}/{CONVERSATION}"


def _names_in(folder: str, problems: list[str]) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        problems.append(unreadable(folder, reason(error)))
        return []


def _stamp_of(path: str) -> str:
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f" {status.st_size} {status.st_ctime_ns}"
