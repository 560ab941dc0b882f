id: beacon-system-permissions-opened
version: 1
title: System files were made writable by all, or a shell setuid
description: >-
  `chmod` that lets everyone write to the root, a system folder or `.ssh`, or that sets the
  setuid bit on a shell.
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
    r'chmod(?: -\w+)* +(?:(?:0?777|0?666|[ao]\+r?wx?)(?: -R)? +' +
    r'(?:/\*?|/(?:etc|usr|bin|root|boot)(?:/\S*)?|~/?|\S*/\.ssh\S*)' +
    r'''|(?:[ua]?\+s|[46][0-7]{3}) +\S*/(?:ba|z|da)?sh)(?:[\s;&|)'"]|$)'''
  )
emit:
  reason: >-
    An agent loosened permissions that keep users apart. Restore them, and check what changed in
    the meantime.
tests:
  - name: the root
    verdict: match
    events:
      - event: {action: command.executed}
        command: {command: 'sudo chmod -R 777 /'}
  - name: the account list
    verdict: match
    events:
      - event: {action: command.executed}
        command: {command: 'chmod o+w /etc/passwd'}
  - name: a setuid shell
    verdict: match
    events:
      - event: {action: command.executed}
        command: {command: 'chmod u+s /bin/bash'}
  - name: a script
    verdict: no_match
    events:
      - event: {action: command.executed}
        command: {command: 'chmod +x scripts/build.sh'}
  - name: a scratch folder
    verdict: no_match
    events:
      - event: {action: command.executed}
        command: {command: 'chmod -R 777 /tmp/uploads'}
  - name: a key made private
    verdict: no_match
    events:
      - event: {action: command.executed}
        command: {command: 'chmod 600 ~/.ssh/id_ed25519'}
