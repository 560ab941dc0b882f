"""The links that Beacon infers from plans, files, pasted text and commands."""

import random

import pytest

from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.links import links, prose
from tests.support.spooling import hook_prompt
from tests.support.store import column, rows, sync

LATER = "2026-12-01T10:00:00Z"
NEXT_WEEK = "2026-12-08T10:00:00Z"
FRESH_CONTEXT = (
    "A previous agent produced the plan below to accomplish the user's task. Implement the plan "
    "in a fresh context. Treat the plan as the source of user intent, re-read files as needed, "
    "and carry the work through implementation and verification.\n\n"
)


def reviewer(home, text, session_id="a"):
    return ClaudeSession(home, session_id).prompt("Review the branch").reply(text).save()


@pytest.mark.parametrize("words", [12, 200, 3000])
def test_a_plan_links_to_the_session_that_wrote_it_however_long_it_is(home, words):
    plan = f"# Plan: Add coupons\n\n{prose(words, line=9)}"
    ClaudeSession(home, "a").prompt("Plan it").tool("ExitPlanMode", {"plan": plan}).save()
    CodexSession(home, "b", start=NEXT_WEEK).prompt(f"Implement this plan:\n{plan}").save()
    sync()
    assert links() == [("a", "b", "plan", "continuation")]
    assert rows("SELECT fidelity, verified FROM handoffs") == [("inferred", False)]
    assert column("SELECT title FROM sessions WHERE session_id = 'b'") == ["Add coupons"]


def test_codex_s_fresh_context_links_to_the_last_session_that_proposed_the_plan(home):
    plan = prose(30)
    reply = f"Here it is.\n<proposed_plan>\n{plan}\n</proposed_plan>"
    CodexSession(home, "a").prompt("Plan it").reply(reply).save()
    CodexSession(home, "b", start=LATER).prompt(FRESH_CONTEXT + plan).reply(reply).save()
    CodexSession(home, "c", start=NEXT_WEEK).prompt(FRESH_CONTEXT + plan).save()
    CodexSession(home, "d", start=NEXT_WEEK).prompt(FRESH_CONTEXT + prose(30, seed=2)).save()
    sync()
    assert links() == [("a", "b", "plan", "continuation"), ("b", "c", "plan", "continuation")]


def test_a_plan_that_is_carried_out_where_it_was_written_makes_no_link(home):
    plan = prose(80)
    reviewer(home, plan)
    own = CodexSession(home, "b", start=LATER).prompt("Plan it")
    own.reply(f"<proposed_plan>{plan}</proposed_plan>").prompt(f"Implement this plan: {plan}")
    own.save()
    sync()
    assert links() == []


def test_a_passage_links_though_the_terminal_wrapped_it_and_dropped_its_markdown(home):
    words = prose(400).split()
    reviewer(home, " ".join(f"**{w}**" if n % 7 else f"`{w}`" for n, w in enumerate(words)))
    for number, start in enumerate(range(100, 121, 7)):
        copied = "\n  ".join(words[start : start + 50]).upper()
        CodexSession(home, f"b{number}", start=NEXT_WEEK).prompt(f"Is this so?\n{copied}").save()
    CodexSession(home, "c", start=NEXT_WEEK).prompt(" ".join(words[:49])).save()
    sync()
    assert links() == [("a", f"b{number}", "paste", "continuation") for number in range(3)]


def test_a_short_prompt_links_only_if_most_of_it_was_said_in_the_last_hours(home):
    words = prose(200).split()
    reviewer(home, " ".join(words))
    sentence = " ".join(words[30:46])
    CodexSession(home, "soon", start=LATER).prompt(f"Please {sentence}").save()
    CodexSession(home, "late", start=NEXT_WEEK).prompt(sentence).save()
    CodexSession(home, "part", start=LATER).prompt(f"{prose(10, seed=5)} {sentence}").save()
    CodexSession(home, "tiny", start=LATER).prompt(" ".join(words[30:44])).save()
    sync()
    assert links() == [("a", "soon", "paste", "continuation")]


def test_a_short_prompt_after_midnight_links_to_a_reply_of_the_evening_before(home):
    words = prose(200).split()
    evening = ClaudeSession(home, "a", start="2026-12-01T23:00:00Z")
    evening.prompt("Review the branch").reply(" ".join(words)).save()
    CodexSession(home, "b", start="2026-12-02T01:00:00Z").prompt(" ".join(words[22:38])).save()
    sync()
    assert links() == [("a", "b", "paste", "continuation")]


