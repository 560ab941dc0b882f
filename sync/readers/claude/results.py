"""What a tool's result says."""

import re
from typing import Any

import msgspec

from ....core.claude_tools import exit_in
from ....core.decoding import as_object, decode, text_of
from ....core.event import TODO_ITEM
from ....core.recorder import Recorder
from ....core.todos import Todo
from ....core.tools import ToolCall
from .records import Block, Detail, Record

_NEW_TASK = re.compile(r"Task #(\S+) created")
_NEVER_RAN = ("<tool_use_error>", "The user doesn't want", "Permission to use")
_DETAIL = msgspec.json.Decoder(Detail | str | list[Any] | None)


def record_result(out: Recorder, call: ToolCall, block: Block, record: Record) -> None:
    output = text_of(block.content)
    if call.kind == "command":
        _command_result(out, call, output, bool(block.is_error), record)
    elif block.is_error and record.tool_denial_kind:
        out.failed(call, output)
    elif block.is_error:
        out.finished(call, output, failed=True)
    elif call.kind == "write" and _detail(record).type == "update":
        overwritten = [change._replace(operation="modify") for change in call.changes()]
        out.finished(call, output, changes=overwritten)
    elif call.name in ("TaskCreate", "TaskUpdate"):
        _task_result(out, call, output, _detail(record))
    else:
        out.finished(call, output)


def _command_result(
    out: Recorder, call: ToolCall, output: str, is_error: bool, record: Record
) -> None:
    if not is_error:
        detail = _detail(record)
        # A success stores no code, and it was not 0 if Claude Code had to interpret it.
        unsure = (
            detail.exit_meaning
            or detail.return_code_interpretation
            or detail.background_task_id
            or detail.interrupted
        )
        out.finished(call, output, exit_code=None if unsure else 0)
    elif ended := exit_in(output):
        code, printed = ended
        out.finished(call, printed, exit_code=code)
    elif record.tool_call_ended == "stopped_during_run":
        out.finished(call, output)
    elif record.tool_denial_kind or output.startswith(_NEVER_RAN):
        out.failed(call, output)
    else:
        out.finished(call, output, failed=True)


def _task_result(out: Recorder, call: ToolCall, output: str, detail: Detail) -> None:
    out.finished(call, output, failed=detail.success is False)
    given = call.arguments
    if call.name == "TaskCreate":
        announced = _NEW_TASK.match(output)
        task_id = as_object(detail.task).get("id") or (announced[1] if announced else call.id)
        todo = Todo(str(given.get("subject", "")), "pending", str(task_id))
    else:
        todo = Todo(*(str(given.get(key, "")) for key in ("subject", "status", "taskId")))
    if detail.success is not False and (todo.text or todo.status):
        out.todos(call.id, [todo], TODO_ITEM)


def _detail(record: Record) -> Detail:
    try:
        detail = decode(record.tool_use_result, _DETAIL)
    except ValueError:
        return Detail()
    return detail if isinstance(detail, Detail) else Detail()
