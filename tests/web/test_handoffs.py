import json
import os
import shutil
import time
from pathlib import Path

import pytest

from tests.handoff.test_hook_delivery import start
from tests.support.claude import ClaudeSession
from tests.support.dashboard import dashboard_of
from tests.support.store import sync
from tests.support.terminals import stand_ins

ROUTE = "/api/session/source"
ARM = {"to": "claude", "deliver": "hook"}


@pytest.fixture
def source(home):
    project = home.write("shop/.git/HEAD", "").parents[1]
    return ClaudeSession(home, "source", cwd=project).prompt("Round to cents.").reply().save()


@pytest.fixture
def site(home, source):
    with dashboard_of(home, stand_ins(home)) as running:
        yield running


def install(home, harness="claude", folder=None, **more):
    level = ("--level", "project") if folder else ()
    where = {"cwd": home.path / folder} if folder else {}
    home.run("endpoint", "hooks", "install", "--harness", harness, *level, **where, **more)


def listed(home):
    return json.loads(home.run("handoff", "armed", "--json").stdout)["armed"]


def warning_of(home, site, to="claude"):
    """The preview, the answer to arming, the list and the command must all agree."""
    warnings = site.json(f"{ROUTE}/handoff/estimate?to={to}")["hook"]["warnings"]
    assert site.json(f"{ROUTE}/handoff", ARM | {"to": to})["warnings"] == warnings
    assert site.json(f"/api/armed?to={to}")["armed"][0]["warnings"] == warnings
    said = home.run("handoff", "export", "source", "--to", to, "--deliver", "hook").stderr
    assert ("warning:" in said, all(each in said for each in warnings)) == (bool(warnings), True)
    return " ".join(warnings)


def test_the_hooks_are_looked_for_in_the_sessions_folder_and_not_the_servers(
    home, source, monkeypatch
):
    monkeypatch.chdir(home.write("other/.git/HEAD", "").parents[1])
    install(home, folder="other")
    with dashboard_of(home) as site:
        assert "not installed" in warning_of(home, site)
        install(home, folder="shop")
        assert warning_of(home, site) == ""


def test_each_reason_for_which_a_hook_would_not_deliver_comes_with_its_fix(home, site):
    install(home, "codex")
    assert "trust Beacon's hooks" in warning_of(home, site, "codex")
    install(home, env={"BEACON_HOME": str(home.path / "elsewhere")})
    assert "they look for briefs in" in warning_of(home, site)
    install(home)
    local = home.write("shop/.claude/settings.local.json", '{"disableAllHooks": true}')
    assert f"disableAllHooks is set in {local}" in warning_of(home, site)
    local.write_text('{"disableAllHooks": true,}')
    assert f"{local} may turn them off" in warning_of(home, site)
    local.unlink()
    assert warning_of(home, site) == ""
    settings = home.path / ".claude/settings.json"
    settings.write_text(settings.read_text().replace("/beacon-hook", "/gone/beacon-hook"))
    assert "no longer exists. Run `beacon endpoint install`" in warning_of(home, site)


def test_a_folder_that_has_left_its_project_gets_a_warning(home, site):
    install(home)
    config = home.write("shop/.git/config", '[remote "origin"]\nurl = https://x.test/a/shop.git\n')
    site.json(f"{ROUTE}/handoff", ARM)
    assert listed(home)[0]["warnings"] == []
    config.unlink()
    assert "no longer belongs to" in listed(home)[0]["warnings"][0]
    assert not start(home)


@pytest.mark.parametrize(
    ("action", "more"), [("handoff", {}), ("handoff", ARM), ("launch", {"carry": "distilled_tail"})]
)
def test_nothing_is_written_from_a_stale_preview(home, source, site, action, more):
    def choice():
        token = site.json(f"{ROUTE}/handoff/estimate?to=claude")["preview_token"]
        return {"to": "claude", "preview_token": token} | more

    stale = choice()
    source.prompt("Now the refunds.").reply().save()
    refused = site.ask(f"{ROUTE}/{action}", json.dumps(stale))
    assert (refused.status, "has moved on" in refused.text) == (409, True)
    assert not [name for name in ("issued", "armed") if (home.beacon_folder / name).exists()]
    assert not site.terminals()
    site.json(f"{ROUTE}/{action}", choice())
    (issued,) = json.loads(home.run("handoff", "history", "--json").stdout)
    assert "Now the refunds." in Path(issued["path"]).read_text()


def test_a_brief_is_replaced_only_with_consent_if_the_caller_asks_for_that(home, site):
    first = site.json(f"{ROUTE}/handoff", ARM | {"replaces": []})["brief_id"]
    refused = site.ask(f"{ROUTE}/handoff", json.dumps(ARM | {"replaces": []}))
    assert (refused.status, [each["brief_id"] for each in listed(home)]) == (409, [first])
    second = site.json(f"{ROUTE}/handoff", ARM | {"replaces": [first]})["brief_id"]
    assert [each["brief_id"] for each in listed(home)] == [second]


def test_the_command_and_the_route_list_and_withdraw_the_same_briefs(home, site):
    first, second = (
        site.json(f"{ROUTE}/handoff", ARM | {"to": to})["brief_id"] for to in ("claude", "codex")
    )
    assert site.json("/api/armed")["armed"] == listed(home)
    assert first in home.run("handoff", "armed").stdout
    assert "Withdrew" in home.run("handoff", "withdraw", first).stdout
    assert site.ask(f"/api/armed/{second}", method="DELETE").status == 200
    again = site.ask(f"/api/armed/{first}", method="DELETE")
    assert (again.status, "is waiting" in again.text) == (404, True)
    assert not (home.beacon_folder / "armed").exists()
    assert "No brief is waiting" in home.run("handoff", "armed").stdout


def test_the_list_has_a_brief_in_the_released_form_but_none_that_is_damaged_or_expired(home):
    brief = {"brief_id": "a" * 12, "runtime": "claude", "project": str(home.path)}
    brief |= {"source_session_id": "source", "text": "Hello.", "version": 1}
    file = home.write(".beacon/endpoint/armed/aaaaaaaaaaaa.json", json.dumps(brief))
    home.write(".beacon/endpoint/armed/damaged.json", json.dumps(brief | {"runtime": 7}))
    assert [each["target_harness"] for each in listed(home)] == ["claude_code"]
    os.utime(file, (time.time() - 241 * 60,) * 2)
    assert listed(home) == []


def test_a_wrong_id_target_or_fork_point_gets_a_true_message(home, site):
    sync()
    for path, status, said in (
        ("/session/nothing/continue", 404, "nothing"),
        ("/session/source/continue?to=nobody", 400, "knows no runtime"),
        ("/session/source/continue?to=claude_web", 400, "cannot start claude_web"),
        ("/session/source/continue?carry=all", 400, "distilled_tail"),
        ("/session/source/continue?fork=x", 400, "whole number"),
        (f"{ROUTE}/handoff/estimate?fork=0", 400, "numbered from 1"),
        (f"{ROUTE}/handoff/estimate?fork=9", 200, "has only 2 messages; using 2"),
        (f"{ROUTE}/handoff/estimate?to=opencode", 200, "has no hook lane"),
    ):
        answer = site.ask(path)
        assert (answer.status, said in answer.text) == (status, True), path


def test_a_brief_whose_folder_is_deleted_is_listed_with_a_warning(home, site):
    install(home)
    site.json(f"{ROUTE}/handoff", ARM)
    shutil.rmtree(home.path / "shop")
    assert "no longer exists" in listed(home)[0]["warnings"][0]
