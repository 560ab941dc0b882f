"""What a mapper could not, or would not, turn into events."""

import msgspec


class SkipCounts(msgspec.Struct):
    dropped: int = 0
    """Records that are known to be a runtime's internal noise."""
    malformed: int = 0
    bug: str | None = None
    """Describes a bug that kept a record from being mapped. The payload must then be kept."""
