"""Read message parts and tool results, in the shapes that Gemini CLI and Qwen Code share."""

import re
from zlib import crc32

from ....core.model.decoding import Json, as_list, as_object, as_text, text_of
from ...base.recorder import Recorder
from ...base.tools import ToolCall, user_shell
from ..prompts import shell_command_in, steering_in

_USER_SHELL_FAILURE = re.compile(r"Command exited with code (-?[0-9]{1,9})\.\n?")
# These lines are read from the end, so that a command which prints such lines cannot choose its
# own exit code.
_TRAILER = ("Process Group PGID", "Background PIDs", "Signal", "Exit Code")
_UNFINISHED = (
    "Command was cancelled",
    "Command was automatically cancelled",
    "Command moved to",
    "Command is running in background",
    "Background shell started",
)


def parts_of(content: object) -> list[Json]:
    """Return a message's content as a list of parts, whichever shape it has."""
    parts = as_list(content) or [content]
    return [{"text": part} if isinstance(part, str) else as_object(part) for part in parts]


def text_in(content: object, *, thought: bool = False) -> str:
    """Return the text of a message's parts, or with `thought`, that of its thoughts."""
    return text_of([part for part in parts_of(content) if bool(part.get("thought")) == thought])


def user_texts(content: object) -> list[str]:
    """Return the texts of a user message. Beside tool results, only steering is the person's."""
    parts = parts_of(content)
    texts = [text for part in parts if (text := as_text(part.get("text")))]
    has_results = any("functionResponse" in part for part in parts)
    return [text for text in texts if not has_results or steering_in(text)]


def hash_of(key: str, content: object) -> int:
    """Return the `record_hash` by which the store knows this message in another session."""
    return crc32(f"{key} {text_in(content)[:64]}".encode(errors="replace"))


def record_user_shell(out: Recorder, key: str, texts: list[str]) -> None:
    """Record the commands that the person ran with `!`."""
    for index, (command, output) in enumerate(filter(None, map(shell_command_in, texts))):
        call = user_shell(f"{key}:{index}", command)
        failure = _USER_SHELL_FAILURE.match(output)
        out.called(call)
        if failure:
            out.finished(call, output[failure.end() :], exit_code=int(failure[1]))
        else:
            out.finished(call, output)


def record_result(
    out: Recorder, call: ToolCall, status: object, response: object, display: object
) -> None:
    """Record the result of a tool call."""
    given, shown = as_object(response), as_object(display)
    output = text_of(given.get("output") or given.get("error")) or as_text(display) or ""
    if call.kind == "command":
        _record_command_result(out, call, status, output)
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


def _record_command_result(out: Recorder, call: ToolCall, status: object, report: str) -> None:
    """Record a command's result, with the exit code from the end of its report."""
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
