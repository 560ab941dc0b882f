"""Reads calls and outputs from the lines that the log holds.

A call is held under its id, and its outputs under that id and a number.
"""

from typing import Any

import msgspec

from ....core.model.decoding import decode, text_of
from ...base.jsonl import Log
from ...base.tools import ToolCall, command_text, tool_call
from ..outputs import Output, output_of
from ..tools import codex_call, full_name
from .printouts import blocks_in, results_of
from .records import Line
from .scripts import Script, script_in, step_id

AnyLog = Log[Line, Any]


class Piece(msgspec.Struct, array_like=True):
    """Says where some output is, since a cursor keeps no text."""

    call_id: str
    step: int | None = None
    """Which of its steps, if the call is a script."""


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
    return (call.name, call.kind) == ("exec", "other")


def source_of(call: ToolCall) -> str:
    return text_of(call.arguments.get("input"))


def script_of(call: ToolCall) -> Script:
    return script_in(call.id, source_of(call))


def output_in(line: Line) -> Output:
    return output_of(decode(line.unwrapped()[1].output))


def printed_by(log: AnyLog, script_id: str) -> list[str]:
    blocks: list[str] = []
    number = 0
    while line := log.held.get(f"{script_id} {number}"):
        blocks += blocks_in(line)
        number += 1
    return blocks


def step_results(log: AnyLog, script: ToolCall) -> list[Output | None]:
    return results_of(script_of(script).steps, source_of(script), printed_by(log, script.id))


def step_and_output(log: AnyLog, piece: Piece) -> tuple[ToolCall, Output] | None:
    """Read a piece of output again. Return None if the log no longer holds it."""
    asked, answered = log.held.get(piece.call_id), log.held.get(f"{piece.call_id} 0")
    if not asked or not answered:
        return None
    call = call_in(asked)
    if piece.step is None:
        return call, output_in(answered)
    steps = list(zip(script_of(call).steps, step_results(log, call), strict=True))
    step, output = steps[piece.step] if piece.step < len(steps) else (call, None)
    return (step, output) if output else None


def row_id_of(piece: Piece) -> str:
    return piece.call_id if piece.step is None else step_id(piece.call_id, piece.step)
