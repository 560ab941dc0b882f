"""A note's cutoff: the last record that its draft saw, and what was said after it."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from ...core.model import event as ev
from ...core.model.decoding import SHAPE_ERRORS, Json, as_object, as_text, decode
from ...core.model.event import Event
from ...core.model.times import EPOCH, parse_timestamp
from ...runtimes.base.lines import open_lines, pieces_of
from ..brief.history import History
from .draft import Draft


class _Cut(NamedTuple):
    time: datetime
    offset: int | None = None
    """In the transcript. A prompt that was queued is written later than its time says."""

    def precedes(self, event: Event) -> bool:
        is_further_on = self.offset is not None and event.position >= self.offset
        return is_further_on or event.timestamp > self.time


def last_record_id(history: History) -> str | None:
    """The runtime's own id where its records have one, or else that of the last event."""
    newest = history.events[-1] if history.events else None
    records = _records(history, b'"uuid"', start=newest and newest.position)
    own_ids = [own for record, _ in records if (own := as_text(record.get("uuid")))]
    return own_ids[-1] if own_ids else newest and newest.event_id


def said_after(note: Draft, history: History) -> list[Event]:
    cut = _at_record(note.field("Transcript-Cutoff"), history) or _at_date(note)
    said = (e for e in history.events if e.action in (ev.PROMPT, ev.MESSAGE) and not e.delegated)
    return list(filter(cut.precedes, said))


def _at_record(record_id: str | None, history: History) -> _Cut | None:
    if not record_id:
        return None
    if event := next((e for e in history.events if e.event_id == record_id), None):
        is_in_file = history.origin == "session_store"
        return _Cut(event.timestamp, event.position + 1 if is_in_file else None)
    for record, end in _records(history, f'"{record_id}"'.encode()):
        # Other lines can name it too, as their parent or their leaf.
        parts = (record, as_object(record.get("payload")))
        is_it = any(part.get(key) == record_id for part in parts for key in ("uuid", "id"))
        if is_it and (time := parse_timestamp(record.get("timestamp"))):
            return _Cut(time, end)
    return None


def _at_date(note: Draft) -> _Cut:
    """The earliest reading: repeating a message costs little, and missing one may cost much."""
    stated = (note.field("Date") or "").replace(" UTC", "Z")
    readings = [
        parse_timestamp(note.field("Saved")),
        parse_timestamp(stated) or parse_timestamp(stated[:10]),
    ]
    with suppress(ValueError, OverflowError):
        readings.append(datetime.fromisoformat(stated).astimezone())
    return _Cut(min(filter(None, readings), default=EPOCH))


def _records(
    history: History, holding: bytes, start: int | None = None
) -> Iterator[tuple[Json, int]]:
    """The transcript's whole lines that hold those bytes and reach `start`, each with its end."""
    end = 0
    with suppress(OSError), open_lines(history.session.source_path or "") as file:
        for line in pieces_of(file):
            end += len(line)
            if end > (start or 0) and holding in line:
                with suppress(*SHAPE_ERRORS):
                    yield as_object(decode(line)), end
