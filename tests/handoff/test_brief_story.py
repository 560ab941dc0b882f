"""What a brief says was agreed, planned and committed, and why the session stopped."""

import re

import pytest

from benchmarks.probes import sections_of
from tests.handoff.briefs import brief, handing_over, repository, sections
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession

PLAN = "# Cents\n\n1. Convert the totals.\n2. Backfill the orders."
REFUSED = "The user doesn't want to proceed with this tool use."


@pytest.fixture(params=[ClaudeSession, CodexSession])
def session(request, home):
    return request.param(home, "session-1")


def interrupt(session):
    if isinstance(session, CodexSession):
        session.event("turn_aborted", reason="interrupted")
    else:
        session.user([{"type": "text", "text": "[Request interrupted by user]"}])
    return session


def test_a_short_reply_comes_with_what_it_answers_and_a_whole_request_does_not(session):
    session.prompt("Look at the totals.").reply("Some detail. " * 200 + "Shall I round to even?")
    options = "1. Drop the column.\n2. Keep both columns.\n\n" + "More detail. " * 200
    session.prompt("yes please").reply(f"{options}\nWhich one?").prompt("let's do 2")
    parts = sections(session.reply("UNRELATED.").prompt("Add a CSV export.").save())
    assert re.search("yes please\n```\nIn reply to: .*Shall I round to even", parts["Requests"])
    assert re.search("do 2\n```\nIn reply to: .*Keep both columns.*Which one", parts["Requests"])
    assert not re.search("Drop the column|UNRELATED", parts["Requests"])


def test_a_yes_to_an_offer_is_a_decision_and_outlasts_small_talk(home):
    home.configure("[handoff]\nmax_bytes = 8192")
    session = ClaudeSession(home).prompt("Go.").reply("Shall I drop the column?").prompt("yes")
    for _ in range(200):
        session.reply().prompt("thanks")
    assert "drop the column" in sections(session.save())["Requests"]


def test_the_plan_is_the_last_one_that_was_approved_with_the_users_edits(home):
    session = ClaudeSession(home).prompt("Plan it.")
    session.tool("ExitPlanMode", {"plan": "OLDER"}, "User has approved your plan.")
    session.tool(
        "ExitPlanMode", {"plan": "DRAFT"}, f"Approved.\n## Approved Plan (edited):\n{PLAN}"
    )
    session.tool("ExitPlanMode", {"plan": "REFUSED"}, REFUSED, failed=True).reply().save()
    open_work = sections(session)["Open work"]
    assert PLAN in open_work
    assert not re.search("OLDER|DRAFT|REFUSED", open_work)
    later = CodexSession(home).prompt(handing_over(session)).reply().save()
    assert PLAN in sections(later)["Open work"]


@pytest.mark.parametrize(("answer", "kept"), [("Implement the plan.", True), ("ok but no", False)])
def test_a_proposed_plan_counts_only_once_it_is_approved(home, answer, kept):
    session = CodexSession(home).prompt("Plan.").reply(f"<proposed_plan>{PLAN}</proposed_plan>")
    session.prompt(answer).reply().save()
    assert (PLAN in sections(session)["Open work"]) == kept
    fork = sections(session, from_message=2)
    assert PLAN not in fork["Open work"]
    assert "a plan that awaits approval" in fork["Where it stood"]


def test_a_plan_that_came_as_a_prompt_is_not_repeated_among_the_requests(session):
    parts = sections(session.prompt(f"Implement the following plan:\n\n{PLAN}").reply().save())
    assert PLAN in parts["Open work"]
    assert "Backfill" not in parts["Requests"]


def test_only_the_commits_and_pull_requests_that_were_made_are_listed(session):
    session.prompt("Ship it.")
    session.command('git commit -m "Round"', "[main (root-commit) 1111111] Round\n 1 file changed")
    session.command("git commit --amend --no-edit", "[main 2222222] Round")
    session.command("git add . && git commit -q -F - <<'EOF'\nBackfill\n\nWhy.\nEOF")
    session.command("git log --oneline", "3333333 Backfill\n2222222 Round")
    session.command('git -C api commit -qm "Quiet one"')
    session.command('git commit -m "NOT hooked"', "lint failed", exit_code=1)
    session.command('git commit -m "NOT piped" | tail -1', "nothing to commit")
    session.command("grep 'x; git commit -m NOT' log", "[main 4444444] NOT ours")
    session.command("cat > a.sh <<EOF\ngit commit -m NOT\nEOF")
    session.command("gh pr view 6", "https://example.test/a/b/pull/6")
    session.command("gh pr create -t NOT | cat", "already exists:\nhttps://example.test/a/b/pull/6")
    session.command('gh pr create --title "Cents" --body x', "https://example.test/a/b/pull/7")
    session.mcp("github", "create_pull_request", {"title": "Yen"}, "Done.")
    assert re.findall("^- (.*)", sections(session.reply().save())["Files changed"], re.M) == [
        "`2222222` `Round`",
        "`3333333` `Backfill`",
        "(its hash was not printed) `Quiet one`",
        "`https://example.test/a/b/pull/7` `Cents`",
        "(its address was not printed) `Yen`",
    ]


