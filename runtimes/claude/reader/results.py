"""Records what a tool's result says: how the call ended, and any words of the person's in it."""

import re
from typing import Any

import msgspec

from ....core.model.decoding import as_object, as_text, decode, text_of
from ....core.model.event import TODO_ITEM
from ....core.model.todos import Todo
from ...base.jsonl import Log
from ...base.recorder import Recorder
from ...base.tools import ToolCall
from ..answers import (
    QUESTION_TOOL,
    answers_in,
    answers_in_output,
    numbered_answers,
    words_in_rejection,
)
from ..tools import MONITOR, exit_in, is_refusal
from .background import OUTPUT_TOOLS, follow_output, remember_command
from .records import Block, Record, ResultDetail
from .state import State

_NEW_TASK = re.compile(r"Task #(\S+) created")
_IN_THE_BACKGROUND = re.compile(r"Command running in background with ID: (\w+)")
_STOPPED_WHILE_RUNNING = re.compile(
    r"\[(?:Request interrupted by user for tool use\]\s*\S|Tool call (?:interrupted|stopped while))"
    r"|(?:Error: )?Command (?:timed out|failed|was (?:killed|interrupted))|Interrupted"
)
_VERSION = re.compile(r"(\d{1,9})\.(\d{1,9})")
_FIRST_TO_STATE_EVERY_EXIT_CODE = (2, 1)
_DETAIL = msgspec.json.Decoder(ResultDetail | str | list[Any] | None)


def record_result(log: Log[Record, State], call: ToolCall, block: Block, record: Record) -> None:
    out, output = log.out, text_of(block.content)
    if block.is_error:
        _record_error(out, call, output, record)
        if words := words_in_rejection(output):
            out.prompt(call.id, words.text, kind=words.kind)
    elif call.kind == "command":
        _record_command_result(log, call, output, record)
    elif call.kind == "write" and _detail(record).type == "update":
        overwritten = [change._replace(operation="modify") for change in call.changes()]
        out.finished(call, output, changes=overwritten)
    elif call.name in ("TaskCreate", "TaskUpdate"):
        _record_task_result(out, call, output, _detail(record))
    else:
        out.finished(call, output)
        if call.name == QUESTION_TOOL:
            answers = answers_in(as_object(bytes(record.tool_use_result).decode(errors="replace")))
            out.prompt(call.id, answers or answers_in_output(call, output), kind="answer")
        elif call.mcp_tool == QUESTION_TOOL:
            out.prompt(call.id, numbered_answers(call, output), kind="answer")
        elif call.name in OUTPUT_TOOLS:
            follow_output(log, call, output)


def _record_error(out: Recorder, call: ToolCall, output: str, record: Record) -> None:
    """Record a result that is marked as an error, whether the call ran or was refused."""
    is_command = call.kind == "command"
    if is_command and (ended := exit_in(output)):
        code, printed = ended
        out.finished(call, printed, exit_code=code)
    elif is_command and record.tool_call_ended == "stopped_during_run":
        out.finished(call, output)
    elif (
        record.tool_denial_kind or is_refusal(output) or (is_command and _never_ran(output, record))
    ):
        out.failed(call, output)
    else:
        out.finished(call, output, failed=True)


def _never_ran(error: str, record: Record) -> bool:
    """Return whether a command whose error has no exit code was refused.

    A hook or a host program can refuse in any words, so no list of refusals is complete. Older
    releases gave no code for a command that failed either, and for them the list has to do.
    """
    version = _VERSION.match(record.version or "")
    has_codes = version and (int(version[1]), int(version[2])) >= _FIRST_TO_STATE_EVERY_EXIT_CODE
    return bool(has_codes) and not _STOPPED_WHILE_RUNNING.match(error)


def _record_command_result(
    log: Log[Record, State], call: ToolCall, output: str, record: Record
) -> None:
    detail, announced = _detail(record), _IN_THE_BACKGROUND.match(output)
    task_id = as_text(detail.background_task_id or detail.task_id or (announced and announced[1]))
    if task_id:
        remember_command(log, task_id, call.id, record)
    # A success stores no code, and it was not 0 if Claude Code had to interpret it.
    is_interpreted = detail.exit_meaning or detail.return_code_interpretation
    is_unknown = task_id or call.name == MONITOR or is_interpreted or detail.interrupted
    log.out.finished(call, output, exit_code=None if is_unknown else 0)


def _record_task_result(out: Recorder, call: ToolCall, output: str, detail: ResultDetail) -> None:
    """Record a call of TaskCreate or TaskUpdate, and its change to the to-do list."""
    out.finished(call, output, failed=detail.success is False)
    arguments = call.arguments
    if call.name == "TaskCreate":
        announced = _NEW_TASK.match(output)
        task_id = as_object(detail.task).get("id") or (announced[1] if announced else call.id)
        todo = Todo(str(arguments.get("subject", "")), "pending", str(task_id))
    else:
        todo = Todo(*(str(arguments.get(key, "")) for key in ("subject", "status", "taskId")))
    if detail.success is not False and (todo.text or todo.status):
        out.todos(call.id, [todo], TODO_ITEM)


def _detail(record: Record) -> ResultDetail:
    try:
        detail = decode(record.tool_use_result, _DETAIL)
    except (ValueError, RecursionError):
        return ResultDetail()
    return detail if isinstance(detail, ResultDetail) else ResultDetail()
