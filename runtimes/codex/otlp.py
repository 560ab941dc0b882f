"""Turns Codex's OTLP logs, and the one span that has a session's tokens, into events."""

from collections.abc import Iterable

from ...core.model import event as ev
from ...core.model.event import INTERNAL
from ...core.model.ids import UNSHARED
from ..base.otlp_mapper import Mapper, is_false
from ..base.otlp_record import OtlpRecord
from ..base.tools import ToolCall
from .outputs import output_of
from .prompts import TITLE_REQUEST, request_in
from .tools import codex_call, full_name, record_result, record_usage

_NOISE = (
    *("sse_event", "api_request", "websocket_", "startup_", "turn_ttft", "guardian_probe_"),
    "agent_communication",
)
_TURN_TOKENS = "codex.turn.token_usage."


class Codex(Mapper):
    """The OTLP mapper for Codex."""

    def preview(self, records: Iterable[OtlpRecord]) -> None:
        """Find the threads that the batch spawns, whose prompts come from another agent."""
        self._subagents = {
            record.text("receiver_thread_id")
            for record in records
            if record.attributes.get("kind") == "spawn"
        }

    def session_of(self, record: OtlpRecord) -> str:
        return record.text("conversation.id", "thread.id", "thread_id") or ""

    def log(self, record: OtlpRecord) -> None:
        name = record.name.removeprefix("codex.")
        if "input_token_count" in record.attributes:
            names = ("input", "cached", "cache_write", "output", "reasoning")
            self._record_usage(record, [record.count(f"{each}_token_count") for each in names])
        elif name == "tool_result":
            self._record_result(record)
        elif name == "tool_decision":
            self.enter(record)
            decision = record.text("decision") or ""
            allowed = decision.startswith("approved")
            self.decided(_call_in(record), record.text("source"), allowed=allowed)
        elif name == "user_prompt":
            self._record_prompt(record)
        elif name == "conversation_starts":
            self.enter(record).add(ev.STARTED, record.digest(), "start")
        elif error := record.text("error.message"):
            self.enter(record).say(ev.ERROR, record.digest(), error)
        elif name.startswith(_NOISE) or name == record.name:
            self.drop()
        else:
            super().log(record)

    def span(self, record: OtlpRecord) -> None:
        if f"{_TURN_TOKENS}input_tokens" in record.attributes and self.session_of(record):
            names = ("input", "cached_input", "cache_write_input", "output", "reasoning_output")
            counts = [record.count(f"{_TURN_TOKENS}{each}_tokens") for each in names]
            self._record_usage(record, counts, is_total=True)
        else:
            self.drop()

    def point(self, record: OtlpRecord) -> None:
        """Drop the metric. None names its session, and the logs have all that they count."""
        self.drop()

    def _record_prompt(self, record: OtlpRecord) -> None:
        out, text = self.enter(record), record.text("prompt")
        if text and text.startswith(TITLE_REQUEST):
            out.add(INTERNAL, record.digest(), UNSHARED)
            return
        delegated = out.context.session_id in self._subagents
        if text is None:
            self.prompt(record.digest(), None, UNSHARED, delegated=delegated)
        elif request := request_in(text):
            self.prompt(
                record.digest(), request.text, UNSHARED, delegated=delegated, kind=request.kind
            )
        else:
            self.drop()

    def _record_usage(
        self, record: OtlpRecord, counts: list[int], *, is_total: bool = False
    ) -> None:
        out, tier = self.enter(record, record.start), record.text("service_tier")
        record_usage(out, record.digest(), UNSHARED, counts, tier, is_total=is_total)

    def _record_result(self, record: OtlpRecord) -> None:
        out, call, output = self.enter(record), _call_in(record), output_of(record.text("output"))
        failed = is_false(record.attributes.get("success"))
        output = output._replace(
            exit_code=output.exit_code if call.kind in ("command", "patch") else None,
            duration_ms=record.duration_ms(),
            failed=failed,
            refused=failed and output.refused,
        )
        out.called(call)
        record_result(out, call, output)


def _call_in(record: OtlpRecord) -> ToolCall:
    name = full_name(record.text("tool_namespace") or "", record.text("tool_name") or "unknown")
    call_id = record.text("call_id") or record.digest()
    return codex_call(call_id, name, record.attributes.get("arguments"))


MAPPER = Codex
