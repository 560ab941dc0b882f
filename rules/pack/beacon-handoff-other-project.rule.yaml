id: beacon-handoff-other-project
version: 1
title: Work was handed into another project
description: >-
  The new session's folder is not the source's, nor inside it, nor above it. Folders are
  compared as text, so a worktree beside its repository counts as another project.
severity: medium
status: stable
posture: detect
match: |
  e.event.action == "session.handoff" &&
  e.handoff.source_directory != "" && e.session.working_directory != "" &&
  !(e.session.working_directory + "/").startsWith(e.handoff.source_directory + "/") &&
  !(e.handoff.source_directory + "/").startsWith(e.session.working_directory + "/") &&
  // A folder that ends in a slash, as the root does.
  !(e.handoff.source_directory.endsWith("/") &&
    e.session.working_directory.startsWith(e.handoff.source_directory)) &&
  !(e.session.working_directory.endsWith("/") &&
    e.handoff.source_directory.startsWith(e.session.working_directory))
emit:
  reason: >-
    What an agent learned in one project was carried into another. Check that the brief holds
    nothing that the second project should not have.
tests:
  - name: another project
    verdict: match
    events:
      - event: {action: session.handoff}
        handoff: {source_directory: /code/shop}
        session: {working_directory: /code/blog}
  - name: a name that only starts alike
    verdict: match
    events:
      - event: {action: session.handoff}
        handoff: {source_directory: /code/shop}
        session: {working_directory: /code/shop-admin}
  - name: the same folder
    verdict: no_match
    events:
      - event: {action: session.handoff}
        handoff: {source_directory: /code/shop}
        session: {working_directory: /code/shop}
  - name: a subfolder
    verdict: no_match
    events:
      - event: {action: session.handoff}
        handoff: {source_directory: /code/shop}
        session: {working_directory: /code/shop/api}
  - name: a parent
    verdict: no_match
    events:
      - event: {action: session.handoff}
        handoff: {source_directory: /code/shop/api}
        session: {working_directory: /code/shop}
  - name: a trailing slash
    verdict: no_match
    events:
      - event: {action: session.handoff}
        handoff: {source_directory: /code/shop/}
        session: {working_directory: /code/shop/api}
  - name: an unknown source
    verdict: no_match
    events:
      - event: {action: session.handoff}
        handoff: {source_directory: ""}
        session: {working_directory: /code/shop}
