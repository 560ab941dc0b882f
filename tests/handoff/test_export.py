"""`beacon handoff export`: its files, the archive, and the repository."""

import json
import re
import shutil
from datetime import UTC, datetime
from pathlib import Path

import pytest

from beacon.core.config.settings import Capture, Config
from beacon.core.errors import BeaconError
from beacon.core.model.channels import HOOK
from beacon.handoff.export import brief_files
from beacon.ingest.pipeline import Pipeline
from beacon.runtimes.base.recorder import Context, Recorder
from beacon.store.batch import Batch
from beacon.store.writer import Writer
from benchmarks.probes import sections_of
from tests.handoff.briefs import brief, git, repository, run_here, sections
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.store import held_open, sync


def export(home, *options):
    return json.loads(run_here(home.path, "export", "latest", "--json", *options))


def test_a_brief_goes_to_a_private_file_named_as_the_reference_names_it(home):
    session = ClaudeSession(home, "a:b c").prompt("Go.").save()
    exported = home.json("handoff", "export", "LATEST", "--to", "codex", umask=0)
    path = Path(exported["path"])
    assert re.fullmatch(r"claude_code-a_b_c-\d{8}T\d{6}\.\d{3}Z\.md", path.name)
    assert path.parent == home.beacon_folder / "handoffs"
    assert [place.stat().st_mode & 0o777 for place in (path, path.parent)] == [0o600, 0o700]
    assert path.read_text().startswith(f"<!-- beacon-brief {exported['brief_id']} -->\n")
    assert (exported["from"], exported["target"]) == ("session_store", "codex_cli")
    assert exported["session"]["source_path"] == str(session.path)
    assert None not in exported["session"].values()


def test_two_briefs_of_one_millisecond_both_stay_and_print_writes_none(home, monkeypatch):
    ClaudeSession(home).prompt("Go.").save()
    monkeypatch.setattr(brief_files, "now", lambda: datetime(2026, 12, 1, tzinfo=UTC))
    assert len({export(home, "--output-dir", "out")["path"] for _ in range(2)}) == 2
    assert "path" not in export(home, "--print")
    assert len(list(home.path.rglob("*.md"))) == 2
    assert len(home.json("handoff", "history")) == 2
    assert not home.store.exists()


def test_a_place_a_target_or_a_setting_that_will_not_do_is_named(home):
    ClaudeSession(home).prompt("Go.").save()
    for options, toml, words in (
        (("--output-dir", home.write("file", "") / "below"), "", "cannot write"),
        (("--in-project",), "", "does not exist.*Drop --in-project"),
        (("--to", "kodex"), "", 'no runtime "kodex"'),
        ((), "enabled = false", "turned off"),
        ((), "max_bytes = 8191", "max_bytes.*8,?192"),
        ((), 'default_carry = "all"', "default_carry"),
        ((), 'file_name = "../{id}.md"', "no folder"),
    ):
        home.configure(f"[handoff]\n{toml}")
        with pytest.raises(BeaconError, match=words):
            export(home, *options)


@pytest.mark.parametrize("kind", [ClaudeSession, CodexSession])
def test_the_archive_gives_the_same_brief_and_says_where_it_came_from(home, kind):
    session = kind(home).prompt("Go.").read("a").write("b").todos(("Cleared", "pending")).todos()
    session.command("make", "error: é", exit_code=1).reply().prompt("WRONG").reply().save()
    rest = session.rewind().prompt("On.").mcp("s", "t", {"a": 1}, "ok").reply().title("T").save()
    before = sections(session, "full")
    sync()
    for path in {session.path, rest.path}:
        path.unlink()
    exported = export(home, "--print", "--carry", "full_cache")
    assert (exported["from"], exported["carry"]) == ("runtime_log", "full")
    after = sections_of(exported["brief"])
    assert re.search("`T`.*Beacon's archive.*not `full_cache`: ", after["Source session"], re.S)
    for parts in (before, after):
        del parts[""], parts["Source session"]
    assert after == before
    assert "Cleared" not in after["Open work"]


def test_the_archive_serves_a_runtime_that_has_no_reader(home):
    out, batch = Recorder("muse_code", Context("muse-1234"), HOOK), Batch()
    out.prompt("p", "Captured by a hook.")
    for item in Pipeline(Capture()).process(*out.take()):
        batch.add(item)
    with Writer(Config()) as writer:
        writer.commit(batch.stage())
    assert "Captured by a hook." in sections("muse-1")["Requests"]


