id: handoff-burst
version: 1
title: Eight handoffs within an hour
description: >-
  An example to copy. It counts the handoffs on one machine. To count those of one task, change the
  scope to lineage.
severity: medium
status: stable
posture: detect
threshold:
  scope: host
  window: 1h
  match: e.event.action == "session.handoff" && e.handoff.kind == "continuation"
  at_least: 8
emit:
  reason: >-
    Work was handed off {threshold.count} times within an hour. A script may be handing off in a
    loop.
tests:
  - name: eight handoffs
    verdict: match
    events:
      - &handoff
        event: {action: session.handoff}
        handoff: {kind: continuation}
      - *handoff
      - *handoff
      - *handoff
      - *handoff
      - *handoff
      - *handoff
      - *handoff
  - name: seven handoffs
    verdict: no_match
    events: [*handoff, *handoff, *handoff, *handoff, *handoff, *handoff, *handoff]
