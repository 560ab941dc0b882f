"""After `endpoint install`, a real agent's link and its alert arrive with no sync at all."""

import contextlib
import json
import subprocess
import time
from datetime import datetime

import pytest

from tests.live.rig.isolation import require_isolation

pytestmark = pytest.mark.live

SOURCE = "0b5e7c1a-52d4-4f0e-9a63-7d1c8e24b9f5"
TASK = "Carry on with the rounding."
PROMPT = f"{TASK}\n\n[beacon-handoff from=claude session={SOURCE}]"
ANSWER = "The total is rounded."
RULE = "beacon-handoff-unknown-source"


@pytest.mark.parametrize(
    ("name", "harness", "channels"),
    [
        ("claude", "claude_code", ["hook", "otlp"]),
        ("opencode", "opencode", ["hook"]),
        ("cline", "cline", ["hook"]),
    ],
    ids=["claude", "opencode", "cline"],
)
def test_a_marker_is_linked_and_alerted_as_it_is_sent(
    request, home, watch, name, harness, channels
):
    agent = request.getfixturevalue(name)

    with capturing(home, agent, name), agent.open_with(PROMPT) as terminal:
        watch(terminal, channels)

    assert_a_sync_finds_the_same_link(home, harness, channels)


@pytest.mark.parametrize(
    ("trust", "channels"),
    [(True, ["hook", "otlp"]), (False, ["otlp"])],
    ids=["trusted hooks", "OTLP alone"],
)
def test_codex_is_captured_whether_or_not_its_hooks_are_trusted(
    home, watch, codex, trust, channels
):
    with capturing(home, codex, "codex"), codex.open_with(PROMPT) as terminal:
        codex.review_hooks(terminal, trust=trust)
        watch(terminal, channels)

    assert_a_sync_finds_the_same_link(home, "codex_cli", channels)


@contextlib.contextmanager
def capturing(home, agent, name):
    """Installs and serves; then uninstalls, and insists on the settings that were there before."""
    require_isolation()
    before = agent.settings()
    home.run("endpoint", "install", "--harness", name, "--service", "none")
    assert agent.settings() != before
    with home.start(
        "endpoint", "serve", "--no-sync", "--no-dashboard", stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            assert "OTLP on" in server.stdout.readline()
            yield
        finally:
            server.terminate()
    assert server.returncode == 0
    home.run("endpoint", "uninstall")
    assert agent.settings() == before


@pytest.fixture
def watch(request, home, model, capsys):
    """Waits, with the agent open, for the alert and then for each channel; prints the delay."""
    model.script = {TASK: [[ANSWER]]}
    home.configure('[[alerts.sinks]]\ntype = "file"\npath = "~/alerts.jsonl"\n')

    def wait(terminal, channels):
        terminal.wait_until(lambda: alerts(home), "the alert")
        arrived = time.time()
        [alert] = alerts(home)
        delay = arrived - datetime.fromisoformat(alert["timestamp"]).timestamp()
        with capsys.disabled():
            print(f"\n{request.node.callspec.id}: {delay:.2f} s from the prompt to its alert")
        terminal.wait_for(ANSWER)
        terminal.wait_until(
            lambda: [link["collection_methods"] for link in links(home)] == [channels],
            f"one link, by {' and '.join(channels)}",
        )

    return wait


def assert_a_sync_finds_the_same_link(home, harness, channels):
    """The agent's own store is the witness that the pushed link names the right session."""
    home.run("sync")

    [link], [alert] = links(home), alerts(home)
    assert (link["source_session_id"], link["target_harness"]) == (SOURCE, harness)
    assert link["collection_methods"] == [*channels, "poll"]
    assert alert["session_id"] == link["target_session_id"]
    prompts = home.query("SELECT session_id FROM facts WHERE action = 'prompt.submitted'")
    assert prompts == [{"session_id": link["target_session_id"]}]


def links(home):
    return home.query("SELECT * FROM handoffs")


def alerts(home):
    sink = home.path / "alerts.jsonl"
    whole_lines = sink.read_text().split("\n")[:-1] if sink.exists() else []
    return [alert for alert in map(json.loads, whole_lines) if alert["rule_id"] == RULE]
