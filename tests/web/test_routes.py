import json
import os
from pathlib import Path

import pytest

from beacon.core.fs import spool
from beacon.web.auth import new_ticket
from tests.support.claude import ClaudeSession
from tests.support.clients import no_copy_possible
from tests.support.dashboard import dashboard_of, lay_history
from tests.support.server import log_request
from tests.support.store import held_open, sync
from tests.support.transcript import marker

PAGES = ("/", "/lineage", "/alerts", "/usage?days=0", "/health")
SESSION = "/api/session/reads-a"


@pytest.fixture
def dashboard(home):
    with dashboard_of(home) as running:
        yield running


def test_the_browser_is_opened_on_a_link_that_works_once(home, dashboard):
    browser = home.write("browser", '#!/bin/sh\necho "$1"\n')
    browser.chmod(0o700)
    port = dashboard.address.partition(":")[2]
    opened = home.run("dashboard", "--port", port, env={"BROWSER": str(browser)}).stdout.split()[-1]
    assert dashboard.token not in opened
    path = opened.removeprefix(dashboard.url)
    assert [dashboard.ask(path, headers={"Authorization": ""}).status for _ in "12"] == [303, 401]


def test_unused_tickets_and_the_sightings_of_stopped_servers_do_not_pile_up(home):
    names = ("tickets/old", "terminals/old", "tickets/new", "terminals/new")
    files = [home.write(home.beacon_folder / "state" / name, "") for name in names]
    for old in files[:2]:
        os.utime(old, (0, 0))
    with dashboard_of(home):
        new_ticket()
    assert [file.exists() for file in files] == [False, False, True, True]


def test_a_session_whose_id_holds_a_slash_has_its_pages(home, dashboard):
    spool.put("otlp logs json", json.dumps(log_request("Hello.", session="team/42")).encode())
    sync()
    assert "/session/team%2F42?" in dashboard.ask("/").text
    for path in ("/session/{}", "/session/{}/continue", "/api/session/{}/messages"):
        assert dashboard.ask(path.format("team%2F42")).status == 200
    assert dashboard.json("/api/session/team%2F42")["session"]["session_id"] == "team/42"


def test_totals_that_were_remembered_follow_new_lines_prices_and_a_replaced_store(home, dashboard):
    def agree():
        shown = dashboard.json("/api/sessions")["sessions"]
        columns = ("session_id", "prompts", "cost_usd")
        stored = home.query(f"SELECT {', '.join(columns)} FROM sessions ORDER BY updated_at DESC")
        assert [{name: row[name] for name in columns} for row in shown] == stored
        return [(row["prompts"], row["links_in"]) for row in shown]

    first = ClaudeSession(home, "first").prompt("One").reply().save()
    second = ClaudeSession(home, "second").wait(hours=1).prompt("Two").reply().save()
    sync()
    assert agree() == [(1, 0), (1, 0)]
    second.prompt(marker("claude", "first")).reply().save()
    sync()
    assert agree() == [(2, 1), (1, 0)]
    home.configure('[prices."claude-sonnet-4-5"]\ninput = 900\noutput = 900\n')
    sync()
    assert agree() == [(2, 1), (1, 0)]
    first.path.unlink()
    home.store.unlink()
    sync()
    assert agree() == [(2, 1)]


def test_only_the_token_from_our_own_host_and_origin_gets_in(home, dashboard):
    assert (home.beacon_folder / "dashboard.token").stat().st_mode & 0o777 == 0o600
    for path in ("/", "/api/sessions", "/static/theme.css", "/?token=wrong"):
        assert dashboard.ask(path, headers={"Authorization": "Bearer no"}).status == 401
    for header in ({"Host": "evil.test"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}):
        assert dashboard.ask("/api/sessions", headers=header).status == 403
    cookie = dashboard.ask(f"/?token={dashboard.token}").headers["Set-Cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=strict" in cookie
    page = dashboard.ask("/", headers={"Authorization": "", "Cookie": cookie.partition(";")[0]})
    assert "beacon sync" in page.text
    assert page.headers["Content-Security-Policy"].startswith("default-src 'none'")
    assert [dashboard.ask(path).status for path in PAGES] == [200] * len(PAGES)
    port = dashboard.address.partition(":")[2]
    assert dashboard.link in home.run("dashboard", "--port", port, "--no-open").stdout


def test_the_json_routes_read_and_only_the_post_writes(home, dashboard):
    lay_history(home)
    found = dashboard.json("/api/sessions?q=REFUNDS&harness=claude&since=2026-12-01")
    assert [row["session_id"] for row in found["sessions"]] == ["reads-a-secret"]
    assert dashboard.json("/api/sessions?until=2026-11-30")["total"] == 0
    assert len(dashboard.json(f"{SESSION}?limit=2")["events"]) == 2
    assert len(dashboard.json("/api/lineage")["chains"]) == 2
    assert dashboard.json("/api/alerts?min_severity=high")["alerts"]
    whole, forked = (
        dashboard.json(f"{SESSION}/handoff/estimate?to=codex&fork={n}") for n in ("", 2)
    )
    assert forked["modes"][2]["tokens"] < whole["modes"][2]["tokens"]
    assert not (home.beacon_folder / "issued").exists()
    written = dashboard.json(f"{SESSION}/handoff", {"to": "codex", "fork": 2})
    assert "Now the refunds." not in Path(written["path"]).read_text()
    assert (
        dashboard.json(f"{SESSION}/handoff", {"to": "codex", "deliver": "hook"})["lane"] == "hook"
    )
    for path, body, status in (
        ("/api/session/nothing", None, 404),
        ("/api/sessions?limit=x", None, 400),
        (f"{SESSION}/handoff/estimate?to=nobody", None, 400),
        (f"{SESSION}/handoff", '{"cary": "full"}', 400),
        (f"{SESSION}/handoff", "{", 400),
    ):
        answer = dashboard.ask(path, body)
        assert (answer.status, '"error"' in answer.text) == (status, True)


def test_the_page_says_who_holds_the_store_only_if_it_cannot_be_copied(home, dashboard):
    lay_history(home)
    with held_open(home.store, read_only=False) as pid:
        with no_copy_possible(home):
            waiting = dashboard.ask("/")
        assert "Round the cart" in dashboard.ask("/").text
    assert (waiting.status, f"process {pid}" in waiting.text) == (503, True)


def test_arming_a_brief_warns_as_the_command_does_until_the_hooks_are_installed(home, dashboard):
    lay_history(home)
    choice = {"to": "claude", "deliver": "hook"}
    (warning,) = dashboard.json(f"{SESSION}/handoff", choice)["warnings"]
    assert "hooks are not installed" in warning
    command = ("handoff", "export", "reads-a", "--to", "claude", "--deliver", "hook")
    assert warning in home.run(*command).stderr
    home.run("endpoint", "hooks", "install", "--harness", "claude")
    assert dashboard.json(f"{SESSION}/handoff", choice)["warnings"] == []
