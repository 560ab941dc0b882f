"""Read Hermes's sessions from `state.db`, which has a row for each session and each message."""

import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from ....core.model.event import Item
from ....core.model.times import parse_timestamp
from ...base.reader import Progress, Source
from ...base.sqlite_changes import settled_signature

VERSION = 2

_GLANCE_MESSAGES = 4


def discover(harness: str, root: Path, problems: list[str]) -> Iterator[Source]:
    for path in _databases(root):
        from .database import sources_in

        yield from sources_in(harness, path, problems)


def overview(harness: str, root: Path) -> str | None:
    return settled_signature(_databases(root)) or None


def read(source: Source, progress: Progress, limit: int | None = None) -> Iterator[Item]:
    """Yield a session's items. With a `limit`, read only that many messages."""
    from .conversation import Conversation
    from .database import load

    yield from Conversation(source, load(source, progress, limit), progress).items()


def last_activity(source: Source) -> datetime | None:
    return parse_timestamp(source.modified)


def glance(source: Source) -> Iterator[Item]:
    return read(source, Progress(), _GLANCE_MESSAGES)


def _databases(root: Path) -> list[str]:
    return [str(path) for path in (root, root / "state.db") if os.path.isfile(path)]
