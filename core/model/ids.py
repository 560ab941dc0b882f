"""Derives ids from content. They are stored permanently, so the derivation can never change."""

from hashlib import blake2b

from .channels import POLL, Channel

UNSHARED = "\0"
"""The shared key of something that the other channels have no id for."""


def derive_id(*parts: str) -> str:
    """Return a version 8 UUID that depends on `parts` alone."""
    h = blake2b("\0".join(parts).encode(), digest_size=16).hexdigest()
    return f"{h[:8]}-{h[8:12]}-8{h[13:16]}-a{h[17:20]}-{h[20:]}"


def event_ids(
    channel: Channel,
    harness: str,
    session_id: str,
    action: str,
    key: str,
    shared: str | None = None,
) -> tuple[str, str]:
    """Return the event's id and its fact's, which is the id that polling gives the shared key."""
    channel_key = f"{channel.method} {channel.rank}" if channel.rank else channel.method
    event_id = derive_id(channel_key, harness, session_id, action, key)
    if shared == UNSHARED or not (shared or channel.rank):
        return event_id, event_id
    return event_id, derive_id(POLL.method, harness, session_id, action, shared or key)


def fingerprint(text: str) -> str:
    """Return a short digest, to use where the text itself may not be kept."""
    return blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()
