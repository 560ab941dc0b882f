"""Defines the parts of Claude Code's records that Beacon reads. The decoder skips the rest."""

from typing import Any

import msgspec

from ....core.model.decoding import Malformed, text_of
from ....core.model.ids import fingerprint
from ...base.tools import ToolCall
from ..tools import claude_call

IGNORED_RECORD_TYPES = frozenset(
    """agent-color agent-name agent-setting api-request api-request-blob api-request-resumed
    api-request-route api-request-shape artifact-autoreact-ledger artifact-comment-monitor
    atis-latch attribution-snapshot bridge-session call-started content-replacement
    data-flow-incomplete data-flow-records declined-call derived-from dev-mods
    ended-by-model file-history-delta file-history-snapshot fork-context-ref frame-link
    history-suppression hybrid-organization isolation-latch last-prompt marble-origami-commit
    marble-origami-reset marble-origami-snapshot memory-mode mode observer-ref permission-mode
    pr-link progress relocated repl-mode resume-head-vouch session-model session-owner
    speculation-accept tag task-summary tombstone tools-used worktree-state
    """.split()  # noqa: SIM905
)
"""Record types that are known to hold nothing new."""

_HEADLESS_BY_ENTRYPOINT = {
    **dict.fromkeys(("sdk-cli", "sdk-ts", "sdk-py"), True),
    **dict.fromkeys(("cli", "claude-vscode", "claude-desktop", "claude-desktop-3p"), False),
}


class Block(msgspec.Struct, gc=False):
    """One part of a message: text, thinking, a tool call or a tool's result."""

    type: str = ""
    text: str | None = None
    thinking: str | None = None
    id: str = ""
    name: str = ""
    input: Any = None
    tool_use_id: str = ""
    content: Any = None
    is_error: bool | None = None


class Message(msgspec.Struct, gc=False):
    content: str | list[Block] = ""
    id: str | None = None
    model: str | None = None
    usage: dict[str, Any] | None = None


class Origin(msgspec.Struct, gc=False):
    """The sender of a `user` record."""

    kind: str = "human"


class Attachment(msgspec.Struct, rename="camel", gc=False):
    """The content of an `attachment` record, such as a queued message."""

    type: str = ""
    command_mode: Any = None
    prompt: Any = None
    is_meta: Any = None
    origin: Any = None
    sent: Any = None
    came: Any = None


class Record(msgspec.Struct, rename="camel", gc=False):
    """One line of a transcript, with the fields of every record type."""

    type: str = ""
    uuid: str | None = None
    parent_uuid: str | None = None
    timestamp: Any = None
    session_id: str | None = None
    agent_id: str | None = None
    is_sidechain: bool | None = None
    cwd: str | None = None
    git_branch: str | None = None
    version: str | None = None
    entrypoint: Any = None
    message: Message | str | None = None
    attachment: Attachment | None = None
    prompt_id: str | None = None
    prompt_source: str | None = None
    origin: Origin | str | None = None
    plan_content: Any = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    is_api_error_message: bool | None = None
    request_id: str | None = None
    request_session_id: str | None = None
    tool_denial_kind: str | None = None
    tool_call_ended: str | None = None
    tool_use_result: msgspec.Raw = msgspec.Raw(b"null")
    custom_title: str | None = None
    ai_title: str | None = None
    summary: Any = None
    leaf_uuid: Any = None
    forked_from: Any = None
    continued_in_session_id: Any = None
    subtype: Any = None
    operation: Any = None
    reason: Any = None
    content: Any = None
    error: Any = None
    start_time: Any = None
    model_usage: Any = None
    has_unknown_model_cost: Any = None

    def body(self) -> Message:
        """Return the message, or raise `Malformed` if the record has none."""
        if not isinstance(self.message, Message):
            raise Malformed("a message record without a message")
        return self.message

    def blocks(self) -> list[Block]:
        content = self.body().content
        return [Block("text", content)] if isinstance(content, str) else content

    def key(self) -> str:
        """Return the record's uuid, or a fingerprint of its time and content if it has none."""
        if self.uuid:
            return self.uuid
        blocks = self.blocks() if self.message else []
        content = [block.text or block.thinking or block.id for block in blocks]
        queued = text_of(self.attachment and self.attachment.prompt)
        return fingerprint("\n".join([str(self.timestamp), *content, queued]))

    def is_headless(self) -> bool | None:
        """Return whether `claude -p` or an SDK wrote the record, or None if it does not say."""
        return _HEADLESS_BY_ENTRYPOINT.get(str(self.entrypoint))

    def is_queued_message(self) -> bool:
        return self.attachment is not None and self.attachment.type == "queued_command"

    def call(self, call_id: str) -> ToolCall:
        """Return the tool call with this id, or one of an unknown tool if the record lacks it."""
        for block in self.blocks():
            if block.id == call_id:
                return claude_call(call_id, block.name, block.input)
        return claude_call(call_id, "unknown", None)

    def output_of(self, call_id: str) -> str:
        results = (block for block in self.blocks() if block.tool_use_id == call_id)
        return next((text_of(block.content) for block in results), "")


class ResultDetail(msgspec.Struct, rename="camel", gc=False):
    """A record's `toolUseResult`, when that is an object."""

    type: Any = None
    exit_meaning: Any = None
    return_code_interpretation: Any = None
    background_task_id: Any = None
    interrupted: Any = None
    success: Any = None
    task: Any = None
    task_id: Any = None
