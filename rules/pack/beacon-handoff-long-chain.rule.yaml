id: beacon-handoff-long-chain
version: 2
title: Work has been handed off ten times or more
description: >-
  Each brief summarises the one before it, so a long chain loses detail. It can also be a script
  that hands off in a loop.
severity: low
status: stable
posture: detect
threshold:
  # The window is so long that a chain raises one alert, however many hops follow.
  scope: lineage
  window: 100y
  match: |
    e.event.action == "session.handoff" && e.handoff.depth >= 10 &&
    e.handoff.kind != "context" && e.handoff.kind != "delegation"
  at_least: 1
emit:
  reason: >-
    This work has passed through ten handoffs or more. Check that the task and its constraints
    are still the ones that you gave.
tests:
  - name: the tenth hop
    verdict: match
    events:
      - event: {action: session.handoff}
        handoff: {depth: 10}
  - name: far more
    verdict: match
    events:
      - event: {action: session.handoff}
        handoff: {depth: 40}
  - name: the first hop
    verdict: no_match
    events:
      - event: {action: session.handoff}
        handoff: {depth: 1}
  - name: the ninth hop
    verdict: no_match
    events:
      - event: {action: session.handoff}
        handoff: {depth: 9}
  - name: a review that the ninth hop asks for
    verdict: no_match
    events:
      - event: {action: session.handoff}
        handoff: {depth: 10, kind: delegation}
