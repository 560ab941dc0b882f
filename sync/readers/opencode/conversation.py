"""One session, message by message."""

import re
from collections import Counter

from ....core import event as ev
from ....core.decoding import UNUSABLE, Json, as_int, as_object, as_text
from ....core.opencode_tools import as_typed
from ....core.recorder import Context, Recorder
from ....core.tools import user_shell
from ..deletions import ROOM, note_deletions, position_of, take_back
from ..protocol import Progress, Source
from .calls import ENDED, UNDER_WAY, error_text, record_call
from .records import Message, Stored

_PART_ROOM = 32
_SAID = {"text": ev.MESSAGE, "reasoning": ev.REASONING}
_BOOKKEEPING = ("step-start", "step-finish", "patch", "snapshot", "retry", "compaction")
_ATTACHED = ("file", "agent", "subtask")
_UNTITLED = re.compile(r"(New|Child) session - \d{4}-\S+")
_FORK_TITLE = re.compile(r"\(fork #\d+\)$")


class Conversation:
    def __init__(self, source: Source, stored: Stored, progress: Progress) -> None:
        self.header, self.messages = stored
        self.progress = progress
        directory, version = (as_text(self.header.get(key)) for key in ("directory", "version"))
        context = Context(source.session_id, directory=directory, version=version)
        self.out = Recorder(source.harness, context)
        self.out.at(source.modified)
        self._title = as_text(self.header.get("title")) or ""
        self._parent = as_text(self.header.get("parent_id"))
        self._forked_from = as_text(self.header.get("fork_session_id"))
        self._began = as_int(self.header.get("time_created")) or 0
        self._revert = as_object(self.header.get("revert"))
        self._reverted_from: int | None = None
        self._call_ids: set[str] = set()

    def items(self) -> list[ev.Item]:
        out = self.out
        out.at(self._began)
        out.describe(
            title=None if _UNTITLED.fullmatch(self._title) else self._title or None,
            parent=self._forked_from or self._parent,
            relation="fork" if self._forked_from else "subagent",
        )
        out.start()
        for index, message in enumerate(self.messages):
            if message.id == self._revert.get("messageID") and not self._revert.get("partID"):
                self._reverted_from = len(out.items)
            out.position = position_of(index)
            try:
                self._message(message)
            except UNUSABLE:
                self.progress.malformed += 1
        if self._reverted_from is not None:
            take_back(out, self._reverted_from)
        note_deletions(out, self.progress, [(m.id, m.created) for m in self.messages])
        return out.take()

    def _message(self, message: Message) -> None:
        out, data = self.out, message.data
        if self._forked_from and message.created < self._began:
            return  # A fork opens with a copy of its parent's messages; the parent owns them.
        out.at(message.created)
        model = as_object(data.get("model"))
        out.use_model(data.get("modelID") or model.get("modelID") or model.get("id"))
        match message.role if data else None:
            case "user":
                self._user(message)
            case "assistant":
                self._assistant(message)
            case "compaction":
                out.say(ev.SUMMARY, message.id, as_text(data.get("summary")))
                self._usage(message)
            case "shell":
                call, output = user_shell(message.id, data.get("command")), data.get("output")
                text = as_text(output) or as_text(as_object(output).get("output"))
                out.finished(call, text, exit_code=as_int(data.get("exit")))
            case None:
                pass
            case other:
                self.progress.unknown("message type", other)

    def _user(self, message: Message) -> None:
        texts = [as_text(message.data.get("text"))]
        for part in self._known(message.parts):
            if not part.get("synthetic") and not part.get("ignored"):
                texts.append(as_text(part.get("text") or part.get("prompt")))
        text = as_typed("\n".join(filter(None, texts)))
        if not text and any(str(part.get("mime")).startswith("image/") for part in message.parts):
            text = "[image]"
        self.out.context.turn_id = message.id
        self.out.prompt(message.id, text, delegated=bool(self._parent and not self._forked_from))

    def _assistant(self, message: Message) -> None:
        out, start = self.out, self.out.position
        counts: Counter[str] = Counter()
        for part in self._known(message.parts):
            if part.get("id") == self._revert.get("partID", ""):
                self._reverted_from = len(out.items)
            if (kind := part["type"]) != "tool" and kind not in _SAID:
                continue
            out.position = start + counts.total() * _PART_ROOM
            # The second generation gives a text no id, so it is known by its place in both.
            key = f"{message.id}:{kind}:{counts[kind]}"
            counts[kind] += 1
            if kind == "tool":
                self._tool(key, part)
            elif not part.get("synthetic"):
                out.at(as_object(part.get("time")).get("start"))
                is_summary = kind == "text" and message.data.get("summary") is True
                out.say(ev.SUMMARY if is_summary else _SAID[kind], key, as_text(part.get("text")))
        out.position = start + ROOM - _PART_ROOM
        out.at(as_object(message.data.get("time")).get("completed"))
        self._usage(message)
        if as_object(error := message.data.get("error")).get("name") != "MessageAbortedError":
            out.say(ev.ERROR, message.id, error_text(error))

    def _tool(self, key: str, part: Json) -> None:
        if (status := as_object(part.get("state")).get("status")) not in (*UNDER_WAY, *ENDED):
            self.progress.unknown("tool status", status)
        call_id = as_text(part.get("callID") or part.get("id"))
        # Some models number their calls afresh in every reply.
        call_id = call_id if call_id and call_id not in self._call_ids else key
        self._call_ids.add(call_id)
        record_call(self.out, call_id, part)

    def _usage(self, message: Message) -> None:
        if message.created < self._began and _FORK_TITLE.search(self._title):
            return  # A first-generation fork names no parent, but its copies were paid for there.
        tokens = as_object(message.data.get("tokens"))
        cache = as_object(tokens.get("cache"))
        fresh, output, reasoning, total = (
            as_int(tokens.get(key)) or 0 for key in ("input", "output", "reasoning", "total")
        )
        read, written = (as_int(cache.get(key)) or 0 for key in ("read", "write"))
        # The second generation has no total, and always counts reasoning apart.
        apart = total >= fresh + read + written + output + reasoning
        if apart or (not total and "content" in message.data):
            output += reasoning
        self.out.usage(
            message.id,
            fresh=fresh,
            output=output,
            cache_read=read,
            cache_write=written,
            reasoning=tokens.get("reasoning"),
        )

    def _known(self, parts: list[Json]) -> list[Json]:
        known: list[Json] = []
        for part in parts:
            if part.get("type") in ("tool", *_SAID, *_BOOKKEEPING, *_ATTACHED):
                known.append(part)
            elif part.keys() - {"id"}:
                self.progress.unknown("part type", part.get("type"))
        return known
