"""What a tool part says."""

from ....core.decoding import Json, as_int, as_object, as_text, text_of
from ....core.opencode_tools import call_of, record_error
from ....core.recorder import Recorder

UNDER_WAY = ("pending", "streaming", "running")
ENDED = ("completed", "error")


def record_call(out: Recorder, call_id: str, part: Json) -> None:
    state, name = as_object(part.get("state")), str(part.get("tool") or part.get("name"))
    status = state.get("status")
    if status in ("pending", "streaming"):
        return  # Its arguments are still arriving.
    call = call_of(call_id, name, state.get("input"))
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
        record_error(out, call, error_text(state.get("error")), took)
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