def test_a_closing_question_awaits_an_answer_until_it_gets_one(session):
    session.prompt("Go.").reply("Converted.\n\nShould I push?").save()
    assert "awaits an answer: `Should I push?`" in sections(session)["Where it stood"]
    session.prompt("no").reply("Why not push? " + "\nIt is not reviewed." * 9).save()
    assert "stopped" not in sections(session)["Where it stood"]


@pytest.mark.parametrize(
    ("error", "words"),
    [("You've hit your usage limit.", "at a usage limit"), ("Overloaded", "on an error")],
)
def test_a_usage_limit_is_told_from_another_error(home, error, words):
    session = CodexSession(home).prompt("Go.")
    session.event("error", message=error)
    assert f"It stopped {words}" in sections(session.save())["Where it stood"]


def test_a_question_tool_that_got_no_answer_gives_its_question(home):
    asked = {"questions": [{"question": 'Use "cents"?'}]}
    session = ClaudeSession(home).prompt("Go.")
    session.assistant({"type": "tool_use", "id": "t", "name": "AskUserQuestion", "input": asked})
    assert 'awaits an answer: `Use "cents"?`' in sections(session.save())["Where it stood"]


def test_the_story_is_the_same_from_the_store_and_a_fork_has_only_its_part(home, session):
    session.prompt("Go.").reply("Commit now?").prompt("yes")
    session.command("git commit -m Round", "[main 1111111] Round")
    interrupt(session).save()
    told = sections(session)
    assert "the user interrupted it" in told["Where it stood"]
    assert not re.search("1111111|interrupted", brief(session, from_message=2))
    home.run("sync")
    session.path.unlink()
    stored = sections(session)
    assert "archive" in stored["Source session"]
    for title in ("Where it stood", "Requests", "Files changed"):
        assert stored[title] == told[title]


def test_a_hosts_question_is_a_request_and_a_queued_task_notice_is_not(home):
    asked = {"questions": [{"question": "Cents?"}, {"question": "When?"}]}
    session = ClaudeSession(home).prompt("Go.")
    session.mcp("conductor", "AskUserQuestion", asked, "User responses:\n1. Yes\n2. Today")
    session.queue("enqueue", '{"task_id":"b1","description":"Run","task_type":"local_bash"}')
    session.queue("remove")
    requests = sections(session.reply().save())["Requests"]
    assert "> Cents?\nYes\n\n> When?\nToday" in requests
    assert "task_id" not in requests


def test_when_space_is_short_corrections_and_pending_tasks_outlast_small_talk(home):
    home.configure("[handoff]\nmax_bytes = 8192")
    history = "Old detail. " * 900
    summary = (
        f"1. Intent:\n{history}\n7. Pending Tasks:\n1. Backfill orders\n2. Drop floats\n"
        f"8. Current Work:\nEditing the exporter.\n9. Notes:\n{history}"
    )
    session = ClaudeSession(home).prompt("The mission.").reply()
    session.prompt("No, I meant the gross total.").reply().compact(summary)
    for number in range(150):
        session.prompt(f"Add report number {number} to the menu.").reply()
        session.prompt("ok thanks").reply()
    text = brief(session.prompt("The latest.").save())
    parts = sections_of(text)
    assert len(text.encode()) <= 8192
    assert re.search("the gross total.*number 149", parts["Requests"], re.S)
    assert "thanks" not in parts["Requests"]
    assert re.search("Backfill orders.*Drop floats.*Editing the exporter", parts["Open work"], re.S)


def test_paths_are_relative_to_the_top_of_the_worktree(home):
    root = repository(home)
    (root / "api").mkdir()
    session = ClaudeSession(home, cwd=str(root / "api")).prompt("Go.")
    parts = sections(session.write("app.py").write(f"{root}-other/x.py").save())
    assert re.findall("^- `(.*)`", parts["Files changed"], re.M) == [
        "api/app.py",
        f"{root}-other/x.py",
    ]
    assert "`create api/app.py`" in parts["Recent activity"]
    assert "missing now: `api/app.py`" in parts["Before continuing"]
