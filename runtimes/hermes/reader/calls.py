"""Record Hermes's tool calls and their results, including commands that run in the background."""

import re

from ....core.model import event as ev
from ....core.model.decoding import Json, as_int, as_object, as_text
from ...base.recorder import Recorder
from ...base.sqlite import Row
from ...base.tools import ToolCall, tool_call
from .prompts import input_in_result, split_steering

_REFUSED = ("blocked", "approval_required", "pending_approval", "disabled")
_SKIPPED = ("[Tool execution cancelled", "[Tool execution skipped")
_EXIT_NOTICE = re.compile(
    r"\[(?:IMPORTANT: |SYSTEM: )?Background process (\S+) [^\n]{0,200}?exit code (-?\d{1,9})"
)
_NOTICE_OUTPUT = re.compile(r"(?:\nOutput|final output):\n")


class Calls:
    """The calls of one session that await their results, and its background commands."""

    def __init__(self, out: Recorder) -> None:
        self._out = out
        self._open_calls: dict[str, ToolCall] = {}
        self._background: dict[str, ev.Event] = {}

    def record_call(self, asked: Json, fallback_id: str) -> None:
        call = _call_of(asked, fallback_id)
        self._open_calls[call.id] = call
        self._out.called(call)

    def record_result(self, key: str, row: Row, content: str) -> None:
        """Record a result, and whatever a person said in it."""
        call_id, name = str(row.get("tool_call_id") or key), as_text(row.get("tool_name"))
        call = self._open_calls.pop(call_id, None) or tool_call(call_id, name or "unknown", None)
        text, steering = split_steering(content)
        # A hint for the model may follow the JSON.
        result = as_object(text) or as_object(text.partition("\n\n")[0])
        self._record_outcome(call, text, result)
        for said in (input_in_result(call.name, result), steering):
            self._out.prompt(f"{key}:{said.kind}", said.text, kind=said.kind)

    def record_exit_notice(self, text: str) -> None:
        """Take a background command's exit code from a user message that announces it."""
        if notice := _EXIT_NOTICE.match(text):
            heading = _NOTICE_OUTPUT.search(text)
            output = text[heading.end() :].removesuffix("]") if heading else None
            self._set_exit_code(notice[1], int(notice[2]), output)

    def _record_outcome(self, call: ToolCall, text: str, result: Json) -> None:
        out, error = self._out, as_text(result.get("error"))
        failed = bool(error) or result.get("success") is False
        output, code = as_text(result.get("output")), as_int(result.get("exit_code"))
        call.path = call.path and (as_text(result.get("resolved_path")) or call.path)
        if text.startswith(_SKIPPED) or (call.kind == "command" and _never_ran(call, result)):
            out.failed(call, error or text)
        elif call.kind != "command" or not result:
            out.finished(call, error or text, failed=failed)
            if call.name == "process" and code is not None:
                preview = as_text(result.get("output_preview"))
                self._set_exit_code(str(call.arguments.get("session_id")), code, output or preview)
        elif call.arguments.get("background") and (process := as_text(result.get("session_id"))):
            # The exit code of 0 only says that it started.
            out.finished(call, output)
            if isinstance(started := out.items[-1], ev.Event):
                self._background[process] = started
        else:
            out.finished(call, output or error, failed=failed, exit_code=code)

    def _set_exit_code(self, process: str, code: int, output: str | None) -> None:
        if command := self._background.pop(process, None):
            command.exit_code, command.output, command.failed = code, output, code != 0
            command.severity = "medium" if code else "info"


def _never_ran(call: ToolCall, result: Json) -> bool:
    """Return whether a command was refused or blocked before it could start."""
    status = result.get("status")
    if status in _REFUSED or (status == "error" and call.name == "terminal"):
        return True
    # A plugin or a guard that blocks a call gives an error and nothing of the command's own.
    return bool(result.get("error")) and "exit_code" not in result and not result.get("output")


def _call_of(asked: Json, fallback_id: str) -> ToolCall:
    function = as_object(asked.get("function")) or asked
    name, arguments = str(function.get("name")), as_object(function.get("arguments"))
    common_names = {"patch": "apply_patch" if arguments.get("patch") else "edit"}
    if arguments.get("todos") and not arguments.get("merge"):
        common_names["todo"] = "todowrite"
    call = tool_call(
        as_text(asked.get("id")) or fallback_id, common_names.get(name, name), arguments
    )
    call.name = name
    if command := _unusual_command(name, arguments):
        call.kind, call.command = "command", command
    return call


def _unusual_command(name: str, arguments: Json) -> str | None:
    """Return text that is sent to a running process, or a script, so that rules can see it."""
    if name == "process" and arguments.get("action") in ("write", "submit"):
        return (as_text(arguments.get("data")) or "").strip()
    return as_text(arguments.get("code")) if name == "execute_code" else None
