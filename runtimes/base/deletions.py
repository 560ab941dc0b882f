"""Where a session is read whole each time, and its runtime deletes the turns that are undone."""

from datetime import UTC, datetime, timedelta

import msgspec

from ...core.model import event as ev
from ...core.model.ids import fingerprint
from ...core.model.times import parse_timestamp
from .reader import Progress
from .recorder import Recorder

ROOM = 1 << 14
"""The positions that each message has, so that one which grows moves no other."""

_MARK = 6
_MOMENT = timedelta(milliseconds=1)
_END_OF_TIME = datetime.max.replace(tzinfo=UTC)


class _Seen(msgspec.Struct, array_like=True):
    marks: str
    """A few characters for each message."""
    latest: datetime


def position_of(index: int) -> int:
    return (index + 1) * ROOM


def note_deletions(out: Recorder, progress: Progress, messages: list[tuple[str, object]]) -> None:
    """Ends a reading, given each message's id and time: what is gone since the last is rewound."""
    marks = "".join(fingerprint(message_id)[:_MARK] for message_id, _ in messages)
    times = (item.timestamp for item in out.items if isinstance(item, ev.Event))
    latest = max(times, default=out.context.time)
    try:
        seen = msgspec.json.decode(progress.state, type=_Seen)
    except msgspec.ValidationError:
        seen = _Seen("", latest)
    if not marks.startswith(seen.marks):
        starts = range(0, len(seen.marks), _MARK)
        kept = next(n for n, at in enumerate(starts) if not _agree(marks, seen.marks, at))
        # A rewind takes back what is older than itself, which must not include the successor.
        after = min(seen.latest, _END_OF_TIME - _MOMENT) + _MOMENT
        successor = parse_timestamp(messages[kept][1]) if kept < len(messages) else None
        out.context.time, out.position = min(after, successor or after), position_of(kept) - 2
        out.add(ev.REWOUND, fingerprint(seen.marks), rewound_to=position_of(kept))
    progress.keep(_Seen(marks, latest))
    progress.records = len(messages)


def take_back(out: Recorder, since: int) -> None:
    """Flag the items from the index `since` on. A later reading can bring them back."""
    for item in out.items[since:]:
        if isinstance(item, ev.Event):
            item.superseded = True


def _agree(one: str, other: str, at: int) -> bool:
    return one[at : at + _MARK] == other[at : at + _MARK]
