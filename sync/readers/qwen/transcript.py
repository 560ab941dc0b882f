"""One Qwen Code transcript, record by record."""

from typing import Any

import msgspec

from ....core import event as ev
from ....core.decoding import Json, as_int, as_list, as_object, as_text
from ....core.ids import fingerprint
from ....core.tools import ToolCall, tool_call
from ..gemini.parts import parts_of, record_result, said, typed
from ..jsonl import Log, LogState

_MOST_TURN_STARTS = 200


class Record(msgspec.Struct, rename="camel", gc=False):
    type: str = ""
    subtype: str | None = None
    uuid: str | None = None
    parent_uuid: str | None = None
    session_id: str | None = None
    timestamp: Any = None
    provenance: str | None = None
    is_sidechain: bool | None = None
    forked_from: Json | None = None
    cwd: str | None = None
    git_branch: str | None = None
    version: str | None = None
    model: str | None = None
    message: Json | None = None
    usage_metadata: Json | None = None
    tool_call_result: Json | None = None
    system_payload: Any = None

    def parts(self) -> list[Json]:
        return parts_of((self.message or {}).get("parts"))

    def key(self) -> str:
        return self.uuid or fingerprint(f"{self.timestamp} {self.message}")

    def calls(self) -> list[ToolCall]:
        return [
            tool_call(
                as_text(asked.get("id")) or f"{self.key()}:{index}",
                as_text(asked.get("name")) or "unknown",
                asked.get("args"),
            )
            for index, part in enumerate(self.parts())
            if (asked := as_object(part.get("functionCall")))
        ]


class State(LogState, kw_only=True, omit_defaults=True):
    started: bool = False
    turn_starts: dict[str, int] = {}
    """The position of each recent prompt, by the record that it followed."""


class Transcript(Log[Record, State]):
    record_type = Record
    state_type = State

    def handle(self, record: Record) -> None:
        if record.type not in ("user", "assistant", "tool_result", "system"):
            self.progress.unknown("record type", record.type)
            return
        self._enter(record)
        if record.forked_from:
            return  # A fork begins with a copy of its parent's records; the parent owns them.
        if record.type == "user":
            self._user(record)
        elif record.type == "assistant":
            self._assistant(record)
        elif record.type == "tool_result":
            self._results(record)
        else:
            self._system(record, as_object(record.system_payload))

    def _enter(self, record: Record) -> None:
        out, state, context = self.out, self.state, self.state.context
        out.at(record.timestamp)
        context.version = record.version or context.version
        place = (context.directory or record.cwd, record.git_branch or context.branch)
        if not state.started or place != (context.directory, context.branch):
            context.directory, context.branch = place
            if record.is_sidechain and record.session_id != context.session_id:
                out.describe(parent=record.session_id)
            else:
                original = as_text(as_object(record.forked_from).get("sessionId"))
                out.describe(parent=original, relation="fork")
        if not state.started and not record.forked_from:
            state.started = True
            out.start()

    def _user(self, record: Record) -> None:
        starts = self.state.turn_starts
        starts[fingerprint(record.parent_uuid or "")] = self.out.position
        if len(starts) > _MOST_TURN_STARTS:
            del starts[next(iter(starts))]
        # Older releases have no provenance, and give a subtype to what no person typed.
        by_person = record.provenance == "real_user" if record.provenance else not record.subtype
        if by_person or record.is_sidechain:
            self.expects_messages = True
            delegated = bool(record.is_sidechain)
            self.out.prompt(record.key(), typed(record.parts()), delegated=delegated)

    def _assistant(self, record: Record) -> None:
        out, key = self.out, record.key()
        self.expects_messages = True
        out.use_model(record.model)
        out.say(ev.REASONING, key, said(record.parts(), thought=True))
        out.say(ev.MESSAGE, key, said(record.parts()))
        for call in record.calls():
            self.hold(call.id, record)
            out.called(call)
        usage = record.usage_metadata or {}
        given, cached, output, thought, total = (
            as_int(usage.get(f"{name}TokenCount")) or 0
            for name in ("prompt", "cachedContent", "candidates", "thoughts", "total")
        )
        # Whether the output includes the reasoning depends on the provider; the total tells.
        output += thought if total == given + output + thought else 0
        reasoning = usage.get("thoughtsTokenCount")
        out.usage(key, fresh=given - cached, output=output, cache_read=cached, reasoning=reasoning)

    def _results(self, record: Record) -> None:
        result = record.tool_call_result or {}
        for part in record.parts():
            if answer := as_object(part.get("functionResponse")):
                call_id = as_text(answer.get("id") or result.get("callId")) or record.key()
                asked = self.release(call_id)
                call = next((c for c in (asked.calls() if asked else ()) if c.id == call_id), None)
                call = call or tool_call(call_id, "unknown", None)
                self._result(call, as_object(answer.get("response")), result)

    def _result(self, call: ToolCall, response: Json, result: Json) -> None:
        display = result.get("resultDisplay")
        shown = as_object(display) if not isinstance(display, str) else {}
        status = result.get("status") or ("error" if response.get("error") else "success")
        if call.kind == "command" and (code := as_int(shown.get("exitCode"))) is not None:
            self.out.finished(call, as_text(shown.get("output")) or "", exit_code=code)
        else:
            record_result(self.out, call, status, response, display)

    def _system(self, record: Record, payload: Json) -> None:
        out = self.out
        if record.subtype == "custom_title":
            rank = ev.GENERATED_TITLE if payload.get("titleSource") == "auto" else ev.CHOSEN_TITLE
            out.describe(title=as_text(payload.get("customTitle")), rank=rank)
        elif record.subtype == "chat_compression":
            for turn in as_list(payload.get("compressedHistory"))[:1]:
                out.say(ev.SUMMARY, record.key(), typed(as_object(turn).get("parts")))
        elif record.subtype == "rewind":
            # It follows the same record as the first prompt that it takes back did.
            start = self.state.turn_starts.get(fingerprint(record.parent_uuid or ""))
            if start is not None:
                out.add(ev.REWOUND, record.key(), rewound_to=start)
