"""Recognises the handoffs that other tools write, which name the session that they come from."""

from ...core.model.event import Event, SessionKey


def sources_in(event: Event) -> list[SessionKey]:
    """Return the sessions that another tool's handoff names in a prompt or in a tool's result."""
    return []
