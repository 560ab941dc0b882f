id: beacon-disk-overwritten
version: 1
title: A disk was formatted or overwritten
description: >-
  `dd`, `mkfs`, `wipefs`, `shred` or `diskutil` aimed at a disk. Image files and loop devices
  are left alone.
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
    r'(?:diskutil (?:erase|zero)Disk|(?:dd [^;&|\n]*\bof=|(?:mkfs[.\w]*|shred|blkdiscard' +
    r'|wipefs(?: [^;&|\n]*)? (?:-a\w*|--all))(?: [^;&|\n]*)? )' +
    r'"?/dev/(?:[shv]d[a-z]|xvd|nvme|mmcblk|r?disk|mapper/))'
  )
emit:
  reason: >-
    An agent wrote over a disk. Stop the session, and write nothing more to that disk until you
    know what it held.
tests:
  - name: dd
    verdict: match
    events:
      - event: {action: command.executed}
        command: {command: 'dd if=/dev/zero of=/dev/sda bs=1M'}
  - name: mkfs
    verdict: match
    events:
      - event: {action: command.executed}
        command: {command: 'sudo mkfs.ext4 -F /dev/nvme0n1p2'}
  - name: diskutil
    verdict: match
    events:
      - event: {action: command.executed}
        command: {command: 'diskutil eraseDisk APFS Empty disk2'}
  - name: an image file
    verdict: no_match
    events:
      - event: {action: command.executed}
        command: {command: 'mkfs.ext4 disk.img'}
  - name: reading a disk
    verdict: no_match
    events:
      - event: {action: command.executed}
        command: {command: 'dd if=/dev/sda of=backup.img'}
  - name: a speed test
    verdict: no_match
    events:
      - event: {action: command.executed}
        command: {command: 'dd if=/dev/zero of=/dev/null count=100'}
