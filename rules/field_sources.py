"""Says which events have each field, and lists the actions that Beacon records.

`tests/rules/test_field_sources.py` compares these claims with what the channels really store.
"""

from typing import Literal, NamedTuple

from ..core.model import event as ev
from ..core.model.agent_beacon_schema import FIELD_TYPES

CHANNELS = ("poll", "hook", "plugin", "otlp")
_APPROVALS = ("approval.requested", "approval.allowed", "approval.denied")
_CALLS = (ev.INVOKED, ev.COMMAND, ev.READ, ev.MODIFIED, ev.MCP, ev.COMPLETED, ev.FAILED)
ACTIONS = (
    *_CALLS,
    *_APPROVALS,
    *(ev.STARTED, ev.PROMPT, ev.HANDOFF, ev.MESSAGE, ev.REASONING, ev.SUMMARY, ev.REWOUND),
    *(ev.ERROR, ev.INTERRUPTED, ev.INTERNAL, ev.TODO_LIST, ev.TODO_ITEM, ev.USAGE, ev.RUNNING_COST),
    *("session.context", "session.ended", "session.status", "session.activity"),
    *("mcp.connection", "span.observed", "metric.observed"),
)


class Source(NamedTuple):
    """Where a field's values come from."""

    filled_by: Literal["capture", "imports", "nothing"] = "capture"
    actions: tuple[str, ...] = ()
    """The actions that can have the field. If this is empty, any can."""
    channels: tuple[str, ...] = CHANNELS
    note: str = ""

    def describe(self) -> str:
        if self.filled_by != "capture":
            return "only imports" if self.filled_by == "imports" else "nothing"
        events = ", ".join(self.actions).replace(", ".join(_CALLS), "tool calls") or "any event"
        events = events.replace(", ".join(_APPROVALS), "approval.*")
        channels = "" if self.channels == CHANNELS else f" by {' or '.join(self.channels)}"
        return f"{events}{channels}{self.note and f', {self.note}'}"


def _on(*actions: str, by: tuple[str, ...] = CHANNELS, note: str = "") -> Source:
    return Source("capture", actions, by, note)


# A call that was refused or that failed keeps its command, file and server.
_ATTEMPTS = (ev.INVOKED, ev.FAILED, *_APPROVALS)
_IF_GIVEN = "if the runtime gives it"
_IF_KNOWN = "if the source is known"

_GROUPS = {
    """timestamp vendor product schema_version severity origin sequence field_truncated
    content.included content.redacted content.truncated endpoint.hostname endpoint.os event.action
    event.category event.fidelity event.id event.kind harness.name harness.collection_method
    session.id gen_ai.agent.name gen_ai.conversation.id""": _on(),
    "user.name": _on(note="unless another host sent it and named no user"),
    "event.withdrawn": _on(note="once it is withdrawn, when only a destination's filter sees it"),
    "content.retention": _on(note="if it has text"),
    "message": _on(note="if it is a message, thought, summary, error, to-do or log line"),
    "model gen_ai.request.model prompt.id harness.version": _on(note=_IF_GIVEN),
    "session.project": _on(note="once the session's folder is known"),
    "session.working_directory": _on(by=("poll", "hook", "plugin")),
    "session.headless": _on(ev.STARTED, by=("poll",), note=_IF_GIVEN),
    "repository vcs.repository.url.full": _on(note="if the session's repository has a remote"),
    "branch vcs.ref.head.name vcs.ref.head.type": _on(by=("poll", "plugin"), note=_IF_GIVEN),
    "prompt.text prompt.kind": _on(ev.PROMPT),
    "tool.name gen_ai.tool.name gen_ai.tool.call.id": _on(*_CALLS, *_APPROVALS),
    "gen_ai.tool.call.arguments_text": _on(ev.INVOKED),
    "gen_ai.tool.call.result_text": _on(*_CALLS, note="if the result is from a file, MCP or a URL"),
    "command.command tool.command": _on(ev.COMMAND, *_ATTEMPTS),
    "command.output": _on(ev.COMMAND),
    "command.exit_code": _on(ev.COMMAND, note=_IF_GIVEN),
    "command.duration_ms": _on(*_CALLS, "span.observed", "session.activity", note=_IF_GIVEN),
    "file.path tool.path file.language": _on(ev.READ, ev.MODIFIED, *_ATTEMPTS),
    "file.operation": _on(ev.READ, ev.MODIFIED),
    "file.diff": _on(ev.MODIFIED),
    "mcp.server mcp.tool": _on(ev.MCP, *_ATTEMPTS),
    "mcp.method.name": _on(ev.MCP),
    "approval.decision approval.reason": _on(*_APPROVALS, by=("hook", "plugin", "otlp")),
    "approval.required": _on(*_APPROVALS, by=("hook", "plugin")),
    """gen_ai.usage.input_tokens gen_ai.usage.output_tokens gen_ai.usage.cache_read.input_tokens
    gen_ai.usage.cache_creation.input_tokens gen_ai.response.model""": _on(ev.USAGE),
    """gen_ai.usage.reasoning.output_tokens
    gen_ai.usage.cache_creation.ephemeral_1h_input_tokens""": _on(ev.USAGE, note=_IF_GIVEN),
    "gen_ai.usage.cost_usd": _on(ev.USAGE, note="if the call has a price"),
    "gen_ai.context.used_tokens": _on(ev.USAGE, note="if it is a single call"),
    """handoff.source_harness handoff.source_session_id handoff.source_known handoff.depth
    handoff.verified handoff.evidence handoff.kind""": _on(ev.HANDOFF),
    """handoff.source_directory handoff.source_project handoff.source_repository
    handoff.chain_cost_usd handoff.source_read_secret""": _on(ev.HANDOFF, note=_IF_KNOWN),
    "trace.id trace.span_id trace.parent_span_id": _on(by=("otlp",), note="if it is in a trace"),
    "gen_ai.system_instructions_text": Source("nothing", channels=()),
}

SOURCES = {
    name: Source("imports", channels=()) for name, kind in FIELD_TYPES.items() if kind != "json"
} | {name: source for names, source in _GROUPS.items() for name in names.split()}
"""The source of each field. A log that is imported from agent-beacon may have any of the others."""
