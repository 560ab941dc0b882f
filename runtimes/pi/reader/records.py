"""Define the parts of pi's entries that Beacon reads."""

from typing import Any

import msgspec

BOOKKEEPING = ("custom", "custom_message", "label", "thinking_level_change", "context_edit")
"""Entry types that are known to hold nothing new."""

SILENT_ROLES = ("system", "custom", "hookMessage", "branchSummary", "compactionSummary")


class Block(msgspec.Struct, gc=False):
    type: str = ""
    text: str | None = None
    thinking: str | None = None
    id: str = ""
    name: str = ""
    arguments: Any = None


class Message(msgspec.Struct, rename="camel", gc=False):
    role: str = ""
    content: str | list[Block] | None = None
    model: str | None = None
    usage: dict[str, Any] | None = None
    stop_reason: str | None = None
    error_message: str | None = None
    tool_call_id: str = ""
    tool_name: str = "unknown"
    is_error: bool | None = None
    command: str | None = None
    output: str | None = None
    exit_code: Any = None
    timestamp: Any = None
    """When the message was made. Its entry has the time at which it joined the conversation."""
    details: msgspec.Raw = msgspec.Raw(b"null")

    def blocks(self) -> list[Block]:
        content = self.content or []
        return [Block("text", content)] if isinstance(content, str) else content

    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks() if block.text)


class Entry(msgspec.Struct, rename="camel", gc=False):
    type: str = ""
    id: str | None = None
    parent_id: str | None = None
    timestamp: Any = None
    cwd: str | None = None
    parent_session: str | None = None
    branched_from: str | None = None
    """The first version's name for `parent_session`."""
    message: Message | None = None
    model_id: str | None = None
    summary: str | None = None
    name: str | None = None
    model: Any = None
    usage: Any = None
