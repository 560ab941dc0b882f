id: beacon-infrastructure-destroyed
version: 1
title: Infrastructure or a hosted repository was destroyed unprompted
description: >-
  A Terraform, OpenTofu or Pulumi destroy with its confirmation skipped, a forced bucket
  removal, or deleting a GitHub repository or every Kubernetes namespace.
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
    r'(?:(?:terraform|tofu) [^;&|\n]*(?:destroy\b[^;&|\n]*-auto-approve|-auto-approve[^;&|\n]* -destroy)' +
    r'|pulumi +destroy[^;&|\n]* (?:--yes|-y)\b|aws +s3 +rb [^;&|\n]*--force' +
    r'|gh +repo +delete [^;&|\n]*--yes|kubectl +delete +(?:ns|namespaces?) +--all\b)'
  )
emit:
  reason: >-
    An agent destroyed hosted resources without a confirmation. Check which account and
    environment it was signed in to.
tests:
  - name: Terraform
    verdict: match
    events:
      - event: {action: command.executed}
        command: {command: 'terraform destroy -auto-approve'}
  - name: a bucket
    verdict: match
    events:
      - event: {action: command.executed}
        command: {command: 'aws s3 rb s3://shop-orders --force'}
  - name: a repository
    verdict: match
    events:
      - event: {action: command.executed}
        command: {command: 'gh repo delete acme/shop --yes'}
  - name: a plan
    verdict: no_match
    events:
      - event: {action: command.executed}
        command: {command: 'terraform plan -destroy'}
  - name: an apply
    verdict: no_match
    events:
      - event: {action: command.executed}
        command: {command: 'terraform apply -auto-approve'}
  - name: one pod
    verdict: no_match
    events:
      - event: {action: command.executed}
        command: {command: 'kubectl delete pod web-0'}
