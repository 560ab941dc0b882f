"""`beacon usage`, and what every command that prints has to keep to."""

import re

import pytest

from beacon.core.errors import BeaconError
from beacon.core.model.times import parse_moment
from beacon.store import reading
from beacon.store.queries import usage as reports
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.store import sync
from tests.support.transcript import marker


def ask(report, *args, **options):
    with reading() as database:
        return report(database, *args, **options)


def test_a_time_may_be_a_date_a_zoned_time_or_an_age():
    assert parse_moment("2026-01-02") == parse_moment("2026-01-02T02:00+02:00")
    gap = parse_moment("1h30m") - parse_moment("2 days ago")
    assert gap.total_seconds() == pytest.approx(46.5 * 3600, abs=5)
    for text in ("", "7", "soon", "2026-13-01", "99999999999d"):
        with pytest.raises(BeaconError, match="is not a time"):
            parse_moment(text)


@pytest.fixture
def spending(home):
    first = ClaudeSession(home, "a", cwd="/shop", start="2026-01-01").prompt("Begin")
    first.reply(output=1).save().subagent("sub", "Look").reply(output=10).save()
    second = CodexSession(home, "b", cwd="/shop", start="2026-01-02")
    second.prompt(marker("claude", "a") + marker("claude", "unknown")).reply(output=100).save()
    third = ClaudeSession(home, "c", cwd="/blog", start="2026-01-02", model="house-model")
    third.prompt("Write").reply(output=1000).save()
    sync()


@pytest.mark.usefixtures("spending")
def test_usage_adds_up_by_every_grouping():
    expected = {
        ("day", "day"): {"2026-01-01": 11, "2026-01-02": 1100},
        ("model", "model"): {"claude-sonnet-4-5": 11, "gpt-5": 100, "house-model": 1000},
        ("harness", "harness"): {"claude_code": 1011, "codex_cli": 100},
        ("project", "project"): {"/shop": 111, "/blog": 1000},
        ("session", "session_id"): {"a": 1, "sub": 10, "b": 100, "c": 1000},
        ("lineage", "root_session_id"): {"a": 111},
    }
    for (by, key), totals in expected.items():
        assert {row[key]: row["output_tokens"] for row in ask(reports.usage, by)} == totals
    by_session = {row["session_id"]: row for row in ask(reports.usage, "session")}
    assert by_session["a"]["with_subagents"]["output_tokens"] == 11
    assert by_session["c"]["cost_usd"] is None


@pytest.mark.usefixtures("spending")
def test_usage_says_what_its_cost_leaves_out(home):
    (day,) = home.json("usage", "--since", "2026-01-02")
    assert (day["cost_usd"], day["unpriced_tokens"]) == (0.001125, 1100)
    table = home.run("usage", "--by", "model").stdout
    assert re.search(r"house-model .* price unknown\ntotal +400 +1,111", table)
    assert "leaves out 1,100 tokens" in table
    assert "No usage" in home.run("usage", "--since", "2030-01-01").stdout


def test_escape_sequences_in_a_transcript_never_reach_the_terminal(home):
    trap = "trap\x1b[2J\x1b]0;title\x07\x9b31m\x08\u202e"
    session = ClaudeSession(home, "session\x1b[2J", cwd=f"/{trap}", model=trap)
    session.prompt(trap + marker("codex", "x")).title(trap).reply().raw(b"oops\n").save()
    said = "select prompt_text, [prompt_text] from events"
    for command in (
        ["sync"],
        ["search", "trap"],
        ["sessions"],
        ["usage", "--by", "project"],
        ["handoff", "lineage"],
        ["endpoint", "claude", "status"],
        *(["query", said, "--format", name] for name in ("table", "csv", "json")),
    ):
        done = home.run(*command)
        assert "trap" in done.stdout + done.stderr
        assert not re.search("[\x1b\x07\x08\x9b\u202e]", done.stdout + done.stderr), command
    failed = home.run("query", "select error(max(prompt_text)) from events", code=1).stderr
    assert "trap" in failed
    assert "\x1b" not in failed