def test_a_session_stored_without_its_text_says_what_is_missing(home):
    home.configure('[capture]\nretention = "metadata"')
    session = ClaudeSession(home).prompt("Go.").write("a.py").command("make", exit_code=2).save()
    sync()
    session.path.unlink()
    done = home.run("handoff", "export", session.id, "--print")
    assert "`metadata` retention, so its requests" in done.stderr
    assert re.search(r"`metadata` retention.*a\.py.*\(exit 2\)", done.stdout, re.S)
    assert "no failing command" not in done.stdout


def test_a_store_that_is_held_does_not_stop_the_brief_of_a_transcript(home):
    session = ClaudeSession(home).prompt("Go.").save()
    sync()
    with held_open(home.store, read_only=False):
        assert "Go." in brief(session)


@pytest.mark.parametrize("in_worktree", [False, True])
def test_in_project_writes_at_the_root_and_git_does_not_see_it(home, in_worktree):
    root = main = repository(home)
    (main / ".git/info/exclude").write_text("no-newline")
    if in_worktree:
        git(main, "worktree", "add", root := home.path / "tree")
    (root / "src").mkdir()
    ClaudeSession(home, cwd=root / "src").prompt("Go.").save()
    for exported in (export(home, "--in-project"), export(home, "--in-project")):
        assert exported["path"] == f"{root}/HANDOFF-{exported['brief_id']}.md"
        assert Path(exported["path"]).stat().st_mode & 0o777 == 0o600
    (root / "HANDOFF-notes.md").touch()
    assert git(root, "status", "--short") == "?? HANDOFF-notes.md\n"
    assert (main / ".git/info/exclude").read_text().startswith("no-newline\n")
    assert (main / ".git/info/exclude").read_text().count("HANDOFF") == 1


def test_a_file_name_of_ones_own_is_ignored_too_and_never_overwritten(home):
    root = repository(home)
    ClaudeSession(home, cwd=root).prompt("Go.").save()
    home.configure('[handoff]\nfile_name = "#[next] *.md"')
    path = Path(export(home, "--in-project")["path"])
    written = path.read_text()
    with pytest.raises(BeaconError, match="exists already"):
        export(home, "--in-project")
    assert (path.read_text(), git(root, "status", "--short")) == (written, "")


def test_the_brief_says_how_the_branch_and_the_tree_differ_now(home):
    root = repository(home)
    session = ClaudeSession(home, cwd=root, start="2020-01-01").prompt("Go.")
    session.edit("cart.py").write("gone.py").save()
    assert "`main`, as it was.\n- The working tree is clean." in brief(session)
    git(root, "switch", "-c", "other")
    (root / "cart.py").write_text("changed")
    (root / f"{'x' * 80} ghp_{'a1B' * 12}").touch()
    now = sections(session)["Before continuing"]
    assert "now `other`; the session was on `main`" in now
    assert re.search("Uncommitted now: `cart.py`.*\n.*missing now.*gone.py.*\n.*again.*cart", now)
    assert "a1B" not in now
    shutil.rmtree(root)
    assert "directory no longer exists" in sections(session)["Before continuing"]


def test_looking_at_a_repository_runs_none_of_its_programs(home, monkeypatch):
    root, mark = repository(home), home.path / "mark"
    for name in ("b.txt", "c.txt"):
        (root / name).write_text("same size")
    git(root, "add", ".")
    git(root, "commit", "-m", "More")
    script = f"#!/bin/sh\necho ran >> {mark}\nexit 1\n"
    for name in ("git", ".git/hooks/post-index-change", ".git/hooks/reference-transaction"):
        home.write(f"shop/{name}", script).chmod(0o755)
    (root / ".gitattributes").write_text("b.txt filter=One.x diff=d\nc.txt filter=two\n")
    home.write("shop/.git/more", f'[filter "two"]\nprocess = {root}/git\n')
    git(root, "config", "include.path", "more")
    for key in ("core.fsmonitor", "core.pager", "pager.status", "pager.config", "diff.d.textconv"):
        git(root, "config", key, root / "git")
    git(root, "config", "filter.One.x.clean", root / "git")
    git(root, "config", "filter.One.x.required", "true")
    for name in ("b.txt", "c.txt"):
        (root / name).write_text("SAME SIZE")
    ClaudeSession(home, cwd=root).prompt("Go.").save()
    index = (root / ".git/index").read_bytes()
    with monkeypatch.context() as patched:
        patched.setenv("PATH", ".", prepend=":")
        written = Path(export(home, "--in-project")["path"]).read_text()
    assert re.search("Uncommitted now: `b.txt`, `c.txt`", written)
    assert not mark.exists()
    assert (root / ".git/index").read_bytes() == index
    git(root, "-c", "filter.One.x.required=false", "-c", "filter.two.process=", "status")
    assert mark.exists()
