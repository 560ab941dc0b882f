"""The ways by which an event can arrive. Where several bring one thing, the best counts."""

from typing import NamedTuple


class Road(NamedTuple):
    method: str
    """What `collection_method` says."""
    rank: int
    """The lowest is the best."""


POLL = Road("poll", 0)
HOOK = Road("hook", 1)
PLUGIN = Road("plugin", 1)
OTLP_LOGS = Road("otlp", 2)
OTLP_SPANS = Road("otlp", 3)
OTLP_METRICS = Road("otlp", 4)

IMPORTED = 10
"""Added to the rank of what another program captured."""
