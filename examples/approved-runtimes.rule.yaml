id: approved-runtimes
version: 1
title: Work was handed to or from a runtime that is not approved
description: >-
  An example to copy. Put your team's runtimes in the list, by the names that Beacon stores,
  change the tests to suit, and run `beacon rules add` on the file.
severity: high
status: stable
posture: detect
match: |
  e.event.action == "session.handoff" &&
  ![e.harness.name, e.handoff.source_harness].all(name, name in ["claude_code", "codex_cli"])
emit:
  reason: >-
    Work moved between runtimes, and one of them is not approved. Continue it in an approved
    one, or have the runtime added to the list.
tests:
  - name: to another runtime
    verdict: match
    events:
      - event: {action: session.handoff}
        handoff: {source_harness: claude_code}
        harness: {name: gemini_cli}
  - name: from another runtime
    verdict: match
    events:
      - event: {action: session.handoff}
        handoff: {source_harness: opencode}
        harness: {name: codex_cli}
  - name: between approved runtimes
    verdict: no_match
    events:
      - event: {action: session.handoff}
        handoff: {source_harness: claude_code}
        harness: {name: codex_cli}
  - name: no handoff
    verdict: no_match
    events:
      - event: {action: prompt.submitted}
        harness: {name: gemini_cli}
