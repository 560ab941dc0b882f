"""`beacon show` prints a session once, from whichever source has it."""

import os
import pty
import subprocess
from datetime import UTC, datetime

import pytest

from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.spooling import hook_prompt, otlp_prompt
from tests.support.transcript import marker

BOTH_RUNTIMES = pytest.mark.parametrize("runtime", [ClaudeSession, CodexSession])


def cart(home, runtime=ClaudeSession, session_id="cart-0001", **options):
    session = runtime(home, session_id, **options).prompt("Round the cart's total")
    session.think("Floats are the cause").command("pytest -q", "1 failed in cart", exit_code=1)
    session.edit("/home/dev/shop/cart.py", "total", "round(total)").reply("It rounds now.")
    session.save()
    return session


def show(home, *arguments, **options):
    return home.run("show", *arguments, **options).stdout


def refusal(home, *arguments):
    result = home.run("show", *arguments, code=1)
    assert not result.stdout
    return result.stderr


def stored_only(home, *sessions):
    home.run("sync")
    for session in sessions:
        session.path.unlink()


@BOTH_RUNTIMES
def test_calls_are_folded_to_a_line_and_read_the_same_before_and_after_a_sync(home, runtime):
    session = cart(home, runtime)
    pages = [show(home, "cart-0001")]
    home.run("sync")
    pages.append(show(home, "cart-0001"))
    session.path.unlink()
    pages.append(show(home, "cart-0001"))

    (body,) = {page.partition("\n\n")[2] for page in pages}
    assert [line.partition(" · ")[0] for line in body.splitlines() if line] == [
        "User",
        "   Round the cart's total",
        "Agent",
        "   $ pytest -q  [exit 1]",
        "   • modify cart.py",
        "   It rounds now.",
    ]
    assert ["not in the store" in page for page in pages] == [True, False, False]
    assert ["transcript is gone" in page for page in pages] == [False, False, True]


@BOTH_RUNTIMES
def test_tools_adds_each_output_and_diff_and_the_thinking_once(home, runtime):
    stored_only(home, cart(home, runtime))
    page = show(home, "cart-0001", "--tools")
    for text in ("pytest -q", "1 failed in cart", "+round(total)", "Floats are the cause"):
        assert page.count(text) == 1


def test_a_prompt_that_three_channels_reported_is_shown_once(home):
    hook_prompt("cart-0001", "Round the cart's total")
    otlp_prompt("cart-0001", "Round the cart's total")
    cart(home, start=datetime.now(UTC))
    home.run("sync")
    assert len(home.query("FROM events WHERE action = 'prompt.submitted'")) == 3
    kinds = [step["kind"] for step in home.json("show", "cart-0001")["steps"]]
    assert kinds == ["user", "command", "modify", "agent"]


def test_a_script_or_a_to_do_call_is_not_listed_beside_what_it_did(home):
    session = CodexSession(home, "script-01").prompt("Look").todos(("Read it", "pending"))
    session.script('await tools.exec_command({cmd: "ls src"})', "cart.py").save()
    assert [step["kind"] for step in home.json("show", "script-01")["steps"]] == [
        *("user", "to-do", "command")
    ]


def test_a_call_that_never_ended_is_shown_beside_its_second_try(home):
    session = ClaudeSession(home, "retry-001").prompt("Build")
    session.assistant(
        {"type": "tool_use", "id": "t0", "name": "Bash", "input": {"command": "make"}}
    )
    session.command("make").save()
    home.run("sync")
    assert "   $ make  [no result]\n   $ make\n" in show(home, "retry-001")


def test_what_was_said_since_the_last_sync_is_shown(home):
    session = cart(home)
    home.run("sync")
    session.prompt("Now the tax").save()
    assert "Now the tax" in show(home, "cart-0001")


def test_a_cut_output_comes_whole_from_the_transcript_and_with_a_note_from_the_store(home):
    output = "line\n" * 2000 + "the middle\n" + "line\n" * 2000
    session = ClaudeSession(home, "long-0001").prompt("Build").command("make", output)
    session.save()
    home.run("sync")
    assert "the middle" in show(home, "long-0001", "--tools")
    session.path.unlink()
    page = show(home, "long-0001", "--tools")
    assert "the middle" not in page
    assert "only the start and end of long texts, in 1 event" in page


def test_a_store_that_holds_only_metadata_says_so_once_the_transcript_is_gone(home):
    home.configure('[capture]\nretention = "metadata"')
    session = cart(home)
    home.run("sync")
    assert "It rounds now." in show(home, "cart-0001")
    session.path.unlink()
    page = show(home, "cart-0001")
    assert "only metadata" in page
    assert "$ (not stored)  [exit 1]" in page


