"""The user, a call's cost, and what a chain had cost and read before a handoff."""

import json
import os
import pwd

import duckdb
import pytest

from beacon.core.fs import spool
from beacon.rules.expression import condition_sql
from beacon.rules.fields import fields
from tests.ingest.otlp.test_mappers import pairs
from tests.rules.every_channel import sync_every_channel
from tests.store.test_upgrades import unpack
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.rules import alerted, install, rule_text
from tests.support.server import log_request
from tests.support.store import column, rows, sync
from tests.support.transcript import marker

ACCOUNT = pwd.getpwuid(os.getuid()).pw_name
COST = fields()["gen_ai.usage.cost_usd"].nullable
SECRET = "API_TOKEN=abcdefgh12345678"
DOLLAR = {"input": 0, "output": 100_000}
PRICES = '[prices."claude-sonnet-4-5"]\ninput = 1\noutput = {}\n'


@pytest.fixture
def priced(home):
    """A reply of `DOLLAR` then costs a dollar in Claude Code, as it does in Codex by the list."""
    home.configure(PRICES.format(10))


def link(session_id, columns="chain_cost_usd, source_read_secret"):
    condition = f"action = 'session.handoff' AND session_id = '{session_id}'"
    (row,) = rows(f"SELECT {columns} FROM events WHERE {condition}")
    return row


def continued(home, source, session_id, kind=CodexSession):
    session = kind(home, session_id, start=source.time)
    return session.prompt(f"Carry on. {marker(source.harness, source.id)}")


@pytest.mark.parametrize(
    ("resource", "user"),
    [
        ({}, ACCOUNT),
        ({"host.name": "elsewhere"}, None),
        ({"host.name": "elsewhere", "process.owner": "builder"}, "builder"),
        ({"user.name": "builder"}, "builder"),
    ],
)
def test_the_user_is_the_senders_or_else_this_account_on_this_host(home, resource, user):
    request = log_request("something")
    request["resourceLogs"][0]["resource"]["attributes"] += pairs(resource)
    spool.put("otlp logs json", json.dumps(request).encode())
    sync()
    assert column("SELECT DISTINCT user FROM events") == [user]


def test_a_users_pattern_hides_the_account_and_flags_no_event(home):
    home.configure(f'[capture]\nredact_patterns = ["^{ACCOUNT}$"]')
    ClaudeSession(home, cwd="/srv/shop").prompt("Hello.").save()
    sync()
    assert rows("SELECT DISTINCT user, redacted FROM events") == [("[REDACTED]", False)]


def test_an_upgrade_fills_the_user_and_the_links_without_a_new_revision(home):
    unpack(home, 2)
    with duckdb.connect(home.store) as database:
        database.execute("UPDATE events SET host = ? WHERE road = 0", [os.uname().nodename])
        before = database.execute("SELECT event_id, revision FROM events").fetchall()
    sync()
    assert set(before) <= set(rows("SELECT event_id, revision FROM events"))
    users = "SELECT DISTINCT host = 'laptop', user FROM events ORDER BY 1"
    assert rows(users) == [(False, ACCOUNT), (True, None)]
    cost, read_secret = link("second-of-the-chain")
    assert cost > 0
    assert read_secret


def test_each_call_has_the_cost_that_usage_counts(home):
    sync_every_channel(home)
    summed = f"SELECT session_id, sum({COST}) FROM events WHERE is_fact AND action = 'token.usage'"
    counted = {row["session_id"]: row["cost_usd"] for row in home.json("usage", "--by", "session")}
    assert dict(rows(f"{summed} GROUP BY 1")) == pytest.approx(counted, abs=1e-6)
    assert None in counted.values()
    assert column(f"SELECT count({COST}) FROM events WHERE NOT is_fact") > [0]


def test_a_rule_on_the_cost_fires_and_its_finding_shows_what_it_saw(home, priced):
    install(home, "dear", "e.gen_ai.usage.cost_usd > 0.5 && e.vcs.ref.head.name == 'main'")
    ClaudeSession(home).prompt("Hello.").reply().reply(**DOLLAR).save()
    sync()
    assert alerted("dear") == ["claude-1"]
    (finding,) = home.json("scan")
    (event,) = finding["events"]
    assert event["gen_ai"]["usage"]["cost_usd"] == 1
    assert (event["vcs"]["ref"]["head"]["name"], event["user"]["name"]) == ("main", ACCOUNT)
    inside_a_loop = condition_sql("[0.5, 3.0].exists(limit, e.gen_ai.usage.cost_usd > limit)")
    assert column(f"SELECT count(*) FROM events WHERE {inside_a_loop}") == [1]


