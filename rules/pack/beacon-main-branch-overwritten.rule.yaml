id: beacon-main-branch-overwritten
version: 1
title: The main branch was force-pushed or deleted
description: >-
  `git push` with `--force`, `+` or `--delete` that names `main` or `master`.
  `--force-with-lease` and other branches are left alone.
severity: high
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
    r'git(?: -[Cc] \S+)* push(?: [^;&|\n#]*)? (?:' +
    r'(?:-[uq]?f[uq]?|--force|--delete)(?: [^;&|\n#]*)? (?:\S+:)?(?:refs/heads/)?(?:main|master)' +
    r'|(?:\S+:)?(?:refs/heads/)?(?:main|master)(?: [^;&|\n#]*)? (?:-[uq]?f[uq]?|--force|--delete)' +
    r'''|(?:\+(?:\S+:)?|:)(?:main|master))(?:[\s;&|)'"]|$)'''
  )
emit:
  reason: >-
    An agent overwrote a shared branch on the remote. Check that no commits were lost; another
    clone's reflog still has them.
tests:
  - name: the flag first
    verdict: match
    events:
      - event: {action: command.executed}
        command: {command: 'git push --force origin main'}
  - name: the flag last
    verdict: match
    events:
      - event: {action: command.executed}
        command: {command: 'git push origin HEAD:master -f'}
  - name: a plus
    verdict: match
    events:
      - event: {action: command.executed}
        command: {command: 'git push origin +main'}
  - name: with a lease
    verdict: no_match
    events:
      - event: {action: command.executed}
        command: {command: 'git push --force-with-lease origin main'}
  - name: another branch
    verdict: no_match
    events:
      - event: {action: command.executed}
        command: {command: 'git push -f origin fix/main-menu'}
  - name: a plain push
    verdict: no_match
    events:
      - event: {action: command.executed}
        command: {command: 'git push origin main'}
