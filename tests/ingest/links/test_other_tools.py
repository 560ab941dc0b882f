"""The handoffs of Observer, cli-continues and opencode-handoff link, and talk of them does not."""

import time

import pytest

from beacon.runtimes.other_tools import task_in
from tests.runtimes.reading import new_session, read, sql, sync
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession

ID = "3f2b8c1e-5a47-4d09-b6e2-91c0d7a4e358"
TASK = "Round the cart's total."
CLAUDE = ("claude_code", ID)


def observer(session_id=ID, tool="claude-code", task=f"> {TASK}"):
    return (
        f"<!-- superbased-handoff 0a1b2c3d -->\n# Session handoff - {tool} → codex\n\n"
        "A notice\nof three\nlines.\n\n- Generated: 2026-12-01T09:00:00Z\n"
        f"- Source session: `{session_id}` ({tool}, a-model)\n- Project: `/home/dev/shop`\n\n"
        f"## Mission (first user message, verbatim)\n\n{task}\n\n## Files touched\n\n- `cart.py`\n"
    )


def continues(session_id=ID, label="Claude Code"):
    return (
        "# Session Handoff Context\n\n\n## Session Overview\n\n| Field | Value |\n|---|---|\n"
        f"| **Source** | {label} |\n| **Session ID** | `{session_id}` |\n\n\n"
        f"## Summary\n\n> {TASK}\n\n\n## Tool Activity\n"
    )


def inline(label="Claude Code"):
    introduction = f"I'm continuing a coding session from **{label}**. Here's the full context:"
    return f"{introduction}\n\n---\n\n{continues(label=label)}"


def short(label="Claude Code", path=f"~/.claude/projects/-shop/{ID}.jsonl"):
    return (
        f"# 🔄 Session Handoff\nPicking up a coding session from **{label}**. The full context is "
        "in `.continues-handoff.md`.\n| Detail | Value |\n|---|---|\n"
        f"| Previous tool | {label} |\n| Original session file | `{path}` |\n"
        f"| Last task | {TASK} |\nRead `.continues-handoff.md` first, then continue the work."
    )


OPENCODE = f"Continuing work from session ses_d542d1f4. Use read_session.\n\n@cart.py\n\n{TASK}"
FILES = [("HANDOFF-0a1b2c3d.md", observer()), (".continues-handoff.md", continues())]


def sources(session):
    session.reply().save()
    return read().of("session.handoff", "source_harness", "source_session_id")


@pytest.mark.parametrize(
    ("prompt", "source"),
    [
        (observer(), CLAUDE),
        ("Carry on from this:\n\n" + observer().replace("\n", "\r\n"), CLAUDE),
        (observer(tool="kilo-code-cli"), ("kilo", ID)),
        (observer(tool="copilot-cli"), ("copilot_cli", ID)),
        (inline(), CLAUDE),
        (inline("Cursor AI"), ("cursor", ID)),
        (inline("GitHub Copilot CLI"), ("copilot_cli", ID)),
        (inline("Qwen Code"), ("qwen_code", ID)),
        (short(), CLAUDE),
        (short("Codex CLI", f"~/.codex/rollout-2026-12-01T09-00-00-{ID}.jsonl"), ("codex_cli", ID)),
        (OPENCODE, ("opencode", "ses_d542d1f4")),
        (observer() + inline("Cursor AI") + observer("earlier"), CLAUDE),
    ],
)
def test_a_generated_prompt_names_its_source_and_its_task(home, prompt, source):
    assert sources(CodexSession(home).prompt(prompt)) == [source]
    assert task_in(prompt) == TASK


def test_a_handoff_of_a_handoff_states_no_task():
    assert task_in(observer(task="> " + observer().replace("\n", "\n> "))) is None
    assert task_in(TASK) is None


@pytest.mark.parametrize(
    "prompt",
    [
        "What does <!-- superbased-handoff 0a1b2c3d --> mean?",
        "<!-- superbased-handoff 0a1b2c3d -->\n\nRead HANDOFF-0a1b2c3d.md first.",
        observer("<session id>"),
        continues("${session.id}"),
        f"The manual shows this:\n```\n{observer()}```",
        f"{'A long manual. ' * 50}\n{continues()}",
        "It writes `Continuing work from session ses_d542d1f4. ` first.",
        short("Gemini CLI", f"~/.gemini/tmp/{ID}/chats/session-2026-12-01T09-00-3f2b8c1e.json"),
        observer("codex-1", "codex"),
    ],
)
def test_a_prompt_that_names_no_other_session_as_its_source_does_not_link(home, prompt):
    assert sources(CodexSession(home).prompt(prompt)) == []


@pytest.mark.parametrize(("name", "document"), FILES)
@pytest.mark.parametrize("number", ["", "{:6}\t", "{:6}→", "{}: ", "{:05}| ", "{} | "])
def test_reading_the_handoff_file_links(home, name, document, number):
    lines = [number.format(n) + line for n, line in enumerate(document.split("\n"), 1)]
    assert sources(ClaudeSession(home).prompt("Go").read(name, "\n".join(lines))) == [CLAUDE]


@pytest.mark.parametrize(("name", "document"), FILES)
@pytest.mark.parametrize("kind", ["claude", "paginated", "legacy"])
@pytest.mark.parametrize("command", ["pwd && cat {}", "head '/home/my shop/{}'", "cat ../{}"])
def test_printing_the_handoff_file_links(home, name, document, kind, command):
    session = new_session(home, kind, cwd="/home/my shop").prompt("Go")
    assert sources(session.command(command.format(name), f"/home\n{document}")) == [CLAUDE]


@pytest.mark.parametrize(("name", "document"), FILES)
def test_a_manual_a_fixture_a_search_and_a_diff_do_not_link(home, name, document):
    session = ClaudeSession(home).prompt("Study the tool").read("README.md", document)
    session.read(f"testdata/{name}", document).read(f"/home/dev/other/{name}", document)
    session.command(f"cat testdata/{name}", document).command("observer handoff", document)
    session.command(f"grep -iE 'session|source' {name}", document.replace("\n\n", "\n"))
    session.command(f"git diff {name}", "+" + document.replace("\n", "\n+"))
    assert sources(session.write(name, document).reply(document)) == []


def test_the_link_is_stored_without_any_text(home):
    home.configure('[capture]\nretention = "metadata"')
    CodexSession(home).prompt("Go").command("cat .continues-handoff.md", continues()).save()
    sync()
    assert sql("SELECT source_session_id, evidence FROM handoffs") == [(ID, "tool")]


def test_megabytes_of_openings_take_no_time(home):
    openings = "<!-- superbased-handoff a -->\n# Session Handoff Context\n" * 50_000
    session = ClaudeSession(home).prompt(openings).read(".continues-handoff.md", openings)
    began = time.process_time()
    assert sources(session.command("cat " + "HANDOFF-" * 100_000, openings)) == []
    assert time.process_time() - began < 10
