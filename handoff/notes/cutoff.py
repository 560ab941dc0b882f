"""Finds a note's cutoff, the last record that its draft saw, and what was said after it."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from ...core.model import event as ev
from ...core.model.decoding import SHAPE_ERRORS, Json, as_object, as_text, decode
from ...core.model.event import Event
from ...core.model.times import EPOCH, parse_timestamp
from ...runtimes.base.lines import bounded_lines, open_lines
from ..brief.history import History
from .draft import Draft


class _Cutoff(NamedTuple):
    """The point in a session up to which a note is current."""

    time: datetime
    offset: int | None = None
    """The position in the transcript. A queued prompt is written later than its time says."""

    def precedes(self, event: Event) -> bool:
        is_further_on = self.offset is not None and event.position >= self.offset
        return is_further_on or event.timestamp > self.time


def last_record_id(history: History) -> str | None:
    """Return the runtime's own id of the last record, or else the id of the last event."""
    newest = history.events[-1] if history.events else None
    records = _records(history, b'"uuid"', start=newest and newest.position)
    uuids = [uuid for record, _ in records if (uuid := as_text(record.get("uuid")))]
    return uuids[-1] if uuids else newest and newest.event_id


def said_after(note: Draft, history: History) -> list[Event]:
    """Return the prompts and messages that came after the note's cutoff."""
    cutoff = _at_record(note.field("Transcript-Cutoff"), history) or _at_date(note)
    said = (e for e in history.events if e.action in (ev.PROMPT, ev.MESSAGE) and not e.delegated)
    return list(filter(cutoff.precedes, said))


def _at_record(record_id: str | None, history: History) -> _Cutoff | None:
    """Return the cutoff just after the event or record with this id, if it can be found."""
    if not record_id:
        return None
    if event := next((e for e in history.events if e.event_id == record_id), None):
        is_in_file = history.origin == "session_store"
        return _Cutoff(event.timestamp, event.position + 1 if is_in_file else None)
    for record, end in _records(history, f'"{record_id}"'.encode()):
        # Other lines can name it too, as their parent or their leaf.
        parts = (record, as_object(record.get("payload")))
        is_match = any(part.get(key) == record_id for part in parts for key in ("uuid", "id"))
        if is_match and (time := parse_timestamp(record.get("timestamp"))):
            return _Cutoff(time, end)
    return None


def _at_date(note: Draft) -> _Cutoff:
    """Return the earliest time that the note's dates can mean.

    Repeating a message costs little, and missing one may cost much.
    """
    stated = (note.field("Date") or "").replace(" UTC", "Z")
    candidates = [
        parse_timestamp(note.field("Saved")),
        parse_timestamp(stated) or parse_timestamp(stated[:10]),
    ]
    with suppress(ValueError, OverflowError):
        candidates.append(datetime.fromisoformat(stated).astimezone())
    return _Cutoff(min(filter(None, candidates), default=EPOCH))


def _records(
    history: History, containing: bytes, start: int | None = None
) -> Iterator[tuple[Json, int]]:
    """Yield the transcript's records that contain those bytes and end after `start`.

    Each comes with the offset of its end.
    """
    end = 0
    with suppress(OSError), open_lines(history.session.source_path or "") as file:
        for line in bounded_lines(file):
            end += len(line)
            if end > (start or 0) and containing in line:
                with suppress(*SHAPE_ERRORS):
                    yield as_object(decode(line)), end
