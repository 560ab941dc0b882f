"""What a tool part says."""

from ....core.decoding import Json, as_int, as_object, as_text, text_of
from ....core.recorder import Recorder
from ....core.tools import tool_call

UNDER_WAY = ("pending", "streaming", "running")
ENDED = ("completed", "error")

_NEVER_RAN = ("rejected permission", "specified a rule which prevents", "invalid arguments")


def record_call(out: Recorder, call_id: str, part: Json) -> None:
    state, name = as_object(part.get("state")), str(part.get("tool") or part.get("name"))
    status = state.get("status")
    if status in ("pending", "streaming"):
        return  # Its arguments are still arriving.
    call = tool_call(call_id, "apply_patch" if name == "patch" else name, state.get("input"))
    call.name = name
    times = as_object(state.get("time") or part.get("time"))
    start = as_int(times.get("start") or times.get("created"))
    end = as_int(times.get("end") or times.get("completed"))
    out.at(start)
    out.called(call)
    if status not in ENDED:
        return
    out.at(end)
    detail = {**as_object(state.get("structured")), **as_object(state.get("metadata"))}
    took = end - start if start and end else None
    if status == "error":
        error = error_text(state.get("error"))
        if any(sign in (error or "") for sign in _NEVER_RAN):
            out.failed(call, error)
        else:
            out.finished(call, error, failed=True, duration_ms=took)
        return
    changes = call.changes()
    if detail.get("exists") or detail.get("existed"):
        changes = [change._replace(operation="modify") for change in changes]
    # A command that was killed has a null here, which is no success.
    code = as_int(detail.get("exit", detail.get("exitCode", 0))) if call.command else None
    output = text_of(state.get("output") or state.get("content"))
    out.finished(call, output, exit_code=code, duration_ms=took, changes=changes)


def error_text(error: object) -> str | None:
    named = as_object(error)
    message = named.get("message") or as_object(named.get("data")).get("message")
    return as_text(error) or as_text(message or named.get("name"))
