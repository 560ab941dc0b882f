"""Defines the two things that every channel yields: events, and what is known of a session."""

from datetime import datetime
from functools import cache
from typing import Any, Literal

import msgspec

PROMPT = "prompt.submitted"
HANDOFF = "session.handoff"
MESSAGE = "agent.message"
REASONING = "agent.reasoning"
SUMMARY = "session.summary"
STARTED = "session.started"
REWOUND = "session.rewound"
ERROR = "session.error"
INTERRUPTED = "session.interrupted"
INVOKED = "tool.invoked"
COMPLETED = "tool.completed"
FAILED = "tool.failed"
COMMAND = "command.executed"
READ = "file.read"
MODIFIED = "file.modified"
MCP = "mcp.tool_invoked"
TODO_LIST = "todo.updated"
TODO_ITEM = "todo.item_updated"
USAGE = "token.usage"
RUNNING_COST = "cost.running_total"
INTERNAL = "session.internal"
"""The action that marks a conversation that a runtime holds for itself, as to get a title."""

# The values of `withdrawn`.
MISREAD = "misread"
COPY = "copy"
UNLINKED = "unlinked"

HEADLESS = "session.headless"
"""An attribute of `session.started`, which is true if a program and not a person ran the agent."""

REDACTED = "[REDACTED]"
"""The text that replaces a secret."""

TOKEN_COLUMNS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")

_CODED_ATTRIBUTES = (
    "approval.decision",
    "error.type",
    "trace.id",
    "trace.span_id",
    "trace.parent_span_id",
)

SessionKey = tuple[str, str]
"""A session's identity, which is `(harness, session_id)`."""

PromptKind = Literal["typed", "queued", "feedback", "answer", "command"]
"""The way in which a person gave a prompt. `docs/reference/runtimes.md` explains each kind."""


class Event(msgspec.Struct, kw_only=True, omit_defaults=True, gc=False):
    """One row of `events`. The columns are described in `store/sql/schema.sql`."""

    event_id: str
    fact_id: str
    timestamp: datetime
    action: str
    category: str
    harness: str
    collection_method: str
    session_id: str
    position: int
    road: int = 0
    fidelity: str = "observed"
    severity: str = "info"
    host: str | None = None
    harness_version: str | None = None
    directory: str | None = None
    branch: str | None = None
    model: str | None = None
    turn_id: str | None = None
    prompt_text: str | None = None
    delegated: bool = False
    message_text: str | None = None
    tool_name: str | None = None
    call_id: str | None = None
    tool_input: Any = None
    """The tool's arguments, as any JSON value. The pipeline turns them into text."""
    command: str | None = None
    exit_code: int | None = None
    duration_ms: int | None = None
    output: str | None = None
    failed: bool = False
    file_path: str | None = None
    file_operation: str | None = None
    diff: str | None = None
    mcp_server: str | None = None
    mcp_tool: str | None = None
    source_harness: str | None = None
    source_session_id: str | None = None
    source_known: bool | None = None
    source_directory: str | None = None
    handoff_depth: int | None = None
    verified: bool | None = None
    brief_id: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    cache_write_1h_tokens: int | None = None
    reasoning_tokens: int | None = None
    rewound_to: int | None = None
    superseded: bool = False
    redacted: bool = False
    truncated: bool = False
    attributes: dict[str, Any] | None = None
    prompt_kind: str | None = None
    service_tier: str | None = None
    inference_geo: str | None = None
    web_searches: int | None = None
    is_total: bool = False
    reported_cost_usd: float | None = None
    record_hash: int | None = None
    withdrawn: str | None = None
    evidence: str | None = None
    kind: str | None = None
    project: str | None = None
    repository: str | None = None
    source_project: str | None = None
    user: str | None = None
    source_repository: str | None = None
    chain_cost_usd: float | None = None
    source_read_secret: bool | None = None

    @property
    def session(self) -> SessionKey:
        return self.harness, self.session_id

    @property
    def source(self) -> SessionKey:
        """Return the session that a link comes from."""
        return self.source_harness or "", self.source_session_id or ""


GENERATED_TITLE = 1
CHOSEN_TITLE = 2


class Session(msgspec.Struct, kw_only=True, omit_defaults=True):
    """Some of what is known about a session. Later ones fill in and correct earlier ones."""

    harness: str
    session_id: str
    title: str | None = None
    title_rank: int = 0
    """The highest rank wins. A prompt ranks at minus its position, so that the first one wins."""
    directory: str | None = None
    branch: str | None = None
    parent_session_id: str | None = None
    relation: Literal["subagent", "fork", "trace"] | None = None
    """The kind of link to the parent. `trace` is never stored: it marks a trace's id."""
    source_path: str | None = None
    project: str | None = None
    repository: str | None = None

    @property
    def key(self) -> SessionKey:
        return self.harness, self.session_id

    @property
    def owner(self) -> SessionKey:
        """Return the parent's key if this is a subagent, and otherwise the session's own."""
        parent = self.parent_session_id if self.relation == "subagent" else None
        return self.harness, parent or self.session_id

    def merged(self, later: "Session") -> "Session":
        """Return this session, filled in and corrected by a later report of it."""
        retitled = later.title and (not self.title or later.title_rank >= self.title_rank)
        titled = later if retitled else self
        # A hook or an exporter sees one moment. It fills gaps, and corrects no transcript.
        first, second = (
            (later, self) if later.source_path or not self.source_path else (self, later)
        )
        return Session(
            harness=self.harness,
            session_id=self.session_id,
            title=titled.title,
            title_rank=titled.title_rank,
            directory=(later.source_path and later.directory) or self.directory or later.directory,
            branch=first.branch or second.branch,
            parent_session_id=first.parent_session_id or second.parent_session_id,
            relation=first.relation or second.relation,
            source_path=first.source_path,
            project=later.project or self.project,
            repository=later.repository or self.repository,
        )


Item = Event | Session

_CATEGORY_OF_PREFIX = {"token": "metric", "cost": "metric", "subagent": "session"}


def without_text(attributes: dict[str, Any]) -> dict[str, Any]:
    """Return the numbers and codes, which `metadata` retention still stores and forwards."""
    return {
        name: value
        for name, value in attributes.items()
        if name in _CODED_ATTRIBUTES or isinstance(value, int | float)
    }


@cache
def category_of(action: str) -> str:
    prefix = action.partition(".")[0]
    return _CATEGORY_OF_PREFIX.get(prefix, prefix)
