"""Recognise the history that a forked or an imported Copilot session begins with.

Neither kind of copy has a mark. A fork gets a start of its own, whose two times are equal, and its
parent's records follow with their older times. An import gets the original's `startTime`, and its
messages follow at once, with none of the other fields of a typed prompt.
"""

from datetime import datetime

import msgspec

from ....core.model.times import CLOCK_SLACK, parse_timestamp
from .records import Record


class Copies(msgspec.Struct, omit_defaults=True):
    """The state that tells copied records from new ones. The cursor keeps it."""

    forked_at: datetime | None = None
    """The start's time, for as long as every record since has been older."""
    imported_at: datetime | None = None
    """The latest record's time, for as long as every record has looked imported."""

    def is_copy(self, record: Record) -> bool:
        """Return whether the record is a copy. Records must be given in the order of the file."""
        time = parse_timestamp(record.timestamp)
        forked_at, imported_at = self.forked_at, self.imported_at
        self.forked_at = self.imported_at = None
        if not time:
            return False
        if record.type == "session.start":
            began = parse_timestamp(record.data.get("startTime"))
            self.forked_at = time if began == time else None
            self.imported_at = time if began and time - began > CLOCK_SLACK else None
            return False
        if forked_at and forked_at - time > CLOCK_SLACK:
            self.forked_at = forked_at
        elif imported_at and abs(time - imported_at) <= CLOCK_SLACK and _looks_imported(record):
            self.imported_at = time
        return bool(self.forked_at or self.imported_at)


def _looks_imported(record: Record) -> bool:
    if not record.parent_id:
        return False
    if record.type == "user.message":
        return record.data.keys() == {"content"}
    return record.type.startswith(("assistant.", "tool."))
