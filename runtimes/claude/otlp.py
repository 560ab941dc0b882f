"""Turns Claude Code's OTLP logs, spans and metrics into events."""

from collections.abc import Iterable
from typing import Any

from ...core.model import event as ev
from ...core.model.decoding import as_object, as_text
from ...core.model.ids import UNSHARED
from ..base.otlp_mapper import Mapper, is_false
from ..base.otlp_record import OtlpRecord
from ..base.otlp_resource import MAX_SHARED_LENGTH
from ..base.tools import ToolCall
from .prompts import request_in
from .tools import claude_call, is_refusal

_PREFIX = "claude_code."
_NOISE = ("hook_", "plugin_loaded", "managed_settings_")
_NOISY_SPANS = ("tool.execution", "tool.blocked_on_user", "hook")
_NOISY_METRICS = ("session.", "lines_of_code.", "cost.", "code_edit_tool.", "active_time.")
_WITHHELD = "<REDACTED>"
_ERRORS = ("api_error", "internal_error", "api_retries_exhausted")
_ACTIONS = {
    "api_refusal": "session.status",
    "permission_mode_changed": "session.status",
    "mcp_server_connection": "mcp.connection",
}


class Claude(Mapper):
    """The OTLP mapper for Claude Code."""

    def preview(self, records: Iterable[OtlpRecord]) -> None:
        """Index the batch's execution spans, which say how the call of each tool span ended."""
        self._executions = {
            record.text("tool_use_id"): record
            for record in records
            if record.name == "claude_code.tool.execution"
        }

    def session_of(self, record: OtlpRecord) -> str:
        return record.text("agent_id", "session.id") or super().session_of(record)

    def log(self, record: OtlpRecord) -> None:
        name = (record.name or as_text(record.body) or "").removeprefix(_PREFIX)
        if name == "api_request":
            self._record_usage(record)
        elif name == "tool_result":
            self._record_call(record, record)
        elif name == "tool_decision":
            self._record_decision(record)
        elif name == "user_prompt":
            self._record_prompt(record, record.text("prompt"))
        elif name == "assistant_response":
            self.enter(record)
            self.say(record.digest(), record.text("response"))
        elif name in _ERRORS:
            self.enter(record).say(ev.ERROR, record.digest(), record.text("error") or name)
        elif name.startswith(_NOISE):
            self.drop()
        else:
            self.keep(record, _ACTIONS.get(name, "session.activity"), record.digest())

    def span(self, record: OtlpRecord) -> None:
        name = record.name.removeprefix(_PREFIX)
        if name == "llm_request":
            self._record_usage(record)
        elif name == "interaction":
            self._record_prompt(record, record.text("user_prompt"))
        elif name == "tool" and (execution := self._executions.get(record.text("tool_use_id"))):
            self._record_call(record, execution)
            if len(execution.text("error") or "") > MAX_SHARED_LENGTH:
                # Any number of spans could name this call, and each would copy its error.
                del self._executions[record.text("tool_use_id")]
        elif name == "tool":
            self.enter(record).called(_call_in(record))
        elif name in _NOISY_SPANS:
            self.drop()
        else:
            super().span(record)

    def point(self, record: OtlpRecord) -> None:
        name = record.name.removeprefix(_PREFIX)
        if name == "token.usage":
            self.gather_tokens(record)
        elif name.startswith(_NOISY_METRICS):
            self.drop()
        else:
            super().point(record)

    def counts_of(self, tokens: dict[str, int]) -> dict[str, Any]:
        cached = {"cache_read": tokens.get("cacheRead"), "cache_write": tokens.get("cacheCreation")}
        return super().counts_of(tokens) | cached

    def _record_prompt(self, record: OtlpRecord, text: str | None) -> None:
        is_withheld, command = text in (None, _WITHHELD), record.text("command_name")
        if is_withheld and command:
            text = f"/{command}"
        request = request_in(text or _WITHHELD, is_command=True if command else None)
        if not request:
            self.drop()
            return
        self.enter(record, record.start)
        key = record.text("message.uuid") or record.digest()
        shared = record.text("prompt.id") or UNSHARED
        text, delegated = None if is_withheld else request.text, "agent_id" in record.attributes
        self.prompt(key, text, shared, delegated=delegated, kind=request.kind)

    def _record_usage(self, record: OtlpRecord) -> None:
        attributes, request_id = record.attributes, record.text("request_id")
        speed = record.text("speed")
        self.enter(record).usage(
            request_id or record.digest(),
            request_id or UNSHARED,
            fresh=attributes.get("input_tokens"),
            output=attributes.get("output_tokens"),
            cache_read=attributes.get("cache_read_tokens"),
            cache_write=attributes.get("cache_creation_tokens"),
            cache_write_1h=attributes.get("cache_creation_1h_tokens"),
            service_tier=None if speed == "normal" else speed,
            cost=attributes.get("cost_usd"),
        )

    def _record_decision(self, record: OtlpRecord) -> None:
        out, call, decision = self.enter(record), _call_in(record), record.text("decision") or ""
        self.decided(call, record.text("source"), allowed=decision == "accept")
        if decision != "accept":
            out.called(call)
            out.failed(call, None)

    def _record_call(self, record: OtlpRecord, result: OtlpRecord) -> None:
        """Record a tool call from `record`, and its outcome from `result`."""
        out, call = self.enter(record), _call_in(record)
        failed, error = is_false(result.attributes.get("success")), result.text("error")
        out.called(call)
        if failed and is_refusal(error or ""):
            out.failed(call, error)
        else:
            out.finished(call, error, failed=failed, duration_ms=result.duration_ms())


def _call_in(record: OtlpRecord) -> ToolCall:
    attributes = record.attributes
    details = as_object(attributes.get("tool_parameters")) or attributes
    name = record.text("tool_name") or "unknown"
    if server := details.get("mcp_server_name"):
        name = f"mcp__{server}__{details.get('mcp_tool_name', '')}"
    call = claude_call(
        record.text("tool_use_id") or record.digest(), name, attributes.get("tool_input")
    )
    if call.kind == "command":
        # `tool_input` shortens long values, but `full_command` is complete.
        call.command = as_text(details.get("full_command")) or call.command
    call.path = call.path or record.text("file_path")
    return call


MAPPER = Claude
