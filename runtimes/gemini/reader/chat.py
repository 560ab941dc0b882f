"""Turn one Gemini session into events.

Any line may change an earlier message, so each reading replays them all.
"""

import time
from collections.abc import Iterator
from datetime import datetime
from typing import cast

import msgspec

from ....core import log
from ....core.model import event as ev
from ....core.model.decoding import (
    BAD_DATA,
    Json,
    Malformed,
    as_list,
    as_object,
    as_text,
    decode,
    required_text,
)
from ....core.model.event import Item
from ...base.deletions import position_of
from ...base.documents import read_whole
from ...base.jsonl import Log, LogState
from ...base.reader import Progress, Source
from ..prompts import without_injections
from .copied_history import Copies
from .messages import TYPES, record_message, shown_text
from .parts import hash_of, text_in, user_texts
from .projects import directory_of, parent_of

MAX_REWRITE_SECONDS = 60


class State(LogState, kw_only=True, omit_defaults=True):
    malformed: int = 0
    """How many damaged records have been reported already."""
    document_ids: list[str] = []
    latest: datetime | None = None


class Rewind(msgspec.Struct):
    """A rewind, which undid the messages from the slot `to_slot` on."""

    key: str
    to_slot: int


class Chat(Log[Json, State]):
    """One reading of one session. `handle` collects the messages, and `finish` records them."""

    record_type = dict
    state_type = State

    def __init__(self, source: Source, progress: Progress) -> None:
        super().__init__(source, progress)
        self._before = self.state
        self._begin(State())
        self._header: Json = {}
        self._slots: list[Json | Rewind] = []
        """The messages and rewinds in order of first appearance, which fixes their positions."""
        self._current: dict[str, tuple[int, Json]] = {}
        self._parent = parent_of(source.path)
        self._latest = self.out.context.time
        self._is_glancing = False
        self._copies = Copies()
        self._copy_slots: set[int] = set()
        self._last_input = ("", "")
        """The latest user message with words, as it was typed and as it was sent."""

    def read(self) -> Iterator[Item]:
        return self._read_document() if self.source.path.endswith(".json") else super().read()

    def glance(self) -> Iterator[Item]:
        if self.source.path.endswith(".json"):
            return self._read_document()
        self._is_glancing = True
        return super().glance()

    def end_position(self) -> int:
        return position_of(len(self._slots))

    def handle(self, record: Json) -> None:
        if "$rewindTo" in record:
            self._apply_rewind(required_text(record["$rewindTo"]))
        elif "$patch" in record:
            self._apply_patch(_required_object(record["$patch"]))
        elif "$set" in record:
            self._apply_set(_required_object(record["$set"]))
        elif "id" in record:
            self._add_or_update(record)
        elif "sessionId" in record:
            self._apply_set(record)
        else:
            self.progress.unknown("record type", record.get("type") or next(iter(record), ""))

    def finish(self) -> None:
        out, state = self.out, self.state
        if self._header or self._slots:
            self._open_session()
            self._latest = out.context.time
            for slot, entry in enumerate(self._slots):
                out.position = position_of(slot)
                if isinstance(entry, Rewind):
                    self._record_rewind(entry, self._latest)
                elif slot in self._copy_slots:
                    out.at(entry.get("timestamp"))
                    self._latest = max(self._latest, out.context.time)
                else:
                    self._record_message(entry)
            state.latest = self._latest
        state.malformed = self.progress.malformed
        self.progress.malformed = max(state.malformed - self._before.malformed, 0)

    def _read_document(self) -> Iterator[Item]:
        """Read a session in the older format, which is one JSON document."""
        content = read_whole(self.source.path)
        try:
            document = as_object(decode(content))
        except (ValueError, RecursionError):
            log.debug("skipped %s: it is not JSON, or is incomplete", self.source.path)
            self.progress.partial = True
            self.progress.malformed += time.time() - self.source.modified > MAX_REWRITE_SECONDS
            return
        if not isinstance(document.get("messages"), list):
            self.progress.no_messages_in(self.source)
            return
        self._header = document
        for message in document["messages"]:
            try:
                self._add_or_update(_required_object(message))
            except BAD_DATA:
                log.debug("skipped a message of %s: wrong shape", self.source.path)
                self.progress.malformed += 1
        if unknowns := self.progress.unknowns:
            log.debug("skipped %d messages of %s: unknown type", unknowns, self.source.path)
        self.state.document_ids = list(self._current)
        self.finish()
        self._notice_removals()
        yield from self.out.take()
        self.progress.keep(self.state)
        self.progress.records = len(document["messages"])
        self.progress.end = self.end_position()

    def _notice_removals(self) -> None:
        """Record a rewind if the document has lost its last messages, which is its only sign."""
        before, latest = self._before.document_ids, self._before.latest
        kept = sum(key in self._current for key in before)
        if latest and kept < len(before) and self._current.keys().isdisjoint(before[kept:]):
            self.out.position = position_of(len(before))
            self._record_rewind(Rewind(before[kept], kept), latest)

    def _add_or_update(self, message: Json) -> None:
        key = required_text(message.get("id"))
        if message.get("type") not in TYPES:
            self.progress.unknown("message type", message.get("type"))
        elif known := self._current.get(key):
            _update_message(known[1], message)
        else:
            if self._copies.is_copy(message) or self._is_continuation(message):
                self._copy_slots.add(len(self._slots))
            elif self._is_glancing and message["type"] == "user":
                self._record_message(message)
            self._current[key] = (len(self._slots), message)
            self._slots.append(message)

    def _is_continuation(self, message: Json) -> bool:
        """Return whether a hook sent this message to make the agent go on.

        Such a message has the hook's text, but shows the last prompt as what was typed.
        """
        if message["type"] != "user" or not (sent := _user_words(message)):
            return False
        shown = shown_text(message)
        last_shown, last_sent = self._last_input
        # A command or a prompt that names files may expand differently each time it is typed.
        if shown == last_shown and sent != last_sent and shown[:1] != "/" and "@" not in shown:
            return bool(shown)
        self._last_input = (shown or sent, sent)
        return False

    def _apply_patch(self, patch: Json) -> None:
        self._copies.end_listing()
        # The ids that are removed or put in order are those of the model's view of the history.
        for name in patch.keys() - {"updates", "removeIds", "orderIds"}:
            self.progress.unknown("patch", name)
        for update in map(as_object, as_list(patch.get("updates"))):
            if known := self._current.get(required_text(update.get("id"))):
                # Its `toolCalls` hold only ids and masked results, and must not replace the calls.
                _update_message(known[1], {"content": update.get("content")})

    def _apply_set(self, fields: Json) -> None:
        self._header.update(fields)
        if not (messages := as_list(fields.get("messages"))):
            return
        # This is the history as the model now sees it: outputs are masked, and old turns may be
        # gone or have new ids. None of that undoes or repeats what happened.
        seen = {text_in(message.get("content")) for _, message in self._current.values()} - {""}
        for message in map(as_object, messages):
            if known := self._current.get(required_text(message.get("id"))):
                _update_message(known[1], {"content": message.get("content")})
            elif message.get("tokens") or text_in(message.get("content")) not in seen:
                self._add_or_update(message)
        self._copies.end_listing()

    def _apply_rewind(self, message_id: str) -> None:
        first = self._current[message_id][0] if message_id in self._current else 0
        for key, (slot, message) in list(self._current.items()):
            if slot >= first:
                message["$superseded"] = True
                del self._current[key]
        self._slots.append(Rewind(f"{message_id} {len(self._slots)}", first))

    def _open_session(self) -> None:
        out, header = self.out, self._header
        out.context.session_id = as_text(header.get("sessionId")) or out.context.session_id
        out.context.directory = directory_of(self.source.path, header.get("projectHash"))
        first = next((entry for entry in self._slots if isinstance(entry, dict)), None)
        out.at(first and first.get("timestamp"))
        out.at(header.get("startTime"))
        out.describe(title=as_text(header.get("summary")), parent=self._parent)
        out.position = 0
        out.start()

    def _record_message(self, message: Json) -> None:
        start = len(self.out.items)
        is_subagent = bool(self._parent) or self._header.get("kind") == "subagent"
        self.out.record_hash = hash_of(message["id"], message.get("content"))
        try:
            record_message(self.out, message, delegated=is_subagent)
        except BAD_DATA:
            log.debug("skipped a message of %s: wrong shape", self.source.path)
            self.progress.malformed += 1
        self.out.record_hash = None
        for item in self.out.items[start:]:
            if isinstance(item, ev.Event):
                item.superseded = "$superseded" in message
                self._latest = max(self._latest, item.timestamp)

    def _record_rewind(self, rewind: Rewind, latest: datetime) -> None:
        # A rewind has no time of its own, and has to sort after all that it takes back.
        self.out.context.time = latest
        self.out.add(ev.REWOUND, rewind.key, rewound_to=position_of(rewind.to_slot))


def _required_object(value: object) -> Json:
    if not isinstance(value, dict):
        raise Malformed("an object was expected")
    return as_object(cast(object, value))


def _user_words(message: Json) -> str:
    return "\n".join(without_injections(user_texts(message.get("content"))))


def _update_message(message: Json, newer: Json) -> None:
    """Apply a newer version of a message, without losing its text.

    The text stays if the newer version has none, since an earlier sync may have stored it. A
    person's words always stay, because a later version may join them with the next message.
    """
    keeps = _user_words(message) if message["type"] == "user" else not text_in(newer.get("content"))
    message.update(newer, content=(message if keeps else newer).get("content"))
