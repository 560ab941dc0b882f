"""Serves the tools of `beacon mcp`. The tools' docstrings are what the calling model reads."""

import os
from collections.abc import Generator
from contextlib import contextmanager
from importlib.metadata import version
from threading import Lock
from typing import Annotated, Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from msgspec import to_builtins
from pydantic import Field

from ...core import log
from ...core.config.settings import Carry
from ...core.errors import BeaconError
from ...core.fs.folders import spellings
from ...core.model import event as ev
from ...core.model.event import Session, SessionKey
from ...core.model.text import to_json
from ...core.model.times import parse_end, parse_moment
from ...runtimes.names import harness_name
from ...store import reading
from ...store.queries import search as searching
from ...sync.catalog import LATEST, Catalog
from ...sync.latest import NoLatest
from ..blame import authors
from ..brief.messages import Message, messages_of
from ..brief.steps import outcome, steps_of
from ..export.brief_files import save
from ..export.briefing import Briefing
from ..export.history_loader import load_history
from ..export.issued_briefs import record
from ..lineage.chains import chains
from .stdin import limit_stdin

# An agent names the calling session either in the server's environment or with each call.
_SESSION_VARIABLE = "CLAUDE_CODE_SESSION_ID"
_SESSION_META_KEY = "threadId"

_Id = Annotated[str, Field(description="A session's id, or a unique prefix of six characters.")]
_Tool = Annotated[
    str | None, Field(description="Only sessions of this agent, such as claude or codex.")
]
_Folder = Annotated[str | None, Field(description="Only sessions in this folder or below it.")]
_When = Annotated[str | None, Field(description="A date, a time in UTC, or an age such as 7d.")]


def serve(harness: str | None) -> None:
    """Answer MCP requests on stdin and stdout until the client disconnects."""
    server = MCPServer(
        "beacon",
        version=version("beacon-endpoint"),
        instructions="Beacon has the sessions of this machine's coding agents. "
        "Use continue_session to take over work that another session began.",
        log_level="WARNING",
    )
    tools = _Tools(harness)
    for tool in (
        tools.continue_session,
        tools.get_session_message,
        tools.search_sessions,
        tools.get_lineage,
        tools.blame,
    ):
        hints = ToolAnnotations(
            read_only_hint=tool != tools.continue_session,
            destructive_hint=False,
            open_world_hint=False,
        )
        # The output is only text, so that the brief is sent once and reaches the model unescaped.
        server.add_tool(tool, annotations=hints, structured_output=False)
    limit_stdin()
    server.run("stdio")


