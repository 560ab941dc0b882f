"""Detect undone turns, for runtimes that delete them and whose sessions are always read whole."""

from datetime import UTC, datetime, timedelta

import msgspec

from ...core.model import event as ev
from ...core.model.ids import fingerprint
from ...core.model.times import parse_timestamp
from .reader import Progress
from .recorder import Recorder

POSITIONS_PER_MESSAGE = 1 << 14
"""Each message has its own range of positions, so one that grows moves no other."""

_HASH_LENGTH = 6
_MILLISECOND = timedelta(milliseconds=1)
_END_OF_TIME = datetime.max.replace(tzinfo=UTC)


class _Seen(msgspec.Struct, array_like=True):
    """The messages that the last reading found. The cursor keeps this."""

    marks: str
    """A short hash of each message's id, all joined together."""
    latest: datetime


def position_of(index: int) -> int:
    """Return the position of the first event of the message with this index."""
    return (index + 1) * POSITIONS_PER_MESSAGE


def note_deletions(out: Recorder, progress: Progress, messages: list[tuple[str, object]]) -> None:
    """End a reading, and record a rewind if messages have been deleted since the last one.

    `messages` holds each message's id and time.
    """
    marks = "".join(fingerprint(message_id)[:_HASH_LENGTH] for message_id, _ in messages)
    times = (item.timestamp for item in out.items if isinstance(item, ev.Event))
    latest = max(times, default=out.context.time)
    try:
        seen = msgspec.json.decode(progress.state, type=_Seen)
    except msgspec.ValidationError:
        seen = _Seen("", latest)
    if not marks.startswith(seen.marks):
        starts = range(0, len(seen.marks), _HASH_LENGTH)
        kept = next(n for n, at in enumerate(starts) if not _same_hash_at(marks, seen.marks, at))
        # A rewind takes back what is older than itself, which must not include the successor.
        after = min(seen.latest, _END_OF_TIME - _MILLISECOND) + _MILLISECOND
        successor = parse_timestamp(messages[kept][1]) if kept < len(messages) else None
        out.context.time, out.position = min(after, successor or after), position_of(kept) - 2
        out.add(ev.REWOUND, fingerprint(seen.marks), rewound_to=position_of(kept))
    progress.keep(_Seen(marks, latest))
    progress.records = len(messages)


def mark_superseded(out: Recorder, since: int) -> None:
    """Mark the items from the index `since` on as undone. A later reading can restore them."""
    for item in out.items[since:]:
        if isinstance(item, ev.Event):
            item.superseded = True


def _same_hash_at(one: str, other: str, at: int) -> bool:
    return one[at : at + _HASH_LENGTH] == other[at : at + _HASH_LENGTH]
