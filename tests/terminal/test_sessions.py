"""Which session a terminal runs, and what is left of a terminal that ends."""

import json
import os
import re
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from beacon.web.auth import dashboard_token
from tests.handoff.agents import program
from tests.support.claude import ClaudeSession
from tests.support.codex import CodexSession
from tests.support.dashboard import Dashboard, dashboard_of
from tests.support.store import sync
from tests.support.terminals import SHELL, tab_on
from tests.support.waiting import eventually
from tests.terminal.test_attach import answer, in_a_terminal, status_of

REOPEN = "/api/session/the-source/launch"
OFFERS = "/api/launch/interrupted"


def new(home, dashboard, to="codex"):
    return dashboard.json("/api/launch", {"to": to, "project": str(home.path)})


def begun(home, name, prompt="Count the pears"):
    session = CodexSession(home, name, cwd=home.path, start=datetime.now(UTC))
    session.prompt(prompt).save()
    return session


def run(tab, line):
    """Run a line in the stand-in's own process, and wait for it."""
    tab.types(f"{line}\n").answer("true")


def held(dashboard):
    return [(row["session_id"], row["title"]) for row in dashboard.terminals()]


def listed(dashboard, key):
    return dashboard.json("/api/launch/sessions")[key]


def kill(dashboard):
    dashboard.process.kill()
    dashboard.process.wait()


def test_only_the_transcript_that_the_agent_itself_writes_to_is_its_session(home, dashboard):
    handle = new(home, dashboard)["handle"]
    outside, own, nested = (begun(home, name) for name in ("outside", "own", "nested"))
    sync()
    with tab_on(dashboard, handle) as tab:
        run(tab, f"exec 5<'{outside.path}'; sleep 60 >>'{nested.path}' &")
        assert held(dashboard) == [(None, None)]
        run(tab, f"exec 6>>'{own.path}'")
        assert held(dashboard) == [("own", "Count the pears")]

        subagent = own.subagent("helper", "Look around")
        subagent.save()
        run(tab, f"exec 7>>'{subagent.path}'")
        assert held(dashboard) == [("own", "Count the pears")]

        run(tab, f"exec 8>>'{begun(home, 'after-new', 'Weigh the plums').path}'")
        assert held(dashboard) == [("after-new", "Weigh the plums")]


def test_claude_is_given_an_id_and_is_followed_through_clear_and_a_new_title(home, dashboard):
    started = new(home, dashboard, "claude")
    with tab_on(dashboard, started["handle"]) as tab:
        flag, given, pid = tab.answer("echo $ARGUMENTS $$").split()
    assert (flag, held(dashboard)) == ("--session-id", [(given, None)])
    session = ClaudeSession(home, given, cwd=home.path).prompt("Count the pears")
    session.save()
    assert held(dashboard) == [(given, "Count the pears")]
    session.title("Pear census").save()
    assert held(dashboard) == [(given, "Pear census")]

    for started_at, expected in [(time.time() - 3600, given), (time.time(), "cleared")]:
        note = {"pid": int(pid), "sessionId": "cleared", "startedAt": int(started_at * 1000)}
        home.write(f".claude/sessions/{pid}.json", json.dumps(note))
        assert held(dashboard)[0][0] == expected
    assert held(dashboard) == [("cleared", None)]


@pytest.mark.parametrize("own", ["--resume x", "-pc", "--session-id=x", "--continue", "mcp list"])
def test_no_id_is_given_beside_arguments_that_clash_with_it(home, agents, dashboard, own):
    with in_a_terminal(home, agents, "beacon", "run", "claude", "--", *own.split()) as console:
        console.expect("ready> ")
        assert answer(console, 'echo "$ARGUMENTS"') == own
        assert held(dashboard) == [(None, None)]


@pytest.mark.parametrize(("version", "added"), [("0.177.3", "--no-daemon"), ("0.98.0", "")])
def test_a_flag_goes_only_to_a_version_known_to_take_it(home, agents, dashboard, version, added):
    home.write("package/package.json", json.dumps({"version": version}))
    (agents / "codex").unlink()
    (agents / "codex").symlink_to(program(home.path / "package/bin/codex", SHELL))
    with tab_on(dashboard, new(home, dashboard)["handle"]) as tab:
        assert tab.answer("echo $ARGUMENTS") == added


