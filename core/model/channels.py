"""The ways by which an event can arrive. Where several bring one thing, the best counts."""

from typing import NamedTuple


class Channel(NamedTuple):
    method: str
    """What `collection_method` says."""
    rank: int
    """The lowest is the best."""


POLL = Channel("poll", 0)
HOOK = Channel("hook", 1)
PLUGIN = Channel("plugin", 1)
OTLP_LOGS = Channel("otlp", 2)
OTLP_SPANS = Channel("otlp", 3)
OTLP_METRICS = Channel("otlp", 4)

IMPORTED = 10
"""Added to the rank of what another program captured."""