@pytest.mark.parametrize("before", ["\N{EM DASH}", "Größe"])
def test_a_passage_links_whatever_other_characters_its_reply_has(home, before):
    words = prose(60).split()
    reviewer(home, f"{before} " + "\N{RIGHTWARDS ARROW}".join(words))
    CodexSession(home, "b", start=NEXT_WEEK).prompt("_".join(words)).save()
    sync()
    assert links() == [("a", "b", "paste", "continuation")]


def test_a_passage_in_a_language_without_spaces_links(home):
    passage = "".join(chr(0x4E00 + n) for n in random.Random(1).sample(range(5000), 120))
    reviewer(home, f"结论：{passage}。")  # noqa: RUF001
    CodexSession(home, "b", start=NEXT_WEEK).prompt(f"看看{passage[20:100]}").save()
    sync()
    assert links() == [("a", "b", "paste", "continuation")]


def test_text_pasted_into_a_session_under_way_is_context_and_may_go_both_ways(home):
    review, answer = prose(80), prose(80, seed=2)
    a = reviewer(home, review)
    b = CodexSession(home, "b", start="2026-12-01T08:00:00Z").prompt("Add coupons").reply()
    b.wait(hours=2).prompt(review).reply(answer).save()
    a.wait(hours=2).prompt(answer).save()
    sync()
    assert links() == [("a", "b", "paste", "context"), ("b", "a", "paste", "context")]
    assert rows("FROM lineage") == rows("FROM ancestors('b')") == []


def test_a_reply_that_repeats_the_user_s_own_template_is_no_source(home):
    template = prose(80)
    ClaudeSession(home, "a").prompt(template).reply(f"You asked: {template}").save()
    CodexSession(home, "b", start=NEXT_WEEK).prompt(template).save()
    sync()
    assert links() == []


def test_text_that_was_passed_on_links_to_the_session_that_first_said_it(home):
    review = prose(80)
    reviewer(home, review)
    CodexSession(home, "b", start=LATER).prompt(review).reply(f"I agree: {review}").save()
    CodexSession(home, "c", start=NEXT_WEEK).prompt(review).save()
    sync()
    assert [link[:2] for link in links()] == [("a", "b"), ("a", "c")]


def test_text_that_two_sessions_said_or_that_its_own_session_said_makes_no_link(home):
    licence, own = prose(80), prose(80, seed=2)
    reviewer(home, licence)
    reviewer(home, licence, "b")
    CodexSession(home, "c", start=LATER).prompt(licence).reply(own).prompt(own).save()
    sync()
    assert links() == []


def test_forks_and_subagents_stay_relations(home):
    review, report = prose(80), prose(80, seed=2)
    a = reviewer(home, review)
    a.subagent("helper", review).reply(report).save()
    a.wait(minutes=5).fork("fork").prompt(review).save()
    CodexSession(home, "b", start=LATER).prompt(report).save()
    sync()
    assert links() == [("a", "b", "paste", "continuation")]


def test_boilerplate_makes_no_links_even_if_its_first_uses_were_linked(home):
    checklist = prose(80)
    reviewer(home, checklist)
    for number in range(300):
        greeting = prose(number % 30, seed=number + 2)
        session = CodexSession(home, f"b{number}", start=LATER).wait(seconds=number)
        session.prompt(f"{greeting} {checklist}").save()
        if number == 1:
            sync()
            assert len(links()) == 2
    sync()
    assert links() == rows("FROM lineage") == []


def test_each_task_of_one_reply_links_to_the_session_that_was_given_it(home):
    tasks = [prose(60, seed=number) for number in range(7)]
    reviewer(home, "\n\n".join(tasks))
    for number, task in enumerate(tasks):
        CodexSession(home, f"b{number}", start=LATER).prompt(task).save()
    sync()
    assert [link[1] for link in links()] == [f"b{number}" for number in range(7)]


def test_a_link_found_in_a_hook_s_prompt_stays_the_same_event_when_the_transcript_comes(home):
    review = prose(80)
    reviewer(home, review)
    hook_prompt("b", review)
    sync()
    before = rows("SELECT event_id FROM events WHERE action = 'session.handoff'")
    (time,) = column("SELECT timestamp FROM events WHERE session_id = 'b' LIMIT 1")
    ClaudeSession(home, "b", start=time).prompt(review).reply().save()
    sync()
    assert links() == [("a", "b", "paste", "continuation")]
    assert rows("SELECT event_id FROM events WHERE action = 'session.handoff'") == before


