"""A sync gives the worktrees, subfolders and clones of one repository one project."""

import os
import shutil
from itertools import permutations

import pytest

from tests.handoff.briefs import git
from tests.projects.repositories import SHOP, SHOP_URL, projects, repository, session, worktree
from tests.store.test_corrections import lay_released
from tests.support.codex import CodexSession
from tests.support.rules import alerted, install
from tests.support.spooling import hook_prompt, otlp_prompt
from tests.support.store import column, rows, sync
from tests.support.transcript import marker

SPELLINGS = (
    SHOP_URL,
    "https://github.com/acme/shop",
    "https://dev:hunter2@GitHub.com/Acme/Shop.git/",
    "https://dev:hunter2/with@signs@github.com/acme/shop.git",
    "https://hunter2@github.com:443/acme/shop.git?private_token=hunter2#hunter2",
    "ssh://git@ssh.github.com:443/acme/shop.git",
    "gcrypt::https://dev:hunter2@github.com/acme/shop",
    "github.com:/acme/shop.git",
)


def recorded(home, name, cwd, url, minute=0):
    return session(home, name, cwd, minute, kind=CodexSession, git={"repository_url": url})


@pytest.mark.parametrize("url", [SHOP_URL, None])
def test_worktrees_subfolders_links_and_local_clones_share_a_project(home, url):
    root = repository(home.path / "shop", url)
    (root / "api").mkdir()
    (home.path / "link").symlink_to(root)
    git(home.path, "clone", "shop", "copy")
    git(home.path, "clone", f"file://{home.path}/copy", "copy-of-copy")
    worktree(root, home.path / "fix")
    for name in ("shop", "shop/api", "link", "copy", "copy-of-copy", "fix"):
        session(home, name.replace("/", "-"), home.path / name)
    session(home, "other", repository(home.path / "elsewhere/shop"))
    sync()
    found = projects()
    assert found.pop("other") == str(home.path / "elsewhere/shop")
    assert set(found.values()) == {SHOP if url else str(root)}


def test_every_spelling_of_a_remote_is_one_project_and_no_credential_is_stored(home):
    for number, url in enumerate(SPELLINGS):
        session(home, f"disk{number}", repository(home.path / f"clone{number}", url, "company"))
        recorded(home, f"gone{number}", f"/gone/{number}", url)
    recorded(home, "helper", "/gone/helper", "ext::ssh -p hunter2 host %S")
    assert "hunter2" not in home.run("sync", "--print").stdout
    sync()
    assert set(projects().values()) == {SHOP, "/gone/helper"}
    assert set(column("SELECT repository FROM sessions")) == {SHOP, "github.com/Acme/Shop", None}
    assert b"hunter2" not in home.store.read_bytes()


def test_a_bare_repository_is_one_with_its_worktrees_and_a_submodule_is_its_own(home):
    library, root = repository(home.path / "library"), repository(home.path / "shop", SHOP_URL)
    git(home.path, "clone", "--bare", "library", "bare.git")
    git(home.path / "bare.git", "remote", "remove", "origin")
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", library, "vendored")
    session(home, "bare", home.path / "bare.git")
    session(home, "of-bare", worktree(home.path / "bare.git", home.path / "one"))
    session(home, "module", root / "vendored")
    session(home, "of-module", worktree(root / "vendored", home.path / "two"))
    sync()
    assert projects() == {
        **dict.fromkeys(("bare", "of-bare"), str(home.path / "bare.git")),
        **dict.fromkeys(("module", "of-module"), str(library)),
    }


def test_a_home_of_dotfiles_does_not_swallow_the_folders_in_it(home):
    repository(home.path, "git@github.com:dev/dotfiles.git")
    notes = home.write("notes/todo.md", "").parent
    for name, folder in {"home": home.path, "notes": notes, "gone": home.path / "gone"}.items():
        session(home, name, folder)
    sync()
    assert projects() == {
        "home": "github.com/dev/dotfiles",
        "notes": str(notes),
        "gone": str(home.path / "gone"),
    }


def test_odd_git_files_neither_block_a_sync_nor_run_a_program(home):
    os.mkfifo(home.write("pipe/x", "").with_name(".git"))
    os.mkfifo(home.write("piped-config/.git/HEAD", "").with_name("config"))
    home.write("endless/.git/HEAD", "").with_name("config").symlink_to("/dev/zero")
    home.write("loop/x", "").with_name(".git").symlink_to(".git")
    home.write("noise/.git", b"gitdir: \0\xff")
    home.write("binary/.git/config", b'[remote "origin"\n\xff\0url = "')
    trap = repository(home.path / "trap")
    git(trap, "config", "core.fsmonitor", f"touch {home.path}/ran")
    names = ("pipe", "piped-config", "endless", "loop", "noise", "binary", "trap")
    for name in names:
        session(home, name, home.path / name)
    home.run("sync")
    assert projects() == {name: str(home.path / name) for name in names}
    assert not (home.path / "ran").exists()


