"""Turn a list of Cline's messages into events. A CLI session may begin as an older task."""

from ....core.model import event as ev
from ....core.model.decoding import (
    Json,
    Malformed,
    as_list,
    as_object,
    as_text,
    required_text,
    text_of,
)
from ....core.model.ids import fingerprint
from ...base.reader import Progress
from ...base.recorder import Recorder
from ...base.tools import ToolCall
from ...base.user_input import UserInput
from ..prompts import input_in, input_in_result, is_wrapped
from ..tools import calls_in, record_results
from . import markup
from .older_prompts import older_input_in
from .usage import record_usage

_WITHOUT_TEXT = ("image", "file", "document", "redacted_thinking")


class Conversation:
    """The state of one pass over a session's messages."""

    def __init__(
        self, out: Recorder, progress: Progress, *, is_older: bool, delegated: bool
    ) -> None:
        self._out = out
        self._progress = progress
        self._is_older = is_older
        self._delegated = delegated
        self._open_calls: dict[str, list[ToolCall]] = {}

    def take(self, index: int, message: Json, request: Json) -> None:
        """Record one message.

        `request` is what an older task noted about the message's model call.
        """
        blocks, role = _blocks(message), required_text(message.get("role"))
        text = text_of(blocks[:1])
        if role == "user" and is_wrapped(text):
            self._is_older = False
        elif index == 0 and text.startswith(("<task>", "<explicit_instructions")):
            self._is_older = True
        # An older message's key is its index and text, which survive a move to the new store.
        own_id = None if self._is_older else as_text(message.get("id"))
        key = own_id or f"{index}:{fingerprint(text)}"
        if as_object(message.get("metadata")).get("displayRole") == "error":
            self._out.say(ev.ERROR, key, text_of(blocks))
        elif role == "assistant":
            self._record_assistant(key, message, blocks)
            record_usage(self._out, key, message, request)
        elif role != "user":
            self._note_unknown("role", role)
        elif self._is_older:
            self._record_older_user(index, blocks)
            self._out.say(ev.ERROR, key, as_text(request.get("failure")))
        else:
            self._record_user(key, message, blocks)

    def _record_assistant(self, key: str, message: Json, blocks: list[Json]) -> None:
        out, model = self._out, as_object(message.get("modelInfo"))
        out.use_model(model.get("id") or model.get("modelId"))
        if self._is_older:
            # A result in text names no call, and can only answer the latest reply.
            self._open_calls.clear()
        for index, block in enumerate(blocks):
            match block.get("type"):
                case "text" if self._is_older:
                    for number, piece in enumerate(markup.split_reply(text_of([block]))):
                        if isinstance(piece, str):
                            out.say(ev.MESSAGE, f"{key}:{index}:{number}", piece)
                        else:
                            self._record_call(f"{key}:{index}:{number}", *piece)
                case "text":
                    out.say(ev.MESSAGE, f"{key}:{index}", as_text(block.get("text")))
                case "thinking":
                    out.say(ev.REASONING, f"{key}:{index}", as_text(block.get("thinking")))
                case "tool_use":
                    call_id = as_text(block.get("id")) or f"{key}:{index}"
                    self._record_call(call_id, required_text(block.get("name")), block.get("input"))
                case other:
                    self._note_unknown("content block", other)

    def _record_call(self, call_id: str, name: str, given: object) -> None:
        calls = (markup.older_calls if self._is_older else calls_in)(call_id, name, given)
        self._open_calls[call_id] = calls
        if name in markup.MESSAGE_TOOLS:
            self._out.say(
                ev.MESSAGE, call_id, as_text(as_object(given).get(markup.MESSAGE_TOOLS[name]))
            )
        else:
            for call in calls:
                self._out.called(call)

    def _record_user(self, key: str, message: Json, blocks: list[Json]) -> None:
        for block in blocks:
            if block.get("type") == "tool_result":
                calls, is_error = self._pop_calls(block), bool(block.get("is_error"))
                record_results(self._out, calls, block.get("content"), is_error=is_error)
                said = input_in_result(calls[0], block.get("content"), is_error=is_error)
                self._record_prompt(f"{calls[0].id}:{said.kind}", said)
            elif block.get("type") != "text":
                self._note_unknown("content block", block.get("type"))
        if as_object(message.get("metadata")).get("kind") == "compaction_summary":
            self._out.say(ev.SUMMARY, key, text_of(blocks))
        else:
            self._record_prompt(key, input_in(message))

    def _record_prompt(self, key: str, said: UserInput) -> None:
        # In a subagent's session too, it is a person who refuses a call or answers a question.
        delegated = self._delegated and said.kind not in ("feedback", "answer")
        self._out.prompt(key, said.text, delegated=delegated, kind=said.kind)

    def _record_older_user(self, index: int, blocks: list[Json]) -> None:
        waiting = blocks[::-1]
        while waiting:
            block, call = waiting.pop(), None
            text = text_of(block.get("content") or [block])
            result = markup.result_in(text)
            if block.get("type") == "tool_result":
                call, text = self._pop_calls(block)[0], result[1] if result else text
            elif result:
                call, text = self._pop_call_by_name(result[0], index), result[1]
                # Early releases put the output in a block of its own, after the heading.
                text = text or text_of([waiting.pop()] if waiting else [])
            elif block.get("type") != "text":
                self._note_unknown("content block", block.get("type"))
            if call and call.name not in markup.MESSAGE_TOOLS:
                markup.record_older_result(self._out, call, text, bool(block.get("is_error")))
            typed, said = older_input_in(text, call)
            if said.text:
                self._record_prompt(f"{index}:{fingerprint(typed)}", said)

    def _pop_calls(self, result: Json) -> list[ToolCall]:
        """Return the calls that a result answers, which are then no longer open."""
        call_id, name = (
            required_text(result.get("tool_use_id")),
            as_text(result.get("name")) or "unknown",
        )
        return self._open_calls.pop(call_id, None) or calls_in(call_id, name, None)

    def _pop_call_by_name(self, name: str, index: int) -> ToolCall:
        asked = (key for key, calls in self._open_calls.items() if calls[0].name == name)
        return self._pop_calls({"tool_use_id": next(asked, f"{index}:{name}"), "name": name})[0]

    def _note_unknown(self, what: str, name: object) -> None:
        if name not in _WITHOUT_TEXT:
            self._progress.unknown(what, name)


def _blocks(message: Json) -> list[Json]:
    if (content := message.get("content")) is None:
        raise Malformed("a message has no content")
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [as_object(block) for block in as_list(content)]
