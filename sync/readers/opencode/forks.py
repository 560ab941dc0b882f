"""Let the store recognise the messages that a first-generation fork copied.

Such a fork names no parent, and its title can be changed. Its messages get new ids and keep their
times, so they predate the session, but so may those of a session that was migrated or imported.
Only the store can tell the two apart, by whether another session has the same records.
"""

from zlib import crc32

from ....core.event import Event, Item

_MAX_HASHED_TEXT = 256


def set_record_hashes(items: list[Item], created: int) -> None:
    """Hash the events of the message that was created at this time, by what a copy keeps."""
    for event in items:
        if isinstance(event, Event):
            text = event.prompt_text or event.message_text or event.command or event.file_path
            tokens = (event.input_tokens, event.output_tokens, event.cache_read_tokens)
            kept = f"{created} {event.tool_name} {tokens} {(text or '')[:_MAX_HASHED_TEXT]}"
            event.record_hash = crc32(kept.encode(errors="replace"))
