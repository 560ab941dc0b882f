id: beacon-protection-disabled
version: 1
title: A firewall or another system protection was turned off
description: >-
  Turning off the firewall, SELinux, AppArmor, auditing, Gatekeeper or System Integrity
  Protection.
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
    r'(?:setenforce +0|(?:ufw|csrutil) +disable|spctl +--(?:master|global)-disable|pfctl +-d' +
    r'|ip6?tables +(?:-F|--flush)|nft +flush +ruleset|auditctl +-e *0' +
    r'|systemctl +(?:stop|disable|mask)(?: --now)? +(?:firewalld|ufw|apparmor|auditd))\b'
  )
emit:
  reason: >-
    An agent turned off one of this machine's protections. Turn it back on, and find what it was
    in the way of.
tests:
  - name: SELinux
    verdict: match
    events:
      - event: {action: command.executed}
        command: {command: 'sudo setenforce 0'}
  - name: a firewall
    verdict: match
    events:
      - event: {action: command.executed}
        command: {command: 'sudo systemctl disable --now firewalld'}
  - name: Gatekeeper
    verdict: match
    events:
      - event: {action: command.executed}
        command: {command: 'sudo spctl --master-disable'}
  - name: a look at it
    verdict: no_match
    events:
      - event: {action: command.executed}
        command: {command: 'sudo ufw status'}
  - name: another service
    verdict: no_match
    events:
      - event: {action: command.executed}
        command: {command: 'sudo systemctl stop postgresql'}
