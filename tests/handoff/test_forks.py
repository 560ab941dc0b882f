"""`--from-message`, `--from-time` and `beacon handoff messages`."""

import json
import re
from datetime import timedelta

import pytest

from beacon.core.errors import BeaconError
from beacon.runtimes.registry import BY_HARNESS
from tests.handoff.briefs import brief, run_here, sections
from tests.support.claude import ClaudeSession


@pytest.fixture
def session(home):
    session = ClaudeSession(home).prompt("One.").write("both.py").todos(("Early", "pending"))
    session.command("make", "error: early", exit_code=1).reply("First reply.").wait(hours=1)
    session.branch = "LATER"
    session.prompt("LATER two.").edit("both.py").write("LATER.py").command("make")
    session.todos(("LATER", "pending")).compact("LATER").reply("LATER").title("LATER")
    call = {"type": "tool_use", "id": "open", "name": "Bash", "input": {"command": "sleep 9"}}
    return session.prompt("LATER three.").assistant(call).save()


def test_messages_are_prompts_and_whole_replies_with_the_ids_of_a_full_brief(home, session):
    points = home.json("handoff", "messages", "latest")["messages"]
    assert [point["index"] for point in points] == [1, 2, 3, 4, 5, 6]
    assert [point["role"] for point in points] == ["user", "assistant"] * 3
    assert [point["index"] for point in points if point["stable"]] == [2, 4]
    assert (points[1]["tool_calls"], points[1]["preview"]) == (3, "First reply.")
    assert points[-1]["cumulative_share"] == 1
    assert re.findall(r"\[msg (\w+)\]", brief(session, "full")) == [p["id"] for p in points]
    assert "no: open call" in run_here(home.path, "messages", "latest")


def test_everything_is_as_of_the_fork(session):
    assert "LATER" not in brief(session, "full_cache", from_message=2)
    parts = sections(session, from_message=2)
    assert re.search("Early.*error: early", parts["Open work"], re.S)
    assert parts["Files changed"].strip().endswith("both.py`: created")
    assert "as of message 2 of 6" in parts["Source session"]


@pytest.mark.parametrize(
    ("asked", "note"),
    [
        (6, "message 6 still awaits a tool result; using 4."),
        (3, "message 3 is a prompt, not a reply; using 2."),
        (99, "the session has only 6 messages; using 4."),
    ],
)
def test_any_other_point_snaps_backward_and_says_so(home, session, asked, note):
    options = ("--print", "--json", "--from-message", asked)
    exported = json.loads(run_here(home.path, "export", session.id, *options))
    assert (exported["notes"], exported["fork_message"]) == ([note], int(note[-2]))
    assert note in exported["brief"]
    assert "LATER three" not in exported["brief"]


def test_a_time_picks_the_last_reply_by_then(home, session):
    done = home.run("handoff", "export", session.id, "--print", "--from-time", "2026-12-01T09:30Z")
    assert "as of message 2 of 6" in done.stdout


def test_a_point_that_cannot_be_is_refused_with_the_reason(session):
    for options, words in (
        ({"from_message": 0}, "numbered from 1"),
        ({"from_message": 1}, "no complete reply comes before"),
        ({"from_time": session.time - timedelta(days=1)}, "before the first message"),
        ({"from_time": session.time, "from_message": 2}, "only one"),
    ):
        with pytest.raises(BeaconError, match=words):
            brief(session, **options)


def test_a_format_without_times_is_not_forked_by_time_and_shows_none(session, monkeypatch):
    timeless = BY_HARNESS[session.harness]._replace(has_times=False)
    monkeypatch.setitem(BY_HARNESS, session.harness, timeless)
    with pytest.raises(BeaconError, match=r"records no times.*--from-message"):
        brief(session, from_time=session.time)
    assert "2026-12-01" not in brief(session, "full", from_message=2)


def test_an_empty_session_says_so(home):
    empty = ClaudeSession(home).save()
    assert "This session is empty" in brief(empty)
    assert "This session is empty" in run_here(home.path, "messages", empty.id)
    with pytest.raises(BeaconError, match="no messages"):
        brief(empty, from_message=1)
