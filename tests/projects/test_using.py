"""The commands, the hook and the dashboard treat a repository's worktrees as one project."""

import json
import shutil
from pathlib import Path

import pytest

from beacon.core.model.times import now
from tests.handoff.briefs import git
from tests.handoff.test_hook_delivery import start
from tests.handoff.test_mcp import converse
from tests.handoff.test_notes import drafted, save
from tests.projects.repositories import SHOP, SHOP_URL, repository, session, worktree
from tests.support.codex import CodexSession
from tests.support.dashboard import dashboard_of
from tests.support.store import rows, sync


@pytest.fixture
def shop(home):
    """A repository with two more worktrees. The newest session of all is in another repository."""
    root = repository(home.path / "shop", SHOP_URL)
    worktree(root, home.path / "empty")
    session(home, "in-main", root, 1)
    session(home, "in-fix", worktree(root, home.path / "fix"), 2)
    session(home, "in-blog", repository(home.path / "blog"), 9)
    return root


def latest(home, cwd, *flags):
    done = home.run("handoff", "messages", "latest", "--json", *flags, cwd=cwd)
    chosen = json.loads(done.stdout)["session"]["id"]
    assert f" {chosen}," in done.stderr
    return chosen


def test_latest_is_of_the_worktree_then_of_the_project_then_of_all(home, shop):
    session(home, "nested", shop / ".claude/worktrees/gone", 3)
    assert latest(home, home.write("shop/api/x", "").parent) == "in-main"
    assert latest(home, home.path / "fix") == "in-fix"
    assert latest(home, home.path / "empty") == "nested"
    assert latest(home, home.path) == "in-blog"
    assert not home.store.exists()


def test_latest_never_leaves_a_project(home, shop):
    session(home, "codex", home.path / "blog", 10, kind=CodexSession)
    session(home, "plain", plain := home.write("plain/x", "").parent)
    for cwd in (shop, plain, repository(home.path / "new")):
        done = home.run("handoff", "export", "latest", "--harness", "codex", cwd=cwd, code=1)
        assert "no session of the project" in done.stderr


def test_latest_finds_a_deleted_worktree_and_a_deleted_transcript_in_the_store(home, shop):
    sync()
    git(shop, "worktree", "remove", home.path / "fix")
    assert latest(home, home.path / "empty") == "in-fix"
    next(home.path.glob(".claude/projects/*/in-main.jsonl")).unlink()
    assert latest(home, shop) == "in-main"


def test_latest_looks_past_hundreds_of_newer_sessions(home, shop):
    for number in range(220):
        session(home, f"busy{number}", home.path / "blog", 10 + number)
    sync()
    assert latest(home, shop) == "in-main"
    assert latest(home, home.path / "empty") == "in-fix"


def test_the_mcp_tool_takes_the_latest_of_a_project_and_says_which(home, shop):
    async def talk(call):
        root = str(home.path / "empty")
        _, details = await call("continue_session", latest=True, project_root=root)
        assert "latest is claude_code in-fix" in json.loads(details)["notes"][0]
        own = {"threadId": "in-fix"}
        _, details = await call("continue_session", latest=True, project_root=root, meta=own)
        assert "latest is claude_code in-main" in json.loads(details)["notes"][0]

    converse(home, talk)


def test_here_and_usage_cover_the_whole_project(home, shop):
    listed = home.json("handoff", "list", "--here", cwd=home.path / "empty")["sessions"]
    assert [entry["id"] for entry in listed] == ["in-fix", "in-main"]
    sync()
    shutil.rmtree(home.path / "fix")
    assert home.json("handoff", "list", "--here", cwd=shop)["sessions"] == listed
    found = home.json("search", "weed", "--here", cwd=shop)
    assert [match["session_id"] for match in found] == ["in-fix", "in-main"]
    assert len(home.json("search", "weed", "--here", cwd=home.path)) == 3
    used = {row["project"]: row["sessions"] for row in home.json("usage", "--by", "project")}
    assert used == {SHOP: 2, str(home.path / "blog"): 1}


def test_a_search_here_reaches_past_the_matches_in_other_projects(home, shop):
    busy = session(home, "busy", home.path / "blog", 20)
    for _ in range(60):
        busy.prompt("Weed again.")
    busy.save()
    sync()
    (match,) = home.json("search", "weed", "--here", "--limit", 1, cwd=shop)
    assert match["session_id"] == "in-fix"


def test_the_dashboard_filters_by_project_and_launches_in_folders(home, shop):
    sync()
    with dashboard_of(home) as dashboard:
        assert dashboard.json(f"/api/sessions?project={SHOP}")["total"] == 2
        assert dashboard.json(f"/api/sessions?project={shop}")["total"] == 1
        offered = dashboard.json("/api/projects")
        assert offered["projects"] == [str(home.path / name) for name in ("blog", "fix", "shop")]
        assert offered["project_of"][str(home.path / "fix")] == SHOP


def as_released(path, **fields):
    """Rewrite a JSON file with these values, and without the keys that are given None."""
    content = json.loads(path.read_text()) | fields
    path.write_text(json.dumps({k: v for k, v in content.items() if fields.get(k, 0) is not None}))


@pytest.mark.parametrize("is_released", [False, True])
def test_an_armed_brief_reaches_another_worktree_and_is_verified(home, shop, is_released):
    home.run("handoff", "export", "in-fix", "--to", "claude", "--deliver", "hook")
    sync()
    if is_released:
        for path in home.beacon_folder.rglob("*.json"):
            if "brief_id" in path.read_text():
                as_released(path, project=str(home.path / "fix"))
    else:
        git(shop, "worktree", "remove", home.path / "fix")
    assert not start(home, cwd="blog", session="stranger")
    assert "Weed the beds." in start(home, cwd="empty")
    sync()
    assert rows("SELECT source_session_id, verified FROM handoffs") == [("in-fix", True)]


def test_a_brief_that_is_read_in_a_clone_is_verified_after_the_clone_is_deleted(home, shop):
    path = home.run("handoff", "export", "in-fix", "--to", "codex").stdout.strip()
    clone = home.path / "gone"
    taker = CodexSession(home, "taker", cwd=clone, start=now(), git={"repository_url": SHOP_URL})
    taker.prompt("Go on.").command("cat brief", Path(path).read_text()).save()
    sync()
    assert rows("SELECT source_session_id, verified FROM handoffs") == [("in-fix", True)]


def test_worktrees_and_clones_share_their_notes(home, shop):
    first = save(home, home.path / "fix")
    second = save(home, repository(home.path / "copy", "https://github.com/acme/shop"))
    assert first.parent == second.parent == home.beacon_folder / "notes/shop"
    assert home.run("handoff", "latest", cwd=shop).stdout.strip() == str(second)
    assert save(home, repository(home.path / "old/shop")).parent != first.parent


def test_notes_that_were_saved_under_each_worktree_are_all_found(home, shop):
    for name in ("shop", "fix"):
        note = save(home, shop, "--project", name, text=drafted(f"- Decided in {name}."))
        as_released(note.with_name("project.json"), root=str(home.path / name), project=None)
    sync()
    git(shop, "worktree", "remove", home.path / "fix")
    assert home.run("handoff", "latest", cwd=home.path / "empty").stdout.strip() == str(note)
    primed = home.run("handoff", "prime", cwd=shop).stdout.partition("## Standing decisions")[2]
    assert "Decided in shop." in primed
    assert "Decided in fix." in primed
