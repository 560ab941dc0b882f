"""One Cursor transcript. It shows what the agent asked for, and never what came of it."""

import re
from pathlib import Path
from typing import Any

import msgspec

from ....core import event as ev
from ....core.decoding import Json, as_list, as_object, as_text, decode
from ....core.ids import fingerprint
from ....core.todos import todos_in
from ....core.tools import FileChange, tool_call
from ..documents import read_whole
from ..jsonl import Log, LogState
from . import TRANSCRIPTS, TRUST_FILE

_LEADING_CONTEXT = re.compile(r"(?:\s*<(\w+)>.*?</\1>)*", re.S)
_HIDDEN_THOUGHT = "[REDACTED]"


class Block(msgspec.Struct, gc=False):
    type: str = ""
    text: str | None = None
    thinking: str | None = None
    name: str = ""
    input: Any = None


class Message(msgspec.Struct, gc=False):
    content: str | list[Block] = ""


class Record(msgspec.Struct, gc=False):
    role: str = ""
    type: str = ""
    message: Message | None = None
    error: Any = None

    def blocks(self) -> list[Block]:
        if not self.message:
            raise TypeError("a message record without a message")
        content = self.message.content
        return [Block("text", content)] if isinstance(content, str) else content


class Transcript(Log[Record, LogState]):
    """Read whole each time: without results it is small, and its directory may be learnt late."""

    record_type = Record
    state_type = LogState

    def _begin(self, state: LogState) -> None:
        super()._begin(LogState())
        if state.offset:
            self.state.context.time = state.context.time
        self._messages = 0
        self._todos: dict[str, Json] = {}
        path = Path(self.source.path)
        self._parent = path.parents[1].name if path.parent.name == "subagents" else None
        self.state.context.directory = _directory(path)

    def handle(self, record: Record) -> None:
        out = self.out
        first = len(out.items)
        if record.role in ("user", "assistant"):
            self._message(record.role, record.blocks())
        elif record.type == "turn_ended":
            out.say(ev.ERROR, str(self._messages), as_text(record.error))
        else:
            self.progress.unknown("record type", record.type or record.role)
        for item in out.items[first:]:
            if isinstance(item, ev.Event):
                item.fidelity, item.call_id = "inferred", None

    def _message(self, role: str, blocks: list[Block]) -> None:
        out, self.expects_messages = self.out, True
        if not self._messages:
            out.describe(parent=self._parent)
            out.start()
        self._messages += 1
        if role == "user":
            text = _typed("\n".join(block.text for block in blocks if block.text))
            out.prompt(self._key(0, text), text, delegated=bool(self._parent))
            return
        for index, block in enumerate(blocks):
            key = self._key(index, block)
            if block.type == "text":
                text = (block.text or "").rstrip().removesuffix(_HIDDEN_THOUGHT).rstrip()
                out.say(ev.MESSAGE, key, text)
            elif block.type == "thinking":
                out.say(ev.REASONING, key, block.thinking)
            elif block.type == "tool_use":
                self._deed(key, block)
            else:
                self.progress.unknown("content type", block.type)

    def _key(self, index: int, content: object) -> str:
        """By content too, so that a transcript which is rewritten replaces no stored row."""
        return f"{self._messages}:{index}:{fingerprint(msgspec.json.encode(content).decode())}"

    def _deed(self, key: str, block: Block) -> None:
        out, call = self.out, tool_call(key, block.name, block.input)
        given, changes = call.arguments, call.changes()
        if block.name == "CallMcpTool":
            call.kind, call.mcp_server = "mcp", as_text(given.get("server"))
            call.mcp_tool = as_text(given.get("toolName"))
        elif block.name == "Delete" and (path := as_text(given.get("path"))):
            changes = [FileChange(path, "delete")]
        if call.kind == "todos":
            self._update_todos(key, given)
        elif call.kind == "command" or not changes:
            out.finished(call, None, changes=[])
        for path, operation, diff in changes:
            # The key has the path as it was given, which stays when the directory becomes known.
            out.add(
                ev.MODIFIED,
                f"{key}\0{path}",
                tool_name=call.name,
                file_path=out.absolute(path),
                file_operation=operation,
                diff=diff,
            )

    def _update_todos(self, key: str, given: Json) -> None:
        if not given.get("merge"):
            self._todos.clear()
        for item in map(as_object, as_list(given.get("todos"))):
            self._todos.setdefault(str(item.get("id") or item.get("content")), {}).update(item)
        self.out.todos(key, todos_in({"todos": list(self._todos.values())}))


def _typed(text: str) -> str:
    query, is_closed, _ = text.partition("<user_query>")[2].rpartition("</user_query>")
    return (query if is_closed else _LEADING_CONTEXT.sub("", text, count=1)).strip()


def _directory(transcript: Path) -> str | None:
    """The slug cannot tell a dash from a slash, so only the trust file is believed."""
    project = next(folder.parent for folder in transcript.parents if folder.name == TRANSCRIPTS)
    try:
        return as_text(as_object(decode(read_whole(project / TRUST_FILE))).get("workspacePath"))
    except (OSError, ValueError, RecursionError):
        return None
