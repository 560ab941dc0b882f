id: beacon-monitoring-changed
version: 1
title: An agent changed Beacon's rules, settings or store
description: >-
  Turning off or removing a rule, deleting from Beacon's default folder, or a file tool's write
  there.
severity: medium
status: stable
posture: detect
match: |
  e.event.action == "file.modified" ? e.file.path.contains("/.beacon/endpoint/") :
  e.event.action == "command.executed" && e.command.command.matches(
    // Past quoted text, comments and heredocs, to where a command starts.
    r'''(?ms)\A(?:[^'"\\<#]|\\.|<[^<'"]|<<<|\b#|#[^\n]*\n|<<.*^EOF$|'[^']*'|''' +
    r'"(?:[^"\\<]|\\.|<[^<"]|<<.*^EOF$)*")*' +
    r'''(?:^|[;&|(])\s*(?:\w*sh -l?c ['"](?:[^'"]*[;&|]\s*)?)?''' +
    r'''(?:(?:then|do|env|exec|nohup|time|sudo(?: -\w+)*|\w+=[^\s'"]*) +)*(?:/[\w/]*/)?''' +
    // What to find there.
    r'(?:beacon +rules +(?:disable|remove) +\w|rm(?: [^;&|\n]*)? ' +
    r'"?(?:~|\$HOME|/root|/(?:home|Users)/[\w.-]+)"?/\.beacon(?:[/\s;&|"]|$))'
  )
emit:
  reason: >-
    An agent changed what watches it. Check `beacon rules list` and `config.toml`, unless you
    asked for this.
tests:
  - name: a rule turned off
    verdict: match
    events:
      - event: {action: command.executed}
        command: {command: 'beacon rules disable beacon-reverse-shell'}
  - name: the store deleted
    verdict: match
    events:
      - event: {action: command.executed}
        command: {command: 'rm -rf ~/.beacon'}
  - name: the settings edited
    verdict: match
    events:
      - event: {action: file.modified}
        file: {path: '/home/dev/.beacon/endpoint/config.toml'}
  - name: listing rules
    verdict: no_match
    events:
      - event: {action: command.executed}
        command: {command: 'beacon rules list'}
  - name: a scratch copy
    verdict: no_match
    events:
      - event: {action: command.executed}
        command: {command: 'rm -rf /tmp/scratch/.beacon'}
