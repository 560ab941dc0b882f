"""Fill in a finding's events, user, host, project, handoff and outcome.

They are looked up whenever a finding is read. So a result that arrives after the alert was raised
is shown, and nothing of a forgotten or redacted event stays behind.
"""

from collections import defaultdict
from collections.abc import Sequence

import msgspec

from ..core.model.decoding import Json, as_object
from ..core.model.event import HANDOFF, Event, SessionKey
from ..core.model.finding import Finding
from ..core.model.to_agent_beacon import to_agent_beacon
from .call_outcomes import outcomes_of
from .database import Database
from .events import events_by_id


def with_details(database: Database, found: Sequence[tuple[Finding, list[Event]]]) -> list[Finding]:
    """Return each finding, completed from the events that matched."""
    # A threshold's events are only a sample, so the last one's outcome says nothing of the whole.
    outcomes = outcomes_of(database, [e[-1] for finding, e in found if e and finding.total is None])
    elsewhere = [e for _, e in found if e and all(event.action != HANDOFF for event in e)]
    links = _links_into(database, {events[-1].session for events in elsewhere})
    # The findings of a rule that repeats share most of their events.
    distinct = {event.event_id: event for _, events in found for event in events}
    converted = {key: to_agent_beacon(event) for key, event in distinct.items()}

    def completed(finding: Finding, events: list[Event]) -> Finding:
        if not events:
            return finding
        records, last = [converted[event.event_id] for event in events], events[-1]
        return msgspec.structs.replace(
            finding,
            events=records,
            user=as_object(records[-1].get("user")).get("name"),
            host=records[-1]["endpoint"]["hostname"],
            project=last.project,
            handoff=_handoff(events, links[last.session]),
            outcome=outcomes.get(last.event_id) if finding.total is None else None,
        )

    return [completed(*each) for each in found]


def _handoff(events: Sequence[Event], links: Sequence[Event]) -> Json | None:
    """Return the fields of the last handoff that matched, or else of the session's own."""
    matched = [event for event in reversed(events) if event.action == HANDOFF]
    # What the session consulted only after the alert did not lead to it.
    led = [
        link for link in links if link.kind != "context" or link.timestamp <= events[-1].timestamp
    ]
    return next((to_agent_beacon(link).get("handoff") for link in matched + led), None)


def _links_into(database: Database, sessions: set[SessionKey]) -> dict[SessionKey, list[Event]]:
    """Return the links into each session, strongest first. A subagent also has its parent's."""
    rows = database.run(
        f"""WITH RECURSIVE owners(harness, asked_id, session_id) AS (
            SELECT unnest($harnesses::VARCHAR[]), unnest($ids::VARCHAR[]), unnest($ids::VARCHAR[])
            UNION
            SELECT harness, asked_id, parent_session_id
            FROM owners JOIN internal.sessions USING (harness, session_id)
            WHERE relation = 'subagent'
        )
        SELECT harness, asked_id, event_id::VARCHAR
        FROM owners JOIN events USING (harness, session_id)
        WHERE action = '{HANDOFF}' AND withdrawn IS NULL
        ORDER BY
            kind = 'context', asked_id <> session_id, internal.evidence_rank(evidence),
            verified IS NOT true, road, timestamp, event_id""",
        harnesses=[harness for harness, _ in sessions],
        ids=[session_id for _, session_id in sessions],
    )
    events = events_by_id(database, {event_id for *_, event_id in rows})
    links: dict[SessionKey, list[Event]] = defaultdict(list)
    for harness, session_id, event_id in rows:
        links[harness, session_id].append(events[event_id])
    return links
