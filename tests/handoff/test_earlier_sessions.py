"""What a brief brings along from the sessions that its own continues."""

import re

import pytest

from tests.handoff.briefs import brief, handing_over, sections
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.store import sync
from tests.support.transcript import marker


@pytest.fixture
def first(home):
    session = ClaudeSession(home, "first").prompt("The mission.").reply().prompt("Never push.")
    session.command("make a", "error: a", exit_code=1).command("make b", "error: b", exit_code=1)
    return session.todos(("Backfill", "pending")).compact("So far.").reply().save()


def after(home, source, name, kind=CodexSession):
    return kind(home, name, start=source.time).prompt(handing_over(source)).reply()


def requested(parts, which):
    return re.search(f"{which} request.*\n```text\n(.*)", parts["Where it stood"])[1]


@pytest.mark.parametrize("are_deleted", [False, True])
def test_the_third_agent_gets_the_mission_the_requests_and_the_open_work(home, first, are_deleted):
    second = after(home, first, "second").prompt("Use tabs.").command("make b").reply().save()
    third = after(home, second, "third", ClaudeSession).save()
    if are_deleted:
        sync()
        first.path.unlink()
        second.path.unlink()
    parts = sections(third)
    assert (requested(parts, "First"), requested(parts, "Latest")) == ("The mission.", "Use tabs.")
    assert "- Title: `The mission.`" in parts["Source session"]
    assert re.search("The mission.*Never push.*Use tabs", parts["Requests"], re.S)
    assert "Still failing (in `claude_code` `first`): `make a`" in parts["Open work"]
    assert re.search("Backfill.*So far", parts["Open work"], re.S)
    assert "make b" not in parts["Open work"]


def test_work_that_comes_back_to_its_first_session_keeps_its_order(home, first):
    second = after(home, first, "second").prompt("Use tabs.").command("make a")
    second.todos(("Newer item", "pending")).reply().save()
    first.wait(hours=1).prompt(handing_over(second)).reply().save()
    for session in (first, after(home, first, "third").save()):
        parts = sections(session)
        assert requested(parts, "First") == "The mission."
        assert requested(parts, "Latest") == "Use tabs."
        assert parts["Requests"].count("The mission.") == 1
        assert "Newer item" in parts["Open work"]
        assert "make a" not in parts["Open work"]


def test_a_session_that_took_another_in_midway_keeps_its_own_mission(home, first):
    own = CodexSession(home, "own", start=first.time).prompt("Its own.").reply()
    own.prompt(f"See also {marker('claude', 'first')}").reply().save()
    for session in (own, after(home, own, "later").save()):
        assert requested(sections(session), "First") == "Its own."
        assert "Never push." in sections(session)["Requests"]


def test_a_cycle_and_a_link_to_itself_end(home):
    for name, source in (("a", "b"), ("b", "a")):
        links = marker("claude", source) + marker("claude", name)
        ClaudeSession(home, name).prompt(f"Task {name} {links}").reply().save()
    assert re.findall(r"Task (\w)", sections("a")["Requests"]) == ["b", "a"]


def test_an_unknown_source_is_named_and_reading_its_brief_is_no_mission(home):
    text = f"Go on from HANDOFF-1.md {marker('gemini', 'lost')}"
    stood = sections(ClaudeSession(home).prompt(text).reply().save())["Where it stood"]
    assert "`gemini_cli` `lost`, whose requests are not on this machine" in stood
    assert "First request" not in stood


def test_a_source_that_was_stored_without_its_text_is_named_too(home, first):
    home.configure('[capture]\nretention = "metadata"')
    sync()
    first.path.unlink()
    assert "`first`, whose requests are not" in brief(after(home, first, "second").save())


def test_a_source_whose_clock_runs_ahead_still_gives_the_mission(home, first):
    second = CodexSession(home, start="2020-01-01").prompt(handing_over(first)).reply().save()
    parts = sections(second, from_message=2)
    assert requested(parts, "First") == "The mission."
    assert "Never push." in parts["Requests"]


def test_what_the_source_was_asked_later_is_marked_and_is_not_in_an_earlier_fork(home, first):
    second = after(home, first, "second").save()
    first.wait(hours=1).prompt("An afterthought.").command("make a").reply().save()
    parts = sections(second)
    assert "(made after the work had moved on)\n```text\nAn afterthought." in parts["Requests"]
    assert requested(parts, "Latest") == "Never push."
    forked = sections(second, from_message=2)
    assert "afterthought" not in forked["Requests"]
    assert "make a" in forked["Open work"]


@pytest.mark.parametrize("kind", [ClaudeSession, CodexSession])
def test_a_runtimes_fork_has_its_parent_only_up_to_where_they_parted(home, kind):
    parent = kind(home, "parent").prompt("The mission.").command("make", exit_code=1).reply()
    fork = parent.fork("forked").prompt("Try it so.").reply().save()
    parent.wait(minutes=1).prompt("PARENT ONLY").command("make").reply().save()
    parts = sections(fork)
    assert re.findall("```text\n(.*)", parts["Requests"]) == ["The mission.", "Try it so."]
    assert "`make` (exit 1)" in parts["Open work"]
