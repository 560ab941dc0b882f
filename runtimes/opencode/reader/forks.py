"""Recognise the messages that a first-generation fork copied.

Such a fork names no parent, and its title can be changed. Its messages get new ids and keep their
times, so they predate the session, but so may those of a session that was migrated or imported.
They are copies only if another session has them too. The reader looks for that session in the
database. In case it has been deleted or is in the older folders, the store looks as well, by hash.
"""

from zlib import crc32

from ....core.model.decoding import as_int, as_text
from ....core.model.event import Event, Item
from ...base.sqlite import Row, Tables

_MAX_HASHED_TEXT = 256


def find_parent(tables: Tables, header: Row) -> str | None:
    """Return the session that made the last of the messages which predate this one, if any did."""
    needed = ("session_id", "time_created")
    if tables.missing_columns("message", needed) or tables.missing_columns(
        "session", ("id", "time_created")
    ):
        return None
    older = """SELECT min(time_created), max(time_created) FROM message
        WHERE session_id = ? AND time_created < ?"""
    [(first, last)] = tables.run(older, header["id"], as_int(header.get("time_created")))
    if first is None or header.get("parent_id"):
        return None
    found = tables.run(
        """SELECT id FROM session WHERE time_created <= ?2
            AND EXISTS (SELECT 1 FROM message WHERE session_id = session.id AND time_created = ?1)
            AND EXISTS (SELECT 1 FROM message WHERE session_id = session.id AND time_created = ?2)
        ORDER BY time_created, id LIMIT 1""",
        first,
        last,
    )
    return as_text(found[0][0]) if found else None


def set_record_hashes(items: list[Item], created: int) -> None:
    """Hash the events of the message that was created at this time, by what a copy keeps."""
    for event in items:
        if isinstance(event, Event):
            text = event.prompt_text or event.message_text or event.command or event.file_path
            tokens = (event.input_tokens, event.output_tokens, event.cache_read_tokens)
            kept = f"{created} {event.tool_name} {tokens} {(text or '')[:_MAX_HASHED_TEXT]}"
            event.record_hash = crc32(kept.encode(errors="replace"))
