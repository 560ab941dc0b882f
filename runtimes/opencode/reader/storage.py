"""Read the older layout, which has a JSON file for each session, message and part."""

import os
from collections.abc import Container, Iterator
from pathlib import Path

from ....core.model.decoding import Json, as_int, as_object
from ....core.model.ids import fingerprint
from ...base.documents import read_whole
from ...base.files import walk
from ...base.reader import Progress, Source
from .records import Message, StoredSession, parse_record

_Files = list[tuple[str, os.stat_result]]


def sources_under(
    harness: str, storage: Path, moved: Container[str], problems: list[str]
) -> Iterator[Source]:
    """Yield the sessions that have not been `moved` into a database."""
    for path, status in walk(storage / "session", _is_json, problems, depth=2):
        if (session_id := _id_of(path)) in moved:
            continue
        messages = _files(path, "message", session_id, problems)
        parts = (
            part for file, _ in messages for part in _files(path, "part", _id_of(file), problems)
        )
        statuses = [status, *(status for _, status in (*messages, *parts))]
        stamp = fingerprint(repr([(s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in statuses]))
        size = sum(status.st_size for status in statuses)
        modified = _updated_at(path) or status.st_mtime
        yield Source(harness, session_id, path, size, modified, stamp, store="legacy")


def load(source: Source, progress: Progress, limit: int | None) -> StoredSession:
    problems: list[str] = []
    info = _read_record(source.path, progress)
    messages: list[Message] = []
    for path, _ in _files(source.path, "message", source.session_id, problems)[:limit]:
        data, files = (
            _read_record(path, progress),
            _files(source.path, "part", _id_of(path), problems),
        )
        created = as_int(as_object(data.get("time")).get("created")) or 0
        parts = [_read_record(file, progress) for file, _ in files]
        messages.append(Message(_id_of(path), str(data.get("role", "")), created, data, parts))
    progress.malformed += len(problems)
    if all(message.created for message in messages):
        # The clock inside an id wraps round every two years.
        messages.sort(key=lambda message: message.created)
    created = as_object(info.get("time")).get("created")
    return StoredSession(
        {**info, "parent_id": info.get("parentID"), "time_created": created}, messages
    )


def _files(session_file: str, kind: str, owner: str, problems: list[str]) -> _Files:
    """Return the files of a session's messages, or of a message's parts."""
    project = os.path.dirname(session_file)
    sessions = os.path.dirname(project)
    # The earliest releases kept messages and parts beside `session/info`.
    if os.path.basename(project) != "info":
        folder = os.path.join(os.path.dirname(sessions), kind, owner)
    elif kind == "part":
        folder = os.path.join(sessions, kind, _id_of(session_file), owner)
    else:
        folder = os.path.join(sessions, kind, owner)
    return list(walk(folder, _is_json, problems, depth=1))


def _updated_at(path: str) -> float:
    try:
        info = _read_record(path, Progress())
    except OSError:
        return 0
    return (as_int(as_object(info.get("time")).get("updated")) or 0) / 1000


def _read_record(path: str, progress: Progress) -> Json:
    return parse_record(read_whole(path), progress, path)


def _is_json(name: str) -> bool:
    return name.endswith(".json")


def _id_of(path: str) -> str:
    return os.path.basename(path).removesuffix(".json")
