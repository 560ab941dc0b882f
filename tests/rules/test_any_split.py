"""Seeded histories give the same findings however they are split and ordered."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from beacon.service.scan import scan_store
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.rules import READ, UPLOAD, install
from tests.support.store import rows, sync
from tests.support.transcript import marker

SEEDS = 6
SESSIONS, SYNCS = 7, 9
USAGE = 'e.event.action == "token.usage"'
CALL = 'e.command.command.startsWith("upload")'
"""This matches both the start of a call and its result."""
ALERTS = """
    SELECT alert_id::VARCHAR, rule_id, session_id, timestamp, total, event_count, reason,
        event_ids::VARCHAR[]
    FROM alerts WHERE rule_id LIKE 'any-%' AND status <> 'resolved' ORDER BY ALL"""


def install_rules(home):
    reason = "{threshold.total} in {session.id}"
    for scope in ("session", "lineage", "project", "host"):
        shared = {"scope": scope, "window": "20m", "reason": reason}
        install(home, f"any-count-{scope}", CALL, at_least=3, **shared)
        install(
            home, f"any-cost-{scope}", USAGE, sum="e.gen_ai.usage.cost_usd", at_least=1, **shared
        )
    handoff = 'e.event.action == "session.handoff"'
    install(home, "any-burst", handoff, scope="host", at_least=2, window="30m")
    for scope in ("session", "lineage"):
        shared = {"scope": scope, "window": "20m", "repeat": True}
        install(home, f"any-sequence-{scope}", READ, CALL, **shared)
        install(home, f"any-order-{scope}", READ, UPLOAD, USAGE, order="any", **shared)


def generate(home, chance):
    sessions = []
    for number in range(SESSIONS):
        kind = chance.choice([ClaudeSession, CodexSession])
        start = datetime(2026, 12, 1, tzinfo=UTC) + timedelta(minutes=chance.randrange(40))
        session = kind(home, f"s{number}", cwd=chance.choice(["/work/a", "/work/b"]), start=start)
        session.prompt(f"Task {number}.")
        children = []
        for step in range(14):
            session.wait(minutes=chance.choice([0, 0, 1, 3, 12]))
            match chance.choices(range(5), [5, 3, 5, 1, 0.4])[0]:
                case 0:
                    session.command(f"upload {chance.randrange(3)}")
                case 1:
                    session.read("secret")
                case 2:
                    session.reply(output=chance.randrange(60_000))
                case 3 if sessions:
                    source = chance.choice(sessions)
                    session.prompt(marker(source.harness, source.id))
                case 4:
                    child = session.subagent(f"s{number}-{step}", "Help.")
                    children.append(child.command("upload 0").reply(output=30_000))
        sessions += [session, *children]
    return sessions


def sync_in_pieces(sessions, chance):
    """Write each transcript in random pieces, which may end between a call and its result."""
    pieces = [[] for _ in range(SYNCS)]
    for session in sessions:
        cuts = [*sorted(chance.sample(range(1, len(session.records)), 2)), len(session.records)]
        for when, cut in zip(sorted(chance.choices(range(SYNCS), k=3)), cuts, strict=True):
            pieces[when].append((session, session.records[:cut]))
    for due in pieces:
        for session, records in due:
            session.records = records
            session.save()
        sync(chance.choice(["claude", "codex", None]))
    sync()


@pytest.mark.parametrize("seed", range(SEEDS))
def test_many_syncs_one_sync_and_a_scan_give_the_same_findings(home, seed):
    chance = random.Random(seed)
    home.configure(f"[capture]\nfollow_links = {chance.choice(['true', 'false'])}")
    install_rules(home)
    sync_in_pieces(generate(home, chance), chance)
    in_pieces = rows(ALERTS)
    assert len({row[1] for row in in_pieces}) >= 10

    scanned = [
        (f.alert_id, f.rule_id, f.session_id, f.timestamp, f.total, f.event_count, f.reason, ids)
        for f, ids in scan_store()[0]
        if f.rule_id.startswith("any-")
    ]
    assert in_pieces == sorted(scanned)

    home.store.unlink()
    sync()
    assert in_pieces == rows(ALERTS)
