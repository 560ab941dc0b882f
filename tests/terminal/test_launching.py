import json
import re
import socket
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from beacon.web.auth import dashboard_token
from tests.handoff.agents import program
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.dashboard import Dashboard
from tests.support.store import sync
from tests.support.terminals import is_running, tab_on
from tests.support.waiting import eventually

CONTINUE = "/api/session/the-source/launch"
# One that ignores being asked, and one that has left both its parent and its session.
# Only Linux lets a process adopt an orphan that has also left the session.
LEAVES_THE_SESSION = sys.platform == "linux"
STUBBORN = (
    "(trap '' HUP TERM; exec sleep 300) >/dev/null & echo $!; "
    "python -c 'import subprocess as s; "
    f'print(s.Popen(["sleep", "300"], start_new_session={LEAVES_THE_SESSION}, '
    "stdout=s.DEVNULL).pid)'; echo $$"
)


def new(home, dashboard, to="codex", **more):
    return dashboard.json("/api/launch", {"to": to, "project": str(home.path), **more})["handle"]


def test_a_session_reopens_in_its_own_runtime_and_the_exit_code_is_told(home, dashboard):
    handle = dashboard.json(CONTINUE, {"to": "claude", "rows": 30, "cols": 100})["handle"]
    assert re.fullmatch("[0-9a-f]{64}", handle)
    assert [row["session_id"] for row in dashboard.terminals()] == ["the-source"]
    with tab_on(dashboard, handle, "?rows=31&cols=101") as tab:
        told = tab.answer("echo $ARGUMENTS $(pwd) $TERM $(stty size)")
        assert told == f"--resume the-source {home.path} xterm-256color 31 101"
        tab.types("exit 7\n").hears("exit", code=7)
    assert dashboard.terminals() == []
    with tab_on(dashboard, handle) as late:
        late.sees("exit 7").hears("exit", code=7)


def test_a_terminal_under_the_receivers_starts_quietly_and_without_their_settings(home, agents):
    ClaudeSession(home, "the-source", cwd=home.path).prompt("Round the cart.").reply().save()
    ports = ("--dashboard-port", 0, "--otlp-grpc-port", 0, "--otlp-http-port", 0)
    options = {"env": {"PATH": f"{agents}:{Path(sys.executable).parent}"}, "text": True}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with home.start("endpoint", "serve", *ports, fork=False, **options, **pipes) as server:
        try:
            grpc_port = re.search(r"gRPC port (\d+)", server.stdout.readline())[1]
            url = re.search(r"http://[^;]+", server.stdout.readline())[0]
            dashboard = Dashboard(f"{url}?token={dashboard_token()}", server)
            with socket.create_connection(("127.0.0.1", int(grpc_port))):
                handle = dashboard.json(CONTINUE, {"to": "codex"})["handle"]
            with tab_on(dashboard, handle) as tab:
                inherited = tab.answer("env | grep GRPC_")
        finally:
            server.terminate()
        assert server.stderr.read() == inherited == ""


def test_after_a_handoff_the_terminal_is_tied_to_the_new_session(home, dashboard):
    handle = dashboard.json(CONTINUE, {"to": "codex", "carry": "distilled"})["handle"]
    with tab_on(dashboard, handle) as tab:
        prompt = tab.answer('echo "$ARGUMENTS"')
    assert [row["session_id"] for row in dashboard.terminals()] == [None]
    CodexSession(home, "the-target", cwd=home.path, start=datetime.now(UTC)).prompt(prompt).save()
    sync()
    assert [row["session_id"] for row in dashboard.terminals()] == ["the-target"]
    assert home.query("SELECT verified FROM handoffs") == [{"verified": True}]
    titles = home.query("SELECT title FROM sessions")
    assert [row["title"] for row in titles] == ["Round the cart."] * 2


def test_a_hook_ties_a_session_and_time_and_place_tie_none(home, dashboard):
    handles = [new(home, dashboard), new(home, dashboard)]
    for name in ("one", "two"):
        CodexSession(home, name, cwd=home.path, start=datetime.now(UTC)).prompt("Hello").save()
    sync()
    assert [row["session_id"] for row in dashboard.terminals()] == [None, None]
    with tab_on(dashboard, handles[0]) as tab:
        for name in ("two", "an-agent-that-it-ran"):
            payload = {"hook_event_name": "SessionStart", "source": "startup", "session_id": name}
            tab.answer(f"beacon-hook codex < {home.write('payload', json.dumps(payload))}")
    assert [row["session_id"] for row in dashboard.terminals()] == ["two", None]


def test_many_watch_and_one_types(home, dashboard):
    handle = new(home, dashboard)
    with tab_on(dashboard, handle) as first:
        first.hears("control", yours=True).hears("replay", answer=True)
        with tab_on(dashboard, handle, "?rows=40&cols=120") as second:
            second.hears("control", yours=False, rows=24).hears("replay", answer=False)
            second.types("touch typed-while-watching\n").orders("take")
            first.hears("control", yours=False, rows=40, cols=120)
            assert second.answer("stty size") == "40 120"
            first.sees("40 120")
        first.hears("control", yours=True, rows=24)
    assert not (home.path / "typed-while-watching").exists()


