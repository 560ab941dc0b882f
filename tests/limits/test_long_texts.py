"""Thousands of prompts, replies and commands of 60 KB, under the memory cap."""

import json
import shutil
import subprocess
from datetime import UTC, datetime, timedelta

import duckdb
import pytest

from tests.limits.long_texts import MANY, SESSION, long_text, wedge_as_the_release_did
from tests.support.claude import ClaudeSession
from tests.support.dashboard import dashboard_of
from tests.support.rules import install
from tests.support.server import serving
from tests.support.spooling import hook_prompt
from tests.support.webhook import Webhook

pytestmark = pytest.mark.faults

REDACT = '[capture]\nredact_patterns = ["acme-[0-9]+"]\n'
LONG = "FROM events WHERE strlen(prompt_text) > 50000"


@pytest.fixture
def cpu_seconds():
    return 120


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long-texts")
    yield folder / "endpoint"
    shutil.rmtree(folder)


@pytest.fixture
def emptied(capped):
    """Each test leaves hundreds of megabytes, which pytest would keep."""
    yield capped
    shutil.rmtree(capped.path)


@pytest.fixture
def recovered(emptied, kept):
    """A store that the release wedged, after one sync. Its alerts wait for a sink that is down."""
    if kept.exists():
        shutil.copytree(kept, emptied.beacon_folder)
        return emptied
    wedge_as_the_release_did(emptied)
    alert_on_needles(emptied)
    emptied.run("sync")
    shutil.rmtree(emptied.beacon_folder / "backups")
    shutil.copytree(emptied.beacon_folder, kept)
    return emptied


def alert_on_needles(home):
    install(home, "needle", 'e.prompt.text.startsWith("needle")')
    home.configure('[[alerts.sinks]]\ntype = "command"\nargv = ["false"]\n')


def queued(home):
    """The prompt of each alert on a needle that waits in the outbox."""
    for entry in home.beacon_folder.glob("outbox/*/*.json"):
        if (alert := json.loads(entry.read_bytes())["alert"])["rule_id"] == "needle":
            yield alert["events"][0]["prompt"]["text"]


def count(home, rows):
    return home.query(f"SELECT count(*) AS n {rows}")[0]["n"]


def test_a_store_that_the_release_wedged_recovers_with_every_alert(recovered):
    assert count(recovered, "FROM alerts WHERE rule_id = 'needle'") == MANY
    assert len({text[:20] for text in queued(recovered) if len(text) > 50_000}) == MANY
    shutil.rmtree(recovered.beacon_folder / "outbox")
    with Webhook() as hook:
        recovered.configure(hook.sink())
        hook_prompt("later", "needle")
        recovered.run("sync")
    assert [alert["session_id"] for alert in hook.alerts] == ["later"]


