"""Interprets Claude Code's tool calls and their errors, for transcripts, hooks and OTLP alike."""

from ...core.model.decoding import as_text
from ...core.regex import lazy_regex
from ..base.tools import ToolCall, tool_call

MONITOR = "Monitor"
"""The tool that runs a command in the background, and shows the model each line that it prints."""

_EXIT_CODE = lazy_regex(r"(?:Error: )?Exit code (-?\d{1,9})\b\n?")
_REFUSALS = (
    r"<tool_use_error>|InputValidationError|Cancelled: |Sibling tool call errored",
    r"The user doesn't want|User rejected|Denied by user",
    r"Permission (?:to (?:use|read|edit)|for this (?:action|tool use|command))",
    r"Claude requested permissions? to|Tool permission (?:request|stream)",
    r"This (?:\w+ )?command (?:requires|contains|uses|changes)|This tool call (?:was|did) ",
    r"(?:Command|Compound command) contains |Contains (?:\w+_\w+|brace|backslash)",
    r"(?:PreToolUse|PermissionRequest)\S* hook|Hook PreToolUse|(?:Blocked|Permission denied) by "
    r"(?:\w+ )?hook|\w+ operation blocked by hook|Execution stopped by (?:\w+ )?hook",
    r"[^\n]{0,500} was blocked\. For security|Not run outside the sandbox",
    r'Working directory "[^\n]{0,500}" (?:was deleted|no longer exists)',
)
_REFUSAL = lazy_regex(f"(?:Error: )?(?:{'|'.join(_REFUSALS)})")


def claude_call(call_id: str, name: str, arguments: object) -> ToolCall:
    """Describe a call as `tool_call` does, and treat a call of Monitor as a command."""
    call = tool_call(call_id, name, arguments)
    if name == MONITOR and (command := as_text(call.arguments.get("command"))):
        call.kind, call.command = "command", command
    return call


def exit_in(error: str) -> tuple[int, str] | None:
    """Return the exit code and the output, if the error is that of a command which ran."""
    found = _EXIT_CODE.match(error)
    return (int(found[1]), error[found.end() :]) if found else None


def is_refusal(error: str) -> bool:
    """Return whether the error is one of Claude Code's for a call that it did not run."""
    return bool(_REFUSAL.match(error))
