"""Interpret the arguments and the results of Copilot's tools."""

import re
from typing import NamedTuple

from ....core.model.answers import answer_text
from ....core.model.decoding import Json, as_int, as_object, as_text
from ....core.model.event import PromptKind
from ...base.tools import ToolCall, tool_call

SHELL_WRITERS = ("write_bash", "write_powershell")
SHELL_READERS = ("read_bash", "read_powershell")

MAX_STATUS_LENGTH = 600
_STATUS = re.compile(r"<[^<>]*>\s*\Z")
_EXIT_CODE = re.compile(r"\b(?:completed|exited) with exit code (-?[0-9]{1,9})>")
_SHELL_ID = re.compile(r"\b(?:shellId|sessionId|with id): ([^\s>]+)")
_ANSWER = re.compile(r"User (?:responded|selected):\s*(.*)", re.S)
_FEEDBACK = "User feedback:"


class ShellResult(NamedTuple):
    output: str | None
    exit_code: int | None
    """The exit code, or None while the command is still running."""
    shell_id: str | None


def call_of(call_id: str, start: Json) -> ToolCall:
    name = as_text(start.get("toolName")) or "unknown"
    call = tool_call(call_id, name, start.get("arguments"))
    if server := as_text(start.get("mcpServerName")):
        call.kind, call.mcp_server, call.mcp_tool = "mcp", server, as_text(start.get("mcpToolName"))
    elif name in SHELL_WRITERS:
        keys = as_text(call.arguments.get("input")) or ""
        if text := keys.replace("{enter}", "\n").strip():
            call.kind, call.command = "command", text
    return call


def output_of(result: Json) -> str | None:
    content = as_object(result.get("result")).get("content")
    return as_text(content or as_object(result.get("error")).get("message"))


def shell_result(call: ToolCall, result: Json) -> ShellResult:
    """Parse the status in angle brackets that ends a shell's output.

    The result's `success` field says nothing about the exit code.
    """
    output = output_of(result)
    code = as_int(as_object(result.get("shellExecution")).get("exitCode"))
    shell_id = as_text(call.arguments.get("shellId") or call.arguments.get("sessionId"))
    if output and (status := _STATUS.search(output, max(len(output) - MAX_STATUS_LENGTH, 0))):
        if named := _SHELL_ID.search(status[0]):
            shell_id = named[1]
        if ended := _EXIT_CODE.search(status[0]):
            output, code = output[: status.start()], int(ended[1]) if code is None else code
    return ShellResult(output, code, shell_id)


def was_refused(result: Json) -> bool:
    return as_object(result.get("error")).get("code") in ("denied", "rejected")


def user_words_in(call: ToolCall, result: Json) -> tuple[PromptKind, str] | None:
    """Return what the person said when they answered a question, or refused a call or a plan."""
    output = output_of(result) or ""
    if call.name == "ask_user" and (answer := _ANSWER.match(output)):
        question = as_text(call.arguments.get("question") or call.arguments.get("message"))
        return "answer", answer_text([(question or "", answer[1])])
    if was_refused(result) or call.name == "exit_plan_mode":
        verdict, has_feedback, feedback = output.partition(_FEEDBACK)
        if has_feedback and "\n" not in verdict.strip():
            return "feedback", feedback.strip()
    return None
