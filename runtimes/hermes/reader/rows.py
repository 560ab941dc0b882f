"""Decode the parts of a row of Hermes's `messages` table that are stored as JSON."""

from typing import NamedTuple

from ....core.model.decoding import Json, as_list, as_object, decode, text_of
from ...base.sqlite import Row
from .prompts import split_summary

_STRUCTURED = "\0json:"


class Message(NamedTuple):
    """A row of `messages`, with its text and its calls decoded."""

    key: str
    row: Row
    summary: str
    """A compaction's summary, if the row holds one. `text` is the rest of the row."""
    text: str
    calls: list[Json]
    is_damaged: bool


def message_of(row: Row) -> Message:
    content, calls, is_damaged = row.get("content"), [], False
    try:
        if isinstance(content, str) and content.startswith(_STRUCTURED):
            structured, content = content.removeprefix(_STRUCTURED), None
            content = decode(structured)
        if asked := row.get("tool_calls"):
            calls = as_list(decode(asked if isinstance(asked, bytes) else str(asked)))
    except (ValueError, RecursionError):
        is_damaged = True
    text = text_of(content)
    summary, text = split_summary(text) if row.get("role") in ("user", "assistant") else ("", text)
    key = str(row.get("id", row["rowid"]))
    return Message(key, row, summary, text, [as_object(call) for call in calls], is_damaged)
