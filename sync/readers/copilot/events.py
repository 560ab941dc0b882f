"""One Copilot CLI session, event by event."""

import re
from functools import cached_property
from typing import Any, cast

import yaml

from ....core import event as ev
from ....core.decoding import Json, as_int, as_object, as_text
from ....core.marker import MARKER
from ....core.tools import ToolCall, tool_call
from ..documents import read_whole
from ..jsonl import Log, LogState
from . import workspace_path
from .records import Record

_EXIT_CODE = re.compile(r"<(?:shellId: \S+ completed|exited) with exit code (-?\d{1,9})>\s*\Z")
_NEVER_RAN = ("denied", "rejected")
_INJECTED_SOURCES = ("skill", "agent", "system")
# It leaves every value as text, so a session may be named 2027 or "no".
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_DEEPEST = 32


class State(LogState, kw_only=True, omit_defaults=True):
    has_usage_records: bool = False


class Events(Log[Record, State]):
    record_type = Record
    state_type = State

    def handle(self, record: Record) -> None:
        out, data = self.out, record.data
        key = record.id or f"line {self.state.lines}"
        out.at(record.timestamp)
        match record.type:
            case "tool.execution_start" | "tool.user_requested":
                call = _call(data["toolCallId"], data)
                self.hold(call.id, record)
                out.called(call)
            case "tool.execution_complete":
                self._result(data)
            case "session.usage_record":
                usage = as_object(data["usage"])
                self._usage(key, usage.get("model"), usage)
                self.state.has_usage_records = True
            case _ if record.is_a_subagents():
                # Its task and its answer are in the call that started it.
                pass
            case "session.start":
                context = self.state.context
                context.session_id = as_text(data.get("sessionId")) or context.session_id
                context.version = as_text(data.get("copilotVersion"))
                self._enter(as_object(data.get("context")) or self._workspace, data)
                out.start()
            case "session.resume":
                self._enter(as_object(data.get("context")), data)
            case "session.context_changed":
                self._enter(data, data)
            case "session.model_change":
                out.use_model(data.get("newModel"))
            case "session.shutdown":
                self._totals(data)
            case _:
                self._conversation(key, record)

    def finish(self) -> None:
        name = MARKER.sub("", as_text(self._workspace.get("name")) or "").strip()
        if name and self.state.lines:
            is_chosen = self._workspace.get("user_named") == "true"
            self.out.describe(title=name, rank=ev.CHOSEN_TITLE if is_chosen else ev.GENERATED_TITLE)

    @cached_property
    def _workspace(self) -> Json:
        try:
            content = read_whole(workspace_path(self.source), 1 << 20)
            return as_object(yaml.load(content, _LOADER)) if _is_shallow(content) else {}
        except (OSError, ValueError, RecursionError, yaml.YAMLError):
            return {}

    def _enter(self, place: Json, data: Json) -> None:
        context = self.state.context
        context.directory = context.directory or as_text(place.get("cwd"))
        context.branch = as_text(place.get("branch")) or context.branch
        self.out.use_model(data.get("selectedModel"))
        self.out.describe()

    def _conversation(self, key: str, record: Record) -> None:
        out, data = self.out, record.data
        match record.type:
            case "user.message":
                self.expects_messages = True
                is_injected = str(data.get("source")).startswith(_INJECTED_SOURCES)
                if not is_injected and not data.get("isAutopilotContinuation"):
                    out.prompt(key, as_text(data.get("content")) or "")
            case "assistant.message":
                out.use_model(data.get("model"))
                out.say(ev.REASONING, key, as_text(data.get("reasoningText")))
                out.say(ev.MESSAGE, key, as_text(data.get("content")))
            case "assistant.reasoning":
                out.say(ev.REASONING, key, as_text(data.get("content")))
            case "session.task_complete":
                out.say(ev.MESSAGE, key, as_text(data.get("summary")))
            case "session.compaction_complete":
                out.say(ev.SUMMARY, key, as_text(data.get("summaryContent")))
            case "session.error":
                out.say(ev.ERROR, key, as_text(data.get("message")))
            case other:
                if not record.is_bookkeeping():
                    self.progress.unknown("event type", other)

    def _result(self, data: Json) -> None:
        started = self.release(data["toolCallId"])
        call = _call(data["toolCallId"], started.data if started else {})
        error = as_object(data.get("error"))
        output = as_text(as_object(data.get("result")).get("content") or error.get("message"))
        # `success` is true whatever the code, and also for a command that is still running.
        code = as_int(as_object(data.get("shellExecution")).get("exitCode"))
        if call.kind == "command" and output and (trailer := _EXIT_CODE.search(output)):
            output, code = output[: trailer.start()], int(trailer[1]) if code is None else code
        if error.get("code") in _NEVER_RAN:
            self.out.failed(call, output)
        else:
            self.out.finished(call, output, failed=data.get("success") is False, exit_code=code)

    def _totals(self, shutdown: Json) -> None:
        """The running totals at each exit are all there is where calls were not recorded."""
        if not self.state.has_usage_records:
            for model, metrics in as_object(shutdown.get("modelMetrics")).items():
                self._usage(f"total {model}", model, as_object(as_object(metrics).get("usage")))

    def _usage(self, key: str, model: object, usage: Json) -> None:
        whole, read, written = (
            as_int(usage.get(name)) or 0
            for name in ("inputTokens", "cacheReadTokens", "cacheWriteTokens")
        )
        self.out.use_model(model)
        self.out.usage(
            key,
            fresh=whole - read - written,
            output=usage.get("outputTokens"),
            cache_read=read,
            cache_write=written,
            reasoning=usage.get("reasoningTokens"),
        )


def _is_shallow(content: bytes) -> bool:
    """On deep nesting the loader in C crashes the process, and the one in Python takes seconds."""
    depth = 0
    for event in cast(Any, yaml).parse(content, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > _DEEPEST:
            return False
    return True


def _call(call_id: object, start: Json) -> ToolCall:
    name = as_text(start.get("toolName")) or "unknown"
    call = tool_call(str(call_id), name, start.get("arguments"))
    if server := as_text(start.get("mcpServerName")):
        call.kind, call.mcp_server, call.mcp_tool = "mcp", server, as_text(start.get("mcpToolName"))
    return call
