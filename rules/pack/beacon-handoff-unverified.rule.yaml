id: beacon-handoff-unverified
version: 1
title: A marker for a handoff that Beacon did not issue
description: >
  Anyone can type a marker. This link matches no brief that Beacon wrote for that runtime.
severity: info
status: stable
posture: detect
match: |
  e.event.action == "session.handoff" && e.handoff.evidence == "marker" && !e.handoff.verified
emit:
  reason: >-
    This session claims to continue another, and Beacon issued no such handoff. `beacon handoff resume`
    makes links that it can verify.
tests:
  - name: typed_marker
    verdict: match
    events:
      - event: { action: session.handoff }
        handoff: { source_harness: claude_code, source_session_id: earlier, evidence: marker }
  - name: issued_handoff
    verdict: no_match
    events:
      - event: { action: session.handoff }
        handoff: { source_harness: claude_code, source_session_id: earlier, evidence: marker, verified: true }
  - name: found_link
    verdict: no_match
    events:
      - event: { action: session.handoff }
        handoff: { source_harness: claude_code, source_session_id: earlier, evidence: plan }
  - name: no_handoff
    verdict: no_match
    events:
      - event: { action: prompt.submitted }
