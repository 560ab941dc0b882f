"""Codex's logs, and the one span that has a session's tokens."""

import re
from collections.abc import Iterable

from ...core import event as ev
from ...core.codex_tools import full_name, record_usage
from ...core.ids import UNSHARED
from ...core.tools import ToolCall, tool_call
from ...store.facts import INTERNAL
from .mapper import Mapper, is_false
from .record import Record

_TITLE_REQUEST = "Generate a concise, single-line task title"
_NOISE = (
    *("sse_event", "api_request", "websocket_", "startup_", "turn_ttft", "guardian_probe_"),
    "agent_communication",
)
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,9})$", re.MULTILINE)
_TURN_TOKENS = "codex.turn.token_usage."


class Codex(Mapper):
    def preview(self, records: Iterable[Record]) -> None:
        self._subagents = {
            record.text("receiver_thread_id")
            for record in records
            if record.attributes.get("kind") == "spawn"
        }

    def session_of(self, record: Record) -> str:
        return record.text("conversation.id", "thread.id", "thread_id") or ""

    def log(self, record: Record) -> None:
        name = record.name.removeprefix("codex.")
        if "input_token_count" in record.attributes:
            names = ("input", "cached", "cache_write", "output", "reasoning")
            self._usage(record, *(record.count(f"{each}_token_count") for each in names))
        elif name == "tool_result":
            self._result(record)
        elif name == "tool_decision":
            self.enter(record)
            decision = record.text("decision") or ""
            allowed = decision.startswith("approved")
            self.decided(_call_in(record), record.text("source"), allowed=allowed)
        elif name == "user_prompt":
            self._prompt(record)
        elif name == "conversation_starts":
            self.enter(record).add(ev.STARTED, record.digest(), "start")
        elif error := record.text("error.message"):
            self.enter(record).say(ev.ERROR, record.digest(), error)
        elif name.startswith(_NOISE) or name == record.name:
            self.drop()
        else:
            super().log(record)

    def span(self, record: Record) -> None:
        if f"{_TURN_TOKENS}input_tokens" in record.attributes and self.session_of(record):
            names = ("input", "cached_input", "cache_write_input", "output", "reasoning_output")
            self._usage(record, *(record.count(f"{_TURN_TOKENS}{each}_tokens") for each in names))
        else:
            self.drop()

    def point(self, record: Record) -> None:
        """No metric names its session, and the logs have all that they count."""
        self.drop()

    def _prompt(self, record: Record) -> None:
        out, text = self.enter(record), record.text("prompt")
        if text and text.startswith(_TITLE_REQUEST):
            out.add(INTERNAL, record.digest(), UNSHARED)
        else:
            delegated = out.context.session_id in self._subagents
            self.prompt(record.digest(), text, UNSHARED, delegated=delegated)

    def _usage(self, record: Record, *counts: int) -> None:
        record_usage(self.enter(record, record.start), record.digest(), UNSHARED, counts)

    def _result(self, record: Record) -> None:
        out, call, output = self.enter(record), _call_in(record), record.text("output") or ""
        header, found, rest = output.partition("\nOutput:\n")
        code = _EXIT_CODE.search(header) if found and call.kind in ("command", "patch") else None
        out.called(call)
        out.finished(
            call,
            rest if found else output,
            failed=is_false(record.attributes.get("success")),
            exit_code=int(code[1]) if code else None,
            duration_ms=record.duration_ms(),
        )


def _call_in(record: Record) -> ToolCall:
    name = full_name(record.text("tool_namespace") or "", record.text("tool_name") or "unknown")
    call_id = record.text("call_id") or record.digest()
    return tool_call(call_id, name, record.attributes.get("arguments"))
