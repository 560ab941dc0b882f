"""One Gemini session. Any line may change an earlier message, so each reading replays them all."""

import time
from collections.abc import Iterator
from datetime import datetime

import msgspec

from ....core import event as ev
from ....core.decoding import UNUSABLE, Json, as_list, as_object, as_text, decode
from ....core.event import Item
from ..deletions import position_of
from ..documents import read_whole
from ..jsonl import Log, LogState
from ..protocol import Progress, Source
from .messages import TYPES, record_message
from .parts import said, typed
from .projects import directory_of, parent_of

_LONGEST_REWRITE_SECONDS = 60


class State(LogState, kw_only=True, omit_defaults=True):
    malformed: int = 0
    """How many damaged records have been reported already."""
    document_ids: list[str] = []
    latest: datetime | None = None


class Rewind(msgspec.Struct):
    key: str
    to_slot: int


class Chat(Log[Json, State]):
    record_type = dict
    state_type = State

    def __init__(self, source: Source, progress: Progress) -> None:
        super().__init__(source, progress)
        self._before = self.state
        self._begin(State())
        self._header: Json = {}
        self._slots: list[Json | Rewind] = []
        """In the order of first appearance, which fixes the positions of their events."""
        self._current: dict[str, tuple[int, Json]] = {}
        self._parent = parent_of(source.path)
        self._latest = self.out.context.time
        self._is_glancing = False

    def read(self) -> Iterator[Item]:
        return self._read_document() if self.source.path.endswith(".json") else super().read()

    def glance(self) -> Iterator[Item]:
        if self.source.path.endswith(".json"):
            return self._read_document()
        self._is_glancing = True
        return super().glance()

    def handle(self, record: Json) -> None:
        if "$rewindTo" in record:
            self._rewind(record["$rewindTo"])
        elif "$patch" in record:
            self._patch(record["$patch"])
        elif "$set" in record:
            self._set(record["$set"])
        elif "id" in record:
            self._put(record)
        elif "sessionId" in record:
            self._set(record)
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
                else:
                    self._record(entry)
            state.latest = self._latest
        state.malformed = self.progress.malformed
        self.progress.malformed = max(state.malformed - self._before.malformed, 0)

    def _read_document(self) -> Iterator[Item]:
        content = read_whole(self.source.path)
        try:
            document = as_object(decode(content))
        except (ValueError, RecursionError):
            self.progress.partial = True
            self.progress.malformed += time.time() - self.source.modified > _LONGEST_REWRITE_SECONDS
            return
        if not isinstance(document.get("messages"), list):
            self.progress.no_messages_in(self.source)
            return
        self._header = document
        for message in document["messages"]:
            try:
                self._put(message)
            except UNUSABLE:
                self.progress.malformed += 1
        self.state.document_ids = list(self._current)
        self.finish()
        self._notice_removals()
        yield from self.out.take()
        self.progress.keep(self.state)
        self.progress.records = len(document["messages"])

    def _notice_removals(self) -> None:
        """A document shows a rewind only by no longer holding what it held."""
        before, latest = self._before.document_ids, self._before.latest
        kept = sum(key in self._current for key in before)
        if latest and kept < len(before) and self._current.keys().isdisjoint(before[kept:]):
            self.out.position = position_of(len(before))
            self._record_rewind(Rewind(before[kept], kept), latest)

    def _put(self, message: Json) -> None:
        if not as_text(message["id"]):
            raise TypeError("a message without an id")
        if message.get("type") not in TYPES:
            self.progress.unknown("message type", message.get("type"))
        elif known := self._current.get(message["id"]):
            _update(known[1], message)
        else:
            self._current[message["id"]] = (len(self._slots), message)
            self._slots.append(message)
            if self._is_glancing and message["type"] == "user":
                self._record(message)

    def _patch(self, patch: Json) -> None:
        for name in patch.keys() - {"updates"}:
            self.progress.unknown("patch", name)
        for update in as_list(patch.get("updates")):
            if known := self._current.get(update["id"]):
                _update(known[1], update)

    def _set(self, fields: Json) -> None:
        self._header.update(fields)
        if not (messages := as_list(fields.get("messages"))):
            return
        # This is the history as the model now sees it: outputs are masked, and old turns may be
        # gone or have new ids. None of that undoes or repeats what happened.
        seen = {said(message.get("content")) for _, message in self._current.values()} - {""}
        for message in messages:
            if known := self._current.get(message["id"]):
                _update(known[1], {"content": message.get("content")})
            elif message.get("tokens") or said(message.get("content")) not in seen:
                self._put(message)

    def _rewind(self, message_id: str) -> None:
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

    def _record(self, message: Json) -> None:
        start = len(self.out.items)
        is_subagent = bool(self._parent) or self._header.get("kind") == "subagent"
        try:
            record_message(self.out, message, delegated=is_subagent)
        except UNUSABLE:
            self.progress.malformed += 1
        for item in self.out.items[start:]:
            if isinstance(item, ev.Event):
                item.superseded = "$superseded" in message
                self._latest = max(self._latest, item.timestamp)

    def _record_rewind(self, rewind: Rewind, latest: datetime) -> None:
        # A rewind has no time of its own, and has to sort after all that it takes back.
        self.out.context.time = latest
        self.out.add(ev.REWOUND, rewind.key, rewound_to=position_of(rewind.to_slot))


def _update(message: Json, newer: Json) -> None:
    """Words stay where the newer version has none, since an earlier sync may have stored them."""
    words = typed if message["type"] == "user" else said
    content = newer.get("content") if words(newer.get("content")) else message.get("content")
    message.update(newer, content=content)
