"""`beacon handoff resume` and `beacon run`, against stand-ins that record how they were started."""

import json
import os
import pty
import select
import signal
from hashlib import sha256
from pathlib import Path

import pytest
from click.testing import CliRunner

from beacon.cli.run_and_resume import resume, run
from beacon.handoff.launch.foreground import run_in_foreground
from beacon.handoff.launch.plan import reopening_plan
from beacon.runtimes.launchers import LAUNCHER_OF
from tests.handoff.agents import agents, called, program  # noqa: F401
from tests.support.claude import ClaudeSession

ASKS = "--approval-mode default"
ROWS = {
    "claude_code": ("claude P -x", "claude --resume ID -x"),
    "codex_cli": ("codex -x P", "codex resume -x ID"),
    "opencode": ("opencode -x --prompt P", "opencode --session ID -x"),
    "kilo": ("kilo -x --prompt P", "kilo --session ID -x"),
    "cline": ("cline -x -i --auto-approve false P", "cline -x --id ID --auto-approve false"),
    "gemini_cli": (f"gemini {ASKS} -x -i P", f"gemini {ASKS} --resume ID -x"),
    "qwen_code": (f"qwen {ASKS} -x -i P", f"qwen {ASKS} --resume ID -x"),
    "pi_cli": ("pi -x P", "pi --session ID -x"),
    "copilot_cli": ("copilot -x -i P", "copilot --resume=ID -x"),
    "cursor": ("cursor-agent -x P", "cursor-agent --resume=ID -x"),
    "hermes": ("hermes --tui -x", "hermes --resume ID -x"),
    "kimi_code": ("kimi -x", "kimi --session session_ID -x"),
    "antigravity_cli": ("agy -x -i P", "agy --conversation ID -x"),
    "qoder": ("qodercli -x -i P", "qodercli --resume ID -x"),
    "openclaw_gateway": (
        "openclaw tui --session HASH -x --message P",
        "openclaw tui --session ID -x",
    ),
    "kiro": ("kiro-cli chat -x P", "kiro-cli chat --resume-id ID -x"),
    "grok": (
        "grok --permission-mode default -x P",
        "grok --permission-mode default --resume ID -x",
    ),
    "goose": ("goose run -x --interactive --text P", "goose session --resume --session-id ID -x"),
    "devin-cli": (
        "devin --permission-mode auto -x -- P",
        "devin --permission-mode auto --resume ID -x",
    ),
    "factory": ("droid -x P", "droid --resume=ID -x"),
    "open_interpreter": ("interpreter -x P", "interpreter resume -x ID"),
    "command_code": ("commandcode -x P", "commandcode --session ID -x"),
    "muse_code": (
        "muse --approval-mode on-request -x P",
        "muse --approval-mode on-request resume -x ID",
    ),
    "prime_agent": ("prime-agent -x -- P", "prime-agent --resume ID -x"),
    "omp": ("omp --approval-mode=always-ask -x P", None),
    "openhands": ("openhands -x --task P", None),
    "vercel_fx": ("fx -x", "fx --resume ID -x"),
}


def session_in(home, directory, session_id="first"):
    directory.mkdir(exist_ok=True)
    session = ClaudeSession(home, session_id).prompt("Mend the cart.").save()
    lines = (json.loads(line) for line in session.path.read_text().splitlines())
    session.path.write_text("".join(json.dumps(x | {"cwd": str(directory)}) + "\n" for x in lines))
    return session


@pytest.fixture(autouse=True)
def session(home):
    return session_in(home, home.path / "shop")


def here(command, *arguments):
    return CliRunner().invoke(command, arguments)


def plan(*arguments):
    return json.loads(here(resume, *arguments, "--print", "--json").stdout)


def refusal(command, *arguments):
    done = here(command, *arguments)
    assert done.exit_code
    return f"{done.exception} {done.output}"


@pytest.mark.parametrize("harness", LAUNCHER_OF)
def test_every_launcher_starts_on_a_brief(home, harness):
    done = here(run, harness, "--continue-from", "first", "--", "-x")
    assert done.exit_code == 0, done.exception
    (brief,) = home.path.rglob("*.md")
    prompt = next((each for each in called(home) if "\n" in each), done.stdout.strip())
    values = {"P": prompt, "HASH": f"beacon-handoff-{sha256(prompt.encode()).hexdigest()[:16]}"}
    assert called(home) == [values.get(word, word) for word in ROWS[harness][0].split()]
    assert str(brief) in prompt
    assert prompt.endswith("\n\n[beacon-handoff from=claude_code session=first]")
    assert "Mend the cart." in brief.read_text()
    assert "Mend the cart." not in prompt
    assert brief.is_relative_to(home.path / "shop") != LAUNCHER_OF[harness].reads_outside_project
    assert (home.path / "directory").read_text() == f"{home.path}/shop\n"


