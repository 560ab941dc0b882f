"""Count the records that a mapper did not turn into events."""

import msgspec


class SkipCounts(msgspec.Struct):
    """The records of one payload that gave no event."""

    dropped: int = 0
    """The number of records that are known to be a runtime's internal noise."""
    malformed: int = 0
    bug: str | None = None
    """A description of a bug that kept a record from being mapped.

    The payload must then be kept.
    """
