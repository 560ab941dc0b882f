"""One Hermes session, message by message."""

from ....core import event as ev
from ....core.decoding import UNUSABLE, Json, as_int, as_list, as_object, as_text, decode, text_of
from ....core.recorder import Context, Recorder
from ....core.tools import ToolCall, tool_call
from ..deletions import note_deletions, position_of, take_back
from ..protocol import Progress, Source
from ..sqlite import Row
from .database import Stored

_SUMMARIES = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]")
_STRUCTURED = "\0json:"


class Conversation:
    def __init__(self, source: Source, stored: Stored, progress: Progress) -> None:
        self.header, parent, self.messages = stored
        self.progress = progress
        directory = as_text(self.header.get("cwd"))
        self.out = Recorder(source.harness, Context(source.session_id, directory=directory))
        self.out.context.branch = as_text(self.header.get("git_branch"))
        self.out.at(source.modified)
        self._parent = as_text(self.header.get("parent_session_id"))
        self._is_fork = _carries_on(self.header, parent)
        self._calls: dict[str, ToolCall] = {}

    def items(self) -> list[ev.Item]:
        out, header = self.out, self.header
        out.at(header.get("started_at"))
        out.use_model(header.get("model"))
        relation = "fork" if self._is_fork else "subagent"
        out.describe(title=as_text(header.get("title")), parent=self._parent, relation=relation)
        out.start()
        for index, row in enumerate(self.messages):
            out.position, first = position_of(index), len(out.items)
            out.at(row.get("timestamp"))
            try:
                self._message(_key(row), row)
            except UNUSABLE:
                self.progress.malformed += 1
            if row.get("active") == 0:
                take_back(out, first)
        # Only the session's totals are kept, so they are one row that grows, outside any turn.
        out.position, out.context.turn_id = 2, None
        out.usage(
            "total",
            fresh=header.get("input_tokens"),
            output=header.get("output_tokens"),
            cache_read=header.get("cache_read_tokens"),
            cache_write=header.get("cache_write_tokens"),
            reasoning=header.get("reasoning_tokens"),
        )
        note_deletions(out, self.progress, [(_key(m), m.get("timestamp")) for m in self.messages])
        return out.take()

    def _message(self, key: str, row: Row) -> None:
        out, text = self.out, _text(row.get("content"))
        match row.get("role"):
            case "user" | "assistant" if text.startswith(_SUMMARIES):
                out.say(ev.SUMMARY, key, text)
            case "user":
                out.context.turn_id = key
                out.prompt(key, text, delegated=bool(self._parent) and not self._is_fork)
            case "assistant":
                out.say(ev.REASONING, key, as_text(row.get("reasoning")))
                out.say(ev.MESSAGE, key, text)
            case "tool":
                call_id, name = str(row.get("tool_call_id") or key), row.get("tool_name")
                unasked = tool_call(call_id, as_text(name) or "unknown", None)
                self._result(self._calls.pop(call_id, unasked), text)
            case "system" | "session_meta":
                pass
            case other:
                self.progress.unknown("role", other)
        for index, asked in enumerate(as_list(decode(row.get("tool_calls") or "[]"))):
            call = _call(as_object(asked), f"{key}:{index}")
            self._calls[call.id] = call
            out.called(call)

    def _result(self, call: ToolCall, text: str) -> None:
        # A hint for the model may follow the JSON.
        result = as_object(text) or as_object(text.partition("\n\n")[0])
        error = as_text(result.get("error"))
        failed = bool(error) or result.get("success") is False
        if call.kind != "command" or not result:
            self.out.finished(call, error or text, failed=failed)
        elif result.get("status") in ("blocked", "approval_required", "pending_approval"):
            self.out.failed(call, error or text)
        else:
            output, code = as_text(result.get("output")) or error, as_int(result.get("exit_code"))
            self.out.finished(call, output, failed=failed, exit_code=code)


def _carries_on(header: Row, parent: Row) -> bool:
    """A child is a subagent, unless it is a branch or takes over from a compressed parent."""
    settings = as_object(header.get("model_config"))
    if settings.get("_delegate_from") == parent.get("id", ""):
        return False
    if settings.get("_branched_from") or settings.get("_reset_from"):
        return True
    began, ended = as_int(header.get("started_at")), as_int(parent.get("ended_at"))
    return parent.get("end_reason") in ("compression", "branched") and (began or 0) >= (ended or 0)


def _call(asked: Json, otherwise: str) -> ToolCall:
    function = as_object(asked.get("function")) or asked
    name, arguments = str(function.get("name")), as_object(function.get("arguments"))
    usual = {"patch": "apply_patch" if arguments.get("patch") else "edit"}
    if arguments.get("todos") and not arguments.get("merge"):
        usual["todo"] = "todowrite"
    call = tool_call(as_text(asked.get("id")) or otherwise, usual.get(name, name), arguments)
    call.name = name
    return call


def _key(row: Row) -> str:
    return str(row.get("id", row["rowid"]))


def _text(content: object) -> str:
    if isinstance(content, str) and content.startswith(_STRUCTURED):
        return text_of(decode(content.removeprefix(_STRUCTURED)))
    return text_of(content)
