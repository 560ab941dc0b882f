"""Records the items and events in which a rollout reports what each tool really did."""

from ....core.model import event as ev
from ....core.model.decoding import Json, as_int, as_list, as_object, as_text, decode, text_of
from ...base.recorder import Recorder
from ...base.tools import OPERATIONS, FileChange, ToolCall, command_text, diff_of, tool_call
from ..tools import resolve_path
from .records import Payload

REPORTED_ELSEWHERE = ("ContextCompaction", "SubAgentActivity", "CollabAgentToolCall", "HookPrompt")
_OTHER_TOOLS = ("WebSearch", "ImageView", "ImageGeneration", "DynamicToolCall", "Extension")
_EXTENSIONS = {"web.search": "WebSearch", "image_gen.generation": "ImageGeneration"}
_ARGUMENTS = ("query", "path", "arguments")


def as_item(event: Payload) -> Json | None:
    """Return the item that the paginated layout has in place of this event of the legacy one."""
    item: Json = {"id": event.call_id or event.item_id, "status": event.status}
    match event.type:
        case "exec_command_end":
            kind = "CommandExecution"
            fields = ("command", "cwd", "source", "parsed_cmd", "exit_code", "duration")
            streams = text_of(event.stdout) + text_of(event.stderr)
            item["aggregated_output"] = event.aggregated_output or streams
        case "patch_apply_end":
            kind, fields = "FileChange", ("changes", "stdout", "stderr")
            item["status"] = event.status or ("failed" if event.success is False else None)
        case "mcp_tool_call_end":
            kind, fields = "McpToolCall", ("duration",)
            result = as_object(decode(event.result))
            failed = "Err" in result or as_object(result.get("Ok")).get("isError")
            item = as_object(event.invocation) | item | {"status": "failed" if failed else None}
            item |= {"result": result.get("Ok"), "error": {"message": result.get("Err")}}
        case "entered_review_mode":
            kind, fields = "EnteredReviewMode", ("target",)
        case "exited_review_mode":
            kind, fields = "ExitedReviewMode", ("review_output",)
        case _:
            return None
    return item | {"type": kind} | {field: getattr(event, field) for field in fields}


def command_in(item_id: str, item: Json) -> ToolCall:
    name = "user_shell" if item.get("source") == "user_shell" else "exec_command"
    return ToolCall(item_id, name, "command", {}, command=command_text(item.get("command")))


def record_command(out: Recorder, call: ToolCall, item: Json, earlier_output: str) -> None:
    """Record a command's item, and the files that Codex says it read."""
    output = as_text(item.get("aggregated_output")) or earlier_output or None
    if item.get("status") == "declined":
        out.failed(call, output)
        return
    code, cwd = as_int(item.get("exit_code")), item.get("cwd")
    failed = item.get("status") == "failed" or bool(code)
    changes = [change._replace(path=resolve_path(change.path, cwd)) for change in call.changes()]
    out.finished(
        call,
        output,
        failed=failed,
        exit_code=code,
        duration_ms=_milliseconds(item),
        changes=changes,
    )
    # Codex has no tool for reading, but it says which commands it takes for reads.
    for parsed in map(as_object, as_list(item.get("parsed_cmd"))):
        if parsed.get("type") == "read" and not failed and (path := as_text(parsed.get("path"))):
            whole = resolve_path(path, cwd)
            out.touched(call, ev.READ, whole, file_operation="read", fidelity="inferred")


def record_tool_item(out: Recorder, item_id: str, item: Json, cwd: str | None) -> bool:
    """Record the item of any tool but the shell. Return False if its type is unknown."""
    failed = item.get("status") in ("failed", "declined")
    match item.get("type"):
        case "FileChange":
            changes = [
                change._replace(path=resolve_path(change.path, cwd))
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
        case "FunctionCallOutput":
            call = ToolCall(item_id, as_text(item.get("name")) or "unknown", "other", {})
            out.finished(call, text_of(item.get("output")))
        case "EnteredReviewMode":
            out.called(tool_call(item_id, "review", item.get("target")))
        case "ExitedReviewMode":
            report = _review_text(as_object(item.get("review_output")))
            out.finished(tool_call(item_id, "review", None), report)
        case kind if kind in _OTHER_TOOLS:
            name = as_text(item.get("kind")) or str(kind)
            arguments = {key: item[key] for key in _ARGUMENTS if key in item}
            if not item.get("query") and item.get("action"):
                arguments["action"] = item["action"]
            call = tool_call(item_id, _EXTENSIONS.get(name, name), arguments)
            out.finished(call, None, failed=failed)
        case _:
            return False
    return True


def _review_text(review: Json) -> str:
    findings = map(as_object, as_list(review.get("findings")))
    parts = [text_of([finding.get("title"), finding.get("body")]) for finding in findings]
    return "\n\n".join(filter(None, [as_text(review.get("overall_explanation")), *parts]))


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
