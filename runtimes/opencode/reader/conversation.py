"""Turn the messages of one OpenCode session into events."""

import re
from collections import Counter

from ....core import log
from ....core.model import event as ev
from ....core.model.decoding import BAD_DATA, Json, as_int, as_object, as_text
from ...base.deletions import POSITIONS_PER_MESSAGE, mark_superseded, note_deletions, position_of
from ...base.reader import Progress, Source
from ...base.recorder import Context, Recorder
from ...base.tools import user_shell
from ..prompts import input_in
from ..tools import record_turn_error, record_usage
from .calls import ENDED, UNDER_WAY, record_call
from .forks import set_record_hashes
from .records import Message, StoredSession

_POSITIONS_PER_PART = 32
_ACTION_OF_PART = {"text": ev.MESSAGE, "reasoning": ev.REASONING}
_BOOKKEEPING = ("step-start", "step-finish", "patch", "snapshot", "retry", "compaction")
_ATTACHED = ("file", "agent", "subtask")
_UNTITLED = re.compile(r"(New|Child) session - \d{4}-\S+")
_FORK_TITLE = re.compile(r"\(fork #\d+\)$")


class Conversation:
    """One pass over a session's messages."""

    def __init__(self, source: Source, stored: StoredSession, progress: Progress) -> None:
        self.header, self.messages = stored
        self.progress = progress
        self._source_key = source.key
        directory, version = (as_text(self.header.get(key)) for key in ("directory", "version"))
        context = Context(source.session_id, directory=directory, version=version)
        self.out = Recorder(source.harness, context, times=progress.times)
        self.out.at(source.modified)
        self._title = as_text(self.header.get("title")) or ""
        self._parent = as_text(self.header.get("parent_id"))
        self._forked_from = as_text(self.header.get("fork_session_id"))
        self._began = as_int(self.header.get("time_created")) or 0
        self._revert = as_object(self.header.get("revert"))
        self._reverted_from: int | None = None
        self._is_subagent = bool(self._parent and not self._forked_from)
        self._call_ids: set[str] = set()
        self._busy_until = 0
        self._last_prompt = ""
        self._has_overflowed = False

    def items(self) -> list[ev.Item]:
        out = self.out
        out.at(self._began)
        out.describe(
            title=None if _UNTITLED.fullmatch(self._title) else self._title or None,
            parent=self._forked_from or self._parent,
            relation="fork" if self._forked_from else "subagent",
        )
        out.start()
        for index, message in enumerate(self.messages):
            if message.id == self._revert.get("messageID") and not self._revert.get("partID"):
                self._reverted_from = len(out.items)
            out.position, first = position_of(index), len(out.items)
            unknowns = self.progress.unknowns
            try:
                self._record_message(message)
            except BAD_DATA as error:
                log.debug(
                    "skipped message %d of %s: wrong shape (%s)",
                    index,
                    self._source_key,
                    type(error).__name__,
                )
                self.progress.malformed += 1
            if self.progress.unknowns != unknowns:
                log.debug(
                    "skipped all or part of message %d of %s: unknown type", index, self._source_key
                )
            if self._forked_from and message.created < self._began:
                # A fork opens with a copy of its parent's messages; the parent owns them.
                del out.items[first:]
            elif message.created and not self._is_subagent:
                # Parallel subagents can be given one task in one millisecond, and are no copies.
                set_record_hashes(out.items[first:], message.created)
        if self._reverted_from is not None:
            mark_superseded(out, self._reverted_from)
        note_deletions(out, self.progress, [(m.id, m.created) for m in self.messages])
        return out.take()

    def _record_message(self, message: Message) -> None:
        out, data = self.out, message.data
        out.at(message.created)
        model = as_object(data.get("model"))
        out.use_model(data.get("modelID") or model.get("modelID") or model.get("id"))
        match message.role if data else None:
            case "user":
                self._record_user(message)
            case "assistant":
                self._record_assistant(message)
            case "compaction":
                out.say(ev.SUMMARY, message.id, as_text(data.get("summary")))
                self._record_usage(message)
            case "shell":
                call, output = user_shell(message.id, data.get("command")), data.get("output")
                text = as_text(output) or as_text(as_object(output).get("output"))
                out.finished(call, text, exit_code=as_int(data.get("exit")))
            case None:
                pass
            case other:
                self.progress.unknown("message type", other)

    def _record_user(self, message: Message) -> None:
        parts = self._known_parts(message.parts)
        said = input_in([{"text": message.data.get("text")}, *parts])
        if message.created < self._busy_until:
            said = said.queued()
        # After a request has overflowed the context, OpenCode compacts and sends the prompt again.
        is_repeat = self._has_overflowed and self._last_prompt and self._last_prompt in said.text
        self._has_overflowed = any(part.get("overflow") for part in parts)
        self._last_prompt = said.text or self._last_prompt
        self.out.context.turn_id = message.id
        if not is_repeat:
            self.out.prompt(message.id, said.text, delegated=self._is_subagent, kind=said.kind)

    def _record_assistant(self, message: Message) -> None:
        out, start = self.out, self.out.position
        counts: Counter[str] = Counter()
        for part in self._known_parts(message.parts):
            if part.get("id") == self._revert.get("partID", ""):
                self._reverted_from = len(out.items)
            if (kind := part["type"]) != "tool" and kind not in _ACTION_OF_PART:
                continue
            out.position = start + counts.total() * _POSITIONS_PER_PART
            # The second generation gives a text no id, so it is known by its place in both.
            key = f"{message.id}:{kind}:{counts[kind]}"
            counts[kind] += 1
            if kind == "tool":
                self._record_tool(
                    key, part, as_text(as_object(message.data.get("path")).get("cwd"))
                )
            elif not part.get("synthetic"):
                out.at(as_object(part.get("time")).get("start"))
                is_summary = kind == "text" and message.data.get("summary") is True
                out.say(
                    ev.SUMMARY if is_summary else _ACTION_OF_PART[kind],
                    key,
                    as_text(part.get("text")),
                )
        out.position = start + POSITIONS_PER_MESSAGE - _POSITIONS_PER_PART
        completed = as_object(message.data.get("time")).get("completed")
        self._busy_until = as_int(completed) or 0
        out.at(completed)
        self._record_usage(message)
        record_turn_error(out, message.id, message.data)

    def _record_tool(self, key: str, part: Json, directory: str | None) -> None:
        if (status := as_object(part.get("state")).get("status")) not in (*UNDER_WAY, *ENDED):
            self.progress.unknown("tool status", status)
        call_id = as_text(part.get("callID") or part.get("id"))
        # Some models number their calls afresh in every reply.
        call_id = call_id if call_id and call_id not in self._call_ids else key
        self._call_ids.add(call_id)
        record_call(self.out, call_id, part, directory)

    def _record_usage(self, message: Message) -> None:
        if message.created < self._began and _FORK_TITLE.search(self._title):
            return  # A first-generation fork names no parent, but its copies were paid for there.
        # A message of several model calls has the cost of them all, but only the last one's tokens.
        steps = [part for part in message.parts if part.get("type") == "step-finish"]
        position = self.out.position
        for number, record in enumerate(steps if len(steps) > 1 else [message.data]):
            self.out.position = position
            record_usage(self.out, f"{message.id}:step:{number}" if number else message.id, record)

    def _known_parts(self, parts: list[Json]) -> list[Json]:
        """Return the parts whose type is known, and note the types of the others."""
        known: list[Json] = []
        for part in parts:
            if part.get("type") in ("tool", *_ACTION_OF_PART, *_BOOKKEEPING, *_ATTACHED):
                known.append(part)
            elif part.keys() - {"id"}:
                self.progress.unknown("part type", part.get("type"))
        return known
