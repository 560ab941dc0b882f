"""List Hermes's sessions, and load their rows from its database."""

from typing import NamedTuple
from zlib import crc32

from ....core.model.decoding import as_int, as_object
from ...base.reader import Progress, Source
from ...base.sqlite import Row, Tables, list_or_report, read_snapshot

_SESSION = ("cwd", "title", "parent_session_id", "started_at", "input_tokens", "output_tokens")
_MESSAGE = ("session_id", "role", "content", "tool_calls", "tool_call_id", "timestamp", "active")
_USAGE_TABLE = "session_model_usage"
_USAGE = ("model", "input_tokens", "output_tokens", "estimated_cost_usd", "actual_cost_usd")


class StoredSession(NamedTuple):
    """The rows of one session."""

    header: Row
    is_fork: bool
    messages: list[Row]
    inherited: list[Row]
    """The parent's messages, if this session began with copies of some of them."""
    model_usage: list[Row]


def sources_in(harness: str, path: str, problems: list[str]) -> list[Source]:
    """Return a source for each session in the database."""

    def read(tables: Tables) -> list[Source]:
        if not tables.run("SELECT 1 FROM sqlite_master LIMIT 1"):
            return []
        digests = tables.digests("messages", "session_id", (*_MESSAGE, "reasoning"), "timestamp")
        usage = tables.digests(_USAGE_TABLE, "session_id", _USAGE, "last_seen")
        sources: list[Source] = []
        for header in tables.rows("sessions", "WHERE typeof(id) = 'text'"):
            checksum, size, latest = digests.get(key := header["id"], (0, 0, 0))
            stamp = f"{crc32(repr(header).encode()):x} {checksum:x} {size}"
            stamp += f" {usage[key][0]:x}" if key in usage else ""
            modified = latest or as_int(header.get("started_at")) or 0
            sources.append(
                Source(harness, key, path, size, modified, stamp, part=key, store="sqlite")
            )
        return sources

    return list_or_report(path, read, problems)


def load(source: Source, progress: Progress, limit: int | None) -> StoredSession:
    def read(tables: Tables) -> StoredSession:
        progress.drift |= tables.missing_columns("sessions", _SESSION) | tables.missing_columns(
            "messages", _MESSAGE
        )
        if not (found := tables.rows("sessions", "WHERE id = ?", source.part)):
            raise FileNotFoundError(source.key)
        header = found[0]
        parents = tables.rows("sessions", "WHERE id = ?", header.get("parent_session_id"))
        parent = parents[0] if parents else {}
        is_fork = _is_fork(header, parent)
        # A session that follows a reset starts empty.
        has_copies = is_fork and not _settings(header).get("_reset_from")
        return StoredSession(
            header,
            is_fork,
            _rows_of(tables, "messages", source.part, limit),
            _rows_of(tables, "messages", parent.get("id"), limit) if has_copies else [],
            _rows_of(tables, _USAGE_TABLE, source.part),
        )

    return read_snapshot(source.path, read)


def _rows_of(tables: Tables, table: str, session_id: object, limit: int | None = None) -> list[Row]:
    if "session_id" not in tables.columns(table):
        return []
    return tables.rows(
        table, "WHERE session_id = ? ORDER BY rowid LIMIT ?", session_id, limit or -1
    )


def _is_fork(header: Row, parent: Row) -> bool:
    """Return whether the session continues its parent, and so is not a subagent.

    It does if it is a branch, follows a reset, or takes over from a compressed parent.
    """
    settings = _settings(header)
    if settings.get("_delegate_from") == parent.get("id", ""):
        return False
    if settings.get("_branched_from") or settings.get("_reset_from"):
        return True
    began, ended = as_int(header.get("started_at")), as_int(parent.get("ended_at"))
    return parent.get("end_reason") in ("compression", "branched") and (began or 0) >= (ended or 0)


def _settings(header: Row) -> Row:
    return as_object(header.get("model_config"))
