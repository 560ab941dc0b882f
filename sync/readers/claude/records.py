"""The parts of Claude Code's records that Beacon reads. The decoder skips all the rest."""

from typing import Any

import msgspec

BOOKKEEPING = frozenset(
    """agent-color agent-name agent-setting api-request api-request-blob api-request-route
    api-request-shape atis-latch attribution-snapshot call-started content-replacement cost-state
    declined-call file-history-delta file-history-snapshot last-prompt mode permission-mode pr-link
    progress queue-operation system tag tools-used worktree-state""".split()  # noqa: SIM905
)
"""Record types that are known to hold nothing new."""


class Block(msgspec.Struct, gc=False):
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
    kind: str = "human"


class Attachment(msgspec.Struct, rename="camel", gc=False):
    type: str = ""
    command_mode: Any = None
    prompt: Any = None
    is_meta: Any = None
    origin: Any = None
    sent: Any = None
    came: Any = None


class Record(msgspec.Struct, rename="camel", gc=False):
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
    message: Message | str | None = None
    attachment: Attachment | None = None
    prompt_id: str | None = None
    prompt_source: str | None = None
    origin: Origin | str | None = None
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
    start_time: Any = None
    model_usage: Any = None
    has_unknown_model_cost: Any = None

    def body(self) -> Message:
        if not isinstance(self.message, Message):
            raise TypeError("a message record without a message")
        return self.message

    def blocks(self) -> list[Block]:
        content = self.body().content
        return [Block("text", content)] if isinstance(content, str) else content


class Detail(msgspec.Struct, rename="camel", gc=False):
    """`toolUseResult`, where it is an object."""

    type: Any = None
    exit_meaning: Any = None
    return_code_interpretation: Any = None
    background_task_id: Any = None
    interrupted: Any = None
    success: Any = None
    task: Any = None
