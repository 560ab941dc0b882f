"""Extend the recorder for events that come from hooks and plugins."""

from datetime import datetime
from typing import Any, Literal

from ...core.model.channels import HOOK, Channel
from ...core.model.decoding import as_text, required_text
from ...core.model.event import Event, PromptKind
from ...core.model.ids import UNSHARED
from .recorder import Context, Recorder
from .tools import ToolCall


class HookRecorder(Recorder):
    """A recorder that describes a session only with its first event, so noise makes none."""

    def __init__(self, harness: str, channel: Channel, received: datetime) -> None:
        super().__init__(harness, Context(time=received), channel)
        self.parent: str | None = None
        self.began = 0
        """The time at which the session was created, in milliseconds, if the payload gives it."""
        self._is_described = False
        self.at(None)

    def at(self, time: object) -> None:
        """Move the clock, and the position with it, because a hook has no offset in a file."""
        before = self.context.time
        super().at(time)
        if not self.position or self.context.time != before:
            self.position = round(self.context.time.timestamp() * 1_000_000)

    def enter(self, session_id: object, parent: object = None) -> None:
        """Record the following events in this session."""
        self.context.session_id, self.parent = required_text(session_id), as_text(parent)
        self._is_described = False

    def add(self, action: str, key: str, shared: str | None = None, **fields: Any) -> Event:
        if not self._is_described:
            self._is_described = True
            self.describe(parent=self.parent)
        return super().add(action, key, shared, **fields)

    def submitted(
        self, key: str, text: str, shared: str | None = None, kind: PromptKind = "typed"
    ) -> None:
        """Record a prompt. It and its links count as a hook's, even when a plugin sent it."""
        # In a subagent's session too, it is a person who refuses a call or answers a question.
        delegated = bool(self.parent) and kind not in ("feedback", "answer")
        channel, self.channel = self.channel, HOOK
        try:
            self.prompt(key, text, shared, delegated=delegated, kind=kind)
        finally:
            self.channel = channel

    def approval(
        self,
        decision: Literal["requested", "allowed", "denied"],
        key: str,
        call: ToolCall | None = None,
        reason: object = None,
    ) -> None:
        """Record a request for permission, or the answer to one."""
        attributes: dict[str, Any] = {"approval.required": True, "approval.decision": decision}
        if as_text(reason):
            attributes["approval.reason"] = reason
        call_fields: dict[str, Any] = {}
        if call:
            call_fields = {
                "tool_name": call.name,
                "call_id": call.id or None,
                "tool_input": call.arguments if call.kind in ("mcp", "other") else None,
                "command": call.command,
                "file_path": call.path and self.absolute(call.path),
                "mcp_server": call.mcp_server,
                "mcp_tool": call.mcp_tool,
            }
        is_answer = call and call.id and decision != "requested"
        shared = call.id if call and is_answer else UNSHARED
        self.add(f"approval.{decision}", key, shared, attributes=attributes, **call_fields)
