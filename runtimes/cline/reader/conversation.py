"""A list of Cline's messages, one by one. A CLI session may begin as an older task."""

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
    def __init__(
        self, out: Recorder, progress: Progress, *, is_older: bool, delegated: bool
    ) -> None:
        self._out = out
        self._progress = progress
        self._is_older = is_older
        self._delegated = delegated
        self._open: dict[str, list[ToolCall]] = {}

    def take(self, index: int, message: Json, request: Json) -> None:
        """`request` is what an older task noted of the model call that the message belongs to."""
        blocks, role = _blocks(message), required_text(message.get("role"))
        text = text_of(blocks[:1])
        if role == "user" and is_wrapped(text):
            self._is_older = False
        elif index == 0 and text.startswith(("<task>", "<explicit_instructions")):
            self._is_older = True
        # An older message goes by its place and words, which stay when it moves to the new store.
        own_id = None if self._is_older else as_text(message.get("id"))
        key = own_id or f"{index}:{fingerprint(text)}"
        if as_object(message.get("metadata")).get("displayRole") == "error":
            self._out.say(ev.ERROR, key, text_of(blocks))
        elif role == "assistant":
            self._assistant(key, message, blocks)
            record_usage(self._out, key, message, request)
        elif role != "user":
            self._unknown("role", role)
        elif self._is_older:
            self._older_user(index, blocks)
            self._out.say(ev.ERROR, key, as_text(request.get("failure")))
        else:
            self._user(key, message, blocks)

    def _assistant(self, key: str, message: Json, blocks: list[Json]) -> None:
        out, model = self._out, as_object(message.get("modelInfo"))
        out.use_model(model.get("id") or model.get("modelId"))
        if self._is_older:
            # A result in text names no call, and can only answer the latest reply.
            self._open.clear()
        for index, block in enumerate(blocks):
            match block.get("type"):
                case "text" if self._is_older:
                    for number, piece in enumerate(markup.pieces_of(text_of([block]))):
                        if isinstance(piece, str):
                            out.say(ev.MESSAGE, f"{key}:{index}:{number}", piece)
                        else:
                            self._call(f"{key}:{index}:{number}", *piece)
                case "text":
                    out.say(ev.MESSAGE, f"{key}:{index}", as_text(block.get("text")))
                case "thinking":
                    out.say(ev.REASONING, f"{key}:{index}", as_text(block.get("thinking")))
                case "tool_use":
                    call_id = as_text(block.get("id")) or f"{key}:{index}"
                    self._call(call_id, required_text(block.get("name")), block.get("input"))
                case other:
                    self._unknown("content block", other)

    def _call(self, call_id: str, name: str, given: object) -> None:
        calls = (markup.older_calls if self._is_older else calls_in)(call_id, name, given)
        self._open[call_id] = calls
        if name in markup.SPOKEN:
            self._out.say(ev.MESSAGE, call_id, as_text(as_object(given).get(markup.SPOKEN[name])))
        else:
            for call in calls:
                self._out.called(call)

    def _user(self, key: str, message: Json, blocks: list[Json]) -> None:
        for block in blocks:
            if block.get("type") == "tool_result":
                calls, is_error = self._answered(block), bool(block.get("is_error"))
                record_results(self._out, calls, block.get("content"), is_error=is_error)
                said = input_in_result(calls[0], block.get("content"), is_error=is_error)
                self._prompt(f"{calls[0].id}:{said.kind}", said)
            elif block.get("type") != "text":
                self._unknown("content block", block.get("type"))
        if as_object(message.get("metadata")).get("kind") == "compaction_summary":
            self._out.say(ev.SUMMARY, key, text_of(blocks))
        else:
            self._prompt(key, input_in(message))

    def _prompt(self, key: str, said: UserInput) -> None:
        # In a subagent's session too, it is a person who refuses a call or answers a question.
        delegated = self._delegated and said.kind not in ("feedback", "answer")
        self._out.prompt(key, said.text, delegated=delegated, kind=said.kind)

    def _older_user(self, index: int, blocks: list[Json]) -> None:
        waiting = blocks[::-1]
        while waiting:
            block, call = waiting.pop(), None
            text = text_of(block.get("content") or [block])
            result = markup.result_in(text)
            if block.get("type") == "tool_result":
                call, text = self._answered(block)[0], result[1] if result else text
            elif result:
                call, text = self._answered_by_name(result[0], index), result[1]
                # Early releases put the output in a block of its own, after the heading.
                text = text or text_of([waiting.pop()] if waiting else [])
            elif block.get("type") != "text":
                self._unknown("content block", block.get("type"))
            if call and call.name not in markup.SPOKEN:
                markup.record_older_result(self._out, call, text, bool(block.get("is_error")))
            typed, said = older_input_in(text, call)
            if said.text:
                self._prompt(f"{index}:{fingerprint(typed)}", said)

    def _answered(self, result: Json) -> list[ToolCall]:
        call_id, name = (
            required_text(result.get("tool_use_id")),
            as_text(result.get("name")) or "unknown",
        )
        return self._open.pop(call_id, None) or calls_in(call_id, name, None)

    def _answered_by_name(self, name: str, index: int) -> ToolCall:
        asked = (key for key, calls in self._open.items() if calls[0].name == name)
        return self._answered({"tool_use_id": next(asked, f"{index}:{name}"), "name": name})[0]

    def _unknown(self, what: str, name: object) -> None:
        if name not in _WITHOUT_TEXT:
            self._progress.unknown(what, name)


def _blocks(message: Json) -> list[Json]:
    if (content := message.get("content")) is None:
        raise Malformed("a message has no content")
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [as_object(block) for block in as_list(content)]
