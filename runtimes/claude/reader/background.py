"""Completes the row of a background command once a later record says how it ended."""

import re

from ....core.model.decoding import as_int, as_text
from ...base.jsonl import Log
from ...base.tools import ToolCall
from ..prompts import text_in_tag
from .records import Record
from .state import RowLocation, State

OUTPUT_TOOLS = ("TaskOutput", "BashOutput", "BashOutputTool")

_MAX_RUNNING = 50
_NOTIFICATION = re.compile(r"<(?:task|bash)-notification>")
_EXIT_CODE = re.compile(r"(?:\(exit(?: code)?|with exit code) (-?\d{1,9})[^\"]{0,200}\Z")
_FINAL_STATUSES = ("completed", "failed", "killed", "stopped")


def remember_command(log: Log[Record, State], task_id: str, call_id: str, result: Record) -> None:
    """Remember the position of the command's row, which must be the next row to be written."""
    running = log.state.background
    running[task_id] = call_id, RowLocation.of_next_row(log.out)
    log.hold(f"task {task_id}", result)
    if len(running) > _MAX_RUNNING:
        _complete_command(log, next(iter(running)), "killed", None)


def follow_notifications(log: Log[Record, State], text: str) -> None:
    """Read the task notifications in a message that a program wrote."""
    if not log.state.background:
        return
    for notification in _NOTIFICATION.split(text)[1:]:
        task_id = _first_text_in_tag(notification, "task-id") or _first_text_in_tag(
            notification, "shell-id"
        )
        code = _EXIT_CODE.search(_first_text_in_tag(notification, "summary"))
        _complete_command(
            log, task_id, _first_text_in_tag(notification, "status"), code and int(code[1])
        )


def follow_output(log: Log[Record, State], call: ToolCall, result: str) -> None:
    """Read the result of a tool that fetches a background command's output."""
    task_id = as_text(call.arguments.get("task_id") or call.arguments.get("bash_id")) or ""
    heading = re.split(r"<(?:output|stdout|stderr)>", result, maxsplit=1)[0]
    streams = (text_in_tag(result, tag).strip("\n") for tag in ("output", "stdout", "stderr"))
    code = as_int(_first_text_in_tag(heading, "exit_code"))
    _complete_command(
        log, task_id, _first_text_in_tag(heading, "status"), code, "\n".join(filter(None, streams))
    )


def _complete_command(
    log: Log[Record, State], task_id: str, status: str, code: int | None, output: str = ""
) -> None:
    """Write the command's row again with its outcome, if the status says that it has ended."""
    if status not in _FINAL_STATUSES or task_id not in log.state.background:
        return
    call_id, location = log.state.background.pop(task_id)
    call_record, result = log.release(call_id), log.release(f"task {task_id}")
    if not call_record or not result or status not in ("completed", "failed"):
        return
    if status == "completed" and not output:
        # As in the foreground, a code that Claude Code counts as a success, such as grep's 1, is
        # not stored, because it would mark the command as failed.
        code = None if code else 0
    # The row keeps its time and its hash, by which a fork's copy of it is recognised.
    with location.revisited(log.out):
        call, printed = call_record.call(call_id), output or result.output_of(call_id)
        log.out.finished(call, printed, failed=status == "failed", exit_code=code)


def _first_text_in_tag(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
