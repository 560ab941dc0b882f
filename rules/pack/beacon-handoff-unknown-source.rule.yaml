id: beacon-handoff-unknown-source
version: 1
title: A marker names a session that is not on this machine
description: >-
  The source is in neither the store nor its runtime's folder. A marker from another machine does
  this, and so does one that somebody made up.
severity: low
status: stable
posture: detect
match: |
  e.event.action == "session.handoff" && e.handoff.evidence == "marker" && !e.handoff.source_known
emit:
  reason: >-
    This session continues one that Beacon cannot find. Check where its first prompt came from.
tests:
  - name: an unknown source
    verdict: match
    events:
      - event: {action: session.handoff}
        handoff: {source_session_id: a, evidence: marker, source_known: false}
  - name: nothing is said of the source
    verdict: match
    events:
      - event: {action: session.handoff}
        handoff: {source_session_id: a, evidence: marker}
  - name: a known source
    verdict: no_match
    events:
      - event: {action: session.handoff}
        handoff: {source_session_id: a, evidence: marker, source_known: true}
  - name: a plan from a transcript that has expired
    verdict: no_match
    events:
      - event: {action: session.handoff}
        handoff: {source_session_id: a, evidence: runtime, source_known: false}
  - name: no handoff
    verdict: no_match
    events:
      - event: {action: prompt.submitted}
