"""Copilot CLI's prompts, shells, forks and token counts."""

import pytest

from tests.runtimes.logs import append, read, read_line_by_line
from tests.runtimes.test_copilot import bash, event, session

PARENT, FORK = (f"{digit * 8}-0000-4000-8000-000000000000" for digit in "ab")
RESUME = event("session.resume")


def says(text, **more):
    return event("user.message", content=text, **more)


def tool(name, output, **arguments):
    return [
        event("tool.execution_start", toolCallId=name, toolName=name, arguments=arguments),
        event("tool.execution_complete", toolCallId=name, result={"content": output}),
    ]


def reply(output):
    return event("assistant.message", content="Done", model="m", outputTokens=output)


def totals(given, output):
    usage = {"inputTokens": given, "outputTokens": output}
    return event("session.shutdown", modelMetrics={"m": {"usage": usage}})


def read_in_pieces(home):
    once = read("copilot")
    assert read_line_by_line("copilot", next(home.path.rglob("events.jsonl"))).events == once.events
    return once


REFUSAL = {"code": "denied", "message": "The user rejected this tool call. User feedback: Keep it"}
REVIEW = event(
    "human_response.recorded", toolCallId="exit_plan_mode", response={"feedback": "Less"}
)
PLAN = tool("exit_plan_mode", "Plan not approved. User feedback:\nLess")


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([says("/tmp is full")], [("typed", "/tmp is full")]),
        ([says("Also this", delivery="steering")], [("queued", "Also this")]),
        (
            [event("skill.invoked", trigger="user-invoked"), says("/tidy it")],
            [("command", "/tidy it")],
        ),
        (tool("ask_user", "User selected: North", question="Bed?"), [("answer", "> Bed?\nNorth")]),
        (tool("ask_user", "User skipped question", question="Bed?"), []),
        (bash("rm x", success=False, error=REFUSAL), [("feedback", "Keep it")]),
        (bash("cat log", result={"content": "User feedback: good"}), []),
        (PLAN, [("feedback", "Less")]),
        ([PLAN[0], REVIEW, PLAN[1]], [("feedback", "Less")]),
        ([says("Go on", isAutopilotContinuation=True)], []),
        ([says("Check the build", source="schedule-1")], []),
        ([says("<system_notification>Done</system_notification>")], []),
    ],
)
def test_only_what_a_person_said_is_a_prompt(home, events, expected):
    session(home, *events)
    assert read_in_pieces(home).of("prompt", "prompt_kind", "prompt_text")[1:] == expected


@pytest.mark.parametrize(
    "ending",
    [
        tool("read_bash", "1 failed\n<shellId: 7 completed with exit code 3>", shellId="7"),
        [{"type": "system.notification", "data": {"kind": {"shellId": "7", "exitCode": 3}}}],
    ],
)
def test_a_background_command_gets_its_exit_code_later(home, ending):
    started = {"content": "<command started in background with shellId: 7>"}
    session(home, *bash("make", success=True, result=started), *ending)
    got = read_in_pieces(home)
    assert got.of("command", "command", "exit_code", "failed") == [("make", 3, True)]
    assert got.of("tool.failed", "tool_name") == []


def test_text_sent_to_an_open_shell_is_a_command(home):
    session(home, *tool("write_bash", "", shellId="7", input="git push -f{enter}"))
    assert read("copilot").of("command", "command") == ["git push -f"]


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([reply(40), reply(30)], [0, 70]),
        ([reply(40), totals(100, 45)], [100, 45]),
        ([reply(40), totals(100, 40), RESUME, reply(30), totals(250, 70)], [250, 70]),
        ([reply(40), totals(100, 40), RESUME, reply(90), totals(250, 90)], [350, 130]),
        ([totals(100, 40), RESUME, totals(60, 10)], [160, 50]),
        ([reply(40), RESUME, reply(30), totals(100, 30)], [100, 70]),
        ([reply(40), RESUME, reply(30), totals(100, 70)], [100, 70]),
        (
            [
                reply(40),
                event("session.usage_record", usage={"inputTokens": 9, "outputTokens": 40}),
                totals(9, 40),
            ],
            [9, 40],
        ),
        (
            [
                event(
                    "session.compaction_complete",
                    compactionTokensUsed={"inputTokens": 8, "outputTokens": 2},
                )
            ],
            [8, 2],
        ),
    ],
)
def test_every_token_counts_once_whichever_records_arrive(home, events, expected):
    session(home, *events)
    assert list(map(sum, zip(*read_in_pieces(home).tokens(), strict=True)))[:2] == expected


def test_a_sum_is_marked_and_has_copilots_own_cost(home):
    metrics = {"m": {"usage": {"inputTokens": 100}, "totalNanoAiu": 2 * 10**9}}
    session(home, reply(4), event("session.shutdown", modelMetrics=metrics))
    got = read("copilot")
    assert got.of("token", "is_total", "reported_cost_usd") == [(False, None), (True, 0.02)]


def test_a_fork_has_only_its_own_turns_and_tokens(home):
    later = "2026-12-25T10:00:00Z"
    start, *own = (
        {**each, "timestamp": later}
        for each in (
            event("session.start", sessionId=FORK, startTime=later),
            event("session.info", infoType="fork", message=f"Forked from ({PARENT}) as ({FORK})."),
            says("New"),
            reply(30),
            totals(250, 70),
        )
    )
    path = home.path / f".copilot/session-state/{FORK}/events.jsonl"
    append(path, start, says("Old"), reply(40), totals(100, 40), *own)
    got = read_in_pieces(home)
    assert (got.prompts(), got.tokens()) == (["New"], [(0, 30, 0, 0), (150, 0, 0, 0)])
    assert (got.sessions[FORK].relation, got.sessions[FORK].parent_session_id) == ("fork", PARENT)


@pytest.mark.parametrize(("sent", "expected"), [({}, []), ({"transformedContent": "A"}, ["First"])])
def test_imported_messages_are_left_out_but_not_those_after_a_slow_start(home, sent, expected):
    start = event("session.start", sessionId="s1", startTime="2026-07-01T10:00:00Z")
    events = (says("First", **sent), RESUME, says("Second"))
    path = home.path / ".copilot/session-state/s1/events.jsonl"
    append(path, start, *({**each, "parentId": "e1"} for each in events))
    assert read_in_pieces(home).prompts() == [*expected, "Second"]


def test_an_abort_is_an_interruption(home):
    session(home, event("abort", reason="user initiated"))
    assert len(read("copilot").of("session.interrupted", "action")) == 1
