import os
import re
import signal
import termios
from contextlib import closing, contextmanager
from datetime import UTC, datetime

import grpc
import pexpect
import pytest

from beacon.terminal.keys import Keys
from tests.handoff.agents import program
from tests.support.codex import CodexSession
from tests.support.dashboard import dashboard_of
from tests.support.server import serving
from tests.support.terminals import is_running, tab_on
from tests.support.waiting import eventually

EXPORT_LOGS = "/opentelemetry.proto.collector.logs.v1.LogsService/Export"
WAITING = "import os, time; print('pid', os.getpid(), 'waits', flush=True); time.sleep(60)"


@contextmanager
def in_a_terminal(home, agents, *command, **variables):
    path = f"{agents}{os.pathsep}{os.environ['PATH']}"
    environment = home.environment(PATH=path, TERM="xterm-kitty", **variables)
    options = {"env": environment, "dimensions": (33, 99), "timeout": 20, "encoding": "utf-8"}
    with closing(pexpect.spawn(command[0], list(command[1:]), **options)) as console:
        console.delaybeforesend = None
        yield console


def answer(console, command):
    console.sendline(f'echo "[$((6*7))|$( {command})|$((7*7))]"')
    console.expect(r"\[42\|(.*)\|49\]")
    return console.match[1]


def status_of(console):
    console.expect(pexpect.EOF)
    return console.wait()


def test_an_attached_agent_has_the_shells_surroundings_and_gives_its_code(home, agents, dashboard):
    below = home.write("café ü/x", "").parent
    line = f"cd '{below}'; umask 027; stty erase ^H; exec beacon run codex -- --flag"
    with in_a_terminal(home, agents, "sh", "-c", line, MINE="zebra-secret") as console:
        console.expect("ready> ")
        told = answer(console, "echo $ARGUMENTS $MINE $TERM $(pwd) $(umask) $(stty size)")
        assert told == f"--flag zebra-secret xterm-kitty {below} 0027 33 99"
        assert "erase = ^H" in answer(console, "stty -a")
        (row,) = dashboard.terminals()
        assert row["attached"]
        assert "zebra" not in str(row)
        console.setwinsize(40, 120)
        eventually(lambda: answer(console, "stty size") == "40 120")
        console.sendline("exit 7")
        assert status_of(console) == 7
    files = [path for path in home.beacon_folder.rglob("*") if path.is_file()]
    assert not [path for path in files if b"zebra-secret" in path.read_bytes()]


def test_a_key_takes_control_back_and_the_terminals_own_replies_do_not(home, agents, dashboard):
    with in_a_terminal(home, agents, "beacon", "run", "codex") as console:
        console.expect("ready> ")
        with tab_on(
            dashboard, dashboard.terminals()[0]["handle"], "?take=1&rows=20&cols=70"
        ) as tab:
            console.expect("the browser has control")
            console.send("\x1b[?62;4c\x1b[12;40R\x1b]11;rgb:0000/0000/0000\x1b\\\x1b[I")
            assert [tab.answer("stty size") for _ in range(20)] == ["20 70"] * 20
            console.sendline("stty size")
            console.expect("33 99")
            tab.hears("control", yours=False)


@pytest.mark.parametrize(
    ("pieces", "key"),
    [
        ([b"\x1b[12;", b"40R", b"\x1bP>|kitty", b"(0.3)\x1b", b"\\"], b""),
        ([b"\x1b[<0;10;10M\x1b[M !!\x1bOA\x1bx\x03\x7f\t\x1b[?1u"], b""),
        ([b"\x1b[97;5u\x1b[97;1:3u\x1b[27u\x1b[57441;2u"], b""),
        ([b"\x1b[I", b"\x1b[Oab"], b"ab"),
        ([b"\r"], b"\r"),
        (["é".encode()], "é".encode()),
        ([b"\x1b[97;2u"], b"\x1b[97;2u"),
    ],
)
def test_only_a_printable_key_or_enter_counts(pieces, key):
    keys = Keys()
    assert b"".join(map(keys.from_first_key, pieces)) == key


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_signals_reach_the_agent(home, agents, dashboard, number):
    handler = f"import signal, os; signal.signal({number}, lambda n, _: os._exit(40 + n))"
    program(agents / "codex", f'exec python -c "{handler}; {WAITING}"')
    with in_a_terminal(home, agents, "beacon", "run", "codex") as console:
        console.expect("waits")
        console.kill(number)
        assert status_of(console) == 40 + number