def test_an_import_of_long_texts_finds_their_links_copies_and_alerts(emptied):
    start = datetime.now(UTC) - timedelta(hours=3)
    first = ClaudeSession(emptied, "first-session", start=start)
    for _ in range(MANY // 4):
        first.prompt(long_text("needle")).reply(long_text("Done"))
        first.command(long_text("cat <<END > plan.md\ncodex exec"), long_text("ok"))
    passage = " ".join(f"word{number}" for number in range(80))
    first.reply(long_text(passage)).save()
    first.fork("unmarked-fork", mark=None).prompt("Go on.").save()
    second = ClaudeSession(emptied, "second-session", start=first.time)
    second.prompt(long_text(f"Read plan.md, and check: {passage}")).save()
    alert_on_needles(emptied)
    emptied.run("sync")
    assert count(emptied, f"{LONG} AND withdrawn = 'copy'") == MANY // 4
    assert sum(1 for _ in queued(emptied)) == MANY // 4
    links = emptied.query("SELECT source_session_id, target_session_id FROM handoffs")
    assert {"source_session_id": first.id, "target_session_id": second.id} in links


def test_reading_long_prompts_again_keeps_their_text(emptied):
    session = ClaudeSession(emptied)
    for _ in range(MANY):
        session.prompt(long_text("Read"))
    session.save()
    emptied.run("sync")
    # Each row now differs from what is read, since the new one has no text.
    emptied.configure('[capture]\nretention = "metadata"\n')
    with duckdb.connect(emptied.store) as database:
        database.execute("UPDATE events SET reader_version = 1")
    for cursors in emptied.beacon_folder.glob("state/claude.*"):
        cursors.unlink()
    emptied.run("sync")
    assert count(emptied, f"{LONG} AND reader_version > 1") == MANY


def test_a_spool_of_long_prompts_is_drained(emptied):
    for _ in range(MANY):
        hook_prompt("hooked", long_text("Read"))
    emptied.run("sync")
    assert count(emptied, LONG) == MANY


def test_redact_cleans_every_long_prompt_and_its_queued_alert(recovered):
    recovered.configure(REDACT)
    assert recovered.json("redact")["queued_alerts"] >= MANY
    assert count(recovered, f"{LONG} AND prompt_text LIKE 'needle [REDACTED] %'") == MANY
    assert {text[:17] for text in queued(recovered)} == {"needle [REDACTED]"}


def test_a_backup_of_long_prompts_is_restored_and_redacted(recovered):
    recovered.run("backup", "backup.duckdb")
    recovered.configure(REDACT)
    recovered.run("restore", "backup.duckdb")
    assert count(recovered, f"{LONG} AND prompt_text LIKE 'needle [REDACTED] %'") == MANY


def test_forget_and_prune_work_among_long_prompts(recovered):
    ClaudeSession(recovered, "very-old", start="2020-01-01").prompt("Old.").save()
    recovered.run("sync")
    recovered.run("prune", "--older-than", "1000d")
    assert count(recovered, "FROM events WHERE session_id = 'very-old'") == 0
    assert count(recovered, LONG) == MANY
    recovered.run("forget", SESSION, "--yes")
    assert count(recovered, LONG) == 0
    assert not list(queued(recovered))


@pytest.mark.parametrize("command", ["scan", "alerts"])
def test_every_finding_on_a_long_prompt_is_listed(recovered, command):
    assert recovered.run(command).stdout.count("needle acme-") == MANY
    found = [each for each in recovered.json(command) if each["rule_id"] == "needle"]
    assert sum(len(each["events"][0]["prompt"]["text"]) > 50_000 for each in found) == MANY


def test_long_prompts_are_searched_shown_and_handed_over(recovered):
    assert recovered.run("search", "needle", "--limit", "0").stdout.count("acme-") >= MANY
    assert "acme-" in recovered.run("search", "needle", "acme", "--sort", "relevance").stdout
    assert f"acme-{MANY}" in recovered.run("show", SESSION).stdout
    assert f"acme-{MANY}" in recovered.run("handoff", "export", SESSION, "--print").stdout
    recovered.run("query", f"SELECT prompt_text {LONG}", "--output", "prompts.csv")
    assert (recovered.path / "prompts.csv").stat().st_size > MANY * 50_000


def test_blame_finds_its_session_among_long_commands(emptied):
    line = "total = round(sum(item.price for item in cart), 2)"
    shop = emptied.write("shop/cart.py", f"{line}\n").parent
    session = ClaudeSession(emptied, cwd=shop, start=datetime.now(UTC) - timedelta(hours=2))
    for _ in range(MANY):
        session.command(long_text("git commit --dry-run -F - <<END\n"))
    session.prompt(long_text("Round the cart")).write("cart.py", f"{line}\n").save()
    git = ["git", "-c", "user.name=Dev", "-c", "user.email=dev@example.test"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Round the cart"]):
        subprocess.run([*git, *arguments], cwd=shop, check=True, capture_output=True)
    emptied.run("sync")
    assert "Round the cart" in emptied.run("blame", "cart.py:1", cwd=shop).stdout


def test_the_dashboard_serves_long_prompts(recovered):
    with dashboard_of(recovered) as dashboard:
        for path in ("/?q=needle", f"/session/{SESSION}", "/alerts", "/usage"):
            assert dashboard.ask(path).status == 200, path
        assert len(dashboard.json("/api/alerts?limit=1000")["alerts"]) == 1000
        # The estimate needs the whole conversation as one text, and several copies of it.
        estimate = dashboard.ask(f"/api/session/{SESSION}/handoff/estimate?to=codex")
        assert estimate.status == 503
        assert "not enough memory" in estimate.text
        assert dashboard.json(f"/api/session/{SESSION}/messages?limit=1000")


def forward(home, **keys):
    lines = (f"{key} = {json.dumps(value)}" for key, value in keys.items())
    home.configure("\n".join(["[[forward]]", 'retention = "full"', *lines]))
    home.run("forward", "run")


def test_long_prompts_are_forwarded_to_a_log(recovered):
    forward(recovered, type="jsonl", path="log.jsonl", max_bytes=10**9)
    with (recovered.beacon_folder / "log.jsonl").open() as lines:
        assert sum(len(line) > 50_000 for line in lines) == MANY


def test_long_prompts_are_forwarded_to_parquet_files_which_are_merged(recovered):
    fleet = recovered.path / "fleet"
    forward(recovered, type="parquet", location=str(fleet))
    for day in list(fleet.glob("v1/events/*/day=*")):
        day.rename(day.with_name("day=2020-01-01"))
    recovered.run("fleet", "compact", "--location", fleet)
    sql = f"SELECT count(*) AS n {LONG}"
    answer = recovered.run("query", sql, "--from", fleet, "--format", "json")
    assert json.loads(answer.stdout) == [{"n": MANY}]


def test_long_prompts_are_forwarded_to_a_hub(recovered, tmp_path):
    hub = type(recovered)(tmp_path / "hub")
    with serving(hub) as server:
        forward(recovered, type="otlp", endpoint=server.url, traces=True)
        server.drained(seconds=300)
    assert count(hub, LONG) == MANY
    shutil.rmtree(hub.path)


def test_a_query_that_needs_too_much_memory_says_so(capped):
    said = capped.run("query", "SELECT list(i) FROM range(200000000) AS t(i)", code=1).stderr
    assert "there is not enough memory to run the query" in said
