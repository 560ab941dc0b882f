"""The database, in both generations of its tables. Where an id is in both, the second wins."""

import heapq
import sqlite3
from zlib import crc32

from ....core.model.decoding import as_int, as_list, as_object
from ...base.reader import Progress, Source
from ...base.sqlite import Row, Tables, listed, look_into
from .forks import find_parent
from .records import Message, Stored, parsed

_SESSION_TABLES = ("session", "session_v2")
_HEADER = ("id", "parent_id", "directory", "title", "time_created", "time_updated")
_COLUMNS = {
    "message": ("id", "session_id", "time_created", "data"),
    "part": ("id", "message_id", "session_id", "data"),
    "session_message": ("id", "session_id", "type", "seq", "data"),
}
_BOOKKEEPING = ("agent-switched", "model-switched", "synthetic", "system", "skill", "idle")


def ids_in(path: str, problems: list[str]) -> list[str]:
    return listed(path, lambda tables: list(_headers(tables)), problems)


def sources_in(harness: str, path: str, problems: list[str]) -> list[Source]:
    def look(tables: Tables) -> list[Source]:
        digests = [
            tables.digests(name, "session_id", ["data"], "time_created") for name in _COLUMNS
        ]
        sources: list[Source] = []
        for key, header in _headers(tables).items():
            own = [digest.get(key, (0, 0, 0)) for digest in digests]
            checksums, sizes, times = zip(*own, strict=True)
            header.pop("rowid", None)
            stamp = f"{crc32(repr(header).encode()):x} {sum(checksums):x} {sum(sizes)}"
            modified = max(as_int(header.get("time_updated")) or 0, *times) / 1000
            sources.append(
                Source(harness, key, path, sum(sizes), modified, stamp, part=key, store="sqlite")
            )
        return sources

    return listed(path, look, problems)


def load(source: Source, progress: Progress, most: int | None) -> Stored:
    def look(tables: Tables) -> tuple[Row, list[Row], list[Row], list[Row]]:
        for table, columns in (*_COLUMNS.items(), *((name, _HEADER) for name in _SESSION_TABLES)):
            if tables.columns(table):
                progress.drift |= tables.lacks(table, columns)
        if not tables.columns("session_message"):
            progress.drift |= tables.lacks("message", ()) | tables.lacks("part", ())
        header = _headers(tables, "WHERE id = ?", source.part).get(source.part)
        if header is None:
            raise FileNotFoundError(source.key)
        header["fork_session_id"] = header.get("fork_session_id") or find_parent(tables, header)
        first = _rows(tables, "message", "session_id", source.part, most)
        parts = [row for m in first for row in _rows(tables, "part", "message_id", m["id"])]
        second = _rows(tables, "session_message", "session_id", source.part, most)
        return header, first, parts, second

    header, first, parts, second = look_into(source.path, look)
    newer = [
        _message(row, source, progress) for row in second if row.get("type") not in _BOOKKEEPING
    ]
    moved = {row["id"] for row in second}
    older = {row["id"]: _message(row, source, progress) for row in first if row["id"] not in moved}
    for row in parts:
        if message := older.get(row["message_id"]):
            message.parts.append({**_data_of(row, source, progress), "id": row["id"]})
    return Stored(header, list(heapq.merge(older.values(), newer, key=lambda m: m.created)))


def _headers(tables: Tables, where: str = "", *values: str) -> dict[str, Row]:
    usable = [table for table in _SESSION_TABLES if "id" in tables.columns(table)]
    if not usable and tables.run("SELECT 1 FROM sqlite_master LIMIT 1"):
        raise sqlite3.DatabaseError("it has no table of sessions, so its format may have changed")
    rows = (row for table in usable for row in tables.rows(table, where, *values))
    return {row["id"]: row for row in rows if isinstance(row["id"], str)}


def _rows(tables: Tables, table: str, owner: str, key: str, most: int | None = None) -> list[Row]:
    columns = tables.columns(table)
    if owner not in columns or "id" not in columns:
        return []
    # A part's id gives its place, while its row may have been written in any order.
    sorters = ("id",) if table == "part" else ("seq", "time_created", "id")
    order = ", ".join(name for name in sorters if name in columns)
    return tables.rows(table, f"WHERE {owner} = ? ORDER BY {order} LIMIT ?", key, most or -1)


def _message(row: Row, source: Source, progress: Progress) -> Message:
    data = _data_of(row, source, progress)
    created = as_int(as_object(data.get("time")).get("created") or row.get("time_created"))
    role = row.get("type") or data.get("role") or data.get("type") or ""
    parts = [as_object(part) for part in as_list(data.get("content"))]
    return Message(str(row["id"]), str(role), created or 0, data, parts)


def _data_of(row: Row, source: Source, progress: Progress) -> Row:
    return parsed(row.get("data"), progress, f"row {row['rowid']} of {source.key}")
