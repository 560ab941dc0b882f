"""Defines the parts of Codex's records that Beacon reads, in all three of its layouts."""

import re
from typing import Any

import msgspec

from ....core.model.decoding import as_list, as_object, as_text, decode

_NULL = msgspec.Raw(b"null")
_CONTEXT_BLOCK = re.compile(
    r"\s*(?:# AGENTS\.md instructions|<(?:environment_context|user_instructions)>"
    # Codex's own tags are nearly all of several words; a person's `<task>` is a prompt.
    r"|<(skill|[a-z]+(?:[_ ][a-z]+){1,8})(?: [^>]*)?>.*</\1>\s*$|</?image\b[^>]*>$)",
    re.DOTALL,
)

IGNORED_RECORD_TYPES = (
    *("world_state", "inter_agent_communication_metadata", "state", "retained_context"),
    *("security_risk_score", "dynamic_tools_updated", "realtime_item"),
)


class Payload(msgspec.Struct, gc=False):
    """A payload of any type. The bulky fields are decoded only where they are needed."""

    type: str = ""
    id: Any = None
    timestamp: Any = None
    cwd: Any = None
    git: Any = None
    cli_version: Any = None
    source: Any = None
    originator: Any = None
    history_mode: Any = None
    history_base: Any = None
    forked_from_id: Any = None
    parent_thread_id: Any = None
    subagent_history_start_ordinal: Any = None
    turn_id: Any = None
    num_turns: Any = None
    model: Any = None
    thread_settings: Any = None
    item: Any = None
    role: Any = None
    message: Any = None
    text: Any = None
    content: msgspec.Raw = _NULL
    summary: msgspec.Raw = _NULL
    name: Any = None
    namespace: Any = None
    call_id: Any = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: msgspec.Raw = _NULL
    info: Any = None
    usage: Any = None
    response_id: Any = None
    service_tier: Any = None
    error: Any = None
    reason: Any = None
    trigger_turn: Any = None
    goal: Any = None
    goal_turn_id: Any = msgspec.field(default=None, name="turnId")
    # The other fields belong to the events that end a tool call or a review in the legacy layout.
    item_id: Any = None
    status: Any = None
    success: Any = None
    command: Any = None
    parsed_cmd: Any = None
    aggregated_output: Any = None
    exit_code: Any = None
    duration: Any = None
    changes: Any = None
    stdout: Any = None
    stderr: Any = None
    invocation: Any = None
    result: msgspec.Raw = _NULL
    query: Any = None
    target: Any = None
    review_output: Any = None

    def texts(self) -> list[str]:
        """Return the text blocks of a message."""
        content = decode(self.content)
        blocks = (as_object(block).get("text") for block in as_list(content))
        return [content] if isinstance(content, str) else list(filter(None, map(as_text, blocks)))

    def typed_text(self) -> str:
        """Join the blocks of a user-role message that an event would also carry."""
        return "\n".join(text for text in self.texts() if not _CONTEXT_BLOCK.match(text))


class Line(Payload, gc=False):
    """One line of a rollout. Before September 2025 a line was its own payload."""

    ordinal: int | None = None
    record_type: str | None = None
    payload: Payload | None = None

    def unwrapped(self) -> tuple[str, Payload]:
        """Return the line's record type and its payload, in any layout."""
        if self.payload:
            return self.type, self.payload
        if self.type:
            return "response_item", self
        return self.record_type or ("session_meta" if self.id else ""), self
