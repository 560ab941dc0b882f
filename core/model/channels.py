"""Lists the channels by which events arrive. If several report a fact, the best one counts."""

from typing import NamedTuple


class Channel(NamedTuple):
    """One way in which events reach Beacon."""

    method: str
    """The value of the event's `collection_method`."""
    rank: int
    """The value of the event's `road`. The channel with the lowest rank is preferred."""


POLL = Channel("poll", 0)
HOOK = Channel("hook", 1)
PLUGIN = Channel("plugin", 1)
OTLP_LOGS = Channel("otlp", 2)
OTLP_SPANS = Channel("otlp", 3)
OTLP_METRICS = Channel("otlp", 4)

IMPORTED = 10
"""The number that is added to the rank of an event that another program captured."""
