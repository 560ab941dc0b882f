"""Read OpenCode's and Kilo's sessions, from a SQLite database or from the older JSON folders.

Rows change in place, so a session that changed is read again whole, and equal ids merge.
"""

import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from ....core.model.event import Item
from ....core.model.ids import fingerprint
from ....core.model.times import parse_timestamp
from ...base.files import walk
from ...base.reader import Progress, Source
from ...base.sqlite_changes import settled_signature
from ...registry import BY_HARNESS

VERSION = 2

_GLANCE_MESSAGES = 4


def discover(harness: str, root: Path, problems: list[str]) -> Iterator[Source]:
    found: dict[str, Source] = {}
    for path in _databases(harness, root, problems):
        from .database import sources_in

        for source in sources_in(harness, path, problems):
            if source.modified > found.setdefault(source.session_id, source).modified:
                found[source.session_id] = source
    yield from found.values()
    for folder in _storages(root):
        from .storage import sources_under

        yield from sources_under(harness, folder, found, problems)


def overview(harness: str, root: Path) -> str | None:
    problems: list[str] = []
    databases = _databases(harness, root, problems)
    if (signature := settled_signature(databases)) is None:
        return None
    if storages := _storages(root):
        from .database import ids_in
        from .storage import sources_under

        moved = {session_id for path in databases for session_id in ids_in(path, problems)}
        for folder in storages:
            sources = sources_under(harness, folder, moved, problems)
            signature += "".join(source.path + source.stamp for source in sources)
    return fingerprint(signature) if signature and not problems else None


def read(source: Source, progress: Progress, limit: int | None = None) -> Iterator[Item]:
    """Yield a session's items. With a `limit`, read only that many messages."""
    from . import database, storage
    from .conversation import Conversation

    load = storage.load if source.store == "legacy" else database.load
    yield from Conversation(source, load(source, progress, limit), progress).items()


def last_activity(source: Source) -> datetime | None:
    return parse_timestamp(source.modified)


def glance(source: Source) -> Iterator[Item]:
    return read(source, Progress(), _GLANCE_MESSAGES)


def _databases(harness: str, root: Path, problems: list[str]) -> list[str]:
    def is_database(name: str) -> bool:
        """Match `NAME.db` and `NAME-*.db`, since each release channel has its own database."""
        return name.startswith((f"{harness}.", f"{harness}-")) and name.endswith(".db")

    paths: list[str] = []
    for place in BY_HARNESS[harness].places(root):
        if os.path.isfile(place):
            paths.append(str(place))
        else:
            paths += (path for path, _ in walk(place, is_database, problems, depth=1))
    return list(dict.fromkeys(paths))


def _storages(root: Path) -> list[Path]:
    """Return the folders that hold sessions in the older JSON layout."""
    folders = (root / "storage", *sorted(root.glob("project/*/storage")))
    return [folder for folder in folders if os.path.isdir(folder / "session")]