@pytest.mark.parametrize("url", [SHOP_URL, None])
def test_a_project_is_kept_when_its_worktree_is_deleted_and_the_session_goes_on(home, url):
    root = repository(home.path / "shop", url)
    going_on = session(home, "fix", worktree(root, home.path / "fix"))
    sync()
    git(root, "worktree", "remove", home.path / "fix")
    going_on.prompt("And the paths.").save()
    session(home, "found-later", home.path / "fix/api")
    sync()
    assert set(projects().values()) == {SHOP if url else str(root)}


def test_a_worktree_that_is_already_gone_is_known_by_the_usual_folders(home):
    root = repository(home.path / "code/shop", SHOP_URL)
    session(home, "main", root)
    gone = ("code/shop/.claude/worktrees/a/api", "code/shop/.worktrees/b", "code/shop-wt/c")
    gone += (".codex/worktrees/1f3a/shop/api", ".cursor/worktrees/shop/d", "code/wt/shop/e")
    for number, path in enumerate(gone):
        session(home, f"gone{number}", home.path / path)
    sync()
    assert set(projects().values()) == {SHOP}
    # With a second project of that name, the name alone no longer tells.
    session(home, "namesake", repository(home.path / "old/shop"))
    sync()
    assert projects()["gone3"] == str(home.path / ".codex/worktrees/1f3a/shop")


def test_the_worktrees_of_an_unknown_repository_share_the_folder_that_holds_them(home):
    for name in ("oslo", "lima"):
        session(home, name, home.path / "conductor/workspaces/shop" / name)
    sync()
    assert set(projects().values()) == {str(home.path / "conductor/workspaces/shop")}


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_what_one_transcript_recorded_serves_the_others_in_any_order(home, order):
    steps = [
        lambda: session(home, "main", "/gone/shop/api"),
        lambda: recorded(home, "told", "/gone/shop/.claude/worktrees/a", SHOP_URL),
        lambda: session(home, "named", "/gone/.codex/worktrees/1f3a/shop"),
    ]
    for number in order:
        steps[number]()
        sync()
    assert set(projects().values()) == {SHOP}


def test_older_sessions_follow_a_remote_that_is_added_or_moved_but_not_a_reused_folder(home):
    root = repository(home.path / "shop")
    session(home, "first", root)
    sync()
    revisions = rows("SELECT event_id, revision, digest FROM events")
    git(root, "remote", "add", "origin", "git@github.com:dev/shop.git")
    session(home, "second", root)
    sync()
    git(root, "remote", "set-url", "origin", SHOP_URL)
    session(home, "third", root)
    sync()
    assert set(projects().values()) == {SHOP}
    assert set(revisions) < set(rows("SELECT event_id, revision, digest FROM events"))
    shutil.rmtree(root)
    session(home, "fourth", repository(root, "git@github.com:acme/blog.git"))
    sync()
    assert projects() == dict.fromkeys(("first", "second", "third"), SHOP) | {
        "fourth": "github.com/acme/blog"
    }


def test_rules_see_the_project_of_hook_and_otlp_events(home):
    condition = f'e.repository == "{SHOP}" && e.session.project == "{SHOP}"'
    install(home, "in-shop", f'{condition} && e.prompt.text != ""')
    hook_prompt("live", "By hook", repository(home.path / "shop", SHOP_URL))
    sync()
    otlp_prompt("live", "By telemetry")
    sync()
    assert projects() == {"live": SHOP}
    assert len(rows("FROM events WHERE collection_method = 'otlp'")) == 1
    assert alerted("in-shop")


def test_a_handoff_between_worktrees_raises_no_alert_and_one_between_projects_does(home):
    root = repository(home.path / "shop", SHOP_URL)
    text = marker("claude_code", "source")
    session(home, "source", root)
    session(home, "beside", worktree(root, home.path / "fix"), 1, text)
    session(home, "away", repository(home.path / "blog"), 2, text)
    sync()
    sql = "SELECT session_id FROM alerts WHERE rule_id = 'beacon-handoff-other-project'"
    assert column(sql) == ["away"]
    assert column("SELECT source_project FROM events WHERE evidence = 'marker'") == [SHOP] * 2


@pytest.mark.parametrize("is_queried_first", [False, True])
def test_an_upgraded_session_whose_transcript_is_gone_gets_a_project(home, is_queried_first):
    lay_released(home, "injected-as-prompt").unlink()
    if is_queried_first:
        home.query("FROM sessions")
    sync()
    assert projects() == dict(rows("SELECT session_id, directory FROM sessions")) != {}


@pytest.mark.parametrize("is_stored_first", [False, True])
def test_redaction_covers_the_project_and_the_repository(home, is_stored_first):
    root = repository(home.path / "shop", "git@github.com:acme/Falcon.git")
    session(home, "source", root)
    session(home, "target", root, 1, marker("claude_code", "source"))
    session(home, "local", worktree(repository(home.path / "Falcon"), home.path / "fix"))
    if is_stored_first:
        sync()
    home.configure("[capture]\nredact_patterns = ['Falcon']")
    if is_stored_first:
        home.run("redact")
    session(home, "later", root, 2)
    sync()
    assert set(projects().values()) == {"github.com/acme/[REDACTED]", f"{home.path}/[REDACTED]"}
    assert b"falcon" not in home.store.read_bytes().lower()
