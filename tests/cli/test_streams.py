"""Output that nobody reads, or that cannot be written."""

import json
import os
import subprocess
from contextlib import contextmanager

import pexpect
import pytest

from tests.support.dashboard import lay_history

# Each way in which a command prints or ends. `main` sees them all, so no command needs its own.
PRINTING = [
    "--help",
    "--version",
    "alerts",
    "dashboard --port 0 --no-open",
    "demo",
    "doctor",
    "endpoint claude status",
    "endpoint install --dry-run --service none",
    "endpoint serve --no-dashboard --otlp-grpc-port 0 --otlp-http-port 0",
    "endpoint serve --dashboard-port 0 --otlp-grpc-port 0 --otlp-http-port 0",
    "handoff export reads-a-secret --print",
    "handoff lineage",
    "handoff list --json",
    "query --schema",
    "rules list",
    "scan",
    "search cart",
    "status",
    "sync --json",
    "sync --print",
    "sync --watch --json",
    "usage",
]


@contextmanager
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        yield pipe


def test_a_closed_pipe_ends_a_command_without_a_word(home):
    lay_history(home)
    only_beacon = {"PATH": os.environ["PATH"].split(os.pathsep)[0]}
    with closed_pipe() as pipe:
        for command in PRINTING:
            done = home.run(*command.split(), code=1, env=only_beacon, stdout=pipe)
            assert [line for line in done.stderr.splitlines() if "warning: " not in line] == []


def test_the_mcp_server_ends_quietly_when_its_client_has_gone(home):
    client = {"name": "gone", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello})
    with closed_pipe() as pipe:
        assert home.run("mcp", input=f"{request}\n", stdout=pipe, code=1).stderr == ""


@pytest.mark.parametrize("command", ["sync --json", "no-such-command", "handoff export nothing"])
def test_python_has_nothing_to_add_when_both_streams_are_a_closed_pipe(home, command):
    with (
        closed_pipe() as pipe,
        home.start(*command.split(), stdout=pipe, stderr=pipe, fork=False) as process,
    ):
        # Python itself exits 120 if its last flush fails.
        assert process.wait(60) == 1


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_output_to_a_full_disk_gets_one_message(home):
    with open("/dev/full", "w") as full:
        done = home.run("sync", "--json", code=1, stdout=full)
    assert done.stderr == "error: input or output: No space left on device.\n"


def test_a_command_runs_with_every_stream_closed():
    assert subprocess.run("beacon sync --json <&- >&- 2>&-", shell=True).returncode == 0


@pytest.mark.parametrize(("no_color", "is_styled"), [("", True), ("1", False)])
def test_no_color_leaves_a_terminal_plain_text(home, no_color, is_styled):
    environment = home.environment(TERM="xterm-256color", NO_COLOR=no_color)
    shown = pexpect.run("beacon demo", env=environment, timeout=60)
    assert b"# The same chain in SQL." in shown
    assert (b"\x1b[" in shown) == is_styled


@pytest.mark.parametrize(("no_color", "has_colour"), [("", True), ("1", False)])
def test_no_color_takes_the_colour_from_the_progress_bar(home, no_color, has_colour):
    environment = home.environment(TERM="xterm-256color", NO_COLOR=no_color)
    shown = pexpect.run("beacon sync", env=environment, timeout=60)
    assert b"Syncing" in shown
    assert (b"\x1b[38;5;" in shown) == has_colour
