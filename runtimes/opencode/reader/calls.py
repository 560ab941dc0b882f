"""Record the call and the result that a tool part holds."""

import posixpath

from ....core.model.decoding import Json, as_int, as_object, text_of
from ...base.recorder import Recorder
from ..prompts import answers_in, feedback_in
from ..tools import call_of, error_text, record_error

UNDER_WAY = ("pending", "streaming", "running")
ENDED = ("completed", "error")


def record_call(out: Recorder, call_id: str, part: Json, directory: str | None) -> None:
    """Record a call and its result. The call ran in `directory`, if its message names one."""
    state, name = as_object(part.get("state")), str(part.get("tool") or part.get("name"))
    status = state.get("status")
    if status in ("pending", "streaming"):
        return  # Its arguments are still arriving.
    call = call_of(call_id, name, state.get("input"))
    call.path = call.path and _resolved(call.path, directory)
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
        record_error(out, call, error, took)
        out.prompt(f"{call.id}:feedback", feedback_in(error).text, kind="feedback")
        return
    changes = [change._replace(path=_resolved(change.path, directory)) for change in call.changes()]
    if detail.get("exists") or detail.get("existed"):
        changes = [change._replace(operation="modify") for change in changes]
    # A command that was killed has a null here, which does not mean success.
    code = as_int(detail.get("exit", detail.get("exitCode", 0))) if call.command else None
    output = text_of(state.get("output") or state.get("content"))
    out.finished(call, output, exit_code=code, duration_ms=took, changes=changes)
    out.prompt(f"{call.id}:answer", answers_in(call, detail).text, kind="answer")


def _resolved(path: str, directory: str | None) -> str:
    if directory and directory.startswith("/") and not path.startswith(("/", "~")):
        return posixpath.normpath(posixpath.join(directory, path))
    return path
