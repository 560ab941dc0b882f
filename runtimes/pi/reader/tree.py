"""Turn one pi session into events.

A session is a tree of entries, and its current branch runs from the last entry to the root.
"""

import os
import re
from collections.abc import Iterator
from datetime import datetime

from ....core import log
from ....core.model import event as ev
from ....core.model.decoding import Malformed, as_int, as_object
from ....core.model.times import parse_timestamp
from ...base.jsonl import Log, LogState
from ...base.tools import tool_call, user_shell
from .layout import named_id
from .prompts import answers_in, input_in
from .records import BOOKKEEPING, SILENT_ROLES, Entry, Message

_EXIT_CODE = re.compile(r"Command exited with code (-?\d{1,9})\s*\Z")
_CUT_SHORT = re.compile(r"^Command (?:aborted|timed out|terminated|failed)", re.MULTILINE)


class State(LogState, kw_only=True, omit_defaults=True):
    leaf: str | None = None
    forked_at: datetime | None = None
    """The time of the fork, for as long as the entries are those that it copied."""
    predecessor: str | None = None
    """The header's parent, until a copied entry shows a fork or a prompt shows a handoff."""
    busy_until: datetime | None = None
    """When the agent last did something. A prompt that is older than this had to wait."""


class Tree(Log[Entry, State]):
    """One reading of one session."""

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
            log.debug("reading %s again from its start, because it branched", self.source.path)
            malformed = self.progress.malformed
            self._begin(State())
            items = list(super().read())
            self.progress.malformed = malformed
        if self._has_branched:
            self._mark_other_branches()
        yield from items

    def _mark_other_branches(self) -> None:
        """Mark the events that are not on the current branch as superseded."""
        others, key = dict(self._parents), self.state.leaf
        while key in others:
            key = others.pop(key)
        for key in others:
            for item in self._items_of[key]:
                if isinstance(item, ev.Event):
                    item.superseded = True

    def handle(self, record: Entry) -> None:
        if record.type == "session":
            self._record_header(record)
            return
        # The first version of the format is a plain list, without ids.
        key = record.id or f"line {self.state.lines}"
        self._attach(key, record.parent_id if record.id else self.state.leaf)
        first = len(self.out.items)
        self.out.at(record.timestamp)
        try:
            if not self._is_copied(record):
                self._record_entry(key, record)
        finally:
            self._items_of.setdefault(key, []).extend(self.out.items[first:])
        if self.state.predecessor and (prompt := self.out.prompt_since(first)):
            source = (self.source.harness, self.state.predecessor)
            self.out.continues(source, self.state.context, prompt.position)
            self.state.predecessor = None

    def _attach(self, key: str, parent: str | None) -> None:
        """Add an entry to the tree, as its new leaf."""
        leaf, self.state.leaf = self.state.leaf, key
        self._has_branched |= parent != leaf
        # A parent that was lost to damage must not cut off all that came before it.
        is_lost = parent is not None and parent not in self._parents
        self._parents.setdefault(key, leaf if is_lost else parent)

    def _record_header(self, header: Entry) -> None:
        out, context = self.out, self.state.context
        out.at(header.timestamp)
        context.session_id, context.directory = header.id or context.session_id, header.cwd
        parent_path = header.parent_session or header.branched_from
        parent = named_id(parent_path) if parent_path else None
        is_owned_elsewhere = header.parent_session or self._is_in_same_folder(header.branched_from)
        self.state.forked_at = parse_timestamp(header.timestamp) if is_owned_elsewhere else None
        # A handoff names its parent as a fork does, but it copies nothing.
        if header.parent_session and self.state.forked_at:
            self.state.predecessor, parent = parent, None
        out.describe(parent=parent, relation="fork")
        out.start()

    def _is_in_same_folder(self, path: str | None) -> bool:
        """Return whether a first-version fork's parent is beside it.

        Without the parent, the fork's copies are the only record.
        """
        folder = os.path.dirname(self.source.path)
        return bool(path) and os.path.isfile(os.path.join(folder, os.path.basename(path or "")))

    def _is_copied(self, entry: Entry) -> bool:
        """Return whether a fork copied this entry from its parent, which owns it.

        A fork writes a new header, and then its parent's entries unchanged.
        """
        forked_at, time = self.state.forked_at, parse_timestamp(entry.timestamp)
        is_copy = bool(forked_at and time and time < forked_at)
        if self.state.predecessor and forked_at and (is_copy or not time):
            self.out.describe(parent=self.state.predecessor, relation="fork")
            self.state.predecessor = None
        if not is_copy:
            self.state.forked_at = None
        return is_copy

    def _record_entry(self, key: str, entry: Entry) -> None:
        out = self.out
        match entry.type:
            case "message":
                self._record_message(key, entry)
            case "model_change":
                out.use_model(entry.model_id)
            case "compaction":
                out.say(ev.SUMMARY, key, entry.summary)
                self._record_usage(key, entry.usage)
                self.state.busy_until = out.context.time
            case "branch_summary":
                # This summarises an abandoned branch, so it cannot stand for the session so far.
                out.say(ev.MESSAGE, key, entry.summary)
                self._record_usage(key, entry.usage)
            case "usage":
                self._record_side_usage(key, entry.usage, entry.model)
            case "session_info":
                out.describe(title=entry.name, rank=ev.CHOSEN_TITLE)
            case other:
                if other not in BOOKKEEPING:
                    self.progress.unknown("entry type", other)

    def _record_message(self, key: str, entry: Entry) -> None:
        if not (message := entry.message):
            raise Malformed("a message entry has no message")
        match message.role:
            case "user":
                self.expects_messages = True
                said, made = input_in(message), parse_timestamp(message.timestamp)
                if made and self.state.busy_until and made < self.state.busy_until:
                    said = said.queued()
                self.out.prompt(key, said.text, kind=said.kind)
            case "assistant":
                self._record_assistant(key, entry, message)
                self.state.busy_until = self.out.context.time
            case "toolResult":
                self._record_result(message)
                self.out.prompt(key, answers_in(message).text, kind="answer")
                # A tool may have called models of its own, and does not say which.
                self._record_side_usage(key, message.usage, None, is_total=True)
                self.state.busy_until = self.out.context.time
            case "bashExecution":
                call = user_shell(key, message.command)
                self.out.finished(call, message.output, exit_code=as_int(message.exit_code))
            case other:
                if other not in SILENT_ROLES:
                    self.progress.unknown("role", other)

    def _record_assistant(self, key: str, entry: Entry, message: Message) -> None:
        out = self.out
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
            out.say(ev.ERROR, key, message.error_message or "The model call failed.")
        elif message.stop_reason == "aborted":
            out.interrupted(key)
        self._record_usage(key, message.usage)

    def _record_usage(self, key: str, recorded: object, *, is_total: bool = False) -> None:
        if usage := as_object(recorded):
            self.out.usage(
                key,
                fresh=usage.get("input"),
                output=usage.get("output"),
                cache_read=usage.get("cacheRead"),
                cache_write=usage.get("cacheWrite"),
                cache_write_1h=usage.get("cacheWrite1h"),
                reasoning=usage.get("reasoning"),
                is_total=is_total,
                cost=as_object(usage.get("cost")).get("total"),
            )

    def _record_side_usage(
        self, key: str, usage: object, model: object, *, is_total: bool = False
    ) -> None:
        """Record usage by a model that need not be the conversation's."""
        context = self.out.context
        usual, context.model = context.model, None
        self.out.use_model(model)
        self._record_usage(key, usage, is_total=is_total)
        context.model = usual

    def _record_result(self, result: Message) -> None:
        asked = self.release(result.tool_call_id)
        blocks = asked.message.blocks() if asked and asked.message else []
        arguments = next((b.arguments for b in blocks if b.id == result.tool_call_id), None)
        call, output = tool_call(result.tool_call_id, result.tool_name, arguments), result.text()
        if not result.is_error:
            self.out.finished(call, output, exit_code=0)
        elif call.kind == "command" and (code := _EXIT_CODE.search(output)):
            self.out.finished(call, output[: code.start()].rstrip("\n"), exit_code=int(code[1]))
        elif call.kind == "command" and not _CUT_SHORT.search(output):
            # An extension blocked the command, a queued prompt skipped it, or it could not start.
            self.out.failed(call, output)
        else:
            self.out.finished(call, output, failed=True)