@pytest.mark.parametrize("is_stored", [False, True])
def test_secrets_are_redacted_even_by_a_pattern_that_is_newer_than_the_sync(home, is_stored):
    text = "Use password=hunter2hunter2 for ACME-12345678"
    session = ClaudeSession(home, "secret-01").prompt(text).command(f"echo {text}", text)
    session.tool("Fetch", {"note": text}).save()
    if is_stored:
        stored_only(home, session)
    home.configure("[capture]\nredact_patterns = ['ACME-\\d{8}']")
    for name in ("text", "markdown", "json"):
        page = show(home, "secret-01", "--tools", "--format", name)
        assert "REDACTED" in page
        assert "hunter2" not in page
        assert "ACME" not in page


def test_the_header_names_the_sessions_before_and_after_and_the_subagents(home):
    first = cart(home)
    first.subagent("helper1", "Find the callers").reply("Two").save()
    second = CodexSession(home, "tax-00001").prompt(f"Go on\n{marker('claude_code', 'cart-0001')}")
    second.reply().save()
    home.run("sync")
    page = show(home, "cart-0001")
    assert page.startswith("Round the cart's total\nSession   cart-0001\nRuntime   Claude Code\n")
    assert "Later     codex_cli/tax-00001 (continuation, by marker)" in page
    assert "Find the callers" in page.partition("Subagent ")[2].splitlines()[0]
    assert "Earlier   claude_code/cart-0001" in show(home, "tax-00001")


def test_an_id_may_be_a_prefix_or_latest_or_follow_its_runtime(home):
    cart(home, ClaudeSession, "cart-0001")
    home.run("sync")
    coupon = cart(home, CodexSession, "coupon-1")
    cart(home, ClaudeSession, "cart-0002", start=coupon.wait(days=1).time)
    assert "matches 2 sessions" in refusal(home, "cart-0")
    assert "too short" in refusal(home, "car")
    assert "no session has an id" in refusal(home, "codex/cart-0001")
    for wanted, found in {
        "coupon": "coupon-1",
        "codex/coupon": "coupon-1",
        "latest": "cart-0002",
    }.items():
        assert home.json("show", wanted)["session"]["session_id"] == found
    assert "Give a session's ID" in home.run("show", code=1).stderr


def test_a_forgotten_session_and_its_subagent_are_not_shown(home):
    child = cart(home).subagent("helper1", "Find the callers")
    child.save()
    home.run("forget", "cart-0001", "--yes")
    assert "beacon forget" in refusal(home, "cart-0001")
    assert "callers" not in refusal(home, child.id)


@pytest.mark.parametrize("when", ["never", "before", "after"])
def test_an_excluded_session_is_not_shown_or_named_whenever_it_was_synced(home, when):
    cart(home, cwd="/home/dev/acme/shop")
    if when == "before":
        home.run("sync")
    home.configure("[capture]\nexclude = ['/home/*/acme']\nredact_patterns = ['acme']")
    if when == "after":
        home.run("sync")
    assert "[capture] exclude" in refusal(home, "cart-0001")
    assert "total" not in refusal(home, "latest") + refusal(home, "cart-9999")


def test_what_a_session_did_in_an_excluded_folder_is_left_out(home):
    hook_prompt("live-0001", "Round the total")
    home.run("sync")
    hook_prompt("live-0001", "The client's plans", cwd="/home/dev/acme")
    home.run("sync")
    home.configure("[capture]\nexclude = ['/home/dev/acme']")
    page = show(home, "live-0001")
    assert "   Round the total" in page
    assert "plans" not in page
    assert "excluded folders is left out" in page


def test_output_takes_its_format_from_the_name_and_never_replaces_the_transcript(home):
    session = cart(home)
    assert show(home, "cart-0001", "--output", "cart.md") == ""
    assert (home.path / "cart.md").read_text() == show(home, "cart-0001", "--format", "markdown")
    assert "own transcript" in refusal(home, "cart-0001", "--output", session.path)
    assert "missing/cart.md" in refusal(home, "cart-0001", "--output", "missing/cart.md")


def long_session(home):
    session = ClaudeSession(home, "long-0001")
    for number in range(40):
        session.prompt(f"Request {number}").reply("A long reply. " * 1000)
    session.save()


def test_a_reader_that_stops_early_is_no_error(home):
    long_session(home)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with home.start("show", "long-0001", fork=False, **pipes) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_a_terminal_gets_a_pager_that_may_quit_early(home):
    long_session(home)
    ours, theirs = pty.openpty()
    pager = {"PAGER": "sh -c 'head -n 20 > paged'", "COLUMNS": "60"}
    assert not home.run("show", "long-0001", stdin=theirs, stdout=theirs, env=pager).stderr
    os.close(ours), os.close(theirs)
    lines = (home.path / "paged").read_text().splitlines()
    assert lines[0] == "Request 0"
    assert 50 < len(lines[-1]) <= 60
