"""`beacon handoff list`, and finding a session by its id."""

import json

import pytest

from beacon.core.errors import BeaconError
from beacon.sync.catalog import Catalog
from tests.handoff.briefs import brief, run_here
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.store import sync


@pytest.fixture
def sessions(home):
    old = ClaudeSession(home, "0123456789-old", cwd=home.path / "shop/src").prompt("Old.").reply()
    old.subagent("helper-1", "Count.").reply().save()
    new = CodexSession(home, "0123456789-new", cwd=home.path / "shopping", start="2026-12-05")
    new.prompt(f"New \x1b[2J ghp_{'a1B' * 12}").reply().save()
    return old.save(), new


def listed(home, *options):
    return [
        s["id"] for s in json.loads(run_here(home.path, "list", "--json", *options))["sessions"]
    ]


def printed_ids(home, *options):
    return [line.split()[0] for line in run_here(home.path, "list", *options).splitlines()[1:]]


def snapshot(home):
    return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in home.path.rglob("*")}


def test_it_needs_no_sync_and_creates_and_changes_nothing(home, sessions):
    before = snapshot(home)
    assert home.json("handoff", "list", "--archived")["sessions"][1] == {
        "harness": "claude_code",
        "id": "0123456789-old",
        "title": "Old.",
        "directory": f"{home.path}/shop/src",
        "branch": "main",
        "source_path": str(sessions[0].path),
        "updated_at": "2026-12-01T09:00:01Z",
    }
    assert snapshot(home) == before
    sync()
    before = snapshot(home)
    table = home.run("handoff", "list", "--archived").stdout
    assert snapshot(home) == before
    assert table.split()[:5] == ["ID", "RUNTIME", "UPDATED", "DIRECTORY", "TITLE"]
    assert "New ghp_[REDACTED]" in table


def test_the_newest_come_first_and_each_option_narrows(home, sessions, monkeypatch):
    old, new = (session.id for session in sessions)
    assert listed(home) == listed(home, "--limit", 0) == [new, old]
    assert listed(home, "--subagents") == [new, "helper-1", old]
    assert listed(home, "--limit", 1) == listed(home, "--harness", "codex") == [new]
    assert listed(home, "--dir", "~/shop", "--limit", 1) == [old]
    monkeypatch.chdir(home.write("shop/file", "").parent)
    assert listed(home, "--here") == [old]
    with pytest.raises(BeaconError, match='no reader for "kodex"'):
        listed(home, "--harness", "kodex")


def test_a_store_can_be_elsewhere(home):
    ClaudeSession(home, "c", root=home.path / "a").prompt("Go.").save()
    CodexSession(home, "x", root=home.path / "b").prompt("Go.").save()
    assert run_here(home.path, "list") == "No sessions were found.\n"
    assert listed(home, "--store-dir", "claude=a/projects", "--codex-dir", "b") == ["x", "c"]
    assert listed(home, "--store-dir", "claude=b", "--claude-projects-dir", "a/projects") == ["c"]


def test_an_unreadable_store_is_a_warning_and_the_others_are_listed(home):
    CodexSession(home).prompt("Go.").save()
    home.write(".claude/projects", "not a folder")
    home.write(home.store, "not a database")
    done = home.run("handoff", "list", "--archived", "--json")
    answer = json.loads(done.stdout)
    assert [session["id"] for session in answer["sessions"]] == ["codex-1"]
    assert len(answer["warnings"]) == done.stderr.count("warning: ") == 2


def test_each_printed_id_finds_its_session_even_beside_one_that_is_not_shown(home, sessions):
    gone = [ClaudeSession(home, f"gone-forever-{n}", start=f"2026-11-0{n}") for n in (1, 2)]
    for session in gone:
        session.prompt("Gone.").save()
    sync()
    for session in gone:
        session.path.unlink()
    assert printed_ids(home, "--limit", 1) == ["0123456789-n"]
    assert len(listed(home)) == 2
    shown = printed_ids(home, "--archived", "--limit", 3)
    found = [Catalog().resolve(prefix)[1] for prefix in shown]
    assert found == ["0123456789-new", "0123456789-old", "gone-forever-2"]


def test_an_id_that_finds_no_one_session_lists_the_candidates(home, sessions):
    for wanted, words in (("012345", "matches 2"), ("01234", "too short"), ("zzz", "no session")):
        with pytest.raises(BeaconError, match=words) as refusal:
            Catalog().resolve(wanted)
        assert "0123456789-old  claude_code  Old." in str(refusal.value)
    assert Catalog().resolve("012345", "codex_cli") == Catalog().resolve("latest")
    assert Catalog().resolve("helper") == ("claude_code", "helper-1")
    assert "matches 2" in home.run("handoff", "export", "012345", code=1).stderr


def test_a_renamed_transcript_is_found_by_the_id_that_is_listed(home):
    session = ClaudeSession(home).prompt("Go.").reply().save()
    session.path.rename(session.path.with_stem("copy"))
    assert listed(home) == [session.id]
    assert "Go." in brief(session.id)
    assert "Go." in brief("latest")


def test_a_synced_session_in_a_file_with_its_parents_name_still_has_its_transcript(home):
    review = CodexSession(
        home, "the-review", parent_thread_id="the-parent", source={"subagent": "review"}
    )
    review.prompt("Review it.").reply("One finding.").save()
    path = review.path.rename(str(review.path).replace("the-review", "the-parent"))
    sync()
    exported = home.json("handoff", "export", "the-review", "--print")
    assert (exported["from"], exported["notes"]) == ("session_store", [])
    assert str(path) in exported["brief"]
    assert listed(home, "--subagents", "--archived") == ["the-review"]

    path.write_text(path.read_text().replace("the-review", "another-review"))
    exported = home.json("handoff", "export", "the-review", "--print")
    assert exported["session"]["id"] == "the-review"
    assert "transcript is gone" in exported["brief"]
