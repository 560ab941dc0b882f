"""History and titles that a Claude Code transcript holds for another session."""

import pytest

from tests.runtimes.reading import read, sources
from tests.runtimes.test_claude_commands import in_background, notification
from tests.runtimes.test_splits import assert_same_when_split
from tests.support.claude import ClaudeSession

SIDE_QUESTION = "<system-reminder>This is a side question from the user.</system-reminder>\n\nWhy?"


def parent_session(home):
    session = ClaudeSession(home, "a").prompt("Plan").queue("enqueue", "Pears too").command("ls")
    return session.queue("remove").reply(input=1)


def relation(got, session_id):
    return got.sessions[session_id].relation, got.sessions[session_id].parent_session_id


@pytest.mark.parametrize("mark", ["forkedFrom", "requestSessionId"])
def test_a_marked_copy_is_left_to_its_parent(home, mark):
    parent_session(home).fork("b", mark).prompt("Plums").reply(input=2).save()
    got = read()
    assert (got.prompts(), got.of("token", "input_tokens")) == (["Plums"], [2])
    assert (got.of("command", "command"), relation(got, "b")) == ([], ("fork", "a"))


@pytest.mark.parametrize("has_parent_file", [True, False])
def test_records_under_the_old_id_count_once_for_the_old_session(home, has_parent_file):
    parent = ClaudeSession(home, "a").prompt("Plan").reply(input=1)
    resumed = ClaudeSession(home, "b", start=parent.time)
    resumed.records += parent.records
    resumed.prompt("Plums").reply(input=2).save()
    if has_parent_file:
        parent.save()
    got = read()
    assert got.of("token", "session_id", "input_tokens") == [("a", 1), ("b", 2)]
    assert (got.prompts("b"), relation(got, "b")) == (["Plums"], ("fork", "a"))
    assert relation(got, "a") == (None, None)


def test_each_row_of_an_unmarked_copy_has_the_time_and_hash_of_its_original(home):
    parent = in_background(parent_session(home), "make", "b1")
    parent.user(notification("b1", "failed", "failed with exit code 2")).save()
    parent.fork("b", None).save()
    got = read()
    original, copied = (got.of("", "action", "timestamp", "record_hash", session=s) for s in "ab")
    assert original == copied
    assert None not in [record_hash for *_, record_hash in original]


@pytest.mark.parametrize("has_parent_file", [True, False])
@pytest.mark.parametrize(
    ("name", "request_text", "prompts"),
    [
        ("aside_question-1", SIDE_QUESTION, ["Why?"]),
        ("acompact-1", "Your task is to create a detailed summary of the conversation.", []),
    ],
)
def test_a_side_request_counts_only_what_follows_its_replay(
    home, has_parent_file, name, request_text, prompts
):
    parent = ClaudeSession(home, "a").prompt("Plan").command("ls").reply(input=1)
    side = parent.subagent(name, request_text).reply(input=2)
    side.records[:0] = [each | {"isSidechain": True, "agentId": name} for each in parent.records]
    side.save()
    if has_parent_file:
        parent.save()
    got = read()
    assert (got.prompts(name), got.of("token", "input_tokens", session=name)) == (prompts, [2])
    assert got.of("command", "command", session=name) == []
    assert relation(got, name) == ("subagent", "a")


def test_a_replayed_reply_is_known_by_its_message_id(home):
    parent = ClaudeSession(home, "a").prompt("Plan").reply(input=1, message_id="msg_1").save()
    side = parent.subagent("aside_question-1", "Why?")
    side.records.clear()
    side.reply(input=1, message_id="msg_1", requestId="req_new").reply(input=2).save()
    assert read().of("token", "input_tokens") == [1, 2]


@pytest.mark.parametrize("index", [0, 2], ids=["before its leaf", "after its leaf"])
def test_a_summary_titles_only_the_session_that_has_its_leaf(home, index):
    first = ClaudeSession(home, "a").prompt("Why do roses wilt?").reply()
    second = ClaudeSession(home, "b").prompt("Price the shed").reply()
    for session in (first, second):
        summary = {"type": "summary", "summary": "Roses", "leafUuid": first.last_uuid}
        session.records.insert(index, summary)
        session.save()
    assert {key: about.title for key, about in read().sessions.items()} == {
        "a": "Roses",
        "b": "Price the shed",
    }
    for source in sources():
        assert_same_when_split(source)


def test_bookkeeping_records_are_not_taken_for_a_new_format(home):
    session = ClaudeSession(home).prompt("Go")
    for kind in ("bridge-session", "fork-context-ref", "continued-in", "hologram"):
        session.raw({"type": kind, "sessionId": session.id})
    session.save()
    (warning,) = read().drift
    assert "hologram" in str(warning)
