"""Parses the tool calls and outputs in the lines that the reader holds for later.

A call is held under its id, and its outputs under that id and a number.
"""

from typing import Any

import msgspec

from ....core.model.decoding import decode, text_of
from ...base.jsonl import Log
from ...base.tools import ToolCall, command_text, tool_call
from ..outputs import Output, output_of
from ..tools import codex_call, full_name
from .records import Line
from .script_output import blocks_in, results_of
from .scripts import Script, script_in, step_id

AnyLog = Log[Line, Any]


class OutputPart(msgspec.Struct, array_like=True):
    """The location of some output. A cursor keeps this, because it may keep no text."""

    call_id: str
    step: int | None = None
    """The index of the step, if the call is a script."""


def call_in(line: Line) -> ToolCall:
    _, payload = line.unwrapped()
    call_id = str(payload.call_id or payload.id)
    if payload.type == "local_shell_call":
        return tool_call(call_id, "local_shell", payload.action)
    name = full_name(str(payload.namespace), str(payload.name))
    call = codex_call(call_id, name, payload.arguments or payload.input)
    if name == "exec" and payload.type == "function_call":
        given = call.arguments.get("command") or call.arguments.get("cmd")
        call.kind, call.command = "command", command_text(given)
    return call


def is_script(call: ToolCall) -> bool:
    """Return whether the call runs JavaScript in code mode."""
    return (call.name, call.kind) == ("exec", "other")


def source_of(call: ToolCall) -> str:
    return text_of(call.arguments.get("input"))


def script_of(call: ToolCall) -> Script:
    return script_in(call.id, source_of(call))


def output_in(line: Line) -> Output:
    return output_of(decode(line.unwrapped()[1].output))


def printed_by(log: AnyLog, script_id: str) -> list[str]:
    """Return each thing that the script has printed so far."""
    blocks: list[str] = []
    number = 0
    while line := log.held.get(f"{script_id} {number}"):
        blocks += blocks_in(decode(line.unwrapped()[1].output))
        number += 1
    return blocks


def step_results(log: AnyLog, script: ToolCall) -> list[Output | None]:
    return results_of(script_of(script).steps, source_of(script), printed_by(log, script.id))


def step_and_output(log: AnyLog, part: OutputPart) -> tuple[ToolCall, Output] | None:
    """Read a part of the output again. Return None if the log no longer holds it."""
    call_line, output_line = log.held.get(part.call_id), log.held.get(f"{part.call_id} 0")
    if not call_line or not output_line:
        return None
    call = call_in(call_line)
    if part.step is None:
        return call, output_in(output_line)
    steps = list(zip(script_of(call).steps, step_results(log, call), strict=True))
    step, output = steps[part.step] if part.step < len(steps) else (call, None)
    return (step, output) if output else None


def row_id_of(part: OutputPart) -> str:
    """Return the id of the call or the step that the output belongs to."""
    return part.call_id if part.step is None else step_id(part.call_id, part.step)
