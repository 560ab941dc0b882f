"""Deterministic ids. They are stored for good, so the recipe can never change."""

from hashlib import blake2b

from .channels import POLL, Channel

UNSHARED = "\0"
"""In place of a shared key, for a thing that the other roads have no id for."""


def derive_id(*parts: str) -> str:
    """A version 8 UUID that depends on `parts` alone."""
    h = blake2b("\0".join(parts).encode(), digest_size=16).hexdigest()
    return f"{h[:8]}-{h[8:12]}-8{h[13:16]}-a{h[17:20]}-{h[20:]}"


def event_ids(
    road: Channel, harness: str, session_id: str, action: str, key: str, shared: str | None = None
) -> tuple[str, str]:
    """The event's id and its fact's. A fact has the id that polling gives to its shared key."""
    way = f"{road.method} {road.rank}" if road.rank else road.method
    event_id = derive_id(way, harness, session_id, action, key)
    if shared == UNSHARED or not (shared or road.rank):
        return event_id, event_id
    return event_id, derive_id(POLL.method, harness, session_id, action, shared or key)


def fingerprint(text: str) -> str:
    """Stands in for text where the text itself may not be kept."""
    return blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()