def test_nobody_holds_a_program_up_and_the_replay_is_bounded(home, dashboard):
    handle = new(home, dashboard)
    flood = (
        "printf '\\033[?2004h'; head -c 16000000 /dev/zero | tr '\\0' x; echo EN''D; touch done\n"
    )
    with tab_on(dashboard, handle, max_queue=1) as stalled:
        stalled.types(flood)
        eventually((home.path / "done").exists, 60)
        with tab_on(dashboard, handle) as late:
            late.sees("END")
            assert len(late.sees("\x1b[?2004h").output) < 1_000_000
        stalled.until(lambda: b"END" in stalled.output[-2000:])
        assert len(stalled.output) < 16_000_000


@pytest.mark.parametrize("ending", ["stop", "exit", "server stops", "server is killed"])
def test_the_whole_process_tree_ends(home, dashboard, ending):
    handle = new(home, dashboard)
    with tab_on(dashboard, handle) as tab:
        pids = tab.answer(STUBBORN).split()
    assert len(pids) == 3
    assert all(map(is_running, pids)), "closing the tab only detaches"
    if ending == "stop":
        assert dashboard.ask(f"/api/launch/{handle}", method="DELETE").status == 200
        assert not any(map(is_running, pids))
    elif ending == "exit":
        with tab_on(dashboard, handle) as tab:
            tab.types("exit\n").hears("exit")
    else:
        (dashboard.process.kill if "killed" in ending else dashboard.process.terminate)()
    eventually(lambda: not any(map(is_running, pids)))


def test_a_program_that_suspends_itself_goes_on(home, dashboard, agents):
    program(agents / "codex", "kill -TSTP 0; echo went on")
    with tab_on(dashboard, new(home, dashboard)) as tab:
        tab.sees("went on").hears("exit", code=0)


def test_without_the_token_or_our_origin_nothing_starts_or_is_reached(home, dashboard):
    body = json.dumps({"to": "codex"})
    assert dashboard.ask(CONTINUE, body, {"Authorization": ""}).status == 401
    assert dashboard.ask(CONTINUE, body, {"Origin": "http://evil.test"}).status == 403
    assert dashboard.terminals() == []
    handle = new(home, dashboard)
    for status, wanted, options in [
        (401, handle, {"additional_headers": {}}),
        (403, handle, {"origin": "http://evil.test"}),
        (403, handle, {"origin": None}),
        (404, "0" * 64, {}),
        (400, f"{handle}?rows=5000", {}),
    ]:
        with pytest.raises(InvalidStatus) as refusal, tab_on(dashboard, wanted, **options):
            pass
        assert refusal.value.response.status_code == status
    assert dashboard.terminals()[0]["viewers"] == 0


def test_a_request_chooses_from_the_tables_and_frames_are_bounded(home, dashboard):
    for path, body in [
        (CONTINUE, {"to": "codex", "args": ["--yolo"]}),
        (CONTINUE, {"to": "/bin/sh"}),
        ("/api/launch", {"to": "codex", "project": str(home.path.parent)}),
        ("/api/launch/install", {"to": "codex; touch x"}),
    ]:
        assert dashboard.ask(path, json.dumps(body)).status == 400
    handle = new(home, dashboard)
    for frame in (b"x" * (2 << 20), '{"type":"resize","rows":0}', "[" * 100_000):
        with tab_on(dashboard, handle) as tab, pytest.raises(ConnectionClosed):  # noqa: PT012
            tab.socket.send(frame)
            tab.hears("never")
    with tab_on(dashboard, handle) as tab:
        assert tab.answer("echo alive") == "alive"


def test_the_config_limits_launches(home, dashboard, agents):
    program(agents / "npm", 'echo "npm was asked to $*"')
    with tab_on(
        dashboard, dashboard.json("/api/launch/install", {"to": "gemini"})["handle"]
    ) as tab:
        tab.sees("npm was asked to install -g @google/gemini-cli").hears("exit", code=0)
    home.configure('[terminal]\nmax_concurrent = 1\nallow_install = false\nidle_timeout = "1s"\n')
    assert "allow_install" in dashboard.ask("/api/launch/install", '{"to": "gemini"}').text
    with tab_on(dashboard, handle := new(home, dashboard)) as tab:
        refusal = dashboard.ask(CONTINUE, '{"to": "codex"}')
        assert (refusal.status, "max_concurrent" in refusal.text) == (429, True)
        assert home.json("handoff", "history") == []
        tab.hears("exit")
    home.configure("[handoff]\nallow_dashboard_launch = false\n")
    asked = [(CONTINUE, "{}"), ("/api/launch", "{}"), ("/api/launch/sessions", None)]
    assert [dashboard.ask(*each).status for each in asked] == [503] * 3
    with pytest.raises(InvalidStatus, match="503"), tab_on(dashboard, handle):
        pass


def test_a_program_that_cannot_start_is_named(home, dashboard, agents):
    (agents / "codex").write_text("#!/no/such/interpreter\n")
    refusal = dashboard.ask(CONTINUE, '{"to": "codex"}')
    assert (refusal.status, f"cannot start {agents}/codex" in refusal.text) == (400, True)
    assert dashboard.terminals() == []
