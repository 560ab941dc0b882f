"""Tool calls and their outputs as the model saw them, which is all that older rollouts have."""

import re
from typing import Any, NamedTuple

import msgspec

from ....core.codex_tools import full_name
from ....core.decoding import as_int, as_object, decode, text_of
from ....core.recorder import Recorder
from ....core.tools import ToolCall, command_text, tool_call
from ..jsonl import Log
from .plans import plan_in
from .records import Line

_HEADER = re.compile(r"(?:[A-Z][^\n]{0,200}\n){1,8}?Output:\n?")
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,9})", re.MULTILINE)
_RUNNING = re.compile(r"^Process running with session ID (\S+)", re.MULTILINE)
_WALL_TIME = re.compile(r"^Wall time:? (\d{1,9}(?:\.\d+)?) seconds", re.MULTILINE)
_REFUSED = re.compile(
    r"(?:exec command|patch) rejected|\w+ failed|failed to parse|unsupported call"
)
_FAILED = ("Script failed", "aborted", "apply_patch verification failed", "tool call error", "err:")


class Output(NamedTuple):
    text: str
    exit_code: int | None = None
    duration_ms: int | None = None
    process: str | None = None
    """Set when the command is still running, under this id."""
    failed: bool = False


class Calls(msgspec.Struct, omit_defaults=True):
    """Joins each output to its call, unless an item has told of that call already."""

    script_was_itemised: bool = False

    def on_call(self, log: Log[Line, Any], line: Line) -> None:
        call = _call_in(line)
        log.hold(call.id, line)
        log.out.called(call)
        if _is_script(call):
            self.script_was_itemised = False
            if plan := plan_in(text_of(call.arguments.get("input"))):
                log.out.todos(call.id, plan)

    def on_item(self, log: Log[Line, Any], call_id: str) -> None:
        self.script_was_itemised = True
        log.release(call_id)

    def on_output(self, log: Log[Line, Any], line: Line) -> None:
        call_id = str(line.unwrapped()[1].call_id)
        if call_id not in log.held:
            return
        call, output = _call_in(log.held[call_id]), _output_in(line)
        if call.kind == "command" and output.process:
            log.hold(f"process {output.process}", line)
        else:
            log.release(call_id)
        if _is_script(call):
            call.arguments = {}
            if self.script_was_itemised and not output.failed:
                output = output._replace(text="")
        elif call.name == "write_stdin" and output.exit_code is not None:
            _process_ended(log, str(call.arguments.get("session_id")), output)
            output = output._replace(exit_code=None)
        _record(log.out, call, output)


def _is_script(call: ToolCall) -> bool:
    return (call.name, call.kind) == ("exec", "other")


def _process_ended(log: Log[Line, Any], process: str, last: Output) -> None:
    """Complete the row of a command that outlived its call."""
    first = log.release(f"process {process}")
    if first and (asked := log.release(str(first.unwrapped()[1].call_id))):
        whole = last._replace(text=_output_in(first).text + last.text, duration_ms=None)
        _record(log.out, _call_in(asked), whole)


def _call_in(line: Line) -> ToolCall:
    _, payload = line.unwrapped()
    call_id = str(payload.call_id or payload.id)
    if payload.type == "local_shell_call":
        return tool_call(call_id, "local_shell", payload.action)
    name = full_name(str(payload.namespace), str(payload.name))
    call = tool_call(call_id, name, payload.arguments or payload.input)
    if name == "exec" and payload.type == "function_call":
        given = call.arguments.get("command") or call.arguments.get("cmd")
        call.kind, call.command = "command", command_text(given)
    return call


def _output_in(line: Line) -> Output:
    given = decode(line.unwrapped()[1].output)
    wrapped = as_object(given)
    if "exit_code" in (metadata := as_object(wrapped.get("metadata"))):
        duration = as_int(1000 * float(metadata.get("duration_seconds") or 0))
        return Output(text_of(wrapped.get("output")), as_int(metadata.get("exit_code")), duration)
    text = text_of(given) or text_of(wrapped.get("content"))
    failed = text.startswith(_FAILED) or wrapped.get("success") is False
    if not (header := _HEADER.match(text)):
        return Output(text, failed=failed)
    code, running, seconds = (part.search(header[0]) for part in (_EXIT_CODE, _RUNNING, _WALL_TIME))
    return Output(
        text[header.end() :],
        int(code[1]) if code else None,
        round(float(seconds[1]) * 1000) if seconds else None,
        running[1] if running else None,
        failed,
    )


def _record(out: Recorder, call: ToolCall, output: Output) -> None:
    failed = output.failed
    if call.kind in ("command", "patch") and output.exit_code is None and not output.process:
        if output.duration_ms is None and _REFUSED.match(output.text):
            out.failed(call, output.text)
            return
        # A command that was aborted has no verdict; a patch that does not say that it took did not.
        failed = call.kind == "patch" and not output.text.startswith(("Success", "Done"))
    out.finished(
        call, output.text, failed=failed, exit_code=output.exit_code, duration_ms=output.duration_ms
    )
