"""Interpret Cline's tool calls, which have the same shape in its files and in its plugin.

A call's key is its id. Where one call runs several commands or reads several files, each after
the first has `#1`, `#2` and so on added to the id.
"""

import re
import shlex

from ...core.model import event as ev
from ...core.model.decoding import Json, as_list, as_object, as_text, text_of, valid_json
from ..base.recorder import Recorder
from ..base.tools import ToolCall, tool_call

_EXIT_CODE = re.compile(r"\[?Command exited with code (-?\d{1,9})\]?\n*")


def calls_in(call_id: str, name: str, given: object) -> list[ToolCall]:
    """Split a tool call into one call for each command or file. Return at least one."""
    call = tool_call(call_id, name, given)
    arguments = call.arguments
    calls: list[ToolCall] = []
    if name == "run_commands":
        commands = map(_command_line, _first_as_list(arguments, "commands", "command", "input"))
        calls = [ToolCall(call_id, name, "command", arguments, command=text) for text in commands]
    elif name == "read_files":
        files = _first_as_list(arguments, "files", "file_paths", "paths", "path", "input")
        paths = (as_text(file) or as_text(as_object(file).get("path")) for file in files)
        calls = [ToolCall(call_id, name, "read", arguments, path=path) for path in paths]
    elif name == "editor":
        is_edit = arguments.get("old_text") or arguments.get("insert_line") is not None
        call.kind, call.path = "edit" if is_edit else "write", as_text(arguments.get("path"))
    elif call.kind == "other" and "__" in name:
        call.kind, (call.mcp_server, call.mcp_tool) = "mcp", name.split("__", 1)
    for number, later in enumerate(calls[1:], 1):
        later.id = f"{call_id}#{number}"
    return calls or [call]


def record_results(
    out: Recorder,
    calls: list[ToolCall],
    content: object,
    *,
    is_error: bool = False,
    duration_ms: int | None = None,
) -> None:
    """Record the results of the calls that `calls_in` returned. `content` holds them all."""
    outcomes = [as_object(each) for each in as_list(content) or [content]]
    outcomes = [outcome for outcome in outcomes if "success" in outcome and "query" in outcome]
    duration_ms = duration_ms if len(calls) == 1 else None
    if len(outcomes) == len(calls):
        for call, outcome in zip(calls, outcomes, strict=True):
            _record_outcome(out, call, outcome, duration_ms)
        return
    output = _result_text(content)
    for call in calls:
        if is_error:
            out.failed(call, as_text(as_object(content).get("error")) or output)
            continue
        failed = any(outcome["success"] is False for outcome in outcomes)
        out.finished(call, output, failed=failed, duration_ms=duration_ms)
        if call.name == "submit_and_exit":
            out.say(ev.MESSAGE, call.id, as_text(call.arguments.get("summary")))


def _record_outcome(out: Recorder, call: ToolCall, outcome: Json, duration_ms: int | None) -> None:
    output, error = _result_text(outcome.get("result")), _result_text(outcome.get("error"))
    failed = outcome["success"] is False
    exit_code = None if failed or output.startswith("[Command is still running.") else 0
    if failed and (code := _EXIT_CODE.match(output)):
        exit_code, output = int(code[1]), output[code.end() :]
    elif failed and (code := _EXIT_CODE.search(error)):
        exit_code = int(code[1])
    elif failed:
        output = "\n".join(filter(None, (output, error)))
    out.finished(call, output, failed=failed, exit_code=exit_code, duration_ms=duration_ms)


def _first_as_list(arguments: Json, *keys: str) -> list[object]:
    value = next(filter(None, map(arguments.get, keys)), None)
    return as_list(value) or ([value] if value else [])


def _command_line(given: object) -> str | None:
    if isinstance(given, str):
        return given
    program, words = as_text(as_object(given).get("command")), as_object(given).get("args")
    return program and " ".join([program, *(shlex.quote(str(word)) for word in as_list(words))])


def _result_text(content: object) -> str:
    """Return a result as text. Blocks with a `type` and no text are images, and are left out."""
    if not content or any("type" in as_object(block) for block in as_list(content)):
        return text_of(content)
    return text_of(content) or valid_json(content).decode()
