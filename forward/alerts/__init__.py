"""Alert sinks and their outbox. `enqueue` and `deliver` expect the round's lock to be held."""

from .delivery import deliver, send_samples
from .outbox import enqueue, waiting

__all__ = ["deliver", "enqueue", "send_samples", "waiting"]
