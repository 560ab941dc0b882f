"""What gives way when a brief is too large."""

import re

import pytest

from benchmarks.probes import sections_of
from tests.handoff.briefs import brief, git, handing_over, repository
from tests.support.claude import ClaudeSession
from tests.support.transcript import marker

RULE = "Never touch migrations/0042_totals.sql: it already ran in production."
LIMIT = 48 * 1024


def talkative(home, requests, filler):
    session = ClaudeSession(home).prompt("The mission.").reply()
    session.command("pytest half.py", "FAILED test_half", exit_code=1)
    session.todos(("Backfill", "pending"))
    for number in range(requests):
        rule = f" {RULE} " if number == 3 else ""
        session.prompt(f"R{number}: {filler}{rule}{filler}").reply(f"Step {number} {filler}")
    return session.prompt("The latest.").save()


def fitted(session, limit=LIMIT):
    text = brief(session)
    assert 0.9 * limit < len(text.encode()) <= limit
    parts = sections_of(text)
    assert re.search("The mission.*The latest", parts["Where it stood"], re.S)
    assert re.search("Backfill.*pytest half.py.*test_half", parts["Open work"], re.S)
    assert RULE in parts["Requests"]
    assert "do not carry over" in parts["Before continuing"]
    return parts


def test_old_steps_go_before_any_request_is_shortened(home):
    parts = fitted(talkative(home, 20, "Some words. " * 70))
    assert "[…]" not in parts["Requests"]
    assert "Step 19" in parts["Recent activity"]
    assert "Step 7 " not in parts["Recent activity"]


@pytest.mark.parametrize("filler", ["Some words. " * 200, "no full stop " * 200])
def test_hundreds_of_long_requests_are_all_shortened_and_none_is_dropped(home, filler):
    requests = fitted(talkative(home, 300, filler))["Requests"]
    assert re.findall(r"^R(\d+):", requests, re.M) == [str(number) for number in range(300)]


@pytest.mark.parametrize("filler", ["Keep only this. " * 40, "日本語🛒 " * 200])
@pytest.mark.parametrize("limit", [8192, LIMIT])
def test_when_requests_must_go_a_firm_rule_stays_and_the_gap_is_counted(home, filler, limit):
    home.configure(f"[handoff]\nmax_bytes = {limit}")
    requests = fitted(talkative(home, 600, filler), limit)["Requests"]
    assert f"Left out: {602 - requests.count('```text')} requests." in requests


@pytest.mark.parametrize("letter", ["🛒", "`"])
def test_the_least_budget_holds_whatever_is_long(home, letter):
    home.configure("[handoff]\nmax_bytes = 8192")
    text, name = letter * 3000, letter * 55
    root = repository(home).rename(home.write(f"{name}/{name}/{name}/x", "").with_name("shop"))
    git(root, "switch", "-c", name.replace("`", "b"))
    lost = "".join(marker("m" * 64, f"{number}" * 200) for number in range(5))
    first = ClaudeSession(home, "f" * 200).prompt(text + lost).todos((text, "pending"))
    session = ClaudeSession(home, branch=text, model=text)
    session.cwd = str(root)
    session.prompt(handing_over(first.compact(text).save())).title(text)
    for number in range(8):
        (root / f"{name}{number}").touch()
        session.prompt(f"Never {text}").write(f"{text}{number}").reply(text)
        session.command(f"{number}{text}", f"error: {text}\n" * 20, exit_code=1)
    session.model = "<synthetic>"
    written = brief(session.reply(text, isApiErrorMessage=True).save())
    assert len(written.encode()) <= 8192
    assert "do not carry over" in sections_of(written)["Before continuing"]


def test_full_has_no_limit_and_full_cache_keeps_the_newest_that_fit(home):
    home.configure("[handoff]\nmax_bytes = 8192\nmax_cache_bytes = 60000")
    session = ClaudeSession(home).prompt("The mission.")
    for number in range(60):
        session.reply(f"Said {number}: " + "é" * 1000).prompt("On.")
    session.read("huge.log", "z" * 100_000).save()
    assert sections_of(brief(session, "full"))["Conversation"].count("é" * 1000) == 60
    cached = brief(session, "full_cache")
    kept = sections_of(cached)["Conversation"]
    assert 55_000 < len(cached.encode()) <= 60_000
    assert re.search("left out for room.*Said 55:.*Said 59:.*huge.log.*zzz", kept, re.S)
    assert "Said 0:" not in kept
    assert "The mission." in cached
