"""Turn a spooled OTLP body into events, with the mapper of the runtime that sent each record."""

from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache

from ...core import log
from ...core.errors import describe_bug
from ...core.model.channels import OTLP_LOGS, OTLP_METRICS, OTLP_SPANS
from ...core.model.decoding import BAD_DATA, Json, as_text
from ...core.model.event import Event, Item
from ...core.model.otlp_names import SENDER
from ...runtimes.base.otlp_mapper import Mapper
from ...runtimes.base.otlp_record import OtlpRecord, TooManyParts
from ...runtimes.base.otlp_resource import MAX_SHARED_LENGTH, Resource, room_for_each
from ...runtimes.base.skip_counts import SkipCounts
from ...runtimes.names import harness_name
from ...runtimes.registry import BY_HARNESS, RUNTIMES, part_of
from .decoding import records
from .forwarded import forwarded_items
from .genai import GenAI

_CHANNELS = {"logs": OTLP_LOGS, "traces": OTLP_SPANS, "metrics": OTLP_METRICS}
_HARNESS_OF_PREFIX = {r.otlp_prefix: r.harness for r in RUNTIMES if r.otlp_prefix}
_HARNESS_KEYS = ("beacon.harness.name", "harness.name", "service.name")
_PROCESS_METRICS = ("process.", "nodejs.", "runtime.nodejs.", "v8js.")
_MAX_HARNESS_LENGTH = 100
_harness_name = lru_cache(256)(harness_name)


def items_of(
    details: list[str], payload: bytes, received: datetime, skipped: SkipCounts
) -> Iterator[Item | Json]:
    """Yield the body's items. `details` holds its signal and its encoding."""
    signal, encoding = details
    by_harness: dict[str, list[OtlpRecord]] = {}
    forwarded: list[OtlpRecord] = []
    for record in _decoded(signal, encoding, payload):
        # All the points of a metric share its name.
        if record is None or (signal == "metrics" and len(record.name) > MAX_SHARED_LENGTH):
            log.debug("skipped an OTLP %s record: it cannot be decoded", signal)
            skipped.malformed += 1
        elif record.resource.get(SENDER) is not None:
            forwarded.append(record)
        elif signal == "metrics" and record.name.startswith(_PROCESS_METRICS):
            skipped.dropped += 1
        else:
            record.name = record.text("event.name") or record.name
            by_harness.setdefault(_harness_of(record), []).append(record)
    if forwarded:
        yield from forwarded_items(forwarded, skipped)
    room = room_for_each(sum(map(len, by_harness.values())), len(payload))
    for harness, batch in by_harness.items():
        mapper = _mapper_for(harness)(harness, _CHANNELS[signal], received, skipped, room)
        map_record = {"logs": mapper.log, "traces": mapper.span, "metrics": mapper.point}[signal]
        mapper.preview(batch)
        for record in batch:
            try:
                map_record(record)
            except BAD_DATA as error:
                log.debug("skipped an OTLP %s record: %s", signal, type(error).__name__)
                skipped.malformed += 1
                mapper.out.take()
            except Exception as error:  # The body's other records are still worth having.
                log.failure(f"cannot map an OTLP {signal} record", error)
                skipped.bug = describe_bug(error)
                mapper.out.take()
            if mapper.out.items:
                yield from _with_sender(mapper.out.take(), record.resource)
        mapper.finish()
        yield from _with_sender(mapper.out.take(), batch[0].resource)


def _decoded(signal: str, encoding: str, payload: bytes) -> Iterator[OtlpRecord | None]:
    try:
        yield from records(signal, encoding, payload)
    except TooManyParts as limit:  # An older Beacon accepted it.
        raise ValueError(f"it is over the limit of {limit}") from None


def _mapper_for(harness: str) -> type[Mapper]:
    """Return the runtime's own mapper, or else the one for OpenTelemetry's GenAI conventions."""
    module = part_of(BY_HARNESS[harness], "otlp") if harness in BY_HARNESS else None
    return module.MAPPER if module else GenAI


def _harness_of(record: OtlpRecord) -> str:
    """Return the agent that sent the record.

    The event's name is tried first, because a user can rename the service, but not its events.
    """
    for name in (record.name, record.body):
        if isinstance(name, str):
            prefix, dot, _ = name[:20].partition(".")
            if dot and prefix in _HARNESS_OF_PREFIX:
                return _HARNESS_OF_PREFIX[prefix]
    for key in _HARNESS_KEYS:
        if name := as_text(record.attributes.get(key) or record.resource.get(key)):
            return _harness_name(name[:_MAX_HARNESS_LENGTH]) or "otel"
    return "otel"


def _with_sender(items: list[Item], resource: Resource) -> list[Item]:
    """Give the events the host and the user that their resource names."""
    host = as_text(resource.get("host.name")) or None
    user = as_text(resource.get("user.name")) or as_text(resource.get("process.owner")) or None
    for item in items:
        if isinstance(item, Event):
            item.host, item.user = host, user
    return items
