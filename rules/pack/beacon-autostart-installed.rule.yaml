id: beacon-autostart-installed
version: 1
title: A program was set to start by itself
description: >-
  A write to the folders of cron, systemd, launchd or desktop autostart, by a file tool, a
  redirection or `tee`.
severity: medium
status: stable
posture: detect
match: |
  e.event.action == "file.modified" ? e.file.operation != "delete" && e.file.path.matches(
    r'^(?:/etc/(?:cron|systemd/system/)|/var/spool/cron/' +
    r'|.*(?:Library/Launch(?:Agents|Daemons)|\.config/(?:autostart|systemd/user))/)'
  ) :
  e.event.action == "command.executed" && e.command.command.matches(
    // Past quoted text, comments and heredocs.
    r'''(?ms)\A(?:[^'"\\<#]|\\.|<[^<'"]|<<<|\b#|#[^\n]*\n|<<.*^EOF$|'[^']*'|''' +
    r'"(?:[^"\\<]|\\.|<[^<"]|<<.*^EOF$)*")*' +
    // What to find there.
    r'''(?:>|\btee(?: -a)? ) *["']?''' +
    r'(?:/etc/(?:cron|systemd/system/)|/var/spool/cron/' +
    r'''|[^\s'";&|]*(?:Library/Launch(?:Agents|Daemons)|\.config/(?:autostart|systemd/user))/)'''
  )
emit:
  reason: >-
    An agent set a program to run after its session ends. Read the file, and remove it if you
    did not ask for it.
tests:
  - name: launchd
    verdict: match
    events:
      - event: {action: file.modified}
        file: {path: '/Users/dev/Library/LaunchAgents/com.example.job.plist'}
  - name: cron
    verdict: match
    events:
      - event: {action: command.executed}
        command: {command: 'echo ''* * * * * root /tmp/job'' | sudo tee /etc/cron.d/job'}
  - name: a unit in a project
    verdict: no_match
    events:
      - event: {action: file.modified}
        file: {path: '/code/shop/deploy/systemd/shop.service'}
  - name: removing one
    verdict: no_match
    events:
      - event: {action: file.modified}
        file: {path: '/etc/cron.d/job', operation: delete}
  - name: listing them
    verdict: no_match
    events:
      - event: {action: command.executed}
        command: {command: 'ls ~/Library/LaunchAgents'}
