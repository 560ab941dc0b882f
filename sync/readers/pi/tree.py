"""One pi session: a tree of entries, whose current branch runs from the last one to the root."""

import re
from collections.abc import Iterator
from datetime import datetime

from ....core import event as ev
from ....core.decoding import as_int
from ....core.times import moment_of
from ....core.tools import tool_call, user_shell
from ..jsonl import Log, LogState
from . import named_id
from .records import BOOKKEEPING, SILENT_ROLES, Entry, Message

_EXIT_CODE = re.compile(r"Command exited with code (-?\d{1,9})\s*\Z")


class State(LogState, kw_only=True, omit_defaults=True):
    leaf: str | None = None
    forked_at: datetime | None = None
    """Set for as long as the entries are those that a fork copied."""


class Tree(Log[Entry, State]):
    record_type = Entry
    state_type = State

    def _begin(self, state: State) -> None:
        super()._begin(state)
        self._is_from_start = not state.offset
        self._has_branched = False
        self._parents: dict[str, str | None] = {}
        self._items_of: dict[str, list[ev.Item]] = {}

    def read(self) -> Iterator[ev.Item]:
        items = list(super().read())
        if self._has_branched and not self._is_from_start:
            # Rows that are stored already may have left the current branch, or come back to it.
            malformed = self.progress.malformed
            self._begin(State())
            items = list(super().read())
            self.progress.malformed = malformed
        if self._has_branched:
            self._mark_other_branches()
        yield from items

    def _mark_other_branches(self) -> None:
        others, key = dict(self._parents), self.state.leaf
        while key in others:
            key = others.pop(key)
        for key in others:
            for item in self._items_of[key]:
                if isinstance(item, ev.Event):
                    item.superseded = True

    def handle(self, record: Entry) -> None:
        if record.type == "session":
            self._header(record)
            return
        # The first version of the format is a plain list, without ids.
        key = record.id or f"line {self.state.lines}"
        self._attach(key, record.parent_id if record.id else self.state.leaf)
        first = len(self.out.items)
        try:
            if not self._is_copied(record):
                self._entry(key, record)
        finally:
            self._items_of.setdefault(key, []).extend(self.out.items[first:])

    def _attach(self, key: str, parent: str | None) -> None:
        leaf, self.state.leaf = self.state.leaf, key
        self._has_branched |= parent != leaf
        # A parent that was lost to damage must not cut off all that came before it.
        is_lost = parent is not None and parent not in self._parents
        self._parents.setdefault(key, leaf if is_lost else parent)

    def _header(self, header: Entry) -> None:
        out, context = self.out, self.state.context
        out.at(header.timestamp)
        context.session_id, context.directory = header.id or context.session_id, header.cwd
        parent = named_id(header.parent_session) if header.parent_session else None
        self.state.forked_at = moment_of(header.timestamp) if parent else None
        out.describe(parent=parent, relation="fork")
        out.start()

    def _is_copied(self, entry: Entry) -> bool:
        """A fork writes a new header, then its parent's entries unchanged; the parent owns them."""
        forked_at, time = self.state.forked_at, moment_of(entry.timestamp)
        if forked_at and time and time < forked_at:
            return True
        self.state.forked_at = None
        return False

    def _entry(self, key: str, entry: Entry) -> None:
        out = self.out
        out.at(entry.timestamp)
        match entry.type:
            case "message":
                self._message(key, entry)
            case "model_change":
                out.use_model(entry.model_id)
            case "compaction":
                out.say(ev.SUMMARY, key, entry.summary)
            case "branch_summary":
                # It tells of work that was left, so it cannot stand for the session so far.
                out.say(ev.MESSAGE, key, entry.summary)
            case "session_info":
                out.describe(title=entry.name, rank=ev.CHOSEN_TITLE)
            case other:
                if other not in BOOKKEEPING:
                    self.progress.unknown("entry type", other)

    def _message(self, key: str, entry: Entry) -> None:
        if not (message := entry.message):
            raise TypeError("a message entry without a message")
        match message.role:
            case "user":
                self.expects_messages = True
                has_image = any(block.type == "image" for block in message.blocks())
                self.out.prompt(key, message.text() or ("[image]" if has_image else ""))
            case "assistant":
                self._assistant(key, entry, message)
            case "toolResult":
                self._result(message)
            case "bashExecution":
                call = user_shell(key, message.command)
                self.out.finished(call, message.output, exit_code=as_int(message.exit_code))
            case other:
                if other not in SILENT_ROLES:
                    self.progress.unknown("role", other)

    def _assistant(self, key: str, entry: Entry, message: Message) -> None:
        out, usage = self.out, message.usage or {}
        out.use_model(message.model)
        for index, block in enumerate(message.blocks()):
            if block.type == "text":
                out.say(ev.MESSAGE, f"{key}:{index}", block.text)
            elif block.type == "thinking":
                out.say(ev.REASONING, f"{key}:{index}", block.thinking)
            elif block.type == "toolCall":
                self.hold(block.id, entry)
                out.called(tool_call(block.id, block.name, block.arguments))
            else:
                self.progress.unknown("content type", block.type)
        if message.stop_reason == "error":
            out.say(ev.ERROR, key, message.error_message)
        out.usage(
            key,
            fresh=usage.get("input"),
            output=usage.get("output"),
            cache_read=usage.get("cacheRead"),
            cache_write=usage.get("cacheWrite"),
        )

    def _result(self, result: Message) -> None:
        asked = self.release(result.tool_call_id)
        blocks = asked.message.blocks() if asked and asked.message else []
        arguments = next((b.arguments for b in blocks if b.id == result.tool_call_id), None)
        call, output = tool_call(result.tool_call_id, result.tool_name, arguments), result.text()
        if not result.is_error:
            self.out.finished(call, output, exit_code=0)
        elif call.kind == "command" and (code := _EXIT_CODE.search(output)):
            self.out.finished(call, output[: code.start()].rstrip("\n"), exit_code=int(code[1]))
        else:
            self.out.finished(call, output, failed=True)
