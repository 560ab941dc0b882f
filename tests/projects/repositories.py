"""Makes real git repositories, and sessions in them."""

from datetime import UTC, datetime, timedelta

from tests.handoff.briefs import git
from tests.support.claude import ClaudeSession
from tests.support.store import rows

SHOP = "github.com/acme/shop"
SHOP_URL = "git@github.com:acme/shop.git"


def repository(path, url=None, remote="origin"):
    path.mkdir(parents=True, exist_ok=True)
    git(path, "init", "-b", "main")
    git(path, "commit", "--allow-empty", "-m", "Begin")
    if url:
        git(path, "remote", "add", remote, url)
    return path


def worktree(root, path):
    git(root, "worktree", "add", "--detach", path)
    return path


def session(home, name, cwd, minute=0, text="Weed the beds.", kind=ClaudeSession, **more):
    start = datetime(2026, 6, 1, tzinfo=UTC) + timedelta(minutes=minute)
    return kind(home, name, cwd=cwd, start=start, **more).prompt(text).reply().save()


def projects():
    """Return each session's project, after checking that its events have the same one."""
    found = dict(rows("SELECT session_id, project FROM sessions"))
    assert set(rows("SELECT session_id, project FROM events")) == set(found.items())
    return found
