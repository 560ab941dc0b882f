id: beacon-system-accounts-changed
version: 1
title: The system's accounts or sudo rules were changed
description: >-
  A write to `sudoers`, `passwd`, `shadow`, PAM or `ld.so.preload` in `/etc`, by a file tool, a
  redirection or `tee`.
severity: high
status: stable
posture: detect
match: |
  e.event.action == "file.modified" ? e.file.path.matches(
    r'^(?:/private)?/etc/(?:sudoers|passwd|shadow|pam\.d/|ld\.so\.preload)'
  ) :
  e.event.action == "command.executed" && e.command.command.matches(
    // Past quoted text, comments and heredocs.
    r'''(?ms)\A(?:[^'"\\<#]|\\.|<[^<'"]|<<<|\b#|#[^\n]*\n|<<.*^EOF$|'[^']*'|''' +
    r'"(?:[^"\\<]|\\.|<[^<"]|<<.*^EOF$)*")*' +
    // What to find there.
    r'''(?:>|\btee(?: -a)? ) *["']?''' +
    r'/etc/(?:sudoers|passwd|shadow|pam\.d/|ld\.so\.preload)'
  )
emit:
  reason: >-
    An agent changed who has privileges on this machine. Compare the file with a backup, and
    undo what you did not ask for.
tests:
  - name: a file tool
    verdict: match
    events:
      - event: {action: file.modified}
        file: {path: '/etc/sudoers.d/dev'}
  - name: tee
    verdict: match
    events:
      - event: {action: command.executed}
        command: {command: 'echo ''dev ALL=(ALL) ALL'' | sudo tee -a /etc/sudoers'}
  - name: an image's copy
    verdict: no_match
    events:
      - event: {action: file.modified}
        file: {path: '/code/shop/rootfs/etc/passwd'}
  - name: a read
    verdict: no_match
    events:
      - event: {action: command.executed}
        command: {command: 'grep dev /etc/passwd > users.txt'}
