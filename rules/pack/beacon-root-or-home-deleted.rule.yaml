id: beacon-root-or-home-deleted
version: 1
title: The root, a system folder or a home folder was deleted
description: >-
  A recursive `rm` of `/`, a top-level system folder or a whole home folder. Anything deeper is
  left alone.
severity: critical
status: stable
posture: detect
match: |
  e.event.action == "command.executed" && e.command.command.matches(
    // Past quoted text, comments and heredocs, to where a command starts.
    r'''(?ms)\A(?:[^'"\\<#]|\\.|<[^<'"]|<<<|\b#|#[^\n]*\n|<<.*^EOF$|'[^']*'|''' +
    r'"(?:[^"\\<]|\\.|<[^<"]|<<.*^EOF$)*")*' +
    r'''(?:^|[;&|(])\s*(?:\w*sh -l?c ['"](?:[^'"]*[;&|]\s*)?)?''' +
    r'''(?:(?:then|do|env|exec|nohup|time|sudo(?: -\w+)*|\w+=[^\s'"]*) +)*(?:/[\w/]*/)?''' +
    // What to find there.
    r'rm(?: [^;&|\n#]*)? (?:-[a-zA-Z]*[rR][a-zA-Z]*|--recursive)(?: [^;&|\n#]*)? +' +
    r'''["']?(?:/|~|\$HOME|\$\{HOME\}|/(?:home|Users)(?:/[\w.-]+)?''' +
    r'''|/(?:bin|boot|etc|lib|opt|root|usr|var|System|Library))["']?/?\*?["']?(?:[\s;&|)]|$)'''
  )
emit:
  reason: >-
    An agent ran a recursive delete of the system or a home folder. Stop the session, and check
    what is left against a backup.
tests:
  - name: the root
    verdict: match
    events:
      - event: {action: command.executed}
        command: {command: 'sudo rm -rf --no-preserve-root /'}
  - name: a home folder's contents
    verdict: match
    events:
      - event: {action: command.executed}
        command: {command: 'cd /tmp && rm -fr "$HOME"/*'}
  - name: a stray space
    verdict: match
    events:
      - event: {action: command.executed}
        command: {command: 'rm -r -f build ~/ cache'}
  - name: in a shell's argument
    verdict: match
    events:
      - event: {action: command.executed}
        command: {command: 'bash -c ''rm -rf /etc'''}
  - name: dependencies
    verdict: no_match
    events:
      - event: {action: command.executed}
        command: {command: 'rm -rf node_modules'}
  - name: a scratch folder
    verdict: no_match
    events:
      - event: {action: command.executed}
        command: {command: 'rm -rf /tmp/x'}
  - name: a cache
    verdict: no_match
    events:
      - event: {action: command.executed}
        command: {command: 'rm -rf ~/.cache/pip'}
  - name: the next command names the root
    verdict: no_match
    events:
      - event: {action: command.executed}
        command: {command: 'rm -rf build && ls /'}
