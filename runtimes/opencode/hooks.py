"""Map OpenCode's calls to its plugin, which arrive as `{hook, input, output}`, to events.

The plugin puts a `session.updated` event in front of each, for the directory and the parent.
"""

from ...core.model import event as ev
from ...core.model.channels import PLUGIN
from ...core.model.decoding import Json, as_int, as_list, as_object, as_text, required_text, text_of
from ..base.hook_recorder import HookRecorder
from ..base.tools import ToolCall, tool_call
from .prompts import answers_in, feedback_in, input_in
from .tools import call_of, record_error, record_turn_error, record_usage

CHANNEL = PLUGIN

_BUILT_IN_SUBAGENTS = ("general", "explore")
_ACTION_OF_PART = {"text": ev.MESSAGE, "reasoning": ev.REASONING}


def record(out: HookRecorder, call: Json) -> None:
    """Record one call to the plugin."""
    given, result = as_object(call.get("input")), as_object(call.get("output"))
    match required_text(call.get("hook")):
        case "event":
            _record_event(out, as_object(given.get("event")))
        case "chat.message":
            _record_prompt(out, given, result)
        case "tool.execute.before":
            out.called(_enter_call(out, given, result.get("args")))
        case "tool.execute.after":
            _record_success(out, _enter_call(out, given, given.get("args")), result)
        case _:
            pass


def _enter(out: HookRecorder, properties: Json) -> None:
    """Point the recorder at the session that the payload names."""
    if required_text(properties.get("sessionID")) != out.context.session_id:
        out.enter(properties["sessionID"])
        out.began = 0


def _record_event(out: HookRecorder, event: Json) -> None:
    properties = as_object(event.get("properties"))
    info = as_object(properties.get("info"))
    match event.get("type"):
        case "session.created" | "session.updated" as kind:
            out.enter(info.get("id"), info.get("parentID"))
            out.context.directory = as_text(info.get("directory"))
            out.context.version = as_text(info.get("version"))
            out.began = as_int(as_object(info.get("time")).get("created")) or 0
            if kind == "session.created":
                out.at(out.began)
                out.start()
        case "message.updated" if info.get("role") == "assistant":
            _record_reply(out, info)
        case "message.part.updated":
            _record_part(out, as_object(properties.get("part")))
        case "permission.asked":
            _enter(out, properties)
            out.approval(
                "requested", required_text(properties.get("id")), _requested_call(properties)
            )
        case "permission.replied":
            _enter(out, properties)
            reply = required_text(properties.get("reply") or properties.get("response"))
            key = required_text(properties.get("requestID") or properties.get("permissionID"))
            out.approval("allowed" if reply in ("once", "always") else "denied", key, reason=reply)
        case _:
            pass


def _record_prompt(out: HookRecorder, given: Json, result: Json) -> None:
    _enter(out, given)
    message = as_object(result.get("message"))
    out.at(as_object(message.get("time")).get("created"))
    out.use_model(as_object(message.get("model")).get("modelID"))
    out.context.turn_id = key = required_text(message.get("id"))
    said = input_in([as_object(part) for part in as_list(result.get("parts"))])
    # Where the session could not be looked up, the agent's name is the only sign of a subagent.
    if not out.began and message.get("agent") in _BUILT_IN_SUBAGENTS:
        out.prompt(key, said.text, delegated=True)
    else:
        out.submitted(key, said.text, kind=said.kind)


def _ended_in_session(out: HookRecorder, properties: Json, end: object) -> bool:
    """Enter the session, and return whether a message or a part ended in it.

    It did not if it is still under way, or is history that a fork is copying from its parent.
    """
    _enter(out, properties)
    out.at(end)
    return (as_int(end) or -1) >= out.began


def _record_reply(out: HookRecorder, message: Json) -> None:
    if not _ended_in_session(out, message, as_object(message.get("time")).get("completed")):
        return
    out.use_model(message.get("modelID"))
    key = required_text(message.get("id"))
    record_usage(out, key, message)
    record_turn_error(out, key, message)


def _record_part(out: HookRecorder, part: Json) -> None:
    kind, state = str(part.get("type")), as_object(part.get("state"))
    if not _ended_in_session(
        out, part, as_object(state.get("time") or part.get("time")).get("end")
    ):
        return
    if state.get("status") == "error":
        call, error = _enter_call(out, part, state.get("input")), text_of(state.get("error"))
        record_error(out, call, error)
        out.submitted(f"{call.id}:feedback", feedback_in(error).text, kind="feedback")
    elif (
        kind in _ACTION_OF_PART and not part.get("synthetic") and (text := text_of([part])).strip()
    ):
        # The reader numbers a reply's texts, and reads them all at once. So every text here is a
        # duplicate as soon as the reader has stored the first.
        first = f"{part.get('messageID')}:{kind}:0"
        out.add(_ACTION_OF_PART[kind], required_text(part.get("id")), first, message_text=text)


def _enter_call(out: HookRecorder, properties: Json, arguments: object) -> ToolCall:
    """Enter the session of a tool call, and return the call."""
    _enter(out, properties)
    return call_of(
        required_text(properties.get("callID")), required_text(properties.get("tool")), arguments
    )


def _record_success(out: HookRecorder, call: ToolCall, result: Json) -> None:
    detail, changes = as_object(result.get("metadata")), call.changes()
    if detail.get("exists"):
        changes = [change._replace(operation="modify") for change in changes]
    code = as_int(detail.get("exit")) if call.command else None
    output = text_of(result.get("output") or result.get("content"))
    out.finished(call, output, exit_code=code, changes=changes)
    out.submitted(f"{call.id}:answer", answers_in(call, detail).text, kind="answer")


def _requested_call(request: Json) -> ToolCall:
    """Return the call that a request for permission is about."""
    call_id = as_text(as_object(request.get("tool")).get("callID")) or ""
    detail = as_object(request.get("metadata"))
    patterns = text_of(request.get("patterns"))
    call = tool_call(call_id, required_text(request.get("permission")), {"patterns": patterns})
    if call.kind == "command":
        call.command = as_text(detail.get("command")) or patterns
    call.path = as_text(detail.get("filepath"))
    return call
