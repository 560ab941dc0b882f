"""Read Gemini CLI's sessions.

Each is `tmp/<project>/chats/session-*.jsonl`, or a `.json` document in older releases.

A subagent's file is in a folder of `chats/` that is named after its parent. Under the macOS
sandbox, the same folders are in `~/.cache/.gemini`. A session that is in both places has the same
event ids in each, so it counts once.
"""

import os
import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from ....core.model.event import Item
from ....core.model.times import parse_timestamp
from ...base.documents import read_start
from ...base.files import file_source, folders_in, last_logged, walk
from ...base.reader import Progress, Source
from ...registry import BY_HARNESS

VERSION = 2

_HEADER_LENGTH = 1024


def discover(harness: str, root: Path, problems: list[str]) -> Iterator[Source]:
    places = BY_HARNESS[harness].places(root)
    for project in (each for place in places for each in folders_in(place / "tmp", problems)):
        chats = os.path.join(project, "chats")
        files = dict(walk(chats, lambda name: name.endswith((".json", ".jsonl")), problems, 2))
        for path, status in files.items():
            # Resuming a document copies it into a log beside it, which then goes on alone.
            if f"{path}l" not in files:
                session_id = _in_header(path, "sessionId") or Path(path).stem
                yield file_source(harness, session_id, path, status)


def read(source: Source, progress: Progress) -> Iterator[Item]:
    from .chat import Chat

    return Chat(source, progress).read()


def last_activity(source: Source) -> datetime | None:
    if source.path.endswith(".json"):
        return parse_timestamp(_in_header(source.path, "lastUpdated"))
    return last_logged(source) or parse_timestamp(_in_header(source.path, "startTime"))


def glance(source: Source) -> Iterator[Item]:
    from .chat import Chat

    return Chat(source, Progress()).glance()


def keeps_days(root: Path, default: float) -> float | None:
    """Return the age in days at which Gemini CLI deletes a session, or None if it never does."""
    from .retention import retention_days

    return retention_days(root, default)


def _in_header(path: str, field: str) -> str | None:
    """Return a text field from the start of the file, without parsing all of it."""
    try:
        header = read_start(path, _HEADER_LENGTH).decode(errors="replace")
    except OSError:
        return None  # Reading the session reports why.
    found = re.search(rf'"{field}"\s*:\s*"([^"\\]+)"', header)
    return found[1] if found else None
