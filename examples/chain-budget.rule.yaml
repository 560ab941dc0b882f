id: chain-budget
version: 1
title: One task cost $50 or more in a day
description: >-
  An example to copy. It adds up the model calls of a whole chain of handoffs, with its subagents.
  Set at_least to your budget in US dollars, and change the title and the tests to suit.
severity: medium
status: stable
posture: detect
threshold:
  scope: lineage
  window: 24h
  match: e.event.action == "token.usage"
  sum: e.gen_ai.usage.cost_usd
  at_least: 50
emit:
  reason: >-
    This task has cost ${threshold.total} within a day, and {harness.name} made the latest call.
    Check that it is still making progress.
tests:
  - name: two sessions of one chain
    verdict: match
    events:
      - &first
        event: {action: token.usage}
        session: {id: first}
        gen_ai: {usage: {cost_usd: 30.0}}
      - event: {action: session.handoff}
        session: {id: second}
        handoff: {source_session_id: first}
      - &second
        event: {action: token.usage}
        session: {id: second}
        gen_ai: {usage: {cost_usd: 20.0}}
  - name: two sessions that are not linked
    verdict: no_match
    events: [*first, *second]
