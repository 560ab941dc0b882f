"""Records Codex's tool calls and token counts, for rollouts, hooks and OTLP alike."""

import ntpath
import posixpath
import re
from collections.abc import Sequence
from urllib.parse import unquote

from ...core.model.decoding import as_text, text_of
from ..base.recorder import Recorder
from ..base.tools import ToolCall, tool_call
from .outputs import Output
from .prompts import answers_to

STDIN_TOOL = "write_stdin"

_KEYSTROKES = re.compile(r"\x1b(?:\[[0-9;]*|O)[A-Za-z~]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
_WINDOWS_PATH = re.compile(r"[A-Za-z]:[\\/]|\\\\")
_FILE_URI = re.compile(r"file://(?:localhost)?(?:/(?=[A-Za-z]:))?")


def full_name(namespace: str, name: str) -> str:
    """Return a tool's name, with an MCP tool's server in front as Claude Code writes it."""
    return f"{namespace.removesuffix('__')}__{name}" if namespace.startswith("mcp__") else name


def codex_call(call_id: str, name: str, arguments: object) -> ToolCall:
    """Describe a call. Text sent to a running process is a command, since a shell may run it."""
    call = tool_call(call_id, name, arguments)
    if name == STDIN_TOOL:
        typed = _KEYSTROKES.sub("", text_of(call.arguments.get("chars"))).strip()
        if typed:
            call.kind, call.command = "command", typed
    return call


def resolve_path(path: str, directory: object) -> str:
    """Join a relative path to a directory. Either may be a `file://` URI."""
    path, base = _from_uri(path), _from_uri(as_text(directory) or "")
    if not base or path.startswith(("/", "~")) or _WINDOWS_PATH.match(path):
        return path
    paths = ntpath if _WINDOWS_PATH.match(base) else posixpath
    return paths.normpath(paths.join(base, path))


def record_result(out: Recorder, call: ToolCall, output: Output, cwd: str | None = None) -> None:
    """Record how a call ended. `cwd` is the turn's directory, which a `workdir` is relative to."""
    if call.kind in ("command", "patch") and output.refused:
        out.failed(call, output.text)
        return
    if changes := call.changes():
        directory = resolve_path(as_text(call.arguments.get("workdir")) or "", cwd)
        changes = [each._replace(path=resolve_path(each.path, directory)) for each in changes]
    out.finished(
        call,
        output.text,
        failed=output.failed,
        # The exit code after `write_stdin` is that of the command that started the process.
        exit_code=None if call.name == STDIN_TOOL else output.exit_code,
        duration_ms=output.duration_ms,
        changes=changes,
    )
    if call.name == "request_user_input":
        answers = answers_to(call.arguments, output.text)
        out.prompt(call.id, answers, kind="answer")


def record_usage(
    out: Recorder,
    key: str,
    shared: str | None,
    counts: Sequence[int],
    service_tier: object = None,
    *,
    is_total: bool = False,
) -> None:
    """Record a model call's tokens. Codex's input count includes the cached tokens."""
    whole_input, cache_read, cache_write, output, reasoning = counts
    out.usage(
        key,
        shared,
        fresh=whole_input - cache_read - cache_write,
        output=output,
        cache_read=cache_read,
        cache_write=cache_write,
        reasoning=reasoning,
        service_tier=service_tier,
        is_total=is_total,
    )


def _from_uri(path: str) -> str:
    scheme = _FILE_URI.match(path)
    return unquote(path[scheme.end() :]) if scheme else path
