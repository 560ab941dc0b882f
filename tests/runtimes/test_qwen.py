"""What only Qwen Code's transcripts do."""

import json
import shutil

import pytest

from beacon.runtimes.qwen import reader as qwen
from beacon.runtimes.registry import BY_HARNESS
from tests.runtimes.reading import FIXTURES, Reading, sql, sync

RECORDED = "966ac70b-d8af-40ec-a413-6184cd5b7a5d"


def sources():
    return list(qwen.discover("qwen_code", BY_HARNESS["qwen_code"].root(), []))


def record(number, kind, text="", **more):
    return {
        "uuid": f"u{number}",
        "parentUuid": f"u{number - 1}",
        "sessionId": "s1",
        "timestamp": f"2026-12-25T06:00:{number:02}Z",
        "type": kind,
        "message": {"parts": [{"text": text}]},
        **more,
    }


def read(home, *records, name="chats/s1"):
    lines = "".join(f"{json.dumps(each)}\n" for each in records)
    home.write(f".qwen/projects/shop/{name}.jsonl", lines)
    return Reading().again(*sources())


@pytest.fixture
def recorded(home):
    shutil.copytree(FIXTURES / "recorded/.qwen", home.path / ".qwen")
    return next(source for source in sources() if source.session_id == RECORDED)


def test_a_recorded_session_gives_each_thing_once(recorded):
    got = Reading().again(recorded)
    assert [prompt[:10] for prompt in got.prompts()] == ["Add a disc", "Ajoute une"]
    assert got.of("command", "exit_code") == [0, 3, 0]
    assert got.of("file.modified", "file_operation") == ["create", "modify", "modify"]
    assert got.of("tool.failed", "tool_name") == ["edit"]
    assert list(map(sum, zip(*got.tokens(), strict=True))) == [16050, 355, 2450, 0]
    assert got.sessions[RECORDED].branch == "feature/discount"
    assert (got.drift, got.malformed) == (set(), 0)


def test_reading_after_every_line_ends_as_reading_once_does(home, recorded):
    once, stepped = Reading().again(recorded), Reading()
    lines = (home.path / recorded.path).read_bytes().splitlines(keepends=True)
    for count in range(len(lines) + 1):
        home.write(recorded.path, b"".join(lines[:count]))
        stepped.again(recorded)
    assert stepped.events == once.events


def test_only_what_a_person_typed_is_a_prompt(home):
    got = read(
        home,
        record(1, "user", "<system-reminder>Plan</system-reminder>Go", provenance="real_user"),
        record(2, "user", "A task ended", provenance="system"),
        record(3, "user", "A task ended", subtype="notification"),
        record(4, "hologram"),
    )
    assert (got.prompts(), got.drift) == (["Go"], {"unknown record type 'hologram'"})


def test_reasoning_is_added_to_the_output_where_the_total_counts_it_apart(home):
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 30, "thoughtsTokenCount": 5}
    replies = [
        record(number, "assistant", "Hi", usageMetadata={**usage, "totalTokenCount": total})
        for number, total in enumerate((130, 135))
    ]
    assert read(home, *replies).of("token.usage", "output_tokens") == [30, 35]


def test_a_rewound_turn_is_superseded(home):
    rewind = record(4, "system", subtype="rewind", parentUuid="u2")
    kept = [record(1, "user", "One"), record(2, "assistant", "Done")]
    read(home, *kept, record(3, "user", "Two"), rewind, record(5, "user", "Three"))
    sync()
    assert sql("SELECT prompt_text FROM facts WHERE superseded") == [("Two",)]


def test_a_fork_leaves_what_it_copied_to_its_parent(home):
    copied = record(1, "user", "One", forkedFrom={"sessionId": "s0"})
    got = read(home, copied, record(2, "user", "Two"))
    fork = got.sessions["s1"]
    assert (got.prompts(), fork.parent_session_id, fork.relation) == (["Two"], "s0", "fork")


def test_a_subagent_has_a_parent_and_a_delegated_prompt(home):
    got = read(home, record(1, "user", "Count", isSidechain=True), name="subagents/s1/agent-a1")
    assert got.sessions["a1"].parent_session_id == "s1"
    assert got.of("prompt", "delegated") == [True]
