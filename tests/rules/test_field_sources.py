"""`beacon rules fields` says where each field comes from, and `lint` warns of the dead ones."""

import json

import pytest

from beacon.core.model.agent_beacon_schema import FIELD_TYPES
from beacon.rules.advice import condition_warnings
from beacon.rules.field_sources import ACTIONS
from tests.rules.every_channel import filled_fields, sync_every_channel
from tests.support.store import column

EXAMPLES = {"string": "x", "int": 1, "double": 1.5, "bool": True, "json": "x"}
EXAMPLES |= {"list<string>": ["x"], "list<skill>": [{"skill_name": "x"}]}
DEAD = """\
id: dead
version: 1
title: A title
severity: low
status: deprecated
posture: enforce-capable
correlation:
  scope: session
  window: 1h
  steps:
    - id: first
      match: >
        e.event.action == "file.read" &&
        e.policy.name == "strict"
    - id: second
      match: e.event.action in ["file.modified", "comand.executed"]
emit: {reason: A reason}
"""


def listed(home, filled_by):
    rows = home.json("rules", "fields")
    return {row["name"].removeprefix("e."): row for row in rows if row["filled_by"] == filled_by}


def test_the_channels_fill_exactly_the_fields_that_are_said_to_be_captured(home):
    sync_every_channel(home)
    filled, claimed = filled_fields(), listed(home, "capture")
    assert filled.keys() == claimed.keys()
    for name, claim in claimed.items():
        assert {channel for channel, _ in filled[name]} <= set(claim["channels"]), name
        assert {action for _, action in filled[name]} <= set(claim["actions"] or ACTIONS), name
    assert set(column("SELECT DISTINCT action FROM events")) <= set(ACTIONS)


def test_an_import_fills_the_other_fields_but_for_those_that_nothing_does(home):
    line = {name: EXAMPLES[kind] for name, kind in FIELD_TYPES.items()}
    line |= {"timestamp": "2026-12-01T09:00:00Z", "session.id": "another"}
    home.run("endpoint", "import", home.write("runtime.jsonl", json.dumps(line)))
    assert listed(home, "imports").keys() <= filled_fields().keys()
    assert not listed(home, "nothing").keys() & filled_fields().keys()


def test_the_table_and_the_markdown_name_the_source(home):
    source = "token.usage, if the call has a price"
    assert source in home.run("rules", "fields").stdout
    row = f"| `e.gen_ai.usage.cost_usd` | `double` | {source} |"
    assert row in home.run("rules", "fields", "--markdown").stdout.splitlines()


@pytest.mark.parametrize("command", ["lint", "add"])
def test_each_dead_part_is_named_with_its_line_and_the_rule_still_passes(home, command):
    path = home.write("dead.rule.yaml", DEAD)
    warned = home.run("rules", command, path).stderr
    assert f"{path}:14: nothing fills e.policy.name, except in logs imported" in warned
    assert f'{path}:16: Beacon records no action "comand.executed".' in warned
    assert 'The nearest is "command.executed".' in warned
    assert f'{path}:6: the posture "enforce-capable" only detects' in warned


@pytest.mark.parametrize(
    ("condition", "count"),
    [
        ("'file.created' != e.event.action || e.event.action == 'file.created'", 1),
        ("has(e.run) && has(e.user)", 1),
        ("['a'].exists(x, e.gen_ai.system_instructions_text.contains(x))", 1),
        ("e.event.action != '' && e.event.action.startsWith('file.')", 0),
        ("e.gen_ai.usage.cost_usd > 1 && e.user.name == 'comand.executed'", 0),
    ],
)
def test_one_condition_can_be_checked_alone(condition, count):
    assert len(condition_warnings(condition)) == count
