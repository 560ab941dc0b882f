id: sensitive-repository
version: 1
title: Work was handed out of a sensitive repository
description: >-
  An example to copy. A project covers all of a repository's clones, worktrees and subfolders.
  Put your repositories in the list, as the project column of the sessions view has them.
severity: high
status: stable
posture: detect
match: |
  e.event.action == "session.handoff" &&
  e.handoff.source_project in ["github.com/acme/payments"] &&
  e.session.project != e.handoff.source_project
emit:
  reason: >-
    Work from {handoff.source_project} was continued in {session.project}, by {harness.name}.
    Check what the brief carried over.
tests:
  - name: into another repository
    verdict: match
    events:
      - event: {action: session.handoff}
        handoff: {source_project: github.com/acme/payments}
        session: {project: github.com/acme/website}
  - name: within the repository
    verdict: no_match
    events:
      - event: {action: session.handoff}
        handoff: {source_project: github.com/acme/payments}
        session: {project: github.com/acme/payments}
  - name: out of another repository
    verdict: no_match
    events:
      - event: {action: session.handoff}
        handoff: {source_project: github.com/acme/website}
        session: {project: github.com/acme/payments}