def test_without_evidence_a_shell_asks_and_two_shells_cannot_reopen_one_session(
    home, agents, dashboard
):
    with (
        in_a_terminal(home, agents, "beacon", "run", "codex") as first,
        in_a_terminal(home, agents, "beacon", "run", "codex") as second,
    ):
        for console in (first, second):
            console.expect("ready> ")
        begun(home, "the-only-one")
        kill(dashboard)
        for console in (first, second):
            console.expect(r"(?s)cannot tell which session.*the-only-one.*Reopen which")
        first.sendline("1")
        first.expect("ready> ")
        assert answer(first, "echo $ARGUMENTS") == "resume the-only-one"
        second.sendline("1")
        second.expect("the-only-one is already running in a shell")
        assert status_of(second) == 1
        with dashboard_of(home, agents) as restarted:
            (left,) = restarted.json(OFFERS)["interrupted"]
            assert (left["session"], left["candidates"]) == (None, [])


def test_requests_that_race_get_one_terminal_even_with_no_room(home, agents, dashboard):
    program(agents / "npm", "exec /bin/sleep 60")
    home.configure("[terminal]\nmax_concurrent = 2")
    for route, to in [(REOPEN, "claude"), ("/api/launch/install", "gemini")]:
        with ThreadPoolExecutor() as pool:
            answers = list(pool.map(dashboard.json, [route] * 4, [{"to": to}] * 4))
        assert len({each["handle"] for each in answers}) == 1
        assert sorted(each["was_running"] for each in answers) == [False, True, True, True]
    assert len(dashboard.terminals()) == 2


def test_a_shell_joins_a_running_session_or_says_where_it_runs(home, agents, dashboard):
    with tab_on(dashboard, dashboard.json(REOPEN, {"to": "claude"})["handle"]) as tab:
        pid = tab.answer("echo $$")
        resume = ("beacon", "handoff", "resume", "the-source", "--yes")
        with in_a_terminal(home, agents, *resume) as console:
            console.expect("(?s)already running.*ready> ")
            assert answer(console, "echo $$") == pid
            console.kill(signal.SIGHUP)
            status_of(console)
        assert tab.orders("take").answer("echo $$") == pid
    with in_a_terminal(home, agents, *resume, "--no-attach") as console:
        console.expect(f"already running .* {dashboard.url}/terminals")
        assert status_of(console) == 1
    with dashboard_of(home, agents) as other:
        refusal = other.ask(REOPEN, '{"to": "claude"}')
        assert (refusal.status, dashboard.url in refusal.text) == (409, True)
        assert listed(other, "interrupted") == []


def test_a_session_that_is_known_only_by_its_brief_gets_no_second_copy(home, agents, dashboard):
    with tab_on(dashboard, dashboard.json(REOPEN, {"to": "codex"})["handle"]) as tab:
        begun(home, "the-target", tab.answer('echo "$ARGUMENTS"'))
        pid = tab.answer("echo $$")
    sync()
    with in_a_terminal(home, agents, "beacon", "run", "codex", "--resume", "the-target") as console:
        console.expect("(?s)already running.*ready> ")
        assert answer(console, "echo $$") == pid


def test_an_ending_is_listed_until_dismissed_unless_a_shell_saw_it_succeed(home, agents, dashboard):
    for code in (0, 5):
        with in_a_terminal(home, agents, "beacon", "run", "codex") as console:
            console.expect("ready> ")
            console.sendline(f"exit {code}")
            assert status_of(console) == code
    with tab_on(dashboard, new(home, dashboard)["handle"]) as tab:
        tab.types("exit 0\n").hears("exit")
    ended = listed(dashboard, "ended")
    assert ([row["exit_code"] for row in ended], dashboard.terminals()) == ([5, 0], [])
    for handle in (ended[0]["handle"], new(home, dashboard)["handle"]):
        assert dashboard.ask(f"/api/launch/{handle}", method="DELETE").status == 200
    assert listed(dashboard, "ended") == ended[1:]
    kill(dashboard)
    with dashboard_of(home, agents) as restarted:
        assert listed(restarted, "interrupted") == []


