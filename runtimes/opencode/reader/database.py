"""Read both generations of OpenCode's tables. If an id is in both, the second one wins."""

import heapq
import sqlite3
from zlib import crc32

from ....core.model.decoding import as_int, as_list, as_object
from ...base.reader import Progress, Source
from ...base.sqlite import Row, Tables, list_or_report, read_snapshot
from .forks import find_parent
from .records import Message, StoredSession, parse_record

_SESSION_TABLES = ("session", "session_v2")
_HEADER = ("id", "parent_id", "directory", "title", "time_created", "time_updated")
_COLUMNS = {
    "message": ("id", "session_id", "time_created", "data"),
    "part": ("id", "message_id", "session_id", "data"),
    "session_message": ("id", "session_id", "type", "seq", "data"),
}
_BOOKKEEPING = ("agent-switched", "model-switched", "synthetic", "system", "skill", "idle")


def ids_in(path: str, problems: list[str]) -> list[str]:
    """Return the ids of the sessions in the database."""
    return list_or_report(path, lambda tables: list(_headers(tables)), problems)


def sources_in(harness: str, path: str, problems: list[str]) -> list[Source]:
    """Return a source for each session in the database."""

    def read(tables: Tables) -> list[Source]:
        digests = [
            tables.digests(name, "session_id", ["data"], "time_created") for name in _COLUMNS
        ]
        sources: list[Source] = []
        for key, header in _headers(tables).items():
            session_digests = [digest.get(key, (0, 0, 0)) for digest in digests]
            checksums, sizes, times = zip(*session_digests, strict=True)
            header.pop("rowid", None)
            stamp = f"{crc32(repr(header).encode()):x} {sum(checksums):x} {sum(sizes)}"
            modified = max(as_int(header.get("time_updated")) or 0, *times) / 1000
            sources.append(
                Source(harness, key, path, sum(sizes), modified, stamp, part=key, store="sqlite")
            )
        return sources

    return list_or_report(path, read, problems)


def load(source: Source, progress: Progress, limit: int | None) -> StoredSession:
    def read(tables: Tables) -> tuple[Row, list[Row], list[Row], list[Row]]:
        for table, columns in (*_COLUMNS.items(), *((name, _HEADER) for name in _SESSION_TABLES)):
            if tables.columns(table):
                progress.drift |= tables.missing_columns(table, columns)
        if not tables.columns("session_message"):
            progress.drift |= tables.missing_columns("message", ()) | tables.missing_columns(
                "part", ()
            )
        header = _headers(tables, "WHERE id = ?", source.part).get(source.part)
        if header is None:
            raise FileNotFoundError(source.key)
        header["fork_session_id"] = header.get("fork_session_id") or find_parent(tables, header)
        first = _rows(tables, "message", "session_id", source.part, limit)
        parts = [row for m in first for row in _rows(tables, "part", "message_id", m["id"])]
        second = _rows(tables, "session_message", "session_id", source.part, limit)
        return header, first, parts, second

    header, first, parts, second = read_snapshot(source.path, read)
    newer = [
        _message_of(row, source, progress) for row in second if row.get("type") not in _BOOKKEEPING
    ]
    moved = {row["id"] for row in second}
    older = {
        row["id"]: _message_of(row, source, progress) for row in first if row["id"] not in moved
    }
    for row in parts:
        if message := older.get(row["message_id"]):
            message.parts.append({**_data_of(row, source, progress), "id": row["id"]})
    return StoredSession(header, list(heapq.merge(older.values(), newer, key=lambda m: m.created)))


def _headers(tables: Tables, where: str = "", *values: str) -> dict[str, Row]:
    """Return each session's own row, by its id."""
    usable = [table for table in _SESSION_TABLES if "id" in tables.columns(table)]
    if not usable and tables.run("SELECT 1 FROM sqlite_master LIMIT 1"):
        raise sqlite3.DatabaseError("it has no table of sessions, so its format may have changed")
    rows = (row for table in usable for row in tables.rows(table, where, *values))
    return {row["id"]: row for row in rows if isinstance(row["id"], str)}


def _rows(tables: Tables, table: str, owner: str, key: str, limit: int | None = None) -> list[Row]:
    columns = tables.columns(table)
    if owner not in columns or "id" not in columns:
        return []
    # A part's id gives its place, while its row may have been written in any order.
    sorters = ("id",) if table == "part" else ("seq", "time_created", "id")
    order = ", ".join(name for name in sorters if name in columns)
    return tables.rows(table, f"WHERE {owner} = ? ORDER BY {order} LIMIT ?", key, limit or -1)


def _message_of(row: Row, source: Source, progress: Progress) -> Message:
    data = _data_of(row, source, progress)
    created = as_int(as_object(data.get("time")).get("created") or row.get("time_created"))
    role = row.get("type") or data.get("role") or data.get("type") or ""
    parts = [as_object(part) for part in as_list(data.get("content"))]
    return Message(str(row["id"]), str(role), created or 0, data, parts)


def _data_of(row: Row, source: Source, progress: Progress) -> Row:
    return parse_record(row.get("data"), progress, f"row {row['rowid']} of {source.key}")
