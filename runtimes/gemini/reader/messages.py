"""Turn one of Gemini's messages into events."""

import re

from ....core.model import event as ev
from ....core.model.answers import answer_text
from ....core.model.decoding import Json, as_int, as_list, as_object, as_text
from ...base.recorder import Recorder
from ...base.tools import ToolCall, tool_call
from ..prompts import is_summary, prompt_in, without_injections
from .parts import parts_of, record_result, record_user_shell, text_in, user_texts

TYPES = ("user", "gemini", "error", "info", "warning")
_ENDED = ("success", "error", "cancelled")
_PLAN_FEEDBACK = "Plan rejected. User feedback: "
# Gemini CLI adds these replies in the model's name, to keep the turns alternating.
_CANNED_REPLIES = (
    "Got it. Thanks for the additional context!",
    "Got it. Thanks for the context!",
    "[The previous response was interrupted before it completed.]",
)
_MCP_NAME = re.compile(r"mcp_([^_]+)_(.+)")


def record_message(out: Recorder, message: Json, *, delegated: bool) -> None:
    key, content = message["id"], message.get("content")
    out.at(message.get("timestamp"))
    if message["type"] == "gemini":
        if message.get("tokens") or text_in(content) not in _CANNED_REPLIES:
            _record_reply(out, key, message)
    elif message["type"] == "error":
        out.say(ev.ERROR, key, text_in(content))
    elif message["type"] == "info" and text_in(content) == "Request cancelled.":
        out.interrupted(key)
    elif message["type"] == "user":
        texts = without_injections(user_texts(content))
        out.say(ev.SUMMARY, key, "\n".join(filter(is_summary, texts)))
        record_user_shell(out, key, texts)
        if prompt := prompt_in(texts, shown_text(message)):
            out.prompt(key, prompt.text, delegated=delegated, kind=prompt.kind)


def shown_text(message: Json) -> str:
    """Return the input as it was typed, if the message that was sent differs from it."""
    return "\n".join(without_injections(user_texts(message.get("displayContent"))))


def _record_reply(out: Recorder, key: str, message: Json) -> None:
    out.use_model(message.get("model"))
    thoughts = "\n\n".join(
        ": ".join(filter(None, (as_text(each.get("subject")), as_text(each.get("description")))))
        for each in map(as_object, as_list(message.get("thoughts")))
    )
    out.say(ev.REASONING, key, thoughts or text_in(message.get("content"), thought=True))
    out.say(ev.MESSAGE, key, text_in(message.get("content")))
    tokens = as_object(message.get("tokens"))
    given, cached, output, thought, tool = (
        as_int(tokens.get(name)) or 0 for name in ("input", "cached", "output", "thoughts", "tool")
    )
    out.usage(
        key,
        fresh=given - cached + tool,
        output=output + thought,
        cache_read=cached,
        reasoning=tokens.get("thoughts"),
    )
    entries = list(map(as_object, as_list(message.get("toolCalls"))))
    calls = [_call_of(entry, f"{key}:{index}") for index, entry in enumerate(entries)]
    for call in calls:
        out.called(call)
    for call, entry in zip(calls, entries, strict=True):
        if entry.get("status") in _ENDED:
            out.at(entry.get("timestamp"))
            response = _response_to(call, entry.get("result"))
            record_result(out, call, entry["status"], response, entry.get("resultDisplay"))
            _record_user_words(out, call, as_text(as_object(response).get("output")) or "")


def _record_user_words(out: Recorder, call: ToolCall, output: str) -> None:
    """Record the person's answers to questions, and their reason for rejecting a plan."""
    if call.name == "ask_user":
        answers = as_object(as_object(output).get("answers"))
        questions = map(as_object, as_list(call.arguments.get("questions")))
        text = answer_text(
            (as_text(asked.get("question")) or "", as_text(answers.get(str(index))) or "")
            for index, asked in enumerate(questions)
        )
        out.prompt(call.id, text, kind="answer")
    elif call.name == "exit_plan_mode" and output.startswith(_PLAN_FEEDBACK):
        feedback = output.removeprefix(_PLAN_FEEDBACK).rsplit("\n\nThe plan is stored at: ", 1)[0]
        out.prompt(call.id, feedback, kind="feedback")


def _call_of(entry: Json, fallback_id: str) -> ToolCall:
    name = as_text(entry.get("name")) or "unknown"
    call = tool_call(as_text(entry.get("id")) or fallback_id, name, entry.get("args"))
    if mcp := _MCP_NAME.fullmatch(name):
        call.kind, call.mcp_server, call.mcp_tool = "mcp", mcp[1], mcp[2]
    return call


def _response_to(call: ToolCall, result: object) -> object:
    """Return the response to this call. A result may also hold those to the turn's other calls."""
    responses = [found for p in parts_of(result) if (found := as_object(p.get("functionResponse")))]
    matching = [response for response in responses if response.get("id") == call.id] or responses
    return matching[0].get("response") if matching else {"output": text_in(result)}
