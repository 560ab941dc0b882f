"""Map the telemetry of any agent that follows OpenTelemetry's conventions for generative AI."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import msgspec

from ...core.model import event as ev
from ...core.model.decoding import BAD_DATA, Json, as_list, as_object, as_text, decode, text_of
from ...core.model.event import Event, Session
from ...core.model.ids import UNSHARED, fingerprint
from ...runtimes.base.otlp_mapper import Mapper, trace_of
from ...runtimes.base.otlp_record import OtlpRecord, digest_of
from ...runtimes.base.otlp_resource import MAX_SHARED_LENGTH
from ...runtimes.base.tools import tool_call

_USAGE = "gen_ai.usage."
_TOKEN_COUNTERS = "gen_ai.client.inference.usage."
_TOKEN_HISTOGRAM = "gen_ai.client.token.usage"
_SUMS_ITS_CHILDREN = ("invoke_agent", "invoke_workflow")


class GenAI(Mapper):
    token_type = "gen_ai.token.type"

    def preview(self, records: Iterable[OtlpRecord]) -> None:
        self._session_of_trace: dict[str, str] = {}
        self._senders_of_counters: set[str] = set()
        for record in records:
            if record.name.startswith(_TOKEN_COUNTERS):
                self._senders_of_counters.add(digest_of(record.resource))
            if (
                record.trace_id
                and 0 < len(session_id := super().session_of(record)) <= MAX_SHARED_LENGTH
            ):
                self._session_of_trace[record.trace_id] = session_id

    def session_of(self, record: OtlpRecord) -> str:
        """Return the record's session.

        An agent that names no conversation has one for each trace.
        """
        named = super().session_of(record) or self._session_of_trace.get(record.trace_id)
        return named or (record.trace_id if _follows_conventions(record) else "")

    def log(self, record: OtlpRecord) -> None:
        if not self._try_to_map(record):
            super().log(record)

    def span(self, record: OtlpRecord) -> None:
        if not self._try_to_map(record):
            super().span(record)
        is_agent = record.text("gen_ai.operation.name") in _SUMS_ITS_CHILDREN
        if (is_agent or not record.parent_span_id) and record.trace_id in self._session_of_trace:
            self._assign_trace_to_session(record)

    def point(self, record: OtlpRecord) -> None:
        if record.name.startswith(_TOKEN_COUNTERS):
            kind = record.name.removeprefix(_TOKEN_COUNTERS).removesuffix("_tokens")
            record.attributes = record.attributes | {self.token_type: kind}
            self.gather_tokens(record)
        elif record.name != _TOKEN_HISTOGRAM:
            super().point(record)
        elif digest_of(record.resource) in self._senders_of_counters:
            self.drop()  # The older metric repeats what the counters say.
        else:
            self.gather_tokens(record)

    def counts_of(self, tokens: dict[str, int]) -> dict[str, Any]:
        cached, written = tokens.get("cache_read.input", 0), tokens.get("cache_write.input", 0)
        return {
            "fresh": tokens.get("input", 0) - cached - written,
            "output": tokens.get("output"),
            "cache_read": cached,
            "cache_write": written,
            "reasoning": tokens.get("reasoning.output"),
        }

    def _assign_trace_to_session(self, root: OtlpRecord) -> None:
        """Tell the store whose trace this is, since its other spans may come in other bodies."""
        if (conversation := self.session_of(root)) != root.trace_id:
            self.out.items.append(
                Session(
                    harness=self.out.harness,
                    session_id=root.trace_id,
                    parent_session_id=conversation,
                    relation="trace",
                )
            )

    def _try_to_map(self, record: OtlpRecord) -> bool:
        """Record the events of a record that follows the conventions. Return whether it had any."""
        if not _follows_conventions(record):
            return False
        key, operation = record.digest(), record.text("gen_ai.operation.name")
        if operation == "execute_tool":
            self._record_tool(record, key)
        else:
            self._record_exchange(record, key)
            if operation not in _SUMS_ITS_CHILDREN:
                self._record_usage(record, key)
        for item in self.out.items:
            if isinstance(item, Event):
                item.attributes = trace_of(record) or None
        return bool(self.out.items)

    def _record_tool(self, record: OtlpRecord, key: str) -> None:
        call = tool_call(
            record.text("gen_ai.tool.call.id") or key,
            record.text("gen_ai.tool.name") or "unknown",
            record.attributes.get("gen_ai.tool.call.arguments"),
        )
        self.enter(record, record.start).called(call)
        self.enter(record).finished(
            call,
            _result_in(record) or record.error,
            failed=_error_of(record) is not None,
            duration_ms=record.duration_ms(),
        )

    def _record_exchange(self, record: OtlpRecord, key: str) -> None:
        """Record a model call's prompt, reply and error."""
        # Every call of a turn repeats its prompt, and a turn is a trace. So these events take
        # their ids from the trace, and not from a conversation that only some spans name.
        out, session_id = self.enter(record, record.start), self.session_of(record)
        out.context.session_id = record.trace_id or session_id
        if text := _prompt_in(record):
            out.prompt(f"{record.trace_id or key} {fingerprint(text)}", text)
        self.enter(record).context.session_id = record.trace_id or session_id
        replies = map(_text_in, _messages(record, "gen_ai.output.messages"))
        if reply := "\n".join(filter(None, replies)) or record.text("gen_ai.completion"):
            out.say(ev.MESSAGE, f"{record.trace_id or key} {fingerprint(reply)}", reply)
        for item in out.items:
            item.session_id = session_id
        self.enter(record).say(ev.ERROR, key, _error_of(record))

    def _record_usage(self, record: OtlpRecord, key: str) -> None:
        def count(*names: str) -> int:
            return record.count(*(_USAGE + name for name in names))

        cached = count("cache_read.input_tokens")
        written = count("cache_write.input_tokens", "cache_creation.input_tokens")
        self.out.usage(
            key,
            record.text("gen_ai.response.id") or UNSHARED,
            fresh=count("input_tokens", "prompt_tokens") - cached - written,
            output=count("output_tokens", "completion_tokens"),
            cache_read=cached,
            cache_write=written,
            reasoning=count("reasoning.output_tokens") or None,
        )


def _follows_conventions(record: OtlpRecord) -> bool:
    return any(name.startswith("gen_ai.") for name in (record.name, *record.attributes))


def _result_in(record: OtlpRecord) -> str | None:
    """Return a tool's result. One that is structured is given as JSON."""
    result = record.attributes.get("gen_ai.tool.call.result")
    if result is None or isinstance(result, str):
        return result
    return msgspec.json.encode(result).decode()


def _error_of(record: OtlpRecord) -> str | None:
    return record.error or record.text("error.type") or (None if record.error is None else "error")


def _prompt_in(record: OtlpRecord) -> str | None:
    """Return the prompt of a model call. Only its last message is new, and the rest is history."""
    if record.name == "gen_ai.user.message":
        return text_of(as_object(record.body).get("content") or record.body)
    if messages := _messages(record, "gen_ai.input.messages"):
        return _text_in(messages[-1]) if messages[-1].get("role") == "user" else None
    return record.text("gen_ai.prompt")


def _messages(record: OtlpRecord, name: str) -> list[Json]:
    given = record.attributes.get(name)
    if isinstance(given, str):
        with suppress(ValueError, *BAD_DATA):
            given = decode(given)
    return [as_object(message) for message in as_list(given)]


def _text_in(message: Json) -> str:
    parts = map(as_object, as_list(message.get("parts")))
    texts = (as_text(part.get("content")) for part in parts if part.get("type") == "text")
    return "\n".join(filter(None, texts)) or text_of(message.get("content"))
