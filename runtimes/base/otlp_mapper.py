"""Define the base class of the mappers that turn OTLP records into events."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any, ClassVar

from ...core.model import event as ev
from ...core.model.channels import Channel
from ...core.model.decoding import Json, as_int, as_text
from ...core.model.event import PromptKind
from ...core.model.ids import UNSHARED
from ...core.model.times import EPOCH, parse_timestamp
from .otlp_record import OtlpRecord, digest_of
from .recorder import Context, Recorder
from .skip_counts import SkipCounts
from .tools import ToolCall

_MICROSECOND = timedelta(microseconds=1)
_SESSION_KEYS = ("gen_ai.conversation.id", "beacon.session.id", "conversation.id", "session.id")
_MODALITY = "gen_ai.token.modality"
_WITHHELD = ("<REDACTED>", "[REDACTED]")
_SEVERITIES = ((21, "critical"), (17, "high"), (13, "medium"))


class Mapper:
    """A mapper for one runtime's records in one request body.

    `log`, `span` and `point` take one record each. Unless a subclass overrides them, they keep the
    record as it came.
    """

    token_type: ClassVar[str] = "type"
    """The attribute that says which kind of token a metric point counts."""

    def __init__(
        self, harness: str, channel: Channel, received: datetime, skipped: SkipCounts, room: int
    ) -> None:
        """`room` is the number of bytes of its resource that a kept record may hold."""
        self.out = Recorder(harness, Context(), channel)
        self._received = received
        self._skipped = skipped
        self._room = room
        self._token_points: dict[str, list[OtlpRecord]] = {}

    def preview(self, records: Iterable[OtlpRecord]) -> None:
        """Look at all the records before any is mapped, since one may explain another."""

    def log(self, record: OtlpRecord) -> None:
        self.keep(record, "session.activity", record.digest())

    def span(self, record: OtlpRecord) -> None:
        self.keep(record, "span.observed", record.digest())

    def point(self, record: OtlpRecord) -> None:
        self.keep(record, "metric.observed", record.series())

    def session_of(self, record: OtlpRecord) -> str:
        for attributes in (record.attributes, record.resource):
            for key in _SESSION_KEYS:
                if value := attributes.get(key):
                    return str(value)
        return ""

    def version_of(self, record: OtlpRecord) -> str | None:
        return as_text(record.resource.get("service.version"))

    def enter(self, record: OtlpRecord, time: int = 0) -> Recorder:
        """Set the recorder to this record's session and time, and return it."""
        out, context, time = self.out, self.out.context, time or record.time
        stated = parse_timestamp(record.attributes.get("event.timestamp"))
        if stated or not 0 < time < 2**64:
            context.time = stated or self._received
        else:
            context.time = EPOCH + time // 1000 * _MICROSECOND
        out.position = (context.time - EPOCH) // _MICROSECOND
        context.session_id = self.session_of(record)
        context.version = self.version_of(record)
        context.turn_id = record.text("prompt.id", "turn.id")
        context.model = None
        out.use_model(record.text("gen_ai.response.model", "model", "gen_ai.request.model"))
        return out

    def drop(self) -> None:
        """Count a record that is left out on purpose."""
        self._skipped.dropped += 1

    def keep(self, record: OtlpRecord, action: str, key: str) -> None:
        """Record an event that holds the raw record, for one that has no mapping of its own."""
        resource, is_cut = record.resource.within(self._room)
        raw = {"name": record.name, "body": record.body, "attributes": resource | record.attributes}
        attributes: Json = {"raw": {k: v for k, v in raw.items() if v not in (None, "")}}
        self.enter(record).add(
            action,
            key,
            UNSHARED,
            message_text=as_text(record.body) or record.error or record.name or None,
            severity=next((name for n, name in _SEVERITIES if record.severity >= n), "info"),
            failed=record.error is not None,
            duration_ms=record.duration_ms() if record.span_id else None,
            attributes=attributes | trace_of(record),
            truncated=is_cut,
        )

    def prompt(
        self,
        key: str,
        text: str | None,
        shared: str,
        *,
        delegated: bool = False,
        kind: PromptKind = "typed",
    ) -> None:
        """Record a prompt, even when the runtime is set to withhold its text."""
        if text is None or text in _WITHHELD:
            how = None if delegated else kind
            self.out.add(ev.PROMPT, key, shared, delegated=delegated, prompt_kind=how)
        else:
            self.out.prompt(key, text, shared, delegated=delegated, kind=kind)

    def say(self, key: str, text: str | None) -> None:
        """Record the agent's message, unless the runtime withheld its text."""
        if text not in _WITHHELD:
            self.out.say(ev.MESSAGE, key, text)

    def decided(self, call: ToolCall, source: str | None, *, allowed: bool) -> None:
        """Record that a call was allowed or denied."""
        decision = "allowed" if allowed else "denied"
        attributes = {"approval.decision": decision, "approval.reason": source}
        self.out.add(
            f"approval.{decision}",
            call.id,
            tool_name=call.name,
            call_id=call.id,
            command=call.command,
            file_path=call.path,
            attributes={name: value for name, value in attributes.items() if value},
        )

    def gather_tokens(self, record: OtlpRecord) -> None:
        """Collect a token metric's point. Each kind has its own, and `finish` joins them."""
        token_keys = (self.token_type, _MODALITY)
        others = {k: v for k, v in record.attributes.items() if k not in token_keys}
        interval = 0 if record.cumulative else record.time
        group = digest_of([record.resource, others, interval])
        self._token_points.setdefault(group, []).append(record)

    def counts_of(self, tokens: dict[str, int]) -> dict[str, Any]:
        """Return the arguments of `Recorder.usage`, given the token metric's values by type."""
        return {"fresh": tokens.get("input"), "output": tokens.get("output")}

    def finish(self) -> None:
        """Record one usage event for each group of points that `gather_tokens` collected."""
        for group, points in self._token_points.items():
            latest = {(p.text(self.token_type) or "", p.text(_MODALITY)): p.body for p in points}
            tokens: dict[str, int] = {}
            for (kind, _), value in latest.items():
                tokens[kind] = tokens.get(kind, 0) + (as_int(value) or 0)
            # The end is only when the exporter woke up, which can be long after the last call.
            start = min(point.start for point in points)
            series = f"{group} {start}"
            # Each running total is a copy of the same fact, and the store counts the greatest.
            key = f"{series} {digest_of(tokens)}"
            counts = self.counts_of(tokens)
            self.enter(points[0], start).usage(key, series, is_total=True, **counts)


def trace_of(record: OtlpRecord) -> Json:
    """Return the record's trace and span ids as event attributes."""
    ids = {
        "trace.id": record.trace_id,
        "trace.span_id": record.span_id,
        "trace.parent_span_id": record.parent_span_id,
    }
    return {name: value for name, value in ids.items() if value}


def is_false(value: object) -> bool:
    return value is False or value == "false"
