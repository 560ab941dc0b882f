"""Find the handoff links that a prompt claims, and make an event for each."""

from ..core.model.answers import without_questions
from ..core.model.channels import Channel
from ..core.model.event import HANDOFF, Event, SessionKey
from ..core.model.ids import event_ids
from ..runtimes.markers import sources_in


def links_of(prompt: Event) -> list[Event]:
    """Return a link for each other session that a handoff marker in the prompt names."""
    text = prompt.prompt_text or ""
    sources = sources_in(without_questions(text) if prompt.prompt_kind == "answer" else text)
    return [link_from(prompt, source) for source in sources if source != prompt.session]


def link_from(event: Event, source: SessionKey) -> Event:
    """Return the link from `source` to the event's session.

    The id depends only on the two sessions, so a link that is claimed again is the same link.
    """
    channel = Channel(event.collection_method, event.road)
    ids = event_ids(channel, event.harness, event.session_id, HANDOFF, " ".join(source))
    return Event(
        event_id=ids[0],
        fact_id=ids[1],
        timestamp=event.timestamp,
        action=HANDOFF,
        category="session",
        harness=event.harness,
        collection_method=event.collection_method,
        road=event.road,
        session_id=event.session_id,
        position=event.position + 1,
        host=event.host,
        harness_version=event.harness_version,
        directory=event.directory,
        branch=event.branch,
        turn_id=event.turn_id,
        source_harness=source[0],
        source_session_id=source[1],
        record_hash=event.record_hash,
    )