def test_ctrl_z_goes_back_to_the_shell_and_fg_to_the_agent(home, agents, dashboard):
    program(agents / "codex", 'echo asks; read word; echo "got $word"; exit 3')
    with in_a_terminal(home, agents, "bash", "--norc", "-i") as console:
        console.sendline("beacon run codex")
        console.expect("asks")
        assert dashboard.terminals()
        console.sendcontrol("z")
        console.expect("Stopped")
        console.sendline("fg; echo status $?")
        eventually(lambda: not termios.tcgetattr(console.child_fd)[1] & termios.OPOST)
        console.send("pears\r")
        console.expect("got pears.*status 3")


def test_a_viewer_that_is_killed_leaves_a_sane_terminal_and_the_agent_running(
    home, agents, dashboard
):
    program(agents / "codex", f"printf '\\033[?1049h\\033[?1000h'; exec python -c \"{WAITING}\"")
    line = "sh -c 'echo viewer $$.; exec beacon run codex'; sleep 60"
    with in_a_terminal(home, agents, "sh", "-c", line) as console:
        console.expect(r"(?s)viewer (\d+)\..*pid (\d+) waits")
        viewer, agent = console.match.groups()
        assert not console.getecho()
        os.kill(int(viewer), signal.SIGKILL)
        console.expect_exact("\x1b[?1000l\x1b[?1049l")
        eventually(console.getecho)
        assert is_running(agent)


@pytest.mark.parametrize(
    ("line", "config"),
    [
        ("beacon run codex --no-attach", ""),
        ("beacon run codex", "[terminal]\nattach = false"),
        ("beacon run codex --attach | cat", ""),
        ("beacon run codex --attach < /dev/null", ""),
    ],
)
def test_some_runs_never_attach(home, agents, dashboard, line, config):
    program(agents / "codex", 'echo "under <$BEACON_TERMINAL>"')
    home.configure(config)
    with in_a_terminal(home, agents, "sh", "-c", f"{line}; beacon run codex --attach") as console:
        console.expect(r"(?s)under <>.*under <\w{16}>")


def test_with_no_server_or_no_room_the_agent_starts_directly(home, agents, dashboard):
    program(agents / "claude", 'echo "under <$BEACON_TERMINAL>"')
    home.configure("[terminal]\nmax_concurrent = 1")
    dashboard.json("/api/launch", {"to": "codex", "project": str(home.path)})
    with in_a_terminal(home, agents, "beacon", "run", "claude") as console:
        console.expect(r"(?s)max_concurrent.*under <>")
    dashboard.process.kill()
    dashboard.process.wait()
    with in_a_terminal(home, agents, "beacon", "run", "claude") as console:
        assert console.read() == "under <>\r\n"


@pytest.mark.parametrize(("ending", "reply"), [("kill", None), ("terminate", "n")])
def test_when_the_server_restarts_the_session_is_offered_again(
    home, agents, dashboard, ending, reply
):
    with in_a_terminal(home, agents, "beacon", "run", "codex") as console:
        console.expect("ready> ")
        begun = CodexSession(home, "begun-there", cwd=home.path, start=datetime.now(UTC))
        begun.prompt("Count the pears").save()
        console.sendline(f"exec 9>>'{begun.path}'")
        eventually(lambda: dashboard.terminals()[0]["session_id"])
        getattr(dashboard.process, ending)()
        console.expect('Reopening "Count the pears" in 5 s')
        if reply:
            eventually(lambda: not console.getecho())
            console.send(reply)
            console.expect("beacon handoff resume begun-there")
            assert status_of(console) == 1
            return
        with dashboard_of(home, agents) as restarted:
            console.expect("ready> ")
            assert answer(console, "echo $ARGUMENTS") == "resume begun-there"
            assert [row["session_id"] for row in restarted.terminals()] == ["begun-there"]


def test_the_receiving_server_hosts_terminals_and_goes_on_receiving(home, agents):
    program(agents / "codex", 'echo "under <$BEACON_TERMINAL>"')
    with serving(home) as server:
        for _ in range(3):
            with in_a_terminal(home, agents, "beacon", "run", "codex") as console:
                assert re.fullmatch(r"under <\w{16}>\r\n", console.read())
        channel = grpc.insecure_channel(f"127.0.0.1:{server.grpc_port}")
        with channel:
            assert channel.unary_unary(EXPORT_LOGS)(b"", timeout=10) == b""