def test_only_the_newest_twenty_endings_are_kept(home, agents, dashboard):
    program(agents / "codex", "exit 1")
    ids = []
    for _ in range(21):
        ids.append((started := new(home, dashboard))["id"])
        with tab_on(dashboard, started["handle"]) as tab:
            tab.hears("exit")
    assert [row["id"] for row in listed(dashboard, "ended")] == ids[1:]


def test_after_a_kill_each_terminal_is_offered_from_a_private_record(home, agents, dashboard):
    known, unknown = new(home, dashboard), new(home, dashboard)
    dashboard.json(REOPEN, {"to": "claude"})
    with tab_on(dashboard, known["handle"]) as tab:
        run(tab, f"exec 6>>'{begun(home, 'own').path}'")
    begun(home, "perhaps")
    folder = home.beacon_folder / "state/running"
    # No page is open, so the server must have looked by itself.
    eventually(lambda: '"own"' in (folder / f"{known['id']}.json").read_text())
    kill(dashboard)
    for path in folder.iterdir():
        assert path.stat().st_mode & 0o077 == 0
        assert not re.search(f"pears|Round the|PATH|{known['handle']}", path.read_text())
    (folder / "damaged.json").write_text("{")
    home.run("forget", "the-source", "--yes")

    with dashboard_of(home, agents) as restarted:
        first, second = restarted.json(OFFERS)["interrupted"]
        assert (first["session"]["title"], first["candidates"]) == ("Count the pears", [])
        assert (second["session"], [each["id"] for each in second["candidates"]]) == (
            None,
            ["perhaps"],
        )
        for body in ("{}", '{"session_id": "own"}'):
            assert restarted.ask(f"{OFFERS}/{unknown['id']}", body).status == 400
        restarted.json(f"{OFFERS}/{unknown['id']}", {"session_id": "perhaps"})
        restarted.json("/api/session/own/launch", {"to": "codex"})
        assert [row["session_id"] for row in restarted.terminals()] == ["perhaps", "own"]
        assert listed(restarted, "interrupted") == []
        assert restarted.ask(f"{OFFERS}/{known['id']}", method="DELETE").status == 404


@pytest.mark.parametrize("presses", [1, 3])
@pytest.mark.parametrize(
    "command",
    [
        "dashboard --no-open --port 0",
        "endpoint serve --dashboard-port 0 --otlp-grpc-port 0 --otlp-http-port 0",
    ],
)
def test_ctrl_c_says_how_many_agents_it_stopped(home, agents, command, presses):
    ClaudeSession(home, "the-source", cwd=home.path).prompt("Round the cart.").reply().save()
    program(agents / "claude", "trap '' HUP TERM; echo slow to end; exec sleep 60")
    environment = home.environment(PATH=f"{agents}{os.pathsep}{os.environ['PATH']}")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        ["beacon", *command.split()], env=environment, start_new_session=True, **pipes
    ) as server:
        try:
            line = next(line for line in server.stdout if "Dashboard" in line)
            site = Dashboard(
                f"{re.search('http://[^/]+/', line)[0]}?token={dashboard_token()}", server
            )
            with (
                tab_on(site, site.json(REOPEN, {"to": "claude"})["handle"]) as tab,
                in_a_terminal(home, agents, "beacon", "run", "codex") as console,
            ):
                tab.sees("slow to end")
                console.expect("ready> ")
                for _ in range(presses):
                    os.killpg(server.pid, signal.SIGINT)
                    time.sleep(0.1)
                said, errors = server.communicate(timeout=60)
                console.expect("server stopped")
        finally:
            server.kill()
    assert (server.returncode, errors) == (0, "")
    assert said.startswith("Stopped 2 agents.")
