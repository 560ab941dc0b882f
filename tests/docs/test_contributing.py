"""The contributor's page is followed to the letter, in a copy of the source."""

import json
import os
import shutil
import subprocess
import sys

from beacon.core.fs import spool
from beacon.service import run_round
from beacon.store import reading
from tests.docs.examples import example_file
from tests.docs.manual import PAGE
from tests.package.project import PACKAGES, PROJECT
from tests.support.codex import CodexSession

BLOCKS = PAGE["contributing.md"].blocks
TIME = "2026-12-01T09:30:00Z"
TRANSCRIPT = [
    {"id": "s", "type": "start", "timestamp": TIME, "cwd": "/"},
    {"id": "p1", "type": "user", "timestamp": TIME, "text": "Fix the cart."},
]
HOOK = {
    "session_id": "a1",
    "hook_event_name": "UserPromptSubmit",
    "prompt_id": "p1",
    "prompt": "Fix the cart.",
}
ATTRIBUTES = {"session.id": "a1", "prompt.id": "p1", "prompt": "Fix the cart."}
LOG_RECORD = {
    "eventName": "acme.user_prompt",
    "attributes": [{"key": k, "value": {"stringValue": v}} for k, v in ATTRIBUTES.items()],
}
OTLP = {"resourceLogs": [{"scopeLogs": [{"logRecords": [LOG_RECORD]}]}]}


def test_the_codex_line_raises_the_alert_that_the_page_names(home):
    line = json.loads(next(block.text for block in BLOCKS if block.language == "json"))
    CodexSession(home, "x1").prompt("Install it.").save()
    with next(home.path.glob(".codex/**/rollout-*.jsonl")).open("a") as rollout:
        rollout.write(json.dumps(line) + "\n")
    run_round()
    with reading() as database:
        assert database.run("SELECT rule_id FROM alerts") == [("beacon-download-executed",)]


def copy_with_acme(folder):
    """Copy the source into `folder`, and add the page's files and its line in the registry."""
    source = folder / "beacon"
    for package in PACKAGES:
        shutil.copytree(PROJECT / package, source / package)
    (source / "__init__.py").touch()
    (source / "runtimes/acme").mkdir()
    for block in BLOCKS:
        if block.language == "python":
            (source / example_file(block.text)).write_text(block.text)
    registry = source / "runtimes/registry.py"
    registry.write_text(registry.read_text().replace("FOLDERS = (", 'FOLDERS = ("acme",'))


def test_the_made_up_runtime_is_read_installed_and_launched(home, tmp_path):
    copy_with_acme(tmp_path / "copy")
    home.write("bin/acme", "#!/bin/sh\n").chmod(0o755)
    path = f"{home.path / 'bin'}:{os.environ['PATH']}"

    def python(*arguments, stdin=""):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "copy"), "PATH": path}
        done = subprocess.run(
            [sys.executable, *arguments],
            input=stdin,
            env=environment,
            cwd=home.path,
            capture_output=True,
            text=True,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    def beacon(*arguments):
        return python("-c", "from beacon.cli.commands import beacon; beacon()", *arguments)

    home.write(".acme/sessions/a1.jsonl", "".join(json.dumps(r) + "\n" for r in TRANSCRIPT))
    python("-c", "from beacon.cli.hook import main; main()", "acme", stdin=json.dumps(HOOK))
    spool.put("otlp logs json", json.dumps(OTLP).encode())
    beacon("endpoint", "acme", "sync")
    prompts = "FROM {} WHERE harness = 'acme_cli' AND prompt_text = 'Fix the cart.' ORDER BY ALL"
    with reading() as database:
        reports = database.run(f"SELECT collection_method {prompts.format('events')}")
        assert reports == [("hook",), ("otlp",), ("poll",)]
        assert database.run(f"SELECT collection_method {prompts.format('facts')}") == [("poll",)]

    assert "a1" in beacon("handoff", "list")
    assert "--resume a1" in beacon("run", "acme", "--resume", "a1", "--print")
    beacon("endpoint", "hooks", "install", "--harness", "acme")
    assert "beacon-hook" in (home.path / ".acme/hooks.json").read_text()
