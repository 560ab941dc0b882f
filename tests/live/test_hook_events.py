"""Beacon's hooks leave the user's settings at work, in an old Claude Code and in the newest."""

import json
import re
import subprocess

import pytest

from beacon.core.fs import spool
from tests.live.rig.agents.claude import Claude, OldClaude
from tests.live.rig.isolation import require_isolation
from tests.live.rig.script import Call

pytestmark = pytest.mark.live

TASK, ANSWER = "Make the two files.", "That is all I could do."
WARNING = re.compile(r"warn|invalid|unknown|settings (error|issue)|hook error|failed", re.I)


@pytest.fixture
def start(home, project, model):
    """Return a function that sets up an agent whose user has a deny rule and a hook."""
    calls = [[Call("Bash", {"command": line})] for line in ("touch denied", "mkdir allowed")]
    model.script = {TASK: [*calls, [ANSWER]]}

    def set_up(kind):
        agent = kind(home, project, model.url)
        own_hook = {"type": "command", "command": f"touch {project}/own-hook-ran"}
        settings = {
            "permissions": {"defaultMode": "default", "allow": ["Bash"], "deny": ["Bash(touch:*)"]},
            "hooks": {"UserPromptSubmit": [{"hooks": [own_hook]}]},
        }
        home.write(".claude/settings.json", json.dumps(settings))
        flags = ("--harness", "claude", "--service", "none", "--auto-handoff")
        home.run("endpoint", "install", *flags, env=agent.environment())
        return agent

    return set_up


def made_in(project):
    return {name for name in ("denied", "allowed", "own-hook-ran") if (project / name).exists()}


def assert_the_settings_work(agent, project):
    with agent.open() as terminal:
        terminal.wait_for("for shortcuts")
        at_start = terminal.text
        terminal.submit(TASK)
        terminal.wait_for(ANSWER)
        assert not WARNING.search(f"{at_start}\n{terminal.text}"), terminal.text
    assert made_in(project) == {"allowed", "own-hook-ran"}
    assert spool.entries()


def hook_statuses(home, agent, *flags, code=0):
    checks = home.json("doctor", *flags, env=agent.environment(), code=code)["checks"]
    return [check["status"] for check in checks if check["name"] == "hooks"]


@pytest.mark.parametrize("kind", [OldClaude, Claude], ids=lambda kind: kind.package.version)
def test_deny_rules_and_the_users_hooks_still_work_with_no_warning(home, project, start, kind):
    agent = start(kind)
    events = json.loads((home.path / ".claude/settings.json").read_text())["hooks"]
    assert ("PermissionDenied" in events, "Interrupt" in events) == (True, kind is Claude)
    assert_the_settings_work(agent, project)
    assert hook_statuses(home, agent) == ["ok"]


def test_every_event_turns_the_old_versions_settings_off_until_doctor_repairs_them(
    home, project, model, start
):
    start(Claude)
    settings = (home.path / ".claude/settings.json").read_bytes()
    old = OldClaude(home, project, model.url)
    home.write(".claude/settings.json", settings)
    # With its settings ignored, the agent must be told on the command line that it may run Bash.
    require_isolation()
    command = [old.package.executable, "--allowedTools=Bash", "--print", TASK]
    subprocess.run(command, cwd=project, env=old.environment(), input="", check=True, timeout=120)
    assert made_in(project) == {"denied", "allowed"}
    (project / "denied").unlink()
    (project / "allowed").rmdir()

    assert hook_statuses(home, old, code=1) == ["fail"]
    assert hook_statuses(home, old, "--fix") == ["ok"]
    assert_the_settings_work(old, project)


def test_doctor_passes_codex_hooks_once_the_user_has_trusted_them(home, codex):
    home.run("endpoint", "install", "--harness", "codex", "--service", "none", "--auto-handoff")
    assert hook_statuses(home, codex) == ["warn"]
    with codex.open() as terminal:
        codex.review_hooks(terminal, trust=True)
        config = home.path / ".codex/config.toml"
        terminal.wait_until(lambda: "trusted_hash" in config.read_text(), "the trust")
        terminal.wait_until(lambda: "Hooks need review" not in terminal.text, "the prompt")
    checks = home.json("doctor")["checks"]
    assert [c["status"] for c in checks if c["name"] in ("hooks", "auto_handoff")] == ["ok", "ok"]
