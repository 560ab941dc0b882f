"""Define the shape of Copilot's records, and list the types that hold nothing new."""

from typing import Any
from zlib import crc32

import msgspec

from ....core.model.decoding import as_text

_SILENT_FAMILIES = (
    "external_tool",
    "hook",
    "mcp",
    "model",
    "permission",
    "skill",
    "subagent",
    "system",
)
_SILENT_TYPES = frozenset(
    """assistant.fusion_phase_completed assistant.fusion_phase_failed assistant.turn_end
    assistant.turn_start tool_search.activated""".split()  # noqa: SIM905
)
_SILENT_SESSION_TYPES = frozenset(
    """auto_mode_resolved autopilot_objective_changed binary_asset canvas.recorded canvas.removed
    compaction_start completion_receipt context_cleared fusion_completed fusion_resolved
    fusion_route_failed handoff info mode_changed mode_notice_delivered model_deselected
    permission_recovery permissions_changed plan_changed remote_steerable_changed schedule_cancelled
    schedule_created schedule_rearmed session_limits_changed truncation usage_checkpoint warning
    workspace_file_changed fusion_change_checkpoint fusion_commit_started fusion_handoff
    request_body_compression_disabled snapshot_rewind""".split()  # noqa: SIM905
)


class Record(msgspec.Struct, rename="camel", gc=False):
    type: str = ""
    id: str | None = None
    parent_id: Any = None
    timestamp: Any = None
    agent_id: str | None = None
    data: dict[str, Any] = {}

    def hash(self) -> int | None:
        """Return the `record_hash` by which the store knows this event in another session."""
        content = as_text(self.data.get("content")) or ""
        text = f"{self.id} {self.type} {content[:64]}"
        return crc32(text.encode(errors="replace")) if self.id else None

    def is_from_subagent(self) -> bool:
        return bool(self.agent_id or self.data.get("parentToolCallId"))

    def is_bookkeeping(self) -> bool:
        """Return whether the record's type is known to give no event."""
        family, _, name = self.type.partition(".")
        if family == "session":
            return name in _SILENT_SESSION_TYPES
        return family in _SILENT_FAMILIES or self.type in _SILENT_TYPES
