"""Recognises the records that a transcript has copied from another session's."""

import os
import re
from functools import cached_property
from zlib import crc32

from ....core import log
from ....core.model.decoding import as_object, as_text
from ...base.lines import MAX_LINE_LENGTH, open_lines
from .records import Message, Record

_ID = re.compile(rb'"(?:uuid|id)": ?"([^"\\]{1,200})"')
_CONVERSATION_TYPES = ("user", "assistant", "attachment", "system")
_SIDE_REQUEST_FILES = ("agent-aside_question-", "agent-acompact-", "agent-aprompt_suggestion-")
_SIDE_QUESTION = "<system-reminder>This is a side question"
_INTERNAL_REQUESTS = (
    "Your task is to create a detailed summary",
    "CRITICAL: Respond with TEXT ONLY",
    "[SUGGESTION MODE",
)
_MAX_FILES_SEARCHED = 8


class CopyDetector:
    """The detector of copied records, for one reading of one transcript."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._folder, name = os.path.split(path)
        self._stem = name.removesuffix(".jsonl")
        self.is_subagent = name.startswith("agent-") or self._folder.endswith("/subagents")
        self.is_side_request = name.startswith(_SIDE_REQUEST_FILES)
        """Whether this is a side question or a compaction, which may first replay its parent."""
        self._ids_by_session: dict[str, dict[str, int]] = {}

    def source_of(self, record: Record) -> str | None:
        """Return the id of the session that the record was copied from, if that can be known."""
        if record.type not in _CONVERSATION_TYPES:
            return None
        named = record.session_id
        if self.is_subagent:
            return named if self.is_side_request and self._is_in_named_file(record) else None
        marked = record.forked_from and as_text(as_object(record.forked_from).get("sessionId"))
        for source in (marked, record.request_session_id):
            if source and source != named:
                return source
        # Older releases began a resumed session with the old one's records, under the old id.
        return named if named != self._stem and self._is_in_named_file(record) else None

    def has_before(self, uuid: str, offset: int) -> bool:
        """Return whether this file has the record with this uuid before the offset."""
        return self._own_offsets.get(uuid, offset) < offset

    @cached_property
    def _own_offsets(self) -> dict[str, int]:
        return _ids_in(self._path)

    def _is_in_named_file(self, record: Record) -> bool:
        """Return whether the transcript of the session that the record names has the record too."""
        session_id, known = record.session_id or "", self._ids_by_session
        if session_id not in known:
            if len(known) >= _MAX_FILES_SEARCHED or not re.fullmatch(r"[\w-]+", session_id):
                return False
            project = self._folder.removesuffix(f"/{session_id}/subagents")
            known[session_id] = _ids_in(os.path.join(project, f"{session_id}.jsonl"))
        # A replayed reply can have a new request id, but it keeps its message id.
        reply_id = record.message.id if isinstance(record.message, Message) else None
        return record.uuid in known[session_id] or reply_id in known[session_id]


def is_side_question(text: str) -> bool:
    return text.startswith(_SIDE_QUESTION)


def is_side_request(text: str) -> bool:
    """Return whether the text asks a side question, or asks for a summary or a suggestion."""
    return text.startswith((_SIDE_QUESTION, *_INTERNAL_REQUESTS))


def record_hash(record: Record) -> int | None:
    """Return a number that a record shares with its unmarked copies, for the store to compare."""
    if not record.uuid:
        return None
    message, content = record.message, ""
    if isinstance(message, Message):
        if message.id or isinstance(message.content, str):
            content = message.id or str(message.content)[:100]
        elif message.content:
            content = message.content[0].tool_use_id or (message.content[0].text or "")[:100]
    return crc32(f"{record.uuid} {content}".encode(errors="replace"))


def _ids_in(path: str) -> dict[str, int]:
    """Return the offset of the first line that has each record id or message id."""
    offsets: dict[str, int] = {}
    offset = 0
    try:
        with log.timed(f"searching {path} for copied records"), open_lines(path) as file:
            while line := file.readline(MAX_LINE_LENGTH):
                for found in _ID.findall(line):
                    offsets.setdefault(found.decode(errors="replace"), offset)
                offset += len(line)
    except OSError as error:
        log.debug("skipped the rest of %s: %s", path, type(error).__name__)
    return offsets
