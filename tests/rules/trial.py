"""Small rules and events, and what the compiler and the linter make of them."""

from uuid import UUID

import msgspec

from beacon.core.model.from_agent_beacon import from_agent_beacon
from beacon.service import rule_management
from beacon.store.connection import empty_store

RULE = """\
id: sample
version: 1
title: A sample
severity: high
status: experimental
posture: detect
match: e.command.command == "rm"
emit:
  reason: It removes
tests:
  - name: removes
    verdict: match
    events:
      - command: {command: rm}
"""


def store_of(events):
    database = empty_store()
    ids = [str(UUID(int=number)) for number in range(len(events))]
    rows = [
        msgspec.to_builtins(from_agent_beacon(event, str)) | {"event_id": each, "fact_id": each}
        for each, event in zip(ids, events, strict=True)
    ]
    database.insert("events", [row | {"revision": 1, "digest": 0} for row in rows])
    return database


def outcomes(database, sql):
    """With a parameter beside it, as in a round, so that a stray `$name` or `?` would show."""
    query = f"SELECT {sql} FROM events WHERE revision > $after ORDER BY event_id"
    return [outcome for (outcome,) in database.run(query, after=0)]


def linted(home, content, name="sample.rule.yaml"):
    (verdict,) = rule_management.lint(home.write(name, content).relative_to(home.path))
    return verdict
