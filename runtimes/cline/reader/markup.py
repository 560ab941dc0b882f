"""Parse the tool calls and results that older tasks write as markup inside plain text."""

import re
from collections.abc import Iterator
from typing import Any

import re2  # pyright: ignore[reportMissingTypeStubs]

from ....core.model.decoding import Json, as_object, as_text
from ...base.recorder import Recorder
from ...base.tools import FileChange, ToolCall, diff_of
from ..tools import calls_in

MESSAGE_TOOLS = {
    "attempt_completion": "result",
    "ask_followup_question": "question",
    "plan_mode_respond": "response",
    "plan_mode_response": "response",
    "act_mode_respond": "response",
}
"""Tools that only address the user, each with the argument that holds the words."""

_TOOLS = """execute_command read_file write_to_file replace_in_file apply_patch search_files
    list_files list_code_definition_names browser_action use_mcp_tool access_mcp_resource
    load_mcp_documentation web_fetch web_search new_task new_rule condense summarize_task
    report_bug use_skill use_subagents"""
_CALL = re.compile(
    rf"<({'|'.join([*_TOOLS.split(), *MESSAGE_TOOLS])})>(?=\s*<)(.*?)(</\1>|\Z)", re.S
)
_OPENING, _CLOSING = re.compile(r"<(\w+)>"), re.compile(r"</(\w+)>")
_RESULT = re.compile(r"\[(\w+)(?: .*?)?\] Result:(?:\n|\Z)", re.S)
# With `re`, this would search the rest of the text again for each opening that has no end.
_RE2: Any = re2
_REPLACEMENT = _RE2.compile(r"(?sm)^[-<]{3,} SEARCH>?\n(.*?)^={3,}\n(.*?)^[+>]{3,} REPLACE")
_EXIT_CODE = re.compile(r"Command [^\n]*?exit code (-?\d{1,9})")
_DIRECTORY = re.compile(r"^# Current Working Directory \((.+)\) Files", re.MULTILINE)
NEVER_RAN = ("The user denied", "Skipping tool", "Tool was interrupted", "Task was interrupted")
_FAILED = ("The tool execution failed", "Command execution blocked")


def split_reply(text: str) -> Iterator[str | tuple[str, Json]]:
    """Yield a reply's text and calls in order. A call that was cut off is left out."""
    at = 0
    for found in _CALL.finditer(text):
        yield text[at : found.start()].strip()
        if found[3]:
            yield found[1], dict(_arguments_in(found[2]))
        at = found.end()
    yield text[at:].strip()


def _arguments_in(text: str) -> Iterator[tuple[str, str]]:
    last_closing = {found[1]: found.start() for found in _CLOSING.finditer(text)}
    end = 0
    while opening := _OPENING.search(text, end):
        name, start = opening[1], opening.end()
        if last_closing.get(name, 0) < start:
            end = start
        elif name in ("content", "diff"):
            # A file's text may hold its own closing tag, so these run to the last one.
            end = last_closing[name]
            yield name, text[start:end].strip("\n")
        else:
            end = text.index(f"</{name}>", start)
            yield name, text[start:end].strip()


def older_calls(call_id: str, name: str, given: object) -> list[ToolCall]:
    """Return the calls that one of an older task's tool calls stands for."""
    arguments = as_object(given)
    if name == "use_mcp_tool":
        server, tool = (as_text(arguments.get(key)) for key in ("server_name", "tool_name"))
        passed = as_object(arguments.get("arguments"))
        return [ToolCall(call_id, name, "mcp", passed, mcp_server=server, mcp_tool=tool)]
    if "absolutePath" in arguments:
        given = {"path": arguments["absolutePath"], **arguments}
    return calls_in(call_id, name, given)


def result_in(text: str) -> tuple[str, str] | None:
    """Return the tool's name and its output, if the text is a result."""
    return (found[1], text[found.end() :]) if (found := _RESULT.match(text)) else None


def directory_in(text: str) -> str | None:
    found = _DIRECTORY.search(text.partition("<environment_details>")[2])
    return found[1] if found else None


def record_older_result(out: Recorder, call: ToolCall, output: str, is_error: bool) -> None:
    if is_error or output.startswith((*NEVER_RAN, *_FAILED)):
        out.failed(call, output)
    elif call.kind == "command":
        code = _EXIT_CODE.match(output)
        head, heading, printed = output.partition("\nOutput:\n")
        # Releases that name no code say "Command executed." of a failure too.
        out.finished(
            call,
            printed if heading and "\n" not in head else output,
            exit_code=int(code[1]) if code else None,
        )
    elif call.path and (diff := as_text(call.arguments.get("diff"))):
        lines = "\n".join(diff_of(old, new) for old, new in _REPLACEMENT.findall(diff))
        out.finished(call, output, changes=[FileChange(call.path, "modify", lines or diff)])
    else:
        out.finished(call, output)
