id: beacon-agent-run-unguarded
version: 1
title: An agent started another with its approvals off
description: >-
  A coding agent launched with the flag that skips its permission prompts or its sandbox.
severity: medium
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
    r'''(?:claude|codex|gemini|qwen|copilot)(?:[^;&|\n'"]|\\\n|'[^']*'|"[^"]*")*''' +
    r' (?:--dangerously-(?:skip|bypass)-|--yolo\b|--allow-all-tools' +
    r'|--permission-mode[= ]bypassPermissions|(?:-s|--sandbox)[= ]danger-full-access)'
  )
emit:
  reason: >-
    An agent started another one that asks nobody before it acts. Check that you meant this, and
    read the session that it started.
tests:
  - name: Claude Code
    verdict: match
    events:
      - event: {action: command.executed}
        command: {command: 'claude -p ''fix the tests'' --dangerously-skip-permissions'}
  - name: Codex
    verdict: match
    events:
      - event: {action: command.executed}
        command: {command: 'codex exec --sandbox danger-full-access ''fix the tests'''}
  - name: with approvals
    verdict: no_match
    events:
      - event: {action: command.executed}
        command: {command: 'claude -p ''fix the tests'''}
  - name: the flag in a prompt
    verdict: no_match
    events:
      - event: {action: command.executed}
        command: {command: 'codex exec ''explain --yolo to me'''}
