"""Turn one Cursor transcript into events. It holds the agent's calls, but never their results."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from ....core import log
from ....core.fs.slugs import folders_with_slug
from ....core.model import event as ev
from ....core.model.decoding import BAD_DATA, Json, Malformed, as_list, as_object, as_text, decode
from ....core.model.ids import fingerprint
from ....core.model.todos import todos_in
from ...base.documents import read_whole
from ...base.jsonl import Log, LogState
from ...base.reader import NotUtf8, Progress, Source
from ...base.tools import FileChange, tool_call
from .layout import TRANSCRIPTS, TRUST_FILE
from .turns import prompt_in, time_in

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
            raise Malformed("a message record without a message")
        content = self.message.content
        return [Block("text", content)] if isinstance(content, str) else content


_DECODER = msgspec.json.Decoder(Record)


class State(LogState, kw_only=True, omit_defaults=True):
    first_seen: datetime | None = None
    """The file's time at the first sync, which stands in where turns have no time."""


class Transcript(Log[Record, State]):
    """One reading of one transcript, which is always read from its start.

    It is small, as it has no results, and its directory may become known only later.
    """

    record_type = Record
    state_type = State

    def __init__(self, source: Source, progress: Progress) -> None:
        self._first_seen = None
        with suppress(msgspec.ValidationError):
            before = msgspec.json.decode(progress.state, type=State)
            # The first version of this reader kept that time in the context.
            self._first_seen = (before.first_seen or before.context.time) if before.offset else None
        super().__init__(source, progress)

    def _begin(self, state: State) -> None:
        super()._begin(State())
        self.out.at(self._first_seen and self._first_seen.isoformat())
        self.state.first_seen = self.out.context.time
        self._awaits_time = True
        self._message_count = 0
        self._todos: dict[str, Json] = {}
        path = Path(self.source.path)
        self._parent = path.parents[1].name if path.parent.name == "subagents" else None
        self.state.context.directory = _directory_of(path)

    def glance(self) -> Iterator[ev.Item]:
        self._awaits_time = False
        return super().glance()

    def is_withholding(self) -> bool:
        """Hold the items back until a turn has a time, since the earlier turns are dated by it."""
        return self._awaits_time

    def handle(self, record: Record) -> None:
        out = self.out
        first = len(out.items)
        if record.role in ("user", "assistant"):
            self._record_message(record.role, record.blocks())
        elif record.type == "turn_ended":
            out.say(ev.ERROR, str(self._message_count), as_text(record.error))
        else:
            self.progress.unknown("record type", record.type or record.role)
        for item in out.items[first:]:
            if isinstance(item, ev.Event):
                item.fidelity, item.call_id = "inferred", None

    def _record_message(self, role: str, blocks: list[Block]) -> None:
        out, self.expects_messages = self.out, True
        if role == "user" and (time := time_in(_text_of(blocks))):
            self._begin_turn_at(time)
        if not self._message_count:
            out.describe(parent=self._parent)
            out.start()
        self._message_count += 1
        if role == "user":
            if prompt := prompt_in(_text_of(blocks)):
                kind, text = prompt
                out.prompt(self._key(0, text), text, delegated=bool(self._parent), kind=kind)
            return
        for index, block in enumerate(blocks):
            key = self._key(index, block)
            if block.type == "text":
                text = (block.text or "").rstrip().removesuffix(_HIDDEN_THOUGHT).rstrip()
                out.say(ev.MESSAGE, key, text)
            elif block.type == "thinking":
                out.say(ev.REASONING, key, block.thinking)
            elif block.type == "tool_use":
                self._record_call(key, block)
            else:
                self.progress.unknown("content type", block.type)

    def _begin_turn_at(self, time: datetime) -> None:
        """Move the clock. At the first turn with a time, date the earlier events too."""
        self.out.at(time.isoformat())
        if self._awaits_time:
            self._awaits_time = False
            for item in self.out.items:
                if isinstance(item, ev.Event):
                    item.timestamp = min(item.timestamp, time)

    def _key(self, index: int, content: object) -> str:
        """Return a block's key.

        It includes the content, so a rewritten file replaces no stored row.
        """
        return f"{self._message_count}:{index}:{fingerprint(msgspec.json.encode(content).decode())}"

    def _record_call(self, key: str, block: Block) -> None:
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


def last_turn_time(lines: list[bytes]) -> datetime | None:
    """Return the time of the last user turn among these lines, if it has one."""
    for line in reversed(lines):
        with suppress(*BAD_DATA):
            if (record := decode(line, _DECODER)).role == "user":
                return time_in(_text_of(record.blocks()))
    return None


def _text_of(blocks: list[Block]) -> str:
    return "\n".join(block.text for block in blocks if block.text)


def _directory_of(transcript: Path) -> str | None:
    """Return the project's directory: the one in its trust file, or the only one with its slug."""
    project = next(folder.parent for folder in transcript.parents if folder.name == TRANSCRIPTS)
    if trusted := _trusted_directory(project):
        return trusted
    folders = folders_with_slug(project.name)
    return folders[0] if len(folders) == 1 else None


def _trusted_directory(project: Path) -> str | None:
    try:
        return as_text(as_object(decode(read_whole(project / TRUST_FILE))).get("workspacePath"))
    except NotUtf8:
        raise
    except (OSError, ValueError, RecursionError) as error:
        log.debug("skipped %s: %s", project / TRUST_FILE, type(error).__name__)
        return None
