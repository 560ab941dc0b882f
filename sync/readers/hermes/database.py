"""The rows of Hermes's sessions."""

from typing import NamedTuple
from zlib import crc32

from ....core.decoding import as_int
from ..protocol import Progress, Source
from ..sqlite import Row, Tables, listed, look_into

_SESSION = ("cwd", "title", "parent_session_id", "started_at", "input_tokens", "output_tokens")
_MESSAGE = ("session_id", "role", "content", "tool_calls", "tool_call_id", "timestamp", "active")


class Stored(NamedTuple):
    header: Row
    parent: Row
    messages: list[Row]


def sources_in(harness: str, path: str, problems: list[str]) -> list[Source]:
    def look(tables: Tables) -> list[Source]:
        if not tables.run("SELECT 1 FROM sqlite_master LIMIT 1"):
            return []
        digests = tables.digests("messages", "session_id", (*_MESSAGE, "reasoning"), "timestamp")
        sources: list[Source] = []
        for header in tables.rows("sessions", "WHERE typeof(id) = 'text'"):
            checksum, size, latest = digests.get(key := header["id"], (0, 0, 0))
            stamp = f"{crc32(repr(header).encode()):x} {checksum:x} {size}"
            modified = latest or as_int(header.get("started_at")) or 0
            sources.append(
                Source(harness, key, path, size, modified, stamp, part=key, store="sqlite")
            )
        return sources

    return listed(path, look, problems)


def load(source: Source, progress: Progress, most: int | None) -> Stored:
    def look(tables: Tables) -> Stored:
        progress.drift |= tables.lacks("sessions", _SESSION) | tables.lacks("messages", _MESSAGE)
        if not (found := tables.rows("sessions", "WHERE id = ?", source.part)):
            raise FileNotFoundError(source.key)
        parents = tables.rows("sessions", "WHERE id = ?", found[0].get("parent_session_id"))
        own = "WHERE session_id = ? ORDER BY rowid LIMIT ?"
        usable = "session_id" in tables.columns("messages")
        messages = tables.rows("messages", own, source.part, most or -1) if usable else []
        return Stored(found[0], parents[0] if parents else {}, messages)

    return look_into(source.path, look)
