"""Converts an `Event` to agent-beacon's event schema."""

import os
import sys
from typing import Any

from .agent_beacon_schema import DERIVED
from .decoding import Json, as_object
from .event import HANDOFF, MESSAGE, REASONING, Event

COLUMN_OF = {
    "severity": "severity",
    "model": "model",
    "repository": "repository",
    "branch": "branch",
    "message": "message_text",
    "field_truncated": "truncated",
    "event.id": "event_id",
    "event.action": "action",
    "event.category": "category",
    "event.fidelity": "fidelity",
    "event.withdrawn": "withdrawn",
    "endpoint.hostname": "host",
    "user.name": "user",
    "harness.name": "harness",
    "harness.version": "harness_version",
    "harness.collection_method": "collection_method",
    "session.id": "session_id",
    "session.working_directory": "directory",
    "session.project": "project",
    "prompt.id": "turn_id",
    "prompt.kind": "prompt_kind",
    "prompt.text": "prompt_text",
    "tool.name": "tool_name",
    "command.command": "command",
    "command.exit_code": "exit_code",
    "command.duration_ms": "duration_ms",
    "file.path": "file_path",
    "file.operation": "file_operation",
    "file.diff": "diff",
    "handoff.source_harness": "source_harness",
    "handoff.source_session_id": "source_session_id",
    "handoff.source_known": "source_known",
    "handoff.source_directory": "source_directory",
    "handoff.source_project": "source_project",
    "handoff.source_repository": "source_repository",
    "handoff.chain_cost_usd": "chain_cost_usd",
    "handoff.source_read_secret": "source_read_secret",
    "handoff.evidence": "evidence",
    "handoff.kind": "kind",
    "handoff.depth": "handoff_depth",
    "handoff.verified": "verified",
    "mcp.server": "mcp_server",
    "mcp.tool": "mcp_tool",
    "content.redacted": "redacted",
    "content.truncated": "truncated",
    "gen_ai.tool.call.id": "call_id",
    "gen_ai.usage.input_tokens": "input_tokens",
    "gen_ai.usage.output_tokens": "output_tokens",
    "gen_ai.usage.cache_read.input_tokens": "cache_read_tokens",
    "gen_ai.usage.cache_creation.input_tokens": "cache_write_tokens",
    "gen_ai.usage.cache_creation.ephemeral_1h_input_tokens": "cache_write_1h_tokens",
    "gen_ai.usage.reasoning.output_tokens": "reasoning_tokens",
}
"""The column of each field that is simply a column under another name."""

CONSTANTS = {
    "vendor": "beacon",
    "product": "endpoint-agent",
    "schema_version": "1.0",
    "origin": "local",
    "event.kind": "agent_runtime",
    "endpoint.os": sys.platform,
}


def to_agent_beacon(event: Event) -> Json:
    """Convert an event that has been through the pipeline, leaving out empty fields."""
    fields: Json = {"timestamp": f"{event.timestamp:%Y-%m-%dT%H:%M:%S.%f}000Z", **CONSTANTS}
    fields |= {name: getattr(event, column) for name, column in COLUMN_OF.items()}
    fields["endpoint.hostname"] = event.host or os.uname().nodename
    fields["tool.command"], fields["tool.path"] = event.command, event.file_path
    fields["gen_ai.tool.call.arguments"] = as_object(event.tool_input) or event.tool_input
    fields["command.output" if event.category == "command" else "gen_ai.tool.call.result"] = (
        event.output
    )
    if event.action in (MESSAGE, REASONING) and event.message_text:
        part = {"type": "text" if event.action == MESSAGE else "reasoning"}
        parts = [part | {"content": event.message_text}]
        fields["gen_ai.output.messages"] = [{"role": "assistant", "parts": parts}]
    if event.source_session_id:
        del fields["prompt.id"]
    given = {name: value for name, value in (event.attributes or {}).items() if name not in DERIVED}
    return _nested(fields | given)


def summary_value(record: Json) -> str:
    """Return the value that says most about an event. It may be transcript text of any length."""
    if handoff := record.get("handoff"):
        return f"from {handoff.get('source_harness')} {handoff.get('source_session_id')}"
    places = (("command", "command"), ("file", "path"), ("prompt", "text"), ("tool", "name"))
    values = (as_object(record.get(group)).get(key) for group, key in places)
    return str(next(filter(None, values), record.get("message", "")))


def _nested(fields: Json) -> Json:
    """Turn dotted names into nested objects, leaving out empty values."""
    record: Json = {}
    for name, value in fields.items():
        # That a handoff is not verified, or that its source is not known, is worth saying.
        is_handoff = name.startswith("handoff.") and fields["event.action"] == HANDOFF
        if value is not None and value != "" and (value is not False or is_handoff):
            *parents, leaf = name.split(".")
            branch: Any = record
            for parent in parents:
                branch = branch.setdefault(parent, {})
            branch[leaf] = value
    return record
