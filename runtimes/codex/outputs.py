"""Reads the text that Codex gives the model as the result of a tool call."""

import re
from typing import NamedTuple

from ...core.model.decoding import as_int, as_object, text_of
from ...core.regex import lazy_regex

_HEADER = lazy_regex(r"(?:[A-Z][^\n]{0,200}\n){1,8}?Output:\n?")
# A search skips quickly to a newline, but would try `^` at every character.
_EXIT_CODE = lazy_regex(r"\n(?:Process exited with code|Exit code:) (-?\d{1,9})")
_RUNNING = lazy_regex(r"\n(?:Process running with session|Script running with cell) ID (\S+)")
_WALL_TIME = lazy_regex(r"\nWall time:? (\d{1,9}(?:\.\d+)?) seconds")
_FAILED = ("Script failed", "aborted", "apply_patch verification failed", "tool call error", "err:")
_REFUSED = lazy_regex(
    r"(?:exec command |patch )?rejected|\w+ failed|failed to parse|unsupported call"
    r"|approval policy is |(?:Command|Tool call) blocked by |This action was rejected"
    r"|execution error: (?:Codex\()?(?:Io|Rejected)|`.*` rejected: ",
    re.DOTALL,
)
_STOPPED_BY_SANDBOX = lazy_regex(
    r'(?:: SandboxDenied \{|: CreateProcess \{ message: "Codex\(Sandbox\(Denied \{)'
)
_SANDBOXED_EXIT_CODE = lazy_regex(r"ExecToolCallOutput \{ exit_code: (-?\d{1,9})")


class Output(NamedTuple):
    """The result of a tool call, without Codex's header."""

    text: str
    exit_code: int | None = None
    duration_ms: int | None = None
    process: str | None = None
    """The id of the command or the script, if it is still running."""
    failed: bool = False
    refused: bool = False
    """Whether the text, if it is the result of a command or a patch, says that it never ran."""


def output_of(given: object) -> Output:
    """Parse a result, which is JSON with metadata, text under a header, or plain text."""
    wrapped = as_object(given)
    if wrapped and "exit_code" in (metadata := as_object(wrapped.get("metadata"))):
        duration = milliseconds(metadata.get("duration_seconds")) or 0
        return Output(text_of(wrapped.get("output")), as_int(metadata.get("exit_code")), duration)
    text = text_of(given) or text_of(wrapped.get("content"))
    failed = text.startswith(_FAILED) or wrapped.get("success") is False
    if not (header := _HEADER.match(text)):
        return _without_header(text, failed)
    lines = f"\n{header[0]}"
    code, running = _EXIT_CODE.search(lines), _RUNNING.search(lines)
    seconds = _WALL_TIME.search(lines)
    return Output(
        text[header.end() :],
        int(code[1]) if code else None,
        round(float(seconds[1]) * 1000) if seconds else None,
        running[1] if running else None,
        failed,
    )


def milliseconds(seconds: object) -> int | None:
    return as_int(1000 * seconds) if isinstance(seconds, int | float) else None


def _without_header(text: str, failed: bool) -> Output:
    if not _REFUSED.match(text):
        return Output(text, failed=failed)
    # A command that the sandbox stopped did run, although Codex words it like a refusal.
    if _STOPPED_BY_SANDBOX.search(text) and (code := _SANDBOXED_EXIT_CODE.search(text)):
        return Output(text, int(code[1]), failed=True)
    return Output(text, failed=failed, refused=True)
