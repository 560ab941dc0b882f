"""Defines a link between two sessions: the evidence for it, its kind, and its event."""

from typing import Literal, get_args

from .channels import Channel
from .event import HANDOFF, Event, SessionKey
from .ids import event_ids

Evidence = Literal[
    "manual", "marker", "brief", "runtime", "tool", "command", "plan", "file", "paste"
]
"""What a link comes from, strongest first. `docs/reference/links.md` explains each."""

Kind = Literal["continuation", "context", "delegation"]

EVIDENCE: tuple[Evidence, ...] = get_args(Evidence)
INFERRED: tuple[Evidence, ...] = EVIDENCE[EVIDENCE.index("command") :]
KINDS: tuple[Kind, ...] = get_args(Kind)
CONTINUATION: Kind = "continuation"


def link_from(
    event: Event, source: SessionKey, evidence: Evidence, kind: Kind | None = CONTINUATION
) -> Event:
    """Return the link from `source` to the event's session.

    The id depends only on the two sessions, so a link that is claimed again is the same link. If
    `kind` is None, the store decides it by whether the session was already under way.
    """
    channel = Channel(event.collection_method, event.road)
    ids = event_ids(channel, event.harness, event.session_id, HANDOFF, " ".join(source))
    return Event(
        event_id=ids[0],
        fact_id=ids[1],
        timestamp=event.timestamp,
        action=HANDOFF,
        category="session",
        fidelity="inferred" if evidence in INFERRED else "observed",
        harness=event.harness,
        collection_method=event.collection_method,
        road=event.road,
        session_id=event.session_id,
        position=event.position + 1,
        host=event.host,
        user=event.user,
        harness_version=event.harness_version,
        directory=event.directory,
        branch=event.branch,
        turn_id=event.turn_id,
        source_harness=source[0],
        source_session_id=source[1],
        evidence=evidence,
        kind=kind,
        record_hash=event.record_hash,
    )


def outranks(link: Event, other: Event) -> bool:
    """Return whether `link` is the better of two claims: it is stronger, or else no later."""
    return (_rank(link), link.position) <= (_rank(other), other.position)


def _rank(link: Event) -> int:
    return next((n for n, name in enumerate(EVIDENCE) if name == link.evidence), len(EVIDENCE))
