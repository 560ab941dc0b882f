"""`item_completed` events, in which current rollouts tell what each tool really did."""

from ....core import event as ev
from ....core.decoding import Json, as_int, as_list, as_object, as_text, text_of
from ....core.recorder import Recorder
from ....core.tools import OPERATIONS, FileChange, ToolCall, command_text, diff_of, tool_call

TOLD_ELSEWHERE = ("ContextCompaction", "SubAgentActivity", "CollabAgentToolCall", "HookPrompt")
_OTHER_TOOLS = ("WebSearch", "ImageView", "ImageGeneration", "DynamicToolCall")


def record_tool_item(out: Recorder, item_id: str, item: Json) -> bool:
    """False if the item is no tool's."""
    failed = item.get("status") in ("failed", "declined")
    match item.get("type"):
        case "CommandExecution":
            _command(out, item_id, item)
        case "FileChange":
            changes = [
                change
                for path, described in as_object(item.get("changes")).items()
                for change in _changes(path, as_object(described))
            ]
            output = as_text(item.get("stderr")) or as_text(item.get("stdout"))
            call = ToolCall(item_id, "apply_patch", "patch", {})
            out.finished(call, output, failed=failed, changes=changes)
        case "McpToolCall":
            name = f"mcp__{item.get('server')}__{item.get('tool')}"
            output = text_of(as_object(item.get("result")).get("content"))
            out.finished(
                tool_call(item_id, name, item.get("arguments")),
                output or as_text(as_object(item.get("error")).get("message")),
                failed=failed,
                duration_ms=_milliseconds(item),
            )
        case kind if kind in _OTHER_TOOLS:
            arguments = {key: item[key] for key in ("query", "path", "arguments") if key in item}
            out.finished(tool_call(item_id, str(kind), arguments), None, failed=failed)
        case _:
            return False
    return True


def _command(out: Recorder, item_id: str, item: Json) -> None:
    name = "user_shell" if item.get("source") == "user_shell" else "exec_command"
    call = ToolCall(item_id, name, "command", {}, command=command_text(item.get("command")))
    output = as_text(item.get("aggregated_output"))
    if item.get("status") == "declined":
        out.failed(call, output)
        return
    code, failed = as_int(item.get("exit_code")), item.get("status") == "failed"
    out.finished(call, output, failed=failed, exit_code=code, duration_ms=_milliseconds(item))
    # Codex has no tool for reading, but it says which commands it takes for reads.
    for parsed in map(as_object, as_list(item.get("parsed_cmd"))):
        if parsed.get("type") == "read" and not failed and (path := as_text(parsed.get("path"))):
            out.touched(call, ev.READ, path, file_operation="read", fidelity="inferred")


def _changes(path: str, change: Json) -> list[FileChange]:
    operation = OPERATIONS.get(str(change.get("type")), "modify")
    content = as_text(change.get("content"))
    whole = diff_of(content, None) if operation == "delete" else diff_of(None, content)
    diff = as_text(change.get("unified_diff")) or whole or None
    return FileChange(path, operation, diff).moved_to(as_text(change.get("move_path")))


def _milliseconds(item: Json) -> int | None:
    duration = as_object(item.get("duration"))
    seconds, nanos = as_int(duration.get("secs")), as_int(duration.get("nanos")) or 0
    return None if seconds is None else seconds * 1000 + nanos // 1_000_000
