"""Message parts and tool results, in the shapes that Gemini CLI and its fork Qwen Code share."""

import re

from ....core.decoding import Json, as_list, as_object, as_text, text_of
from ....core.recorder import Recorder
from ....core.tools import ToolCall

_INJECTED = re.compile(r"\s*<(session_context|hook_context|system-reminder)>.*?</\1>\s*", re.S)
_ATTACHED_FILES = "--- Content from referenced files ---"
# Read from the end, so that a command which prints such lines cannot choose its own exit code.
_TRAILER = ("Process Group PGID", "Background PIDs", "Signal", "Exit Code")
_UNFINISHED = (
    "Command was cancelled",
    "Command was automatically cancelled",
    "Command moved to",
    "Command is running in background",
)


def parts_of(content: object) -> list[Json]:
    parts = as_list(content) or [content]
    return [{"text": part} if isinstance(part, str) else as_object(part) for part in parts]


def said(content: object, *, thought: bool = False) -> str:
    return text_of([part for part in parts_of(content) if bool(part.get("thought")) == thought])


def typed(content: object) -> str:
    """What a person wrote, without the context and the files that were put round it."""
    texts: list[str] = []
    for part in parts_of(content):
        if "functionResponse" in part:
            return ""
        text = as_text(part.get("text")) or ""
        if text.strip().startswith(_ATTACHED_FILES):
            break
        while found := _INJECTED.match(text):
            text = text[found.end() :]
        texts.append(text)
    return text_of(texts)


def record_result(
    out: Recorder, call: ToolCall, status: object, response: object, display: object
) -> None:
    given, shown = as_object(response), as_object(display)
    output = text_of(given.get("output") or given.get("error")) or as_text(display) or ""
    if call.kind == "command":
        _command_result(out, call, status, output)
    elif status == "cancelled":
        out.failed(call, output)
    elif status == "error" or given.get("error"):
        out.finished(call, output, failed=True)
    elif "originalContent" in shown:
        is_new = shown.get("isNewFile", not shown["originalContent"])
        operation = "create" if is_new else "modify"
        out.finished(
            call, output, changes=[each._replace(operation=operation) for each in call.changes()]
        )
    else:
        out.finished(call, output)


def _command_result(out: Recorder, call: ToolCall, status: object, report: str) -> None:
    report = report.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    trailer: dict[str, str] = {}
    for label in _TRAILER:
        before, _, last = report.rpartition("\n")
        if last.startswith(f"{label}: "):
            report, trailer[label] = before, last.removeprefix(f"{label}: ")
    if not trailer and status != "success":
        out.failed(call, report)
        return
    if report.startswith("Command: "):
        report = report.partition("\nOutput: ")[2].removesuffix("\nError: (none)") or report
    output = report.removeprefix("Output: ")
    output = "" if output == "(empty)" else output
    # Newer releases leave the line out for 0.
    code = trailer.get("Exit Code", "0" if status == "success" else "")
    was_killed = trailer.get("Signal", "(none)") != "(none)"
    if (was_killed and code == "0") or report.startswith(_UNFINISHED):
        code = ""
    if call.arguments.get("is_background") and "Exit Code" not in trailer:
        code = ""
    exit_code = int(code) if re.fullmatch(r"-?\d{1,9}", code) else None
    out.finished(call, output, exit_code=exit_code, failed=was_killed or status == "error")
