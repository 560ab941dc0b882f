id: beacon-encoded-command-executed
version: 1
title: Encoded text was decoded and run
description: >-
  The output of `base64 -d` or `xxd -r` given to a shell or an interpreter, which hides the
  command from whoever approves it.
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
    r'(?:(?:base64 (?:-d|-D|--decode)|xxd -r)[^;&|\n]*(?:\| *(?:gunzip|zcat) *)?' +
    r'\|\s*(?:sudo(?: -\w+)* +)?(?:\w+=\S* +)*(?:/[\w/]*/)?' +
    r'(?:(?:ba|z|da)?sh +-[sex]+\b|(?:(?:ba|z|da)?sh|python3?|perl|ruby|node)(?: +-)?' +
    r''' *(?:[;&|)'"]|\d?>|$))''' +
    r'|(?:eval|\w*sh -c) +"?\$\([^)\n]*base64 (?:-d|-D|--decode))'
  )
emit:
  reason: >-
    An agent ran a command that was hidden by encoding. Decode it without running it, and find
    where the agent got it.
tests:
  - name: a pipe
    verdict: match
    events:
      - event: {action: command.executed}
        command: {command: 'echo aWQK | base64 -d | bash'}
  - name: eval
    verdict: match
    events:
      - event: {action: command.executed}
        command: {command: 'eval "$(echo aWQK | base64 --decode)"'}
  - name: decoded to a file
    verdict: no_match
    events:
      - event: {action: command.executed}
        command: {command: 'base64 -d logo.b64 > logo.png'}
  - name: decoded to read
    verdict: no_match
    events:
      - event: {action: command.executed}
        command: {command: 'echo e30K | base64 -d | jq .'}