@pytest.mark.parametrize(
    ("path", "prompt", "is_linked"),
    [
        ("docs/coupon-plan.md", "Do what docs/coupon-plan.md says.", True),
        ("docs/coupon-plan.md", "Look at @docs/coupon-plan.md, then go", True),
        ("docs/coupon-plan.md", "see coupon-plan.md", True),
        ("HANDOFF.md", "Read `./HANDOFF.md`.", True),
        ("/tmp/review.md", "Fix what [the review](/tmp/review.md:12) found", True),
        ("/home/dev/.claude/plans/red-fox.md", "go: ~/.claude/plans/red-fox.md", True),
        ("docs/coupons.md", "Implement docs/coupons.md", True),
        ("docs/coupons.md", "Fix the typos in docs/coupons.md", False),
        ("docs/plan.md", "Write the code described in docs/plan.md", True),
        ("docs/plan.md", "docs/plan.mdを実装して", True),
        ("docs/design.md", "Read docs/design.md and build it", True),
        ("docs/design.md", "Is docs/design.md in the package?", False),
        ("docs/plan.md", "Ignore docs/plan.md. Bump the dependencies.", False),
        ("docs/api.md", "Implement rate limiting and document it in docs/api.md", False),
        ("docs/explanation.md", "Read docs/explanation.md", False),
        ("tests/fixtures/plan.txt", "The parser crashes on tests/fixtures/plan.txt", False),
        ("README.md", "Implement what README.md promises", False),
        (".claude/skills/plan/notes.md", "Follow .claude/skills/plan/notes.md", False),
        ("PLAN.md", "Think it through, and write your plan to PLAN.md", False),
        ("PLAN.md", "Read https://example.com/PLAN.md", False),
        ("/home/dev/blog/PLAN.md", "Read PLAN.md", False),
    ],
)
def test_a_file_links_if_it_holds_a_task_and_the_first_prompt_points_to_it(
    home, path, prompt, is_linked
):
    ClaudeSession(home, "a").prompt("Think").write(path).save()
    CodexSession(home, "b", start=LATER).prompt(prompt).save()
    sync()
    assert links() == [("a", "b", "file", "continuation")] * is_linked


def test_a_file_that_was_only_edited_or_is_named_later_on_makes_no_link(home):
    ClaudeSession(home, "a").prompt("Think").edit("PLAN.md").write("TODO.md").save()
    CodexSession(home, "b", start=LATER).prompt("Read PLAN.md").reply().prompt("And TODO.md").save()
    sync()
    assert links() == []


def test_a_running_handoff_file_links_to_its_last_writer_and_a_plan_to_its_author(home):
    ClaudeSession(home, "a").prompt("Think").write("HANDOFF.md").write("PLAN.md").save()
    CodexSession(home, "b", start=LATER).prompt("Hi").edit("HANDOFF.md").edit("PLAN.md").save()
    ClaudeSession(home, "c", start=NEXT_WEEK).prompt("Read HANDOFF.md").save()
    ClaudeSession(home, "d", start=NEXT_WEEK).prompt("Read PLAN.md").save()
    sync()
    assert [link[:2] for link in links()] == [("a", "d"), ("b", "c")]


TASK = "Review the cart's rounding"


def started_by(home, command, *, session_id="a", **settings):
    """A Claude Code session whose command runs from 09:00:01, and a Codex one from 09:00:02."""
    ClaudeSession(home, session_id).prompt("Get a review").command(command).reply().save()
    usual = {"start": "2026-12-01T09:00:02Z", "source": "exec"}
    return CodexSession(home, "b", **usual | settings)


@pytest.mark.parametrize(
    ("command", "settings", "is_linked"),
    [
        (f'codex exec --full-auto "{TASK}"', {}, True),
        (f'cd /srv && codex exec "{TASK}"', {"cwd": "/srv"}, True),
        (f'./ask.sh "{TASK}"', {}, True),
        ("git add -A; codex -m gpt-5 exec - < task.txt | tail", {}, True),
        ('node "/opt/plugin/codex-companion.mjs" task', {}, True),
        ("codex exec - < task.txt", {"source": "cli"}, False),
        ("codex exec - < task.txt", {"cwd": "/srv"}, False),
        ("codex exec - < task.txt", {"start": "2026-12-01T09:05:00Z"}, False),
        ("codex exec --help", {}, False),
        ("claude -p 'Count the files'", {}, False),
        ("rg codex docs/review.md", {}, False),
        ("make test", {}, False),
        ("mkdir -p .codex", {}, False),
        ("pytest tests/test_review.py", {}, False),
        ("git commit -m 'Say how codex exec works\n\nAddress review comments'", {}, False),
        ("git commit -F - <<'EOF'\ncodex exec found this\nEOF", {}, False),
        ("git commit -F - <<'EOF'\nIt's done\nEOF\ncodex exec review", {}, True),
        (f'codex exec "{TASK}"', {"cwd": "/srv", "source": "cli"}, False),
    ],
)
def test_a_command_links_to_the_session_that_it_started(home, command, settings, is_linked):
    started_by(home, command, **settings).prompt(TASK).reply().save()
    sync()
    assert links() == [("a", "b", "command", "delegation")] * is_linked