class _Tools:
    def __init__(self, harness: str | None) -> None:
        self._harness = harness
        self._lock = Lock()

    def continue_session(
        self,
        context: Context[Any, Any],
        session_id: _Id | None = None,
        latest: Annotated[
            bool, Field(description="Take the newest other session of this worktree or project.")
        ] = False,
        tool: _Tool = None,
        project_root: Annotated[
            str | None, Field(description="Take the latest session of this folder's project.")
        ] = None,
        fork_message: Annotated[
            int | None, Field(description="Leave out what follows this message, counted from 1.")
        ] = None,
        carry: Annotated[Carry | None, Field(description="How much history to bring.")] = None,
        target_model: Annotated[str | None, Field(description="The model to price for.")] = None,
        write_file: Annotated[bool, Field(description="Also save the brief as a file.")] = False,
    ) -> list[str]:
        """Get a brief of another coding session, to carry on its work, and an estimate of cost.

        Give session_id, or latest with an optional tool and project_root.
        """
        with self._handling_call():
            if session_id and session_id.lower() == LATEST:
                session_id, latest = None, True
            if bool(session_id) == latest:
                raise BeaconError("give either session_id or latest: true.")
            chosen: list[str] = []
            catalog = Catalog(on_latest=chosen.append)
            caller, harness = self._caller(context), _harness(tool)
            if not session_id:
                folder = _absolute(project_root) if project_root else None
                harness, session_id = _latest_other(catalog, harness, folder, caller, context).key
            briefing = Briefing(
                catalog, session_id, harness=harness, target=caller, from_message=fork_message
            )
            brief, estimate = briefing.brief(carry), briefing.estimate(target_model)
            path = save(brief, briefing.entry) if write_file else None
            # An agent starts its servers in the folder that it works in.
            record(briefing, brief, "mcp", path, os.getcwd())
            details = {
                "brief_id": brief.id,
                "carry": brief.carry,
                "path": path and str(path),
                "notes": chosen + brief.notes + catalog.warnings,
                "estimate": to_builtins(estimate),
            }
            return [brief.text, to_json(details)]

    def get_session_message(
        self,
        session_id: _Id,
        message_id: Annotated[str | None, Field(description="The ID of a [msg ID] tag.")] = None,
        index: Annotated[int | None, Field(description="Its position, counted from 0.")] = None,
        tool: _Tool = None,
    ) -> str:
        """Get one message of a session with its tool results, uncut and with secrets redacted.

        Give message_id, or else index.
        """
        with self._handling_call():
            chosen: list[str] = []
            catalog = Catalog(on_latest=chosen.append)
            history = Briefing(catalog, session_id, harness=_harness(tool)).history
            message = _find_message(messages_of(history.events), message_id, index)
            parts = [f"{message.role} [msg {message.id}], index {message.index - 1}", *chosen]
            if history.origin == "runtime_log":
                parts.append("From the archive, which keeps only the ends of long texts.")
            for step in steps_of(message.events):
                ending = f" ({outcome(step.event)})" if step.event.action == ev.COMMAND else ""
                parts.append(f"{step.kind}: {step.head}{ending}".rstrip() + f"\n{step.body}")
            return "\n\n".join(parts)

    def search_sessions(
        self,
        query: Annotated[
            str, Field(min_length=1, description='Words in any order and case, or a "phrase".')
        ],
        tool: _Tool = None,
        project_root: _Folder = None,
        limit: Annotated[int, Field(ge=1, le=200)] = 20,
        fields: Annotated[
            list[searching.Field] | None, Field(description="Look only in these.")
        ] = None,
        regex: Annotated[bool, Field(description="Take query as one RE2 pattern.")] = False,
        since: _When = None,
        until: _When = None,
        sort: searching.Sort = "newest",
    ) -> str:
        """Find the prompts, messages and tool calls of synced sessions that have all the words.

        A call includes its input, output, diff and path. To learn how an error was fixed before,
        give a few of its words, and sort by relevance.
        """
        with self._handling_call(), reading() as database:
            folders = spellings(_absolute(project_root)) if project_root else None
            wanted = searching.Query(
                text=query,
                fields=fields or searching.FIELDS,
                is_regex=regex,
                harness=_harness(tool),
                place=searching.Place(folders=folders) if folders else None,
                since=parse_moment(since) if since else None,
                until=parse_end(until) if until else None,
            )
            return to_json(searching.search(database, wanted, sort=sort, limit=limit))

    def get_lineage(self, session_id: _Id | None = None, tool: _Tool = None) -> str:
        """Get the chain of handoffs around one synced session, or every chain, with costs."""
        with self._handling_call(), reading() as database:
            return to_json(chains(database, session_id, _harness(tool)))

    def blame(
        self,
        target: Annotated[str, Field(description="A commit, or FILE:LINE.")],
        project_root: Annotated[
            str | None, Field(description="A folder of the repository. FILE starts from it.")
        ] = None,
    ) -> str:
        """Find the synced sessions that wrote a commit or a line, with their prompts and costs."""
        with self._handling_call():
            return to_json(authors.blame(target, _absolute(project_root or ".")).authors)

    def _caller(self, context: Context[Any, Any]) -> str | None:
        """Return the calling agent's harness, from `--harness` or else from the client's name."""
        client = context.session.client_params
        return _harness(self._harness or (client.client_info.name if client else None))

    @contextmanager
    def _handling_call(self) -> Generator[None]:
        """Run one call at a time, and turn Beacon's errors into tool errors."""
        # The SDK gives each call a thread, and the store's lock only tells processes apart.
        with self._lock:
            try:
                yield
            except BeaconError as error:
                log.failure("a tool call failed", error)
                raise ToolError(str(error)) from error


def _harness(spelling: str | None) -> str | None:
    return harness_name(spelling) if spelling else None


def _absolute(folder: str) -> str:
    if "\0" in folder:
        raise BeaconError("project_root holds a NUL character. Give a folder's path.")
    return os.path.abspath(os.path.expanduser(folder))


def _latest_other(
    catalog: Catalog,
    harness: str | None,
    folder: str | None,
    caller: str | None,
    context: Context[Any, Any],
) -> Session:
    """Return the session that `latest` means, leaving out the caller's own."""
    own: list[SessionKey] = []

    def is_own(session: Session) -> bool:
        if not own and session.harness == caller and _is_calling_session(catalog, session, context):
            own.append(session.key)
        return session.key in own

    try:
        return catalog.latest(harness, folder, skip=is_own).session
    except NoLatest:
        raise BeaconError(
            "no other session matches in this project. Leave out tool, give another "
            "project_root, or find one with search_sessions."
        ) from None


def _is_calling_session(catalog: Catalog, session: Session, context: Context[Any, Any]) -> bool:
    """Return whether the agent names this session as its own, or it is waiting for this tool."""
    meta = context.request_context.meta or {}
    if session.session_id in (os.environ.get(_SESSION_VARIABLE), meta.get(_SESSION_META_KEY)):
        return True
    history = load_history(catalog, catalog.resolve(session.session_id, session.harness))
    events = (
        [e for last in messages_of(history.events)[-1:] for e in last.events] if history else []
    )
    answered = {event.call_id for event in events if event.action != ev.INVOKED}
    return any(
        (event.mcp_tool or event.tool_name or "").endswith("continue_session")
        for event in events
        if event.call_id not in answered
    )


def _find_message(messages: list[Message], message_id: str | None, index: int | None) -> Message:
    if message_id:
        if found := next((message for message in messages if message.id == message_id), None):
            return found
        raise BeaconError(f'the session has no message "{message_id}". Copy it from [msg ID].')
    if index is None:
        raise BeaconError("give message_id or index.")
    if not 0 <= index < len(messages):
        raise BeaconError(
            f"there is no index {index}. The session has {len(messages)} messages, counted from 0."
        )
    return messages[index]