@pytest.mark.parametrize("harness", LAUNCHER_OF)
def test_every_launcher_reopens_or_says_that_it_cannot(home, harness):

    if not ROWS[harness][1]:
        assert "cannot reopen" in refusal(run, harness, "--resume", "ID")
        return
    assert run_in_foreground(reopening_plan(harness, "ID", ["-x"])) == 0
    assert called(home) == ROWS[harness][1].split()
    run_in_foreground(reopening_plan(harness, "--yolo; $(id)", []))
    words = called(home)
    (at,) = (n for n, word in enumerate(words) if word.endswith("--yolo; $(id)"))
    assert not words[at].startswith("--yolo") or words[at - 1] == "--"


def test_a_session_reopens_unless_there_is_a_reason_and_print_writes_nothing(home, session):
    assert plan("first")["args"] == ["--resume", "first"]
    assert plan("first", "--new")["reason"] == "requested"
    moved = plan("first", "--agent", "opencode")
    assert moved["reason"] == "other_runtime"
    assert "without asking" in moved["warnings"][0]
    assert not home.beacon_folder.exists()
    home.run("sync")
    session.path.unlink()
    assert plan("first")["reason"] == "runtime_log_only"
    assert not called(home)


def test_variables_that_grant_approval_do_not_reach_the_agent(home, monkeypatch):
    monkeypatch.setenv("COPILOT_ALLOW_ALL", "1")
    here(run, "copilot")
    assert "COPILOT_ALLOW_ALL" not in (home.path / "environment").read_text()


def test_an_id_and_a_directory_with_shell_characters_stay_text(home):
    directory = home.path / "-a; $(echo b) 'c"
    session_in(home, directory, "-p; $(id)")
    assert here(run, "claude", "--resume=-p; $(id)").exit_code == 0
    assert called(home) == ["claude", "--resume=-p; $(id)"]
    assert (home.path / "directory").read_text() == f"{directory}\n"


@pytest.mark.parametrize(
    ("command", "arguments", "words"),
    [
        (run, "codex --resume first --continue-from first", "--resume reopens"),
        (run, "codex --resume=", "is empty"),
        (run, "codex --continue-from first -- hello", "second prompt"),
        (run, "gemini --continue-from first -- -phello", "second prompt"),
        (run, "opencode --continue-from first -- --prompt=hello", "second prompt"),
        (run, "cline --continue-from first -- --", 'second "--"'),
        (resume, "first --json", "needs --print"),
        (resume, "first --new", "--yes"),
        (resume, "first --yes --cwd gone", "--cwd"),
        (resume, "--yes", "name a session"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(home, command, arguments, words):
    assert words in refusal(command, *arguments.split())
    assert not called(home)
    assert not list(home.path.rglob("*.md"))


def test_a_launch_that_fails_leaves_the_brief_and_says_where(home):
    Path(os.environ["PATH"], "codex").write_text("#!/no/such/interpreter\n")
    said = home.run("run", "codex", "--continue-from", "first", code=1).stderr
    (brief,) = home.path.rglob("*.md")
    assert f"kept at {brief}" in said


def on_a_terminal(home, *steps):
    """Each step is text to wait for and keys to type. Returns the exit code."""
    ours, theirs = pty.openpty()
    child = home.start(
        *("handoff", "resume", "--agent", "codex"),
        cwd=home.path / "shop",
        preexec_fn=lambda: (os.login_tty(theirs), signal.signal(signal.SIGINT, signal.SIG_DFL)),
    )
    try:
        shown = ""
        for text, keys in steps:
            while text not in shown:
                assert select.select([ours], [], [], 20)[0], shown
                shown += os.read(ours, 4096).decode()
            os.write(ours, keys.encode())
        return child.wait(20)
    finally:
        child.kill()
        os.close(ours)
        os.close(theirs)


def test_declining_starts_and_writes_nothing(home):
    assert on_a_terminal(home, ("Which", "1\n"), ("Continue? [Y/n]", "n\n")) == 0
    assert not called(home)
    assert not home.beacon_folder.exists()


def test_ctrl_c_belongs_to_the_agent_and_its_exit_code_is_passed_on(home):
    script = "trap 'exit 7' INT; echo Listening; while :; do /bin/sleep 0.05; done"
    program(Path(os.environ["PATH"], "codex"), script)
    assert on_a_terminal(home, ("Which", "\n"), ("Continue?", "\n"), ("Listening", "\x03")) == 7
