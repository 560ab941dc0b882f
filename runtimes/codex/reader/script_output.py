"""Divides what a code-mode script printed among the calls that it made."""

import re

from ....core.model.decoding import BAD_DATA, as_int, as_list, as_object, decode, text_of
from ....core.regex import lazy_regex
from ...base.tools import ToolCall
from ..outputs import Output, milliseconds, output_of

_ERROR = "Script error:\n"
_RESULT_FIELDS = frozenset(
    ("chunk_id", "wall_time_seconds", "exit_code", "session_id", "original_token_count", "output")
)
_LOOP = lazy_regex(r"\bfor\b|\.forEach\b")
_EXIT_CODE = lazy_regex(r"""\bexit(?:[_ ]?code)?["']? ?[=: ] ?(-?\d{1,9})\b""", re.IGNORECASE)
_PROCESS = lazy_regex(r"""\bsession(?:[_ ]?id)?["']? ?[=:] ?(\d{1,9})\b""", re.IGNORECASE)


def blocks_in(given: object) -> list[str]:
    """Return each thing that the script printed in an output, without Codex's header."""
    first, *rest = [text_of([block]) for block in as_list(given)] or [text_of(given)]
    return [text, *rest] if (text := output_of(first).text) else rest


def without_wrapping(block: str) -> str:
    """Return the command's output if the block is one result as JSON, and else the block."""
    fields = as_object(block) if '"wall_time_seconds"' in block else {}
    return text_of(fields.get("output")) if fields and fields.keys() <= _RESULT_FIELDS else block


def did_not_compile(blocks: list[str]) -> bool:
    error = blocks[0] if blocks else ""
    return error.startswith(f"{_ERROR}SyntaxError") and "JSON" not in error


def results_of(steps: list[ToolCall], source: str, blocks: list[str]) -> list[Output | None]:
    """Return each step's result, or None for a step that an error kept the script from reaching."""
    if not steps:
        return []
    if not blocks or not blocks[-1].startswith(_ERROR):
        return [*_divide(len(steps), source, blocks)]
    *printed, error = blocks
    error = error.removeprefix(_ERROR).removeprefix("Error: ")
    if did_not_compile(blocks):
        return [None] * len(steps)
    failure = output_of(error)
    if not failure.refused and failure.exit_code is None:
        return [*_divide(len(steps), source, printed)]
    failed_at = _failed_step(steps, error, len(printed))
    later = Output("") if "Promise.all" in source else None
    return [*_divide(failed_at, source, printed), failure, *[later] * (len(steps) - failed_at - 1)]


def _failed_step(steps: list[ToolCall], error: str, printed: int) -> int:
    """Return the index of the step that raised the error. In doubt, the earlier steps ran."""
    named = [
        (len(step.command or ""), index)
        for index, step in enumerate(steps)
        if (step.command and step.command in error)
        or (step.kind == "patch" and error.startswith(("apply_patch", "patch")))
    ]
    if named:
        return max(named)[1]
    escalated = (index for index, step in enumerate(steps) if "justification" in step.arguments)
    return next((index for index in escalated if index >= printed), len(steps) - 1)


def _divide(count: int, source: str, blocks: list[str]) -> list[Output]:
    """Divide the printed blocks among this many calls."""
    if not count:
        return []
    results = [result for block in blocks for result in _json_results(block)]
    if len(results) == count:
        return results
    each, left_over = divmod(len(blocks), count)
    if each and not left_over and (each == 1 or count == 1 or _LOOP.search(source)):
        return [_result(blocks[at : at + each], source) for at in range(0, len(blocks), each)]
    # Nothing says which call printed what, so the last one gets it all and no exit code.
    return [Output("")] * (count - 1) + [Output("\n".join(blocks))]


def _result(blocks: list[str], source: str) -> Output:
    """Return one call's result, from the blocks that were printed for it."""
    if len(results := [result for block in blocks for result in _json_results(block)]) == 1:
        return results[0]
    text = "\n".join(blocks)
    # A script that mentions these fields prints them before or after the command's output.
    lines = text.strip().splitlines() or [""]
    edges = "\n".join(line for line in (*lines[:-3:-1], lines[0]) if len(line) < 200)
    code = _EXIT_CODE.search(edges) if "exit_code" in source else None
    process = _PROCESS.search(edges) if "session_id" in source and not code else None
    return Output(text, int(code[1]) if code else None, None, process[1] if process else None)


def _json_results(block: str) -> list[Output]:
    """Return the results that the block holds as JSON, the way that the tool returned them."""
    if '"wall_time_seconds"' not in block:
        return []
    try:
        value = decode(block)
    except (ValueError, *BAD_DATA):
        return []
    fields = as_object(value)
    found = [fields] if "output" in fields else as_list(value) or fields.values()
    results = (as_object(each.get("value")) or each for each in map(as_object, found))
    return [
        Output(
            text_of(result.get("output")),
            as_int(result.get("exit_code")),
            milliseconds(result.get("wall_time_seconds")),
            str(result["session_id"]) if result.get("session_id") else None,
        )
        for result in results
        if "wall_time_seconds" in result
    ]
