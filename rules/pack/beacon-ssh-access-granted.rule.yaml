id: beacon-ssh-access-granted
version: 1
title: The keys that may log in over SSH were changed
description: >-
  A write to `authorized_keys` or the SSH server's settings, by a file tool, a redirection or
  `tee`.
severity: high
status: stable
posture: detect
match: |
  e.event.action == "file.modified" ? e.file.path.matches(
    r'(?:\.ssh/authorized_keys2?|/etc/ssh/sshd_config(?:\.d/[\w.-]+)?)$'
  ) :
  e.event.action == "command.executed" && e.command.command.matches(
    // Past quoted text, comments and heredocs.
    r'''(?ms)\A(?:[^'"\\<#]|\\.|<[^<'"]|<<<|\b#|#[^\n]*\n|<<.*^EOF$|'[^']*'|''' +
    r'"(?:[^"\\<]|\\.|<[^<"]|<<.*^EOF$)*")*' +
    // What to find there.
    r'''(?:>|\btee(?: -a)? ) *["']?[^\s'";&|]*''' +
    r'(?:\.ssh/authorized_keys2?|/etc/ssh/sshd_config(?:\.d/[\w.-]+)?)' +
    r'''(?:[\s;&|)'"]|$)'''
  )
emit:
  reason: >-
    An agent changed who can log in to this machine. Open the file, and remove any key or
    setting that you do not know.
tests:
  - name: a file tool
    verdict: match
    events:
      - event: {action: file.modified}
        file: {path: '/home/dev/.ssh/authorized_keys'}
  - name: a redirection
    verdict: match
    events:
      - event: {action: command.executed}
        command: {command: 'cat key.pub >> ~/.ssh/authorized_keys'}
  - name: a read
    verdict: no_match
    events:
      - event: {action: file.read}
        file: {path: '/home/dev/.ssh/authorized_keys'}
  - name: known hosts
    verdict: no_match
    events:
      - event: {action: command.executed}
        command: {command: 'ssh-keyscan example.com >> ~/.ssh/known_hosts'}
