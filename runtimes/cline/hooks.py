"""Map Cline's calls to its plugin, and the payloads of its file hooks, to events.

A plugin's call arrives as `{hook, arg}`. Only `setup` names the session, so the plugin puts that
call in front of every other. Both shapes use one channel, so a call that comes in both is one row.
"""

from ...core.model import event as ev
from ...core.model.channels import PLUGIN
from ...core.model.decoding import Json, as_int, as_list, as_object, as_text, required_text, text_of
from ...core.model.ids import UNSHARED, fingerprint
from ..base.hook_recorder import HookRecorder
from ..base.tools import ToolCall
from .prompts import input_in, input_in_result, input_in_text
from .tools import calls_in, record_results

CHANNEL = PLUGIN

_ACTION_OF_BLOCK = {"text": ev.MESSAGE, "reasoning": ev.REASONING}
_COUNTS = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens")


def record(out: HookRecorder, call: Json) -> None:
    """Record one call to the plugin, or one payload of a file hook."""
    if "hookName" in call:
        _record_file_hook(out, call)
        return
    hook, given = required_text(call.get("hook")), as_object(call.get("arg"))
    snapshot = as_object(given.get("snapshot"))
    if hook == "setup":
        _record_setup(out, as_object(given.get("ctx")))
    elif snapshot and (lead := out.parent or out.context.session_id):
        _enter(out, lead, snapshot.get("agentId"), snapshot.get("parentAgentId"))
        _record_plugin_call(
            out, hook, given, list(map(as_object, as_list(snapshot.get("messages"))))
        )


def _enter(out: HookRecorder, lead: str, agent_id: object, parent_agent_id: object) -> None:
    """Point the recorder at the lead session, or at one of its subagents."""
    if parent_agent_id:
        out.enter(f"{lead}__{required_text(agent_id)}", lead)
    else:
        out.enter(lead)


def _record_setup(out: HookRecorder, context: Json) -> None:
    if session_id := as_object(context.get("session")).get("sessionId"):
        out.enter(session_id)
        workspace = as_object(context.get("workspaceInfo"))
        out.context.directory = as_text(context.get("cwd"))
        out.context.branch = as_text(workspace.get("latestGitBranchName"))
        out.context.version = as_text(as_object(context.get("client")).get("version"))


def _record_plugin_call(out: HookRecorder, hook: str, given: Json, messages: list[Json]) -> None:
    match hook:
        case "beforeRun" if messages and (message := messages[-1]).get("role") == "user":
            _record_prompt(out, message)
        case "beforeTool":
            for call in _plugin_calls(given):
                out.called(call)
        case "afterTool":
            out.at(given.get("endedAt"))
            result, took = as_object(given.get("result")), as_int(given.get("durationMs"))
            failed = bool(result.get("isError"))
            _record_results(out, _plugin_calls(given), result.get("output"), failed, took)
        case "afterRun":
            for message in messages:
                if message.get("role") == "assistant":
                    _record_reply(out, message)
                elif message.get("role") == "user":
                    _record_prompt(out, message)
            _record_failure(out, given)
        case _:
            pass


def _record_prompt(out: HookRecorder, message: Json) -> None:
    said = input_in(message)
    out.at(message.get("createdAt"))
    out.submitted(required_text(message.get("id")), said.text, kind=said.kind)


def _record_results(
    out: HookRecorder, calls: list[ToolCall], output: object, failed: bool, took: int | None
) -> None:
    record_results(out, calls, output, is_error=failed, duration_ms=took)
    said = input_in_result(calls[0], output, is_error=failed)
    out.submitted(f"{calls[0].id}:{said.kind}", said.text, kind=said.kind)


def _record_failure(out: HookRecorder, given: Json) -> None:
    result = as_object(given.get("result"))
    if result.get("status") == "failed":
        out.at(given.get("endedAt"))
        error = as_text(result.get("error")) or "The run failed."
        out.say(ev.ERROR, required_text(result.get("runId")), error)


def _plugin_calls(given: Json) -> list[ToolCall]:
    call = as_object(given.get("toolCall"))
    arguments = call.get("input") or given.get("input")
    return calls_in(
        required_text(call.get("toolCallId")), required_text(call.get("toolName")), arguments
    )


def _record_reply(out: HookRecorder, message: Json) -> None:
    key, metrics = required_text(message.get("id")), as_object(message.get("metrics"))
    out.at(message.get("createdAt"))
    out.use_model(as_object(message.get("modelInfo")).get("id"))
    for index, block in enumerate(map(as_object, as_list(message.get("content")))):
        if action := _ACTION_OF_BLOCK.get(str(block.get("type"))):
            out.say(action, f"{key}:{index}", as_text(block.get("text")))
    total_input, output, read, written = (as_int(metrics.get(name)) or 0 for name in _COUNTS)
    # An input that is smaller than the cache counts cannot contain them.
    fresh = total_input - read - written if total_input >= read + written else total_input
    cost = metrics.get("cost")
    out.usage(key, fresh=fresh, output=output, cache_read=read, cache_write=written, cost=cost)


def _record_file_hook(out: HookRecorder, hook: Json) -> None:
    lead = required_text(as_object(hook.get("sessionContext")).get("rootSessionId"))
    _enter(out, lead, hook.get("agent_id"), hook.get("parent_agent_id"))
    out.at(hook.get("timestamp"))
    out.context.directory = as_text(next(iter(as_list(hook.get("workspaceRoots"))), None))
    out.context.version = as_text(hook.get("clineVersion"))
    match hook["hookName"]:
        case "agent_start":
            out.start()
        case "session_shutdown":
            out.add("session.ended", "end", UNSHARED)
        case "prompt_submit":
            text, kind = input_in_text(
                text_of(as_object(hook.get("userPromptSubmit")).get("prompt"))
            )
            out.submitted(f"{out.position} {fingerprint(text)}", text, UNSHARED, kind)
        case "tool_call":
            for call in _file_calls(as_object(hook.get("tool_call"))):
                out.called(call)
        case "tool_result":
            result = as_object(hook.get("tool_result"))
            output, took = result.get("output"), as_int(result.get("durationMs"))
            failed = bool(result.get("error"))
            _record_results(out, _file_calls(result), output, failed, took)
        case _:
            pass


def _file_calls(call: Json) -> list[ToolCall]:
    return calls_in(
        required_text(call.get("id")), required_text(call.get("name")), call.get("input")
    )
