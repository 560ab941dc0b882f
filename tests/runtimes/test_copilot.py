"""What only Copilot CLI's sessions do."""

from tests.runtimes.logs import append, lay, read, read_line_by_line
from tests.runtimes.reading import sql, sync

RECORDED = "90113800-bf0c-4588-bf0c-9b4e66eaa616"


def event(kind, **data):
    return {"type": kind, "data": data, "timestamp": "2026-12-25T09:00:00Z"}


def session(home, *events):
    append(
        home.path / ".copilot/session-state/s1/events.jsonl",
        event("session.start", sessionId="s1", context={"cwd": "/shop"}),
        event("user.message", content="Go"),
        *events,
    )


def bash(command, **result):
    arguments = {"command": command}
    return (
        event("tool.execution_start", toolCallId=command, toolName="bash", arguments=arguments),
        event("tool.execution_complete", toolCallId=command, **result),
    )


def test_a_recorded_session_has_its_commands_files_and_tokens(home):
    lay(home, ".copilot")
    got = read("copilot")
    assert (got.drift, got.malformed) == (set(), 0)
    assert got.of("command.executed", "exit_code", "output", session=RECORDED) == [
        (0, "discount.py\n"),
        (3, "1 check failed\n"),
        (0, "1\n"),
    ]
    assert got.of("file.modified", "file_operation") == ["create", "modify", "modify"]
    assert got.of("tool.failed", "output") == ["No match found"]
    assert list(map(sum, zip(*got.tokens(RECORDED), strict=True))) == [16050, 355, 2450, 0]
    assert [known.title for known in got.sessions.values()] == [
        "Add a discount helper to the cart and run the checks.",
        "Continue the work described in the brief. Confirm the task before changing anything.",
    ]


def test_reading_line_by_line_ends_as_reading_once_does(home):
    lay(home, ".copilot")
    path = home.path / f".copilot/session-state/{RECORDED}/events.jsonl"
    assert read_line_by_line("copilot", path).events == read("copilot").events


def test_a_new_name_is_synced_though_the_log_is_unchanged(home):
    session(home)
    for workspace, title in (("name: [torn", "Go"), ("name: 2027\nuser_named: true", "2027")):
        home.write(".copilot/session-state/s1/workspace.yaml", workspace)
        sync()
        assert sql("SELECT title FROM sessions") == [(title,)]


def test_a_running_command_has_no_code_and_a_denied_one_did_not_run(home):
    session(
        home,
        *bash("serve", success=True, result={"content": "Started"}),
        *bash("make", success=True, result={"content": "<exited with exit code 2>"}),
        *bash("rm x", success=False, error={"code": "denied", "message": "No"}),
    )
    got = read("copilot")
    assert got.of("command.executed", "command", "exit_code") == [("serve", None), ("make", 2)]
    assert got.of("tool.failed", "command") == ["rm x"]


def test_without_usage_records_the_last_totals_count_once(home):
    totals = ({"inputTokens": n, "outputTokens": 5, "cacheReadTokens": 20} for n in (100, 300))
    session(home, *(event("session.shutdown", modelMetrics={"m": {"usage": u}}) for u in totals))
    assert read("copilot").tokens() == [(280, 5, 20, 0)]


def test_only_a_persons_messages_are_prompts_and_unknown_events_are_reported(home):
    session(
        home,
        event("user.message", content="Instructions", source="skill-pdf"),
        {**event("user.message", content="A task"), "agentId": "a1"},
        event("hook.start"),
        event("session.novelty"),
    )
    got = read("copilot")
    assert got.prompts() == ["Go"]
    assert got.drift == {"unknown event type 'session.novelty'"}


def test_a_totals_recorded_cost_covers_the_replies_of_an_unlisted_model(home):
    used = {"usage": {"inputTokens": 900, "outputTokens": 40}, "totalNanoAiu": 25_000_000_000}
    reply = event("assistant.message", content="Done", model="house-model", outputTokens=40)
    session(home, reply, event("session.shutdown", modelMetrics={"house-model": used}))
    sync()
    assert sql("SELECT output_tokens, cost_usd, cost_source FROM sessions") == [
        (40, 0.25, "runtime")
    ]
