"""What counts as a person's words in Codex, and whose history and tokens they are."""

import json

import pytest

from beacon.core.model.event import PROMPT, Event
from beacon.core.model.times import now
from beacon.ingest.payloads import items_of
from beacon.runtimes.base.skip_counts import SkipCounts
from tests.runtimes.reading import read
from tests.support.codex import CodexSession

LAYOUTS = ["paginated", "legacy"]
QUESTION = {"questions": [{"id": "size", "question": "Which size?"}]}
ANSWER = json.dumps({"answers": {"size": {"answers": ["Large", "user_note: with a lid"]}}})


def by_hook(name, **fields):
    payload = json.dumps({"hook_event_name": name, "session_id": "s", **fields}).encode()
    return events_of("hooks codex", payload)


def by_otlp(name, **fields):
    fields |= {"event.name": f"codex.{name}", "conversation.id": "s"}
    attributes = [{"key": key, "value": {"stringValue": text}} for key, text in fields.items()]
    resource = {"attributes": [{"key": "service.name", "value": {"stringValue": "codex_exec"}}]}
    group = {"resource": resource, "scopeLogs": [{"logRecords": [{"attributes": attributes}]}]}
    return events_of("otlp logs json", json.dumps({"resourceLogs": [group]}).encode())


def events_of(kind, payload):
    return [
        item for item in items_of(kind, payload, now(), SkipCounts()) if isinstance(item, Event)
    ]


def prompts_in(events):
    return [(event.prompt_kind, event.prompt_text) for event in events if event.action == PROMPT]


def prompts_of(session):
    session.save()
    return read().of(PROMPT, "prompt_kind", "prompt_text")


@pytest.mark.parametrize("road", [*LAYOUTS, "hook", "otlp"])
@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("# Context from my IDE setup:\n\n## Open tabs:\n- a\n\n## My request for Codex:\nFix it\n",
         ("typed", "Fix it")),
        ("\n# Files mentioned by the user:\n\n## a: /a\n\n## My request:\nUse it",
         ("typed", "Use it")),
        ("# Diff comments:\n\n## User Comment 1\nFile: a\nComment:\nToo long\n\n## My request:\n",
         ("typed", "Too long")),
        ("# Diff comments:\n\n## Comment 1\nFile: a\nComment:\nToo long\n\n"
         "## My request for Codex:\n\nFix it", ("typed", "Too long\n\nFix it")),
        ("# Selected text:\n\na\n\n## My request:\nFile this:\n## My request:\nMore cats",
         ("typed", "File this:\n## My request:\nMore cats")),
        ('<in-app-browser-context source="ui">\nurl\n</in-app-browser-context>\nWhy?',
         ("typed", "Why?")),
        ("[$ship](/skills/ship/SKILL.md) to staging", ("command", "/ship to staging")),
        ('<send_user_message_question_reply>\n[{"question": "Now?", "answer": "Yes"}]\n'
         "</send_user_message_question_reply>", ("answer", "> Now?\nYes")),
        *((text, ("typed", text)) for text in (
            "<task>Fix it</task>", "<heartbeat> is parsed wrongly", "$price is undefined",
            "# Background:\nWe migrate to PG.\n## My request: write the plan",
            "<bug_report>\nIt crashes\n</bug_report>\n## My request:\nFix it",
            "# AGENTS.md instructions are out of date, rewrite them",
            "<skill>\nshould be a valid tag", "<heartbeat>30</heartbeat> is too short",
            "Message Type: ORDER\nis not parsed",
            "Warning: The maximum number of unified exec processes is 60. Why?",
            "/tmp is full", "Why does the log say\n## My request for Codex:\nhere?",
        )),
        *((text, None) for text in (
            "# Files mentioned by the user:\n\n## a: /a\n\n## My request for Codex:\n",
            "# AGENTS.md instructions for /shop\n\nBe brief.",
            '<hook_prompt hook_run_id="stop:1">Run the tests</hook_prompt>',
            "<subagent_notification>\n{}\n</subagent_notification>",
            "<codex_delegation>\n<input>Count</input>\n</codex_delegation>",
            "Message Type: FINAL_ANSWER\nPayload:\nDone",
            "<heartbeat>\n<automation_id>a</automation_id>\n</heartbeat>",
            "Automation: Nightly\nAutomation ID: nightly\n\nCheck the build",
            '<codex_internal_context source="goal">\nGo on\n</codex_internal_context>',
            "Review the code changes against the base branch 'main'. The merge base commit is 1.",
            "The following is the Codex agent history whose request action you are assessing.",
            "Another language model started to solve this problem and produced a summary.",
            "Side conversation boundary.\nEverything before is history.",
            "<turn_aborted>\nStopped\n</turn_aborted>",
            "<user_shell_command>\n<command>ls</command>\n</user_shell_command>",
        )),
    ],
)  # fmt: skip
def test_every_road_finds_the_same_words_in_a_message(home, road, message, expected):
    if road == "hook":
        found = prompts_in(by_hook("UserPromptSubmit", prompt=message))
    elif road == "otlp":
        found = prompts_in(by_otlp("user_prompt", prompt=message))
    else:
        found = prompts_of(CodexSession(home, layout=road).prompt(message))
    assert found == ([expected] if expected else [])


def test_every_road_gives_an_answer_with_its_question(home):
    name, expected = "request_user_input", [("answer", "> Which size?\nLarge\nwith a lid")]
    hook = by_hook("PostToolUse", tool_name=name, tool_input=QUESTION, tool_response=ANSWER)
    otlp = by_otlp("tool_result", tool_name=name, arguments=json.dumps(QUESTION), output=ANSWER)
    assert prompts_in(hook) == prompts_in(otlp) == expected
    assert prompts_of(CodexSession(home).tool(name, QUESTION, ANSWER)) == expected


