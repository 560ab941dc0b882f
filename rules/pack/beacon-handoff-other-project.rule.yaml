id: beacon-handoff-other-project
version: 2
title: Work was handed into another project
description: >-
  The new session's project is not the source's. The worktrees, subfolders and clones of one
  repository are one project. A project that has no remote also covers the folders inside its own.
severity: medium
status: stable
posture: detect
match: |
  e.event.action == "session.handoff" &&
  e.handoff.source_project != "" && e.session.project != "" &&
  e.handoff.source_project != e.session.project &&
  !(e.session.working_directory + "/").startsWith(e.handoff.source_project + "/") &&
  !(e.handoff.source_directory + "/").startsWith(e.session.project + "/") &&
  // The root holds every folder.
  e.handoff.source_project != "/" && e.session.project != "/"
emit:
  reason: >-
    What an agent learned in one project was carried into another. Check that the brief holds
    nothing that the second project should not have.
tests:
  - name: another repository
    verdict: match
    events:
      - event: {action: session.handoff}
        handoff: {source_project: github.com/acme/shop, source_directory: /code/shop}
        session: {project: github.com/acme/blog, working_directory: /code/blog}
  - name: another repository inside the first
    verdict: match
    events:
      - event: {action: session.handoff}
        handoff: {source_project: github.com/acme/shop, source_directory: /code/shop}
        session: {project: github.com/acme/blog, working_directory: /code/shop/blog}
  - name: a folder whose name only starts alike
    verdict: match
    events:
      - event: {action: session.handoff}
        handoff: {source_project: /code/shop, source_directory: /code/shop}
        session: {project: /code/shop-admin, working_directory: /code/shop-admin}
  - name: another worktree
    verdict: no_match
    events:
      - event: {action: session.handoff}
        handoff: {source_project: github.com/acme/shop, source_directory: /code/shop}
        session: {project: github.com/acme/shop, working_directory: /code/shop-fix}
  - name: a subfolder outside any repository
    verdict: no_match
    events:
      - event: {action: session.handoff}
        handoff: {source_project: /code/shop, source_directory: /code/shop}
        session: {project: /code/shop/api, working_directory: /code/shop/api}
  - name: the folder that holds the repository
    verdict: no_match
    events:
      - event: {action: session.handoff}
        handoff: {source_project: github.com/acme/shop, source_directory: /code/shop}
        session: {project: /code, working_directory: /code}
  - name: the root
    verdict: no_match
    events:
      - event: {action: session.handoff}
        handoff: {source_project: /, source_directory: /}
        session: {project: github.com/acme/shop, working_directory: /code/shop}
  - name: an unknown source
    verdict: no_match
    events:
      - event: {action: session.handoff}
        handoff: {source_project: "", source_directory: ""}
        session: {project: github.com/acme/shop, working_directory: /code/shop}