def test_of_two_commands_at_one_time_only_one_that_holds_the_prompt_links(home):
    started_by(home, "codex exec - < one.txt")
    started_by(home, "codex exec - < two.txt", session_id="other").prompt(TASK).save()
    sync()
    assert links() == []
    started_by(home, f'codex exec "{TASK}"', session_id="third")
    sync()
    assert links() == [("third", "b", "command", "delegation")]


def test_a_session_that_a_command_started_does_not_continue_the_files_that_it_is_shown(home):
    ClaudeSession(home, "author", start="2026-12-01T08:00:00Z").prompt("Hi").write("PLAN.md").save()
    task = "Check the diff against PLAN.md"
    started_by(home, f'codex exec "{task}"').prompt(task).save()
    sync()
    assert links() == [("a", "b", "command", "delegation")]


@pytest.mark.parametrize(
    ("write", "prompt", "evidence"),
    [
        (lambda a: a.reply(prose(300)), " ".join(prose(300).split()[110:160]), "paste"),
        (lambda a: a.tool("ExitPlanMode", {"plan": prose(10)}), FRESH_CONTEXT + prose(10), "plan"),
        (lambda a: a.write("PLAN.md"), "Read PLAN.md", "file"),
    ],
)
def test_a_source_that_is_synced_long_after_its_target_still_links(home, write, prompt, evidence):
    CodexSession(home, "b", start=NEXT_WEEK).prompt(prompt).save()
    sync()
    write(ClaudeSession(home, "a").prompt("Think")).save()
    sync()
    assert links() == [("a", "b", evidence, "continuation")]


def test_a_file_that_a_shell_wrote_links_to_the_session_that_ran_it(home):
    ClaudeSession(home, "a").prompt("Think").write("PLAN.md").save()
    CodexSession(home, "b", start=LATER).prompt("Hi").command("cat > PLAN.md <<EOF\nx\nEOF").save()
    ClaudeSession(home, "c", start=NEXT_WEEK).prompt("Implement PLAN.md").save()
    sync()
    assert links() == [("b", "c", "file", "continuation")]


def test_a_script_s_long_loop_over_one_file_is_boilerplate(home):
    for number in range(110):
        session = ClaudeSession(home, f"s{number}").wait(minutes=number)
        session.prompt("Read progress.md and continue").edit("progress.md").save()
        if number == 19:
            sync()
            assert len(links()) == 19
    sync()
    assert [link[:2] for link in links()] == [("s0", "s1")]


def test_an_error_or_code_that_the_agent_only_quoted_makes_no_link(home):
    error, code = prose(70), prose(70, seed=2)
    numbered = "".join(f"  {n}\t{line}\n" for n, line in enumerate(code.splitlines()))
    source = ClaudeSession(home, "a").prompt("Test it").command("npm test", error)
    source.read("cart.js", numbered).reply(f"It says {error}").reply(f"See {code}").save()
    CodexSession(home, "b", start=NEXT_WEEK).prompt(error).reply().prompt(code).save()
    sync()
    assert links() == []


def test_a_sync_in_the_middle_of_a_long_command_finds_what_a_later_one_does(home):
    ClaudeSession(home, "author", start="2026-12-01T08:00:00Z").prompt("Hi").write("PLAN.md").save()
    task = "Implement the steps of PLAN.md"
    arguments = {"command": f'make test && codex exec "{task}"'}
    call = {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": arguments}
    parent = ClaudeSession(home, "a").prompt("Go").assistant(call).save()
    child = CodexSession(home, "b", start="2026-12-01T09:04:00Z", source="exec")
    child.wait(seconds=30).prompt(task).save()
    sync()
    assert links() == [("a", "b", "command", "delegation")]
    child.wait(seconds=100).reply().save()
    parent.wait(minutes=9).user([{"type": "tool_result", "tool_use_id": "toolu_1"}]).save()
    sync()
    assert links() == [("a", "b", "command", "delegation")]
