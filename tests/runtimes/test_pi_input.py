"""What people say to pi, which of its commands ran, and its costs."""

import pytest

from tests.runtimes.logs import append, read, read_line_by_line
from tests.runtimes.test_pi import begin, entry, turn

SKILL = '<skill name="frost" location="/skills/frost/SKILL.md">\nCheck each bed.\n</skill>'
SUMMARY = "The conversation history before this point was compacted into the following summary:"


def result(name, **fields):
    return {"role": "toolResult", "toolCallId": "c", "toolName": name, **fields}


def user(text, **fields):
    return {"role": "user", "content": text, **fields}


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        (user("/tmp is full"), [("/tmp is full", "typed")]),
        (user(f"{SKILL}\n\nthe north beds"), [("/skill:frost the north beds", "command")]),
        (user(SKILL), [("/skill:frost", "command")]),
        (user('<file name="/a.md">\nNotes\n</file>\nExplain'), [("@/a.md Explain", "typed")]),
        (user(f"{SUMMARY}\n\nSo far"), []),
        ({"role": "custom", "content": "From an extension"}, []),
        (
            result("question", details={"question": "Which?", "answer": "North"}),
            [("> Which?\nNorth", "answer")],
        ),
        (result("question", details={"question": "Which?", "answer": None}), []),
        (
            result(
                "questionnaire",
                details={
                    "questions": [{"id": "q", "prompt": "When?"}],
                    "answers": [{"id": "q", "label": "May"}],
                },
            ),
            [("> When?\nMay", "answer")],
        ),
    ],
)
def test_only_a_persons_words_are_a_prompt(home, message, expected):
    append(begin(home), entry("a", None, message=message))
    assert read("pi").of("prompt", "prompt_text", "prompt_kind") == expected


def test_a_prompt_made_before_the_reply_ended_is_queued(home):
    path = begin(home)
    waiting = entry("b", "a", at="09:05", message=user("b", timestamp="2026-12-25T09:04:00Z"))
    later = entry("c", "b", at="09:07", message=user("c", timestamp="2026-12-25T09:06:00Z"))
    append(path, *turn("a", None, at="09:05"), waiting, later)
    assert read_line_by_line("pi", path).of("prompt", "prompt_kind") == ["typed", "queued", "typed"]


@pytest.mark.parametrize(
    ("output", "action"),
    [
        ("Blocked by user", "tool.failed"),
        ("Skipped due to queued user message.", "tool.failed"),
        ("Half\n\nCommand aborted", "command.executed"),
        ("Command timed out after 5 seconds", "command.executed"),
    ],
)
def test_a_blocked_command_did_not_run_and_a_stopped_one_did(home, output, action):
    append(begin(home), entry("a", None, message=result("bash", content=output, isError=True)))
    assert read("pi").of("", "action") == ["session.started", action]


def test_usage_outside_replies_counts_with_its_cost(home):
    usage = {"input": 5, "cost": {"total": 0.25}}
    append(
        begin(home),
        entry("a", None, message={"role": "assistant", "model": "m", "usage": usage}),
        entry("b", "a", "usage", model="other", usage=usage),
        entry("c", "b", message=result("subagent", usage=usage)),
        entry("d", "c", "compaction", summary="So far", usage=usage),
    )
    got = read("pi")
    assert got.of("token.usage", "model") == ["m", "other", None, "m"]
    assert got.of("token.usage", "reported_cost_usd") == [0.25] * 4


@pytest.mark.parametrize(("has_parent", "expected"), [(True, ["b"]), (False, ["a", "b"])])
def test_a_first_version_fork_leaves_its_copies_to_a_parent_that_exists(home, has_parent, expected):
    parent = begin(home)
    append(parent, *turn("a", None))
    fork = begin(home, "s2", at="10:00", branchedFrom=f"/elsewhere/{parent.name}")
    append(fork, *turn("a", None), *turn("b", "a", at="10:01"))
    if not has_parent:
        parent.unlink()
    got = read("pi")
    assert (got.prompts("s2"), got.sessions["s2"].parent_session_id) == (expected, "s1")


def test_a_reply_that_the_user_stopped_is_an_interruption(home):
    message = {"role": "assistant", "content": [], "stopReason": "aborted"}
    append(begin(home), entry("a", None, message=message))
    assert read("pi").of("", "action") == ["session.started", "session.interrupted"]