def test_hooks_and_otlp_show_text_sent_to_a_shell_and_otlp_a_refusal():
    sent = {"session_id": 7, "chars": "git push\n"}
    events = [
        *by_hook("PostToolUse", tool_name="write_stdin", tool_input=sent),
        *by_otlp("tool_result", tool_name="write_stdin", arguments=json.dumps(sent)),
        *by_otlp("tool_result", tool_name="exec_command", arguments='{"cmd": "id"}',
                 output="exec command rejected by user", success="false"),
    ]  # fmt: skip
    assert [(e.action, e.command) for e in events if e.action != "tool.invoked"] == [
        *[("command.executed", "git push")] * 2,
        ("tool.failed", "id"),
    ]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_prompt_is_queued_in_a_running_turn_and_feedback_after_a_refusal(home, layout):
    session = CodexSession(home, layout=layout).prompt("One").reply().queued("Two")
    session.tool("exec_command", {"cmd": "id"}, "exec command rejected by user")
    session.event("turn_aborted").prompt("Three").reply().event("turn_aborted").prompt("Four")
    assert [kind for kind, _ in prompts_of(session)] == ["typed", "queued", "feedback", "typed"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_prompt_becomes_a_command_once_its_skill_is_loaded(home, layout):
    session = CodexSession(home, layout=layout).prompt("$ship to staging").save()
    got = read()
    block = {"type": "input_text", "text": "<skill>\n<name>ship</name>\nSteps\n</skill>"}
    session.response("message", role="user", content=[block]).save()
    assert got.again().of(PROMPT, "prompt_kind", "prompt_text") == [("command", "/ship to staging")]


def test_a_review_keeps_only_the_persons_own_instructions(home):
    session = CodexSession(home, layout="legacy")
    session.event("entered_review_mode", target={"type": "custom", "instructions": "Check locks"})
    session.event("user_message", message="Check locks").event("exited_review_mode").prompt("Fix")
    assert prompts_of(session) == [("command", "/review Check locks"), ("typed", "Fix")]


def test_a_goal_is_a_prompt_once_and_only_if_a_person_set_it(home):
    session = CodexSession(home)
    for objective, turn in (("Ship", None), ("Ship", None), ("Tidy", "t1")):
        session.event("thread_goal_updated", goal={"objective": objective}, turnId=turn)
    assert prompts_of(session) == [("command", "/goal Ship")]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_imported_turns_and_their_estimated_tokens_do_not_count(home, layout):
    session = CodexSession(home, layout=layout)
    for number in (1, 2):
        session.event("task_started", turn_id=f"external-import-turn-{number}")
        session.queued("Old").reply("Old").reply("<EXTERNAL SESSION IMPORTED>")
        session.event("task_complete").prompt("New").reply("New", input=7)
    session.save()
    got = read()
    assert got.prompts() == got.of("agent.message", "message_text") == ["New", "New"]
    assert got.tokens() == [(7, 20, 0, 0)] * 2


@pytest.mark.parametrize("original_exists", [True, False])
def test_a_fork_without_a_mark_is_known_by_a_turn_of_an_older_session(home, original_exists):
    ids = [f"01a2abd{n}-0000-7000-8000-000000000000" for n in range(4)]
    original, fork = (CodexSession(home, each, layout="legacy") for each in ids[::2])
    for session in (original, fork)[not original_exists :]:
        session.event("task_started", turn_id=ids[1]).queued("One").reply().save()
    fork.event("task_started", turn_id=ids[3]).queued("Two").reply().save()
    got = read()
    assert (got.prompts(), len(got.tokens())) == (["One", "Two"], 2)
    assert got.sessions[ids[2]].parent_session_id == (ids[0] if original_exists else None)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_tier_lasts_until_the_settings_change(home, layout):
    session = CodexSession(home, layout=layout)
    for settings in ({"service_tier": "priority"}, {"model": "gpt-5"}):
        session.event("thread_settings_applied", thread_settings=settings).prompt("Go").reply()
    session.save()
    assert read().of("token.usage", "service_tier") == ["priority", None]


def test_totals_that_restart_are_all_counted_as_sums(home):
    session = CodexSession(home, layout="legacy").prompt("Go")
    for total in (100, 250, 40, 90):
        session.event("token_count", info={"total_token_usage": {"input_tokens": total}})
    session.save()
    rows = read().of("token.usage", "input_tokens", "is_total")
    assert rows == [(count, True) for count in (100, 150, 40, 50)]


def test_a_reviewers_work_counts_once_although_its_parents_file_repeats_it(home):
    parent = CodexSession(home, "s1").item("EnteredReviewMode")
    reviewer = CodexSession(home, "s2", source={"subagent": "review"}, parent_thread_id="s1")
    for session in (parent, reviewer):
        session.event("task_started", turn_id="t1").item("CommandExecution", id="c1", command="ls")
    parent.item("ExitedReviewMode").save()
    reviewer.reply().save()
    got = read()
    assert got.of("command", "session_id") == got.of("token.usage", "session_id") == ["s2"]
    assert got.sessions["s2"].title == "Code review"


def test_the_oldest_layout_keeps_a_prompt_that_resembles_context(home):
    texts = ["# AGENTS.md instructions are out of date", "<bug_report>It crashes</bug_report>"]
    session = CodexSession(home, layout="bare").prompt(texts[0]).reply().prompt(texts[1])
    assert [text for _, text in prompts_of(session)] == texts
