"""Accept what another Beacon forwards. Its events are taken as they are, and not mapped again."""

from collections.abc import Iterator
from uuid import UUID

import msgspec

from ...core import log
from ...core.model.decoding import SHAPE_ERRORS, Json
from ...core.model.event import CHOSEN_TITLE, HANDOFF, Event, Item, Session
from ...core.model.finding import ForeignAlert
from ...core.model.otlp_names import KIND, SENDER, SESSION_FIELDS, attribute_name, this_sender
from ...core.model.times import as_utc
from ...runtimes.base.otlp_record import OtlpRecord
from ...runtimes.base.skip_counts import SkipCounts

_MAX_CHANNEL_RANK = 1000
_MAX_COUNT = 2**60
"""The store adds several counts in 64 bits, so each must stay well below that."""


_EVENT_NAMES = {attribute_name(field): field for field in Event.__struct_fields__}
_SESSION_NAMES = {attribute_name(field): field for field in SESSION_FIELDS}
_ALERT_NAMES = {attribute_name(field): field for field in ForeignAlert.__struct_fields__}


def forwarded_items(records: list[OtlpRecord], skipped: SkipCounts) -> Iterator[Item | Json]:
    """Yield the records' events and sessions, and their alerts as rows."""
    this_beacon = this_sender()
    # Links go first, so that a prompt's marker finds its link already there, under the same id.
    for record in sorted(records, key=lambda record: record.name != HANDOFF):
        kind = record.attributes.get(KIND)
        # Spans repeat the events. Our own records would replace their originals, without the text.
        if (
            not (isinstance(kind, str) and kind in _READERS)
            or record.resource.get(SENDER) == this_beacon
        ):
            skipped.dropped += 1
            continue
        try:
            yield _READERS[kind](record)
        except (*SHAPE_ERRORS, msgspec.MsgspecError) as error:
            log.debug("skipped a forwarded %s: wrong shape (%s)", kind, type(error).__name__)
            skipped.malformed += 1


def _fields(record: OtlpRecord, names: dict[str, str]) -> Json:
    given = {names[name]: value for name, value in record.attributes.items() if name in names}
    return {"session_id": ""} | given


def _session(record: OtlpRecord) -> Session:
    # The sender has chosen among the titles already.
    return msgspec.convert(_fields(record, _SESSION_NAMES) | {"title_rank": CHOSEN_TITLE}, Session)


def _alert(record: OtlpRecord) -> Json:
    fields = _fields(record, _ALERT_NAMES)
    if "status" not in fields:  # Its sender is too old to quote any text in a reason.
        fields["reason_without_text"] = fields.get("reason")
    return msgspec.to_builtins(ForeignAlert.of(fields))


def _event(record: OtlpRecord) -> Event:
    """Return the record's event. Raise if the store would refuse it, which would lose the batch."""
    fields = _fields(record, _EVENT_NAMES)
    if "attributes" in fields:
        fields["attributes"] = msgspec.json.decode(fields["attributes"])
    event = msgspec.convert(fields, Event)
    event.event_id, event.fact_id = str(UUID(event.event_id)), str(UUID(event.fact_id))
    event.timestamp = as_utc(event.timestamp)
    numbers = (value for value in fields.values() if isinstance(value, int))
    if not 0 <= event.road < _MAX_CHANNEL_RANK or any(
        abs(number) > _MAX_COUNT for number in numbers
    ):
        raise ValueError("a number is out of range")
    if event.action == HANDOFF and not (event.source_harness and event.source_session_id):
        raise ValueError("a link has no source")
    return event


_READERS = {"event": _event, "session": _session, "alert": _alert, "alert_status": _alert}
