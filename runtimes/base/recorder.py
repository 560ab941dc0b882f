"""Turn what a session did into events, so that an action looks the same from every runtime."""

import posixpath
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from typing import Any, Literal

import msgspec

from ...core.model import event as ev
from ...core.model.channels import POLL, Channel
from ...core.model.decoding import as_dollars, as_int, as_text
from ...core.model.event import Event, Item, PromptKind, Session, SessionKey, category_of
from ...core.model.ids import event_ids
from ...core.model.links import link_from
from ...core.model.times import EPOCH, parse_timestamp
from ...core.model.todos import Todo, todo_lines, todos_in
from .tools import FileChange, ToolCall

_KINDS_WITH_OWN_COLUMNS = ("command", "read", "write", "edit", "patch", "todos")
_USUAL_SETTINGS = ("standard", "default", "auto", "global", "not_available")


class Context(msgspec.Struct, omit_defaults=True):
    """The fields that the next event inherits. It holds no text, so a cursor can keep it."""

    session_id: str = ""
    time: datetime = EPOCH
    directory: str | None = None
    branch: str | None = None
    model: str | None = None
    version: str | None = None
    turn_id: str | None = None


class Recorder:
    """A builder of events and session descriptions, which it collects until they are taken.

    A `key` is the runtime's own id for a thing, and decides the event's id. `shared` is the id that
    the other channels know the thing by, if that differs, or `UNSHARED` if they have none.
    """

    def __init__(
        self,
        harness: str,
        context: Context,
        channel: Channel = POLL,
        times: set[datetime] | None = None,
    ) -> None:
        self.harness = harness
        self.context = context
        self.channel = channel
        self.position = 0
        self.items: list[Item] = []
        self.record_hash: int | None = None
        """A reader sets this if its runtime copies records into other sessions without a mark."""
        self._times = times
        """If given, it collects the time of every record, also of one that yields no event."""

    def take(self) -> list[Item]:
        """Return the items that have been collected, and forget them."""
        taken, self.items = self.items, []
        return taken

    def at(self, time: object) -> None:
        """Move the clock. A record with no usable time keeps that of the record before it."""
        self.context.time = parse_timestamp(time) or self.context.time
        if self._times is not None:
            self._times.add(self.context.time)

    def use_model(self, name: object) -> None:
        """Set the model of the following events, without its provider's prefix."""
        if name and name != self.context.model and isinstance(name, str):
            self.context.model = name.rpartition("/")[2].lower()

    def describe(
        self,
        *,
        title: str | None = None,
        rank: int = ev.GENERATED_TITLE,
        parent: str | None = None,
        relation: Literal["subagent", "fork"] = "subagent",
        repository: str | None = None,
    ) -> None:
        """Record the session's title, directory, branch, parent and git remote.

        A remote may hold a password, so it is not part of the context, which a cursor keeps.
        """
        context = self.context
        self.items.append(
            Session(
                harness=self.harness,
                session_id=context.session_id,
                title=title,
                title_rank=rank,
                directory=context.directory,
                branch=context.branch,
                parent_session_id=parent,
                relation=relation if parent else None,
                repository=repository,
            )
        )

    def add(self, action: str, key: str, shared: str | None = None, **fields: Any) -> Event:
        """Record an event in the current context, and return it."""
        event = self._new_event(action, key, shared)
        for name, value in fields.items():
            setattr(event, name, value)
        return event

    def _new_event(self, action: str, key: str, shared: str | None = None) -> Event:
        """Record an event that has only the context's fields.

        The commonest events set their other fields one by one. Passing them on as keywords would
        build a dict at each call, and take twice as long.
        """
        context = self.context
        ids = event_ids(self.channel, self.harness, context.session_id, action, key, shared)
        event = Event(
            event_id=ids[0],
            fact_id=ids[1],
            timestamp=context.time,
            action=action,
            category=category_of(action),
            harness=self.harness,
            collection_method=self.channel.method,
            road=self.channel.rank,
            session_id=context.session_id,
            position=self.position,
            harness_version=context.version,
            directory=context.directory,
            branch=context.branch,
            model=context.model,
            turn_id=context.turn_id,
        )
        event.record_hash = self.record_hash
        # Every other position stays free, for the links that follow a prompt.
        self.position += 2
        self.items.append(event)
        return event

    def start(self, *, headless: bool | None = None) -> None:
        """Record the start of the session, and whether a program ran it, if that is known."""
        attributes = None if headless is None else {ev.HEADLESS: headless}
        self.add(ev.STARTED, "start", attributes=attributes)

    def continues(self, source: SessionKey, context: Context, position: int) -> None:
        """Record the runtime's own word that the session in `context` took over from `source`.

        The link comes just after `position`, which is a position in that session.
        """
        if source != (self.harness, context.session_id):
            there = Recorder(self.harness, context, self.channel)
            there.position = position
            self.items.append(link_from(there.add(ev.HANDOFF, ""), source, "runtime"))

    def prompt_since(self, first: int) -> Event | None:
        """Return the first prompt among the collected items, from the index `first` on."""
        events = (item for item in self.items[first:] if isinstance(item, Event))
        return next((event for event in events if event.action == ev.PROMPT), None)

    def prompt(
        self,
        key: str,
        text: str,
        shared: str | None = None,
        *,
        delegated: bool = False,
        kind: PromptKind = "typed",
    ) -> None:
        """Record what a person said, or with `delegated`, an agent's task for a subagent."""
        if text.strip():
            prompt_kind = None if delegated else kind
            self.add(
                ev.PROMPT,
                key,
                shared,
                prompt_text=text,
                delegated=delegated,
                prompt_kind=prompt_kind,
            )

    def say(self, action: str, key: str, text: str | None) -> None:
        """Record a message, a thought, a summary or an error, unless its text is blank."""
        if text and not text.isspace():
            event = self._new_event(action, key)
            event.message_text = text
            event.severity = "medium" if action == ev.ERROR else "info"

    def interrupted(self, key: str) -> None:
        """Record that a person stopped the turn."""
        self.add(ev.INTERRUPTED, key)

    def todos(self, key: str, todos: Iterable[Todo], action: str = ev.TODO_LIST) -> None:
        self.add(action, key, message_text=todo_lines(todos))

    def usage(
        self,
        key: str,
        shared: str | None = None,
        *,
        fresh: object,
        output: object,
        cache_read: object = 0,
        cache_write: object = 0,
        cache_write_1h: object = None,
        reasoning: object = None,
        service_tier: object = None,
        inference_geo: object = None,
        web_searches: object = None,
        is_total: bool = False,
        cost: object = None,
    ) -> None:
        """Record one model call, or with `is_total`, the sum of several.

        `fresh` is the input without either cache count. `cost` is the runtime's own, in dollars.
        """
        counts = _count(fresh), _count(output), _count(cache_read), _count(cache_write)
        if not any(counts):
            return
        event = self._new_event(ev.USAGE, key, shared)
        event.input_tokens, event.output_tokens = counts[:2]
        event.cache_read_tokens, event.cache_write_tokens = counts[2:]
        event.cache_write_1h_tokens = as_int(cache_write_1h)
        event.reasoning_tokens = as_int(reasoning)
        event.is_total = is_total
        if service_tier or inference_geo:
            event.service_tier = _unless_usual(as_text(service_tier))
            event.inference_geo = _unless_usual(as_text(inference_geo))
        if web_searches or cost:
            event.web_searches = _count(web_searches) or None
            event.reported_cost_usd = as_dollars(cost)

    def called(self, call: ToolCall) -> None:
        """Record that the agent asked for a tool call."""
        self._add_for_call(call, ev.INVOKED)
        if call.kind == "todos":
            self.todos(call.id, todos_in(call.arguments))

    def finished(
        self,
        call: ToolCall,
        output: str | None,
        *,
        failed: bool = False,
        exit_code: int | None = None,
        duration_ms: int | None = None,
        changes: list[FileChange] | None = None,
    ) -> None:
        """Record the result of a call that ran. `changes` overrides what its arguments imply."""
        failed = failed or bool(exit_code)
        changes = [] if failed else call.changes() if changes is None else changes
        if call.kind == "command":
            self._add_for_call(call, ev.COMMAND, output, duration_ms, failed).exit_code = exit_code
        elif call.kind == "mcp":
            self._add_for_call(call, ev.MCP, output, duration_ms, failed)
        elif call.kind == "read" and call.path and not failed:
            self._add_for_call(call, ev.READ, output, duration_ms).file_operation = "read"
        elif not failed and not changes:
            self._add_for_call(call, ev.COMPLETED, output, duration_ms)
        if failed and call.kind != "command":
            self.failed(call, output)
        for path, operation, diff in changes:
            self.touched(call, ev.MODIFIED, path, file_operation=operation, diff=diff)

    def failed(self, call: ToolCall, output: str | None) -> None:
        """Record a call that failed, or that was never allowed to run."""
        self._add_for_call(call, ev.FAILED, output, failed=True)

    def touched(self, call: ToolCall, action: str, path: str, **fields: Any) -> None:
        """Record what a call did to one of its files."""
        full_path = self.absolute(path)
        key = f"{call.id}\0{full_path}"
        self.add(action, key, tool_name=call.name, call_id=call.id, file_path=full_path, **fields)

    def absolute(self, path: str) -> str:
        """Resolve a relative path against the session's directory."""
        directory = self.context.directory or ""
        if directory.startswith("/") and not path.startswith(("/", "~")):
            return posixpath.normpath(posixpath.join(directory, path))
        return path

    def _add_for_call(
        self,
        call: ToolCall,
        action: str,
        output: str | None = None,
        duration_ms: int | None = None,
        failed: bool = False,
    ) -> Event:
        event = self._new_event(action, call.id)
        event.tool_name, event.call_id, event.command = call.name, call.id, call.command
        event.tool_input = None if call.kind in _KINDS_WITH_OWN_COLUMNS else call.arguments or None
        event.file_path = call.path and self.absolute(call.path)
        event.mcp_server, event.mcp_tool = call.mcp_server, call.mcp_tool
        event.output, event.duration_ms, event.failed = output, duration_ms, failed
        event.severity = "medium" if failed else "info"
        return event


def _count(value: object) -> int:
    number = as_int(value) or 0
    return number if number > 0 else 0


@lru_cache(64)
def _unless_usual(setting: str | None) -> str | None:
    """Return a tier or a region, or None for the default one, which runtimes spell in many ways."""
    name = (setting or "").lower()
    is_code = name.isascii() and name.replace("-", "_").isidentifier() and len(name) <= 20
    return name if is_code and name not in _USUAL_SETTINGS else None