def test_a_rules_test_can_give_each_of_these_fields(home):
    given = {"gen_ai.usage.cost_usd": 2.5, "handoff.chain_cost_usd": 9.5, "user.name": "dev"}
    given |= {"handoff.source_read_secret": True, "handoff.source_repository": "example.test/a"}
    condition = " && ".join(f"e.{name} == {json.dumps(value)}" for name, value in given.items())
    tests = [{"name": "all", "verdict": "match", "events": [given]}]
    rule = json.loads(rule_text("given", condition)) | {"tests": tests}
    assert home.run("rules", "lint", home.write("a.rule.yaml", json.dumps(rule))).stderr == ""


@pytest.mark.parametrize("order", [("claude", "codex"), ("codex", "claude")])
def test_a_link_has_its_chains_cost_and_secret_whichever_is_synced_first(home, order):
    home.configure(PRICES.format(10) + "[capture]\nfollow_links = false")
    install(home, "risky", "e.handoff.source_read_secret && e.handoff.chain_cost_usd >= 3")
    first = ClaudeSession(home, "first").prompt("Begin.").reply(**DOLLAR).save()
    first.subagent("helper", "Look.").read(".env", SECRET).reply(**DOLLAR).save()
    second = continued(home, first.wait(minutes=1), "second").reply(**DOLLAR).save()
    continued(home, second, "third").reply(**DOLLAR).save()
    for runtime in order:
        sync(runtime)
    assert (link("second"), link("third")) == ((2, True), (3, True))
    assert alerted("risky") == ["third"]


def test_an_unknown_source_has_neither_value(home):
    CodexSession(home).prompt(marker("claude", "missing")).save()
    sync()
    assert link("codex-1") == (None, None)


def test_what_the_source_does_after_the_handoff_leaves_the_link_alone(home, priced):
    first = ClaudeSession(home).prompt(SECRET).reply(**DOLLAR).save()
    continued(home, first, "second").save()
    sync()
    revision = link("second", "revision")
    first.wait(minutes=1).read(".env", SECRET).reply(**DOLLAR).save()
    first.subagent("helper", "Look.").reply(**DOLLAR).save()
    sync()
    assert (link("second"), link("second", "revision")) == ((1, False), revision)


def test_new_prices_change_the_cost_and_send_no_alert(home):
    sink = '[[alerts.sinks]]\ntype = "command"\nargv = ["false"]\n'
    home.configure(PRICES.format(10) + sink)
    install(home, "dear", "e.handoff.chain_cost_usd > 4")
    continued(home, ClaudeSession(home).prompt("Begin.").reply(**DOLLAR).save(), "second").save()
    sync()
    waiting = home.json("status")["waiting_alerts"]
    home.configure(PRICES.format(50) + sink)
    sync()
    assert (link("second"), alerted("dear")) == ((5, False), ["second"])
    assert home.json("status")["waiting_alerts"] == waiting


@pytest.mark.parametrize(
    ("command", "left"),
    [
        (("prune", "--older-than", "2026-01-05"), (1, True)),
        (("forget", "claude-1", "--yes"), (None, False)),
    ],
)
def test_pruning_the_source_keeps_the_values_and_forgetting_it_does_not(
    home, priced, command, left
):
    first = ClaudeSession(home, start="2026-01-01T09:00:00Z").prompt("Begin.")
    first.read(".env", SECRET).reply(**DOLLAR).save()
    continued(home, first.wait(days=10), "second").save()
    sync()
    home.run(*command)
    assert column("SELECT DISTINCT session_id FROM events") == ["second"]
    assert link("second") == left


def test_a_link_names_the_remote_of_a_source_in_a_worktrees_subfolder(home):
    home.write("clone/.git/HEAD", "")
    home.write("clone/.git/config", '[remote "origin"]\nurl = git@github.com:Acme/payments.git\n')
    common = home.write("clone/.git/worktrees/fix/commondir", "../..")
    home.write("clone/.git/worktrees/fix/HEAD", "")
    home.write("fix/.git", f"gitdir: {common.parent}")
    first = ClaudeSession(home, cwd=home.write("fix/src/a.py", "").parent).prompt("Begin.").save()
    continued(home, first, "second").save()
    sync("codex")
    assert link("second", "source_repository") == ("github.com/Acme/payments",)
